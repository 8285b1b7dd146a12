import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // By default one core is left idle, which on two cores doubles the time.
    maxWorkers: "100%",
    // Generous on purpose: these only catch hangs. Speed belongs in the benchmarks.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
