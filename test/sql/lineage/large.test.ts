import { expect, test } from "vitest";
import { analyzeSql } from "../../../src/sql/index.js";
import { LARGE_INPUTS } from "../../support/large-sql.js";

// Time that grew faster than the input would run into the suite's timeout; `npm run bench -- size` measures it.
test.each(Object.entries(LARGE_INPUTS))("%s", async (_, { size, sql, dialect = "postgres", sources }) => {
  const { edges, gaps } = await analyzeSql(sql(size), { dialect });
  expect(gaps.filter((gap) => gap.code === "syntax")).toEqual([]);
  const direct = edges.filter((edge) => edge.type === "DIRECT");
  expect(new Set(direct.map(({ from }) => `${from.dataset}.${from.column}`)).size).toBe(sources(size));
});

test("columns that double in each layer end in a gap that names the limit", async () => {
  const layers = Array.from({ length: 40 }, (_, n) => `c${n + 1} as (select * from c${n} l, c${n} r)`);
  const { gaps, inputs } = await analyzeSql(`with c0 as (select a from t), ${layers} select 1 from c40`, {
    dialect: "postgres",
  });
  expect(gaps.map((gap) => gap.message)).toEqual([expect.stringContaining("limit of 100000 columns")]);
  expect(inputs).toEqual(["t"]);
});

test("functions that each call the one before twice end in a gap that names the limit", async () => {
  const macros = Array.from({ length: 40 }, (_, n) => `create macro f${n + 1}(x) as f${n}(x) + f${n}(x);`);
  const sql = `create macro f0(x) as x; ${macros.join("")} create view w as select f40(a) r from t`;
  const { gaps, edges } = await analyzeSql(sql, { dialect: "duckdb" });
  expect(gaps.map((gap) => gap.code)).toContain("call-limit");
  expect(edges).toContainEqual(
    expect.objectContaining({ from: { dataset: "t", column: "a" }, to: { dataset: "w", column: "r" } }),
  );
});

test.each([
  ["parentheses", (depth) => `select ${"(".repeat(depth)}a${" + 1)".repeat(depth)} from t`],
  ["calls", (depth) => `select ${"coalesce(".repeat(depth)}a${", 1)".repeat(depth)} from t`],
  ["subqueries", (depth) => `${"select a from (".repeat(depth)}select a from t${") s".repeat(depth)}`],
])("nested %s work at depth 200, and far deeper give a gap that names the limit", async (_, nested) => {
  const shallow = await analyzeSql(nested(200), { dialect: "postgres" });
  expect([shallow.gaps, shallow.reads.map((read) => read.column)]).toEqual([[], ["a"]]);
  const deep = await analyzeSql(nested(50_000), { dialect: "postgres" });
  expect([deep.gaps.map((gap) => gap.message), deep.inputs]).toEqual([
    [expect.stringContaining("limit")],
    ["t"],
  ]);
});
