import { expect, test } from "vitest";
import { impactCsv } from "../../src/report/csv.js";
import { scanned } from "../support/workspace.js";

const DEPTH = 300;

test("an answer about a long chain grows with its length, and ordinary paths stay whole", async () => {
  const steps = Array.from({ length: DEPTH }, (_, n) => `create table t${n + 1} as select x from t${n};`);
  const { knockon } = await scanned({ "a.sql": `create table t0 (x int);\n${steps.join("\n")}` });
  const stops = (path) =>
    path.map(({ to, omittedBefore }) => (omittedBefore ? `+${omittedBefore} ` : "") + to.dataset).join(" ");
  const impact = await knockon.impact("t0.x");
  const pathTo = (name) => impact.affected.find(({ dataset }) => dataset === name).path;
  expect(pathTo("t50")).toHaveLength(50);
  expect(stops(pathTo("t300"))).toBe("t1 t2 t3 t4 t5 +290 t296 t297 t298 t299 t300");
  expect([...impactCsv(impact)].join("")).toContain("t5.x > … 290 more steps > t296.x");

  const { upstream } = await knockon.upstream("t300.x");
  expect(stops(upstream.at(-1).path)).toBe(stops(pathTo("t300")));
  const plan = await knockon.plan("t0.x");
  expect(plan.rebuild.map(({ datasets }) => datasets.length)).toEqual(Array(DEPTH + 1).fill(1));
  for (const answer of [impact, upstream, plan])
    expect(JSON.stringify(answer).length).toBeLessThan(DEPTH * 6000);
});
