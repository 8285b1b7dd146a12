import { expect, test } from "vitest";
import { shareWithin, trials } from "./simulation/trial.js";

// bench/why.ts runs the full two hundred.
test("the origin of a fault is found among harmless noise", { timeout: 120_000 }, async () => {
  const results = await trials(5001, 30);
  expect(shareWithin(results, "rank", 1)).toBeGreaterThanOrEqual(0.9);
  expect(shareWithin(results, "rank", 3)).toBeGreaterThanOrEqual(0.96);
  expect(shareWithin(results, "baseline", 1)).toBeLessThan(shareWithin(results, "rank", 1) - 0.2);
});
