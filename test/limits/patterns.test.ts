import picomatch from "picomatch";
import { expect, test } from "vitest";
import { analyzeSql } from "../../src/index.js";
import { linearPattern } from "../../src/model/linear-pattern.js";
import { scanned } from "../support/workspace.js";

// Each of these would take years with a matcher that backtracks, so the test's own time limit is the assertion of speed.
const NAME = "a".repeat(60);
const STARS = `${"*a".repeat(26)}b`;
const TABLES = `create table ${NAME} (x int); create table ${NAME}b as select x from ${NAME}`;

test.each([STARS, `${"{a,a}".repeat(40)}*b`, `${"[a]*".repeat(26)}b`])(
  "the match %s is tried at once",
  async (glob) => {
    const { knockon } = await scanned({
      "a.sql": TABLES,
      "knockon.yml": `assets: [{ match: "${glob}", owner: x }]`,
    });
    expect([(await knockon.show(NAME)).owners, (await knockon.show(`${NAME}b`)).owners]).toEqual([[], ["x"]]);
  },
);

test.each([
  ["exclude", { "knockon.yml": `exclude: ["${STARS}.sql", "*(*(a))c", "${"**/a*/".repeat(26)}c"]` }],
  [".dbtignore", { "dbt_project.yml": "name: p", ".dbtignore": `${STARS}.sql` }],
])("a glob in %s is tried at once", async (_, files) => {
  const { knockon } = await scanned({
    ...files,
    [`models/${NAME}.sql`]: "select x from kept",
    [`models/${NAME}b.sql`]: "select x from gone",
  });
  const names = (await knockon.export()).datasets.map(({ name }) => name).join();
  expect([names.includes("kept"), names.includes("gone")]).toEqual([true, false]);
});

test.each([
  ["snowflake", `select * ilike '${"%a".repeat(26)}b' from t`],
  ["duckdb", `select columns('${".*a".repeat(26)}b') from t`],
  ["duckdb", "select columns('^(a+)+b$') from t"],
  ["clickhouse", `select columns('${"a?".repeat(40)}a{40}b') from t`],
])("in %s, %s chooses its columns at once", async (dialect, sql) => {
  const { edges } = await analyzeSql(sql, { dialect, schema: { t: [NAME, `${NAME}b`] } });
  expect(edges.flatMap(({ from }) => from.column?.toLowerCase() ?? [])).toEqual([`${NAME}b`]);
});

test("the matcher for many stars agrees with JavaScript's own", () => {
  let seed = 1;
  const joined = (pieces: string[], most: number) =>
    Array.from({ length: 1 + (seed % most) }, () => {
      seed = (seed * 48271) % 2147483647;
      return pieces[seed % pieces.length];
    }).join("");
  const globs = [
    "a",
    "B",
    ".",
    "/",
    "*",
    "**",
    "?",
    "[ab]",
    "[!a]",
    "{a,b.}",
    "!(a)",
    "+(a|b)",
    "\\*",
    "{",
    "]",
  ];
  const expressions = [
    "a",
    "b",
    ".",
    "a*",
    "(a|b)+",
    "b{2}",
    "(ab){1,2}",
    "(a?)*",
    "^",
    "$",
    "\\b",
    "|",
    "(?!a)",
    "[^a]",
  ];
  for (let round = 0; round < 500; round++) {
    const options = { dot: round % 2 === 0, bash: round % 3 === 0, nocase: round % 5 === 0 };
    for (const pattern of [picomatch.makeRe(joined(globs, 5), options), new RegExp(joined(expressions, 5))]) {
      const texts = Array.from({ length: 20 }, () => joined(["a", "b", "B", ".", "/", "ab"], 5));
      expect(texts.filter(linearPattern(pattern.source, pattern.flags)), String(pattern)).toEqual(
        texts.filter((text) => pattern.test(text)),
      );
    }
  }
});

test("a long run of blank lines or of open tags is read at once", async () => {
  const { knockon } = await scanned({
    "a.sql": `${"\n".repeat(500_000)}create table b as select x from a`,
    "a.view.lkml": `view: v { derived_table: { sql: select x from a -- ${"{{".repeat(200_000)} ;; } }`,
  });
  expect((await knockon.impact("a.x")).affected.map(({ dataset }) => dataset)).toContain("b");
});
