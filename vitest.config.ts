import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // By default one core is left idle, which on two cores doubles the time.
    maxWorkers: "100%",
    // Otherwise every file loads and warms the source again, which adds minutes.
    isolate: false,
    setupFiles: ["test/support/reset.ts"],
    // Reading extra certificates slows each of the many commands that tests start, and they call only loopback.
    env: { NODE_EXTRA_CA_CERTS: "" },
    // Generous on purpose: these only catch hangs. Speed belongs in the benchmarks.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
