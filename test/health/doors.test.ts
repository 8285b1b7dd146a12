import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { serving } from "../server/serving.js";
import { command } from "../support/command.js";
import { runEvent, scanned, scratchFolder } from "../support/workspace.js";
import { effects, gapsOf } from "./support.js";

test("the command exits with 1 for a missed threshold, and with 2 for a bad one", async () => {
  const { folder } = await scanned({ "a.sql": "create table raw.lonely (x int);" });
  const [missed, met, bad] = await Promise.all(
    ["orphans=0", "orphans=1", "orphans=few"].map((limit) => command(folder, ["health", "--require", limit])),
  );
  expect([missed.code, met.code, bad.code]).toEqual([1, 0, 2]);
  expect(missed.stdout).toContain("FAIL Orphans (orphans) is 1, and must be at most 0.");
});

test("a server applies a review at once, and the client's own thresholds", async () => {
  const { url } = await serving();
  const cwd = scratchFolder({ "knockon.yml": "health: { thresholds: { reviewed-edges: 100% } }" });
  const remote = await open({ server: url, cwd });
  await remote.ingest(runEvent("job", ["raw.a"], ["out.b"]));
  expect(effects(await remote.impact("raw.a"))).toEqual({ "out.b": "possible" });
  expect((await remote.health()).passed).toBe(false);
  await remote.review("raw.a", "out.b", { decision: "reject", owner: "finance", reason: "only a trigger" });
  // The second answer may come from what the first left in memory.
  for (const impact of [await remote.impact("raw.a"), await remote.impact("raw.a")])
    expect([impact.affected, gapsOf(impact, "rejected-edge").length]).toEqual([[], 1]);
  expect((await remote.health()).passed).toBe(true);
});
