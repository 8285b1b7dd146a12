import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Generous on purpose: these only catch hangs. Speed belongs in the benchmarks.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
