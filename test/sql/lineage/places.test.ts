import { expect, test } from "vitest";
import { analyzeSql, parseScript } from "../../../src/sql/index.js";
import { SCHEMA } from "./describe.js";

const options = { dialect: "postgres", schema: SCHEMA };
const shown = ({ line, column }) => `${line}:${column}`;

test.each([
  ["LF", "\n"],
  ["CRLF", "\r\n"],
  ["CR", "\r"],
])("edges and reads have places with %s line ends", async (_, end) => {
  const sql = [
    "with s as (select * from t),",
    "r as (select a, 2 * b as d, c from s)",
    "select a, d + 1 as e from r",
    "where c > 0 and d < 9",
  ];
  const { edges, reads } = await analyzeSql(sql.join(end), { ...options, file: "m.sql" });
  expect(edges.map((edge) => [edge.from.column, edge.to.column, edge.expression, shown(edge.at)])).toEqual([
    ["a", "a", "a", "2:14"],
    ["b", "e", "2 * b", "2:17"],
    [null, null, "t", "1:26"],
    ["c", null, "c > 0", "4:7"],
    ["b", null, "d < 9", "4:17"],
  ]);
  expect(reads.map((read) => `${read.column} ${read.at.file}:${shown(read.at)}`)).toEqual([
    "a m.sql:2:14",
    "b m.sql:2:21",
    "c m.sql:2:29",
  ]);
});

test("only a column that takes its name from a star is marked as passing through", async () => {
  const { edges } = await analyzeSql("select *, p as q from v union all select * from u", options);
  const passing = edges.filter((edge) => edge.star).map((edge) => `${edge.from.dataset}.${edge.from.column}`);
  expect(passing).toEqual(["v.id", "v.p"]);
});

test("an unknown star says which columns it leaves out", async () => {
  const { edges } = await analyzeSql("select * except (a) from w", { dialect: "bigquery" });
  expect(edges[0]).toMatchObject({ from: { column: "*" }, to: { column: "*" }, star: true, except: ["a"] });
});

test("names are spelled as the platform stores them", async () => {
  const { edges } = await analyzeSql('select "id" lo, id up from raw.w', {
    dialect: "snowflake",
    schema: { "raw.w": ["id", "ID"] },
  });
  expect(edges.map((edge) => [edge.from.dataset, edge.from.column, edge.to.column]).slice(0, 2)).toEqual([
    ["RAW.W", "id", "LO"],
    ["RAW.W", "ID", "UP"],
  ]);
});

test("a routine's outputs all rest on every statement in it", () => {
  const sql = "create proc p as insert o (m) select a from t insert q (n) select x from u";
  const { outputs } = parseScript(sql, "tsql").analyse();
  const readsOf = (output) =>
    output.reads
      .filter((read) => !read.written)
      .map((read) => read.column)
      .sort();
  expect(outputs.map((output) => [output.dataset, output.routine, readsOf(output)])).toEqual([
    ["o", "p", ["a", "x"]],
    ["q", "p", ["a", "x"]],
  ]);
});

test("an unknown dialect is refused, and a missing one is guessed", async () => {
  await expect(analyzeSql("select 1", { dialect: "cobol" })).rejects.toThrow(
    /Unknown dialect "cobol".*postgres/,
  );
  expect(await analyzeSql("select top 1 [a] from t with (nolock)")).toMatchObject({
    dialect: "tsql",
    dialectGuessed: true,
  });
});
