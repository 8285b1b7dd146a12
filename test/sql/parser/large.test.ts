import { describe, expect, test } from "vitest";
import { analyzeSql } from "../../../src/sql/index.js";
import { parse } from "../../../src/sql/parser/index.js";
import { MAX_NESTING, MAX_SCRIPT_LENGTH, QUERY_NESTING } from "../../../src/sql/parser/limits.js";
import { tableKeys, unreadIn } from "./show.js";

// Time that grew faster than the input would run into the suite's timeout.
const times = (count: number, item: (n: number) => string, between = "") =>
  Array.from({ length: count }, (_, n) => item(n)).join(between);
const nest = (count: number, open: string, core: string, close: string) =>
  open.repeat(count) + core + close.repeat(count);

function depthOf(node): number {
  let deepest = 0;
  for (const value of Object.values(node))
    if (value && typeof value === "object") deepest = Math.max(deepest, depthOf(value));
  return deepest + 1;
}

test.each([
  ["a union", times(5000, (n) => `select a from t${n}`, " union all ")],
  ["an OR", `select 1 from t where ${times(5000, (n) => `a = ${n}`, " or ")}`],
  ["a mixed sum", `select a${times(5000, (n) => (n % 2 ? " + b" : " - c"))} from t`],
  ["a CASE", `select case ${times(5000, (n) => `when a = ${n} then b `)} end from t`],
  ["joins", `select 1 from t${times(5000, (n) => ` join t${n}`)}`],
  ["CTEs", `with ${times(1000, (n) => `c${n + 1} as (select a from c${n})`, ",")} select 1`],
  [
    "10 MB of values",
    `insert into t values ${times(250_000, (n) => `(${n}, 'a value that is long enough', -1.5)`, ",")}`,
  ],
  ["ORs in parentheses", `select ${nest(900, "(", "a", " or b)")} from t`],
  ["joins in parentheses", `select 1 from ${nest(900, "(", "t", " join u on a)")}`],
  ["unions in parentheses", nest(900, "(", "select 1", " union select 2)")],
])("the tree stays shallow for %s", (_, sql) => {
  const statements = parse(sql, "postgres");
  expect(statements.map(({ kind }) => kind)).toEqual([sql.startsWith("insert") ? "insert" : "query"]);
  expect(depthOf(statements)).toBeLessThan(20);
});

describe.each([
  ["calls", 2, (n) => `select ${nest(n, "f(", "a", ")")} from t`],
  ["CASEs", 1, (n) => `select ${nest(n, "case when b then 1 else ", "a", " end")} from t`],
  ["casts", 1, (n) => `select a${"::int".repeat(n)} from t`],
  ["fields", 1, (n) => `select (a)${".b".repeat(n)} from t`],
  ["negations", 1, (n) => `select ${"not ".repeat(n)}a from t`],
  ["types", 1, (n) => `select cast(a as ${nest(n, "struct<b ", "int", ">")}) from t`],
  ["joins", 2, (n) => `select t.a from ${nest(n, "u join (", "t", ") on 1 = 1")}`],
  ["limited queries", 1, (n) => nest(n, "(", "select a from t", " limit 1)")],
  ["operators", 2, (n) => `select ${nest(n / 2, "((", "a", " + 1) * 2)")} from t`],
  ["blocks", 2, (n) => nest(n, "begin ", "select a from t; ", "end; ")],
  ["derived tables", QUERY_NESTING, (n) => nest(n, "select a from (", "select a from t", ") x")],
  ["CTEs", QUERY_NESTING, (n) => nest(n, "with c as (", "select a from t", ") select a from c")],
  ["pipe steps", QUERY_NESTING, (n) => `from t${" |> select a".repeat(n)}`],
  ["subqueries", QUERY_NESTING + 1, (n) => nest(n, "select (", "select a from t", ")")],
])("nested %s", (_, levels, sql) => {
  test("are analysed up to the limit", async () => {
    const { gaps, inputs } = await analyzeSql(sql(2 * Math.floor((MAX_NESTING - 16) / levels / 2)), {
      dialect: "ansi",
    });
    expect(gaps.filter(({ code }) => code === "syntax" || code === "limit")).toEqual([]);
    expect(inputs).toContain("t");
  });

  test("end in a gap that names the limit, and keep their table", () => {
    const statements = parse(sql(20_000), "ansi");
    expect(unreadIn(statements)[0]).toMatchObject({
      code: "limit",
      message: expect.stringContaining(`${MAX_NESTING}`),
    });
    expect(tableKeys(statements)).toContain("t");
  });
});

test("a script past the size limit is a gap that names it", () => {
  const [only] = parse(" ".repeat(MAX_SCRIPT_LENGTH + 1), "ansi");
  expect(only).toMatchObject({ code: "limit", message: expect.stringContaining(`${MAX_SCRIPT_LENGTH}`) });
});

test.each([
  "'",
  "'a\n'b",
  "$a$",
  "/*",
  "/* /* */",
  "{{",
  "{% ",
  "{#",
  "${",
  "(",
  ")",
  "[",
  "case ",
  "begin ",
  "if ",
  "grant\n",
  "@",
  "a.",
  "select\n",
])("%j over and over is read in linear time", (piece) => {
  for (const dialect of ["postgres", "tsql", "snowflake"] as const) {
    expect(parse(`select from from;\n${piece.repeat(30_000)}`, dialect)[0].kind).toBe("unread");
  }
});

test("a 500 KB T-SQL procedure without semicolons is read whole", () => {
  const step = (n: number) => `
    step${n}:
    BEGIN TRY
      IF OBJECT_ID('tempdb..#work${n}') IS NOT NULL DROP TABLE #work${n}
      CREATE TABLE #work${n} (id INT IDENTITY(1, 1) PRIMARY KEY, doc XML)
      INSERT #work${n} (doc) OUTPUT inserted.id INTO @seen
      SELECT TOP (@rows) s.doc FROM [sales].dbo.source${n} s WITH (NOLOCK) ORDER BY s.id OPTION (RECOMPILE)
      DECLARE c${n} CURSOR LOCAL FAST_FORWARD FOR
        SELECT x.n.value('@total', 'money') FROM #work${n} w CROSS APPLY w.doc.nodes('/order') x(n)
      OPEN c${n} FETCH NEXT FROM c${n} INTO @total
      WHILE @@FETCH_STATUS = 0 BEGIN
        UPDATE t SET total += CASE WHEN @total > 0 THEN @total ELSE 0 END FROM dbo.target${n} t
        FETCH NEXT FROM c${n} INTO @total
      END
      CLOSE c${n} DEALLOCATE c${n}
    END TRY
    BEGIN CATCH
      IF ERROR_NUMBER() = 1205 GOTO step${n} ELSE RAISERROR('Step %d failed', 16, 1, ${n}) WITH NOWAIT
    END CATCH`;
  const sql = `CREATE PROCEDURE dbo.load @rows INT = 10 AS SET NOCOUNT ON DECLARE @total MONEY DECLARE @seen TABLE (id INT) ${times(600, step)}`;
  const statements = parse(sql, "tsql");
  expect(sql.length).toBeGreaterThan(500_000);
  expect(statements.map(({ kind }) => kind)).toEqual(["routine"]);
  expect(unreadIn(statements)).toEqual([]);
  expect([...tableKeys(statements)].filter((name) => /^(?:source|target)\d/.test(name))).toHaveLength(1200);
});
