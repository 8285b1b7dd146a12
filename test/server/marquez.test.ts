import { expect, test } from "vitest";
import { post } from "../support/command.js";
import { copying, runEvent, runId, WAREHOUSE } from "../support/workspace.js";
import { serving } from "./serving.js";

const at = (minute) => new Date(Date.UTC(2024, 4, 1, 6, minute)).toISOString();
const stage = (run, minute, type = "COMPLETE") =>
  runEvent("stage", ["d.s.a"], [copying("d.s.b", { y: "d.s.a.x" })], {
    run,
    type,
    time: at(minute),
    facets: { custom: { n: run } },
  });
const EVENTS = [
  stage(1, 0, "START"),
  stage(1, 2),
  runEvent("publish", ["d.s.b"], [copying("d.s.c", { z: "d.s.b.y" })], { run: 2, time: at(5) }),
  runEvent("send", ["d.s.c"], [{ namespace: "arn:aws:glue:eu:123", name: "table/1:x/y" }], {
    run: 3,
    type: "FAIL",
    time: at(6),
  }),
  ...Array.from({ length: 50 }, (_, n) => stage(100 + n, 10 + n)),
];
const warehouse = `/namespaces/${encodeURIComponent(WAREHOUSE)}`;
const dataset = (name) => `dataset:${WAREHOUSE}:d.s.${name}`;
const field = (name, column) => `datasetField:${WAREHOUSE}:d.s.${name}:${column}`;

async function marquez() {
  const { url, get } = await serving();
  expect((await (await post(`${url}/api/v1/lineage/batch`, EVENTS)).json()).status).toBe("success");
  return (path) => get(`/api/v1${path}`);
}

// biome-ignore format: rows
const cases = [
  ["/namespaces?limit=1&offset=2", { namespaces: [{ name: "scheduler", ownerName: "anonymous", description: null }] }],
  [warehouse, { name: WAREHOUSE }],
  ["/sources?offset=1", { sources: [{ type: "POSTGRESQL", name: WAREHOUSE }] }],
  [`${warehouse}/datasets?limit=1&offset=1`, { totalCount: 3, datasets: [{ id: { namespace: WAREHOUSE, name: "d.s.b" } }] }],
  [`${warehouse}/datasets/d.s.c`, {
    type: "DB_TABLE", physicalName: "d.s.c", lastModifiedAt: at(5), deleted: false, currentVersion: expect.any(String),
    fields: [{ name: "z", type: "int", tags: [], description: null }], facets: { schema: { fields: [{ name: "z" }] } },
    columnLineage: [{ name: "z", inputFields: [{ namespace: WAREHOUSE, dataset: "d.s.b", field: "y" }] }] }],
  [`${warehouse}/datasets/d.s.c/versions`, { versions: [{ createdByRun: { id: runId(2) }, fields: [{ name: "z" }] }] }],
  [`/namespaces/arn%3Aaws%3Aglue%3Aeu%3A123/datasets/table%2F1%3Ax%2Fy`, { name: "table/1:x/y" }],
  ["/jobs?limit=1", { totalCount: 3, jobs: [{ name: "publish" }] }],
  ["/namespaces/scheduler/jobs/send", {
    type: "BATCH", simpleName: "send", inputs: [{ namespace: WAREHOUSE, name: "d.s.c" }], latestRun: { state: "FAILED" } }],
  ["/namespaces/scheduler/jobs/stage/runs?limit=1", { totalCount: 51, runs: [{ id: runId(149) }] }],
  ["/namespaces/scheduler/jobs/publish/versions", { versions: [{ id: { name: "publish" }, outputs: [{ name: "d.s.c" }] }] }],
  [`/jobs/runs/${runId(1)}`, {
    state: "COMPLETED", startedAt: at(0), endedAt: at(2), durationMs: 120_000, nominalStartTime: null,
    outputDatasetVersions: [{ datasetVersionId: { name: "d.s.b", version: expect.any(String) } }] }],
  [`/jobs/runs/${runId(1)}/facets?type=run`, { runId: runId(1), facets: { custom: { n: 1 } } }],
  [`/events/lineage?sortDirection=ASC&after=${at(2)}&before=${at(6)}`, { totalCount: 2, events: EVENTS.slice(1, 3) }],
  ["/search?q=P_B%25SH&filter=JOB", { totalCount: 1, results: [{ type: "JOB", nodeId: "job:scheduler:publish" }] }],
  ["/tags", { tags: [] }],
  [`/runlineage/upstream?runId=${runId(3)}`, { runs: [
    { run: { id: runId(3), status: "FAILED" }, inputs: [{ name: "d.s.c", producedByRunId: runId(2) }] },
    { job: { name: "publish" }, inputs: [{ name: "d.s.b", producedByRunId: runId(1) }] },
    { run: { id: runId(1), start: at(0), end: at(2) }, inputs: [{ producedByRunId: null }] }] }],
  ["/lineage?nodeId=job:scheduler:stage&depth=0", { graph: [
    { id: dataset("a"), type: "DATASET", inEdges: [], outEdges: [{ origin: dataset("a"), destination: "job:scheduler:stage" }] },
    { id: dataset("b"), data: { name: "d.s.b" }, outEdges: [] },
    { id: "job:scheduler:stage", type: "JOB", data: { latestRun: { id: runId(149) } } }] }],
  ["/lineage?nodeId=dataset:arn:aws:glue:eu:123:table/1:x/y", { graph: Array(7).fill({}) }],
  [`/column-lineage?nodeId=${field("b", "y")}`, { graph: [
    { id: field("a", "x"), type: "DATASET_FIELD", outEdges: [{ origin: field("a", "x"), destination: field("b", "y") }] },
    { data: { field: "y", fieldType: "int", inputFields: [{ field: "x" }] }, inEdges: [{ origin: field("b", "y"), destination: field("a", "x") }] }] }],
  [`/column-lineage?nodeId=${dataset("b")}&withDownstream=true`, { graph: [{}, {}, { id: field("c", "z") }] }],
  [`${warehouse}/datasets/absent`, { error: { code: "not-found" } }],
  [`/column-lineage?nodeId=${dataset("b")}&withDownstream=True`, { graph: [{}, {}, {}] }],
  ["/events/lineage?before=2024-05-01T06:01:00Z[UTC]", { totalCount: 1 }],
  ["/jobs?lastRunStates=FAILED&lastRunStates=ABORTED", { totalCount: 1, jobs: [{ name: "send" }] }],
  [`/lineage?nodeId=run:${runId(2)}&depth=0`, { graph: [{}, {}, { id: "job:scheduler:publish" }] }],
  ["/lineage?nodeId=table", { error: { code: "bad-option" } }],
];

test("Marquez's read routes answer in its shapes", async () => {
  const get = await marquez();
  for (const [path, expected] of cases) expect.soft(await get(path), path).toMatchObject(expected);
});

test.each([`${warehouse}/datasets/d.s.c`, "/namespaces/scheduler/jobs/publish"])(
  "%s has each version at its id",
  async (path) => {
    const get = await marquez();
    const { currentVersion } = await get(path);
    expect(await get(`${path}/versions/${currentVersion}`)).toEqual(
      (await get(`${path}/versions`)).versions[0],
    );
  },
);
