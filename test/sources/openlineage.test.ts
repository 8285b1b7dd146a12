import { utimesSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { admit } from "../../src/app/ingest.js";
import { KnockonError } from "../../src/model/errors.js";
import { discover } from "../../src/sources/discover.js";
import { readEvent } from "../../src/sources/openlineage/event.js";
import { corpusPath, hasCorpus } from "../support/corpus.js";
import { describeEdge, discoverIn, folderOf } from "./support.js";

const named = (name, fields = {}) => ({ namespace: "n", name, ...fields });
const event = (fields = {}) => ({
  eventTime: "2024-05-01T06:00:00Z",
  eventType: "COMPLETE",
  run: { runId: "r" },
  job: named("j"),
  ...fields,
});
const outputWith = (facets, outputFacets) =>
  readEvent(event({ outputs: [named("out", { facets, outputFacets })] })).outputs[0];
const input = (field, ...transformations) => named("a", { field, transformations });
const FILTER = { type: "INDIRECT", subtype: "FILTER" };
const COPY = { type: "DIRECT", subtype: "IDENTITY" };

test.each([
  [[], "The event cannot be a list"],
  [event({ eventTime: undefined }), "eventTime is missing"],
  [event({ eventTime: "2024-02-30T00:00:00Z" }), "eventTime cannot be"],
  [event({ eventTime: "May 1" }), "eventTime cannot be"],
  [event({ eventType: "DONE" }), 'eventType cannot be "DONE"'],
  [event({ run: {} }), "run.runId is missing"],
  [event({ job: undefined }), "job is missing"],
  [event({ job: { name: "j" } }), "job.namespace is missing"],
  [event({ inputs: {} }), "inputs cannot be an object"],
  [event({ outputs: [named("a"), named(7)] }), "outputs[1].name cannot be 7"],
  [
    event({ run: { runId: "r", facets: { plan: JSON.parse("[".repeat(50_000) + "]".repeat(50_000)) } } }),
    "run.facets.plan.0 is nested more than",
  ],
])("a bad event is refused by field: %#", (raw, message) => {
  expect(admit(raw).reason).toMatch(message);
});

test.each([
  ["2024-05-01T06:00:00.5Z", "2024-05-01T06:00:00.500Z"],
  ["2024-05-01T06:00:00.123456789+02:00", "2024-05-01T04:00:00.123Z"],
  ["2024-05-01T23:00:00-0130", "2024-05-02T00:30:00.000Z"],
  ["2024-05-01 06:00:00", "2024-05-01T06:00:00.000Z"],
  ["2024-05-01T06:00+01:00[Europe/London]", "2024-05-01T05:00:00.000Z"],
])("%s is %s", (eventTime, time) => {
  expect(readEvent(event({ eventTime })).time).toBe(time);
});

test("the shape decides the kind", () => {
  expect(readEvent(event({ eventType: undefined })).run.event).toBe("OTHER");
  expect(readEvent(event({ run: undefined }))).not.toHaveProperty("run");
  const raw = { eventTime: "2024-05-01", dataset: named("d") };
  expect(readEvent(raw)).toEqual({
    time: "2024-05-01T00:00:00.000Z",
    inputs: [],
    outputs: [named("d")],
    raw,
  });
});

test.each([
  {
    name: "no transformations",
    facet: { fields: { y: { inputFields: [input("x")] } } },
    edges: ["y <- a.x TRANSFORMATION"],
  },
  {
    name: "the deprecated type",
    facet: {
      fields: {
        y: { inputFields: [input("x")], transformationType: "IDENTITY" },
        z: { inputFields: [input("x")], transformationType: "MASKED" },
      },
    },
    edges: ["y <- a.x IDENTITY", "z <- a.x TRANSFORMATION masked"],
  },
  {
    name: "the dataset's own inputs",
    facet: { fields: {}, dataset: [input("k", FILTER, { type: "INDIRECT", subtype: "JOIN" })] },
    edges: ["(rows) <- a.k FILTER", "(rows) <- a.k JOIN"],
  },
  {
    name: "a filter repeated under every field",
    facet: {
      fields: {
        y: { inputFields: [input("x", COPY), input("k", FILTER)] },
        z: { inputFields: [input("k", FILTER)] },
      },
    },
    edges: ["y <- a.x IDENTITY", "(rows) <- a.k FILTER"],
  },
  {
    name: "a filter of one field",
    facet: { fields: { y: { inputFields: [input("x", COPY)] }, z: { inputFields: [input("k", FILTER)] } } },
    edges: ["y <- a.x IDENTITY", "z <- a.k FILTER"],
  },
  {
    name: "a column called __proto__",
    facet: JSON.parse(`{"fields":{"__proto__":{"inputFields":[${JSON.stringify(input("x"))}]}}}`),
    edges: ["__proto__ <- a.x TRANSFORMATION"],
  },
  {
    name: "an input with no field",
    facet: { fields: { y: { inputFields: [named("a")] } } },
    edges: ["* <- a.* OPAQUE"],
  },
  {
    name: "an unreadable input",
    facet: { fields: { y: { inputFields: [7, input("x", COPY)] } } },
    edges: ["y <- a.x IDENTITY"],
    gaps: 1,
  },
])("column lineage with $name", ({ facet, edges, gaps = 0 }) => {
  const { lineage } = outputWith({ columnLineage: facet });
  expect(lineage.edges.map(describeEdge)).toEqual(edges);
  expect(lineage.gaps ?? []).toHaveLength(gaps);
});

const dataset = (name, fields) => named(name, { type: "DATASET", ...fields });
test.each([
  { name: "no inputs", entries: [dataset("out", { inputs: [] })], edges: [] },
  {
    name: "tables and fields",
    entries: [
      dataset("out", {
        inputs: [dataset("a"), dataset("b"), dataset("a", input("k", FILTER))],
        fields: { y: { inputs: [dataset("a", input("x", COPY))] } },
      }),
    ],
    edges: ["y <- a.x IDENTITY", "(rows) <- a.k FILTER", "* <- b.* OPAQUE", "(rows) <- a.(rows) ROWS"],
  },
  {
    name: "its own job as a source",
    entries: [{ type: "JOB", inputs: [dataset("c")] }, dataset("out", { inputs: [{ type: "JOB" }] })],
    edges: ["* <- c.* OPAQUE"],
  },
])("a lineage facet with $name outranks column lineage", ({ entries, edges }) => {
  const columnLineage = { fields: { y: { inputFields: [input("wrong")] } } };
  const job = named("j", { facets: { lineage: { entries } } });
  for (const outputs of [[named("out", { facets: { columnLineage } })], []]) {
    const [{ lineage }] = readEvent(event({ job, outputs })).outputs;
    expect([lineage.complete, lineage.edges.map(describeEdge)]).toEqual([true, edges]);
  }
});

const compare = (field, comparison, value) => ({
  type: "compare",
  left: { field },
  comparison,
  right: { value },
});
test.each([
  [
    {
      schema: { fields: [{ name: "a", type: "struct", fields: [{ name: "b" }] }] },
      tags: { tags: [{ key: "pii", value: "true", field: "a.b" }] },
    },
    {
      tags: [],
      columns: [
        { name: "a", type: "struct" },
        { name: "a.b", tags: ["pii"] },
      ],
    },
  ],
  [
    {
      tags: {
        tags: [
          { key: "tier", value: "Critical" },
          { key: "env", value: "dev" },
        ],
      },
    },
    { tags: ["tier=Critical", "env=dev"], tier: "critical", environment: "dev" },
  ],
  [
    { ownership: { owners: [{ name: "team:a" }] }, documentation: { description: "d" } },
    { owners: ["team:a"], description: "d" },
  ],
  [
    {
      schema: { _deleted: true, fields: [{ name: "a" }] },
      ownership: { _deleted: true },
      columnLineage: { _deleted: true },
    },
    { columns: [], owners: [], lineage: { edges: [] } },
  ],
  [
    {
      symlinks: { identifiers: [named("t", { type: "TABLE" }), {}] },
      datasetType: { datasetType: "STREAM" },
    },
    { symlinks: [named("t", { type: "TABLE" })], kind: "topic" },
  ],
  [
    { lifecycleStateChange: { lifecycleStateChange: "RENAME", previousIdentifier: named("old") } },
    { lifecycle: "RENAME", previousName: named("old") },
  ],
  [
    { version: { datasetVersion: "7" }, outputStatistics: { rowCount: 0, size: 5 } },
    { measures: { version: "7", rows: 0, bytes: 5 } },
  ],
  [
    {
      subset: {
        outputCondition: { type: "partition", partitions: [{ dimensions: { day: "05-01", shop: 7 } }] },
      },
    },
    { measures: { partitions: ["day=05-01/shop=7"] } },
  ],
  [
    {
      subset: {
        outputCondition: {
          type: "binary",
          operator: "AND",
          left: compare("a", "EQUAL", "1"),
          right: compare("b", "LESS_THAN", "2"),
        },
      },
    },
    { measures: { partitions: ["a=1 AND b<2"] } },
  ],
  [
    {
      dataQualityAssertions: {
        assertions: [{ assertion: "unique", success: false, severity: "warn", column: "a" }],
      },
    },
    { measures: { assertions: [{ name: "unique", status: "warn", column: "a" }] } },
  ],
  [{ dataQualityMetrics: { _producer: "p", rowCount: 3 } }, { measures: { metrics: { rowCount: 3 } } }],
  [{ schema: 7, symlinks: null, custom: { a: 1 } }, {}],
])("dataset facets %j", (facets, expected) => {
  expect(outputWith(facets)).toEqual(named("out", expected));
});

test("run and job facets", () => {
  const runFacets = {
    parent: { run: { runId: "p" }, job: named("dag") },
    nominalTime: { nominalStartTime: "2024-05-01T00:00:00Z" },
    errorMessage: { message: "boom" },
    tags: { tags: [{ key: "environment", value: "dev" }] },
    test: { tests: [{ name: "t", status: "skip" }] },
    extractionError: { errors: [{ errorMessage: "bad SQL" }] },
  };
  const jobFacets = {
    sql: { query: "select 1", dialect: "PostgreSQL" },
    sourceCodeLocation: { url: "https://example.com/a.py", version: "abc" },
    jobType: { processingType: "STREAMING", emissionPattern: { eventContentMode: "COMPLETE_SNAPSHOT" } },
  };
  expect(
    readEvent(event({ run: { runId: "r", facets: runFacets }, job: named("j", { facets: jobFacets }) })),
  ).toMatchObject({
    run: {
      parentRunId: "p",
      nominalStart: "2024-05-01T00:00:00.000Z",
      error: { message: "boom" },
      codeVersion: "abc",
      tests: [{ status: "skip" }],
    },
    job: {
      parent: named("dag"),
      sql: { text: "select 1", dialect: "postgres" },
      location: "https://example.com/a.py",
      processing: "STREAMING",
    },
    environment: "dev",
    snapshot: true,
    gaps: [{ code: "extraction-error" }],
  });
});

test("dbt's schema facet, with no catalog behind it, lists only the documented columns", () => {
  const job = named("j", { facets: { jobType: { integration: "DBT" } } });
  const inputs = [{ name: "id" }, { name: "id", type: "int" }].map((field) =>
    named("a", { facets: { schema: { fields: [field] } } }),
  );
  expect(readEvent(event({ job, inputs })).inputs.map(({ partial }) => partial)).toEqual([true, undefined]);
});

test("no facet's content can do worse than be ignored", () => {
  const words =
    "schema fields name namespace type tags key value field columnLineage inputFields transformations dataset lineage entries inputs subset outputCondition left right partitions dimensions assertions dataQualityAssertions knockon_lineage knockon_dataset edges reads from at sql query parent job JOB binary partition compare toString".split(
      " ",
    );
  const word = fc.constantFrom(...words);
  const json = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5 },
      fc.oneof(word, fc.constantFrom(null, 7, true)),
      fc.array(tie("value"), { maxLength: 2 }),
      tie("object"),
    ),
    object: fc.dictionary(word, tie("value"), { maxKeys: 6 }),
  })).object;
  const survives = (facets) =>
    readEvent(
      event({ run: { runId: "r", facets }, job: named("j", { facets }), outputs: [named("o", { facets })] }),
    ).outputs[0].name === "o";
  fc.assert(fc.property(json, survives), { numRuns: 500 });
});

describe("files", () => {
  const [a, b] = ["a", "b"].map((name) => event({ job: named(name), inputs: [named("x")], producer: "p" }));
  const line = (value) => JSON.stringify(value);
  const indented = (value) => JSON.stringify(value, null, 2);

  async function read(content, files = {}) {
    const root = folderOf({ "events.json": content, ...files });
    utimesSync(join(root, "events.json"), 0, new Date("2024-01-02T03:04:05Z"));
    return (await discoverIn(root)).eventFiles[0].read();
  }

  test.each([
    ["one event", indented(a), ["1 a"]],
    ["an array", line([a, b]), ["1 a", "1 b"]],
    ["an array with an event on each line", `[\n${line(a)},\n${line(b)}\n]`, ["2 a", "3 b"]],
    ["a cut-off array", indented([a, b]).slice(0, -30), ["2 a", "20 bad"]],
    ["gzipped JSON Lines", gzipSync(`${line(a)}\n\n${line(b)}\n`), ["1 a", "3 b"]],
    [
      "bad lines",
      `oops, no\n${line(a)}\n${line(a).slice(0, 60)}\n  ${line(b)}`,
      ["1 bad", "2 a", "3 bad", "4 b"],
    ],
    ["events with nothing between them", line(a) + line(b), ["1 a", "1 b"]],
    ["indented events, one cut off", `${indented(a).slice(0, 60)}\n${indented(b)}`, ["1 bad", "4 b"]],
    ["Marquez's reply", line({ events: [a, b], totalCount: 2 }), ["1 a", "1 b"]],
  ])("%s", async (_, content, expected) => {
    const { entries } = await read(content);
    expect(entries.map((entry) => `${entry.at.line} ${entry.event?.job.name ?? "bad"}`)).toEqual(expected);
  });

  test("the typed shorthand", async () => {
    const facets = {
      schema: { fields: ["total"] },
      columnLineage: {
        fields: { total: { inputFields: ["raw.orders.amount", "orders.address.city", "raw.fx.rate"] } },
      },
    };
    const { entries, notices } = await read({
      job: "build",
      inputs: ["raw.orders"],
      outputs: [{ namespace: "pg", name: "mart.sales", facets }],
    });
    const report = readEvent(entries[0].event);
    expect(report).toMatchObject({
      time: "2024-01-02T03:04:05.000Z",
      inputs: [{ namespace: "pg" }],
      outputs: [{ columns: [{ name: "total" }] }],
    });
    expect(report.outputs[0].lineage.edges.map(({ from }) => Object.values(from).join(" "))).toEqual([
      "pg raw.orders amount",
      "pg raw.orders address.city",
      "pg raw.fx rate",
    ]);
    expect(notices).toMatchObject([{ code: "file-time-used" }]);
  });

  test("an outcome with no run gets the same run each time, and its source's environment", async () => {
    const typed = { eventType: "FAIL", job: "build", outputs: ["a"] };
    const [first, second] = [await read(typed, { "knockon.yml": "environment: dev" }), await read(typed)].map(
      ({ entries }) => readEvent(entries[0].event),
    );
    expect(first).toMatchObject({ environment: "dev", run: { event: "FAIL", id: second.run.id } });
  });

  test("a named file with no whole event is an error", async () => {
    const { eventFiles } = await discoverIn(folderOf({ "e.json": indented(a).slice(0, -9) }), ["e.json"]);
    await expect(eventFiles[0].read()).rejects.toThrow(/e\.json:1: This is cut off/);
  });

  test("a mistyped event is refused, and does not stop the file", async () => {
    const { entries } = await read([{ job: "j", inputs: [7] }, 7, a]);
    for (const { event: bad } of entries.slice(0, 2)) expect(() => readEvent(bad)).toThrow(KnockonError);
    expect(entries[2].event).toEqual(a);
  });

  test.skipIf(!hasCorpus)(
    "every public event is read with no gap, and no schema is taken for one",
    async () => {
      const { eventFiles } = await discover([corpusPath("openlineage")]);
      const entries = (await Promise.all(eventFiles.map((file) => file.read()))).flatMap(
        (found) => found.entries,
      );
      const reports = entries.map(({ event: raw }) => readEvent(raw));
      expect(reports).toHaveLength(65);
      expect(reports.flatMap(({ outputs }) => outputs.flatMap(({ lineage }) => lineage?.gaps ?? []))).toEqual(
        [],
      );
    },
  );
});
