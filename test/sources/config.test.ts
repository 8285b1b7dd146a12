import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { draftConfig } from "../../src/sources/config/draft.js";
import { loadStewardship } from "../../src/sources/config/load.js";
import { configJsonSchema } from "../../src/sources/config/schema.js";
import { describeEdge, discoverIn, folderOf, manifestOf, observe, write } from "./support.js";

const read = (config) => observe(folderOf({ "knockon.yml": config }));
const inRepository = (path) => join(import.meta.dirname, "../..", path);

test.each([
  ["asets: []", /:1: unknown key "asets"\. Did you mean "assets"\?/],
  ["assets:\n  - match: a\n    onwer: x", /:3: unknown key "onwer"\. Did you mean "owner"\?/],
  ["assets:\n  - mach: a", /:2: unknown key "mach"\. Did you mean "match"\?/],
  [
    "sources:\n  - a\n  - path: b\n    schema: c",
    /:4: unknown key "schema"\. Did you mean "default_schema"\?/,
  ],
  [
    "consumers:\n  - name: a\n    reads:\n      - dataset: b\n        colums: [c]",
    /:5: .* Did you mean "columns"\?/,
  ],
  ["zzzzzz: 1", /:1: unknown key "zzzzzz"\. Use one of: project, .*dialect/],
  [
    "assets:\n  - match: a\n    tier: critcal",
    /:3: "critcal" is not a valid tier\. Did you mean "critical"\?/,
  ],
  [
    "sources:\n  - path: a\n    dialect: snowflak",
    /:3: "snowflak" is not a valid dialect\. Did you mean "snowflake"\?/,
  ],
  ["assets:\n  - owner: x", /:2: "match" is missing/],
  ["\nassets:\n  match: a", /:2: "assets" must be a list\. Start each entry/],
  ["assets:\n  - match: a\n    owner: 42", /:3: "owner" must be text or a list\. Put it in quotes/],
  ["aliases:\n  - [a]", /:2: an entry of "aliases" needs at least 2 entries/],
  ["assets:\n  - match: *.orders", /:2: .*needs quotes/],
  ["assets:\n  - match: a\n   owner: b", /:3: this is not valid YAML/],
  ["assets: []\nassets: []", /:2: this is not valid YAML: Map keys must be unique/],
  ["owners:\n  finance:\n    slack: #finance", /:3: .*"slack".*quotes/],
  ["assets:\n  - match: a\n    tire:", /:3: unknown key "tire"/],
  ["- a", /:1: the file must be a set of/],
  ["project: a/b", /:1: "project" must not hold/],
])("%j is refused with its line and fix", async (config, message) => {
  await expect(read(config)).rejects.toMatchObject({
    code: "bad-config",
    message: expect.stringMatching(message),
  });
});

test.each(["", "# nothing yet\n", "assets:\n# - match: a\nowners:\n"])("%j says nothing", async (config) => {
  expect(await read(config)).toEqual([]);
});

test("rules, owners and aliases", async () => {
  const config = `assets:
  - { match: [mart.*, "*.pay"], owner: finance, tier: critical }
owners:
  constructor: { email: a@example.com }
  __proto__: { slack: "#b" }
aliases:
  - [mart.a, { namespace: "s3://b", name: /a }]`;
  const rule = {
    type: "rule",
    owners: ["finance"],
    tier: "critical",
    at: { file: "knockon.yml", line: 2, column: 5 },
  };
  expect(await read(config)).toEqual([
    { ...rule, match: "mart.*" },
    { ...rule, match: "*.pay" },
    { type: "owner", owner: "constructor", contacts: { email: "a@example.com" } },
    { type: "owner", owner: "__proto__", contacts: { slack: "#b" } },
    { type: "alias", names: [{ name: "mart.a" }, { namespace: "s3://b", name: "/a" }] },
  ]);
});

test.each([
  { config: "consumers: [{ name: r, reads: a }]", edges: ["* <- a.* OPAQUE"], reads: [] },
  {
    config: "consumers: [{ name: r, reads: [{ dataset: a, columns: [x] }, b] }]",
    edges: ["(rows) <- a.(rows) ROWS", "x <- a.x TRANSFORMATION", "* <- b.* OPAQUE"],
    reads: ["x"],
  },
  {
    config: `edges:
  - { from: { dataset: a, columns: x }, to: { dataset: t, columns: y }, kind: copy }
  - { from: { dataset: b, columns: k }, to: t, kind: filter }`,
    edges: [
      "(rows) <- a.(rows) ROWS",
      "y <- a.x IDENTITY",
      "(rows) <- b.(rows) ROWS",
      "(rows) <- b.k FILTER",
    ],
    reads: ["x", "k"],
  },
])("declares $edges", async ({ config, edges, reads }) => {
  const [{ stated, origin }] = (await read(config)).filter(({ type }) => type === "job");
  expect(origin).toBe("declared");
  expect(stated[0].edges.map(describeEdge)).toEqual(edges);
  expect(stated[0].reads.map(({ column }) => column)).toEqual(reads);
});

test("stewardship is loaded from above a folder", async () => {
  const root = folderOf({ "knockon.yaml": "assets: [{ match: a, owner: b }]", "deep/er/a.sql": "" });
  const loaded = await loadStewardship(join(root, "deep/er"), root);
  expect(loaded).toMatchObject({ document: "./knockon.yaml", rules: [{ match: "a" }], owners: [] });
  expect(await loadStewardship(folderOf())).toBeUndefined();
});

test("every example in the manual is accepted", async () => {
  const examples = [...readFileSync(inRepository("docs/config.md"), "utf8").matchAll(/```yaml\n([^`]+)```/g)];
  expect(examples.length).toBeGreaterThan(5);
  for (const [, example] of examples) await expect(read(example)).resolves.toBeInstanceOf(Array);
});

describe("a drafted config", () => {
  const files = {
    "sql: raw/a.sql": "select 1",
    "dbt/p/dbt_project.yml": "",
    "dbt/p/target/manifest.json": manifestOf([]),
    "web/a.js": "",
  };

  test("lists what the folder holds, and scans the same as the folder", async () => {
    const root = folderOf(files);
    const { text } = await draftConfig(root);
    expect(parse(text).sources).toEqual([{ path: "sql: raw" }, { path: "dbt/p" }]);
    write(root, { "knockon.yml": text });
    const prints = async (paths) =>
      (await discoverIn(root, paths)).documents.map(({ fingerprint }) => fingerprint);
    expect(await prints([])).toEqual(await prints(["."]));
  });

  test("is valid with its examples switched on", async () => {
    const { text } = await draftConfig(folderOf());
    const types = (await read(text.replace(/^# (?=[a-z]+:|\s)/gm, ""))).map(({ type }) => type);
    expect(types).toEqual(["rule", "owner", "alias", "dataset", "job"]);
  });
});

describe("knockon.schema.json", () => {
  test("is current (to write it again, run this test with --update)", async () => {
    await expect(`${JSON.stringify(configJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
      inRepository("knockon.schema.json"),
    );
  });

  test("accepts the demo's config, and no misspelt key", () => {
    const validate = new Ajv().compile(configJsonSchema());
    expect(validate(parse(readFileSync(inRepository("examples/shop/knockon.yml"), "utf8")))).toBe(true);
    expect(validate({ assets: [{ match: "a", onwer: "b" }] })).toBe(false);
  });
});
