import { expect, test } from "vitest";
import { runEvent, scanned, WAREHOUSE } from "../support/workspace.js";

const tables = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);
const reached = async (knockon, asset) =>
  (await knockon.impact(asset)).affected.filter(({ kind }) => kind !== "query").length;

function withFacet(inputs: string[], outputs: string[]) {
  const event = runEvent("copy", inputs, []);
  const entries = outputs.map((name) => ({
    namespace: WAREHOUSE,
    name,
    type: "DATASET",
    inputs: [{ type: "JOB", ...event.job }],
  }));
  return { ...event, job: { ...event.job, facets: { lineage: { entries } } } };
}

test.each([
  [
    "50 by 50 tables keep an edge for each pair",
    runEvent("copy", tables("i", 50), tables("o", 50)),
    2500,
    50,
  ],
  ["more cost their sum", runEvent("copy", tables("i", 51), tables("o", 50)), 101, 50],
  ["so they do in a job's lineage facet", withFacet(tables("i", 60), tables("o", 70)), 130, 70],
  ["few inputs need no junction", runEvent("copy", tables("i", 8), tables("o", 320)), 2560, 320],
])("%s", async (_, event, edges, outputs) => {
  const { knockon } = await scanned({});
  await knockon.ingest([event]);
  expect([(await knockon.export()).edges.length, await reached(knockon, "i7")]).toEqual([edges, outputs]);
});

test("a wide run replaces the inputs of the outputs that it writes, and of no others", async () => {
  const { knockon } = await scanned({});
  const run = (run, inputs, outputs) =>
    runEvent("copy", tables(inputs, 60), tables(outputs, 60), { run, time: `2024-05-0${run}T00:00:00Z` });
  await knockon.ingest([run(1, "a", "x"), run(2, "b", "y"), run(3, "c", "y")]);
  expect([await reached(knockon, "a7"), await reached(knockon, "b7"), await reached(knockon, "c7")]).toEqual([
    60, 0, 60,
  ]);
});
