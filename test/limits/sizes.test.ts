import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { measureJson } from "../../src/model/json-size.js";
import { runEvent, scanned, scratchFolder } from "../support/workspace.js";

// The limits that are cheap to reach. `npm run bench -- limits` tries the rest.
const many = (count: number, item: (n: number) => unknown) =>
  Array.from({ length: count }, (_, n) => item(n));
const model = (sql: string) => ({ "dbt_project.yml": "name: p", "models/a.sql": sql });
const nested = (depth: number, open: string, close: string) => open.repeat(depth) + close.repeat(depth);
const manifest = (meta: string) =>
  `{"metadata":{"dbt_schema_version":"https://schemas.getdbt.com/dbt/manifest/v12.json","adapter_type":"postgres"},"nodes":{},"x":${meta}}`;

test.each([
  ["limit of 100000 items", 100_000, (n) => model(`select {{ range(${n}) | length }} x from t`)],
  ["limit of 5000000 characters", 5_000_000, (n) => model(`select {{ ("x" * ${n}) | length }} x from t`)],
  [
    "limit of 60 calls",
    60,
    (n) => model(`{% macro m(n) %}{{ m(n - 1) if n > 1 else "x" }}{% endmacro %}select {{ m(${n}) }} from t`),
  ],
  ["limit of 1000 levels", 1000, (n) => ({ "manifest.json": manifest(nested(n - 1, "[", "]")) })],
  [
    "limit of 1000 levels",
    1000,
    (n) => ({
      "a.twb": `<workbook version='18.1' source-build='1'>${nested(n - 1, "<a>", "</a>")}</workbook>`,
    }),
  ],
  ["limit of 200 levels", 200, (n) => ({ "a.view.lkml": `view: v { ${nested(n - 1, "a: {", "}")} }` })],
  [
    "limit of 10000 characters",
    10_000,
    (n) => ({ "a.sql": "select x from t", "knockon.yml": `exclude: ["a/${"*".padEnd(n - 5, "b")}"]` }),
  ],
])("a scan names the %s just past %i, and not before (%#)", async (limit, size, files) => {
  const told = (n: number) =>
    scanned(files(n)).then(async ({ knockon }) => JSON.stringify((await knockon.export()).gaps), String);
  expect(await told(size)).not.toContain("limit");
  expect(await told(size + 1)).toContain(limit);
});

test("an event that is too wide is refused, and spoils no other", async () => {
  const { knockon } = await scanned({});
  const wide = runEvent(
    "wide",
    many(20_001, (n) => `t${n}`),
    [],
  );
  const { accepted, refused } = await knockon.ingest([wide, runEvent("plain", ["a"], ["b"], { run: 2 })]);
  expect([accepted, refused]).toEqual([
    1,
    [{ index: 0, reason: expect.stringContaining("limit of 20000 datasets") }],
  ]);
});

test.each([
  ['{"a":[1,2],"b":{}}', 2, 5],
  ['["[[[,,,", "\\"[[", "\\\\", []]', 2, 5],
  ['["never closed [[[', 1, 1],
])("%s is measured without being parsed", (text, depth, values) => {
  for (const json of [text, Buffer.from(text)]) expect(measureJson(json)).toMatchObject({ depth, values });
});

test("SQL that would fill the heap is refused by name, with the setting that lifts the limit", () => {
  const cwd = scratchFolder({ "a.sql": `create table b as select x${"+x".repeat(2_000_000)} y from a` });
  const args = [
    "--max-old-space-size=100",
    join(import.meta.dirname, "../../dist/cli.js"),
    "scan",
    "a.sql",
    "--dialect",
    "postgres",
  ];
  const { status, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
  expect([status, stderr]).toEqual([
    2,
    expect.stringMatching(/a\.sql is too large for the memory limit of 100 MB.*max-old-space-size/),
  ]);
});
