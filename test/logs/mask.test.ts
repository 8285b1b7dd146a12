import { expect, test } from "vitest";
import { findDialect } from "../../src/model/platform.js";
import { parseScript } from "../../src/sql/index.js";
import { mask } from "../../src/sql/logged/mask.js";
import { Shapes } from "../../src/sql/logged/shapes.js";
import { corpusJsonLines, hasCorpus } from "../support/corpus.js";

test.each([
  [
    "postgres",
    "select a from t where b in (1, 2) and c = $1 order by 2, 1 limit 5",
    "select a from t where b in (9) and c = '?' order by 2, 1 limit 9",
  ],
  [
    "postgres",
    "insert into t values (1, 'a'), (2, null), (3, now())",
    "insert into t values (9, '?'), (9, now())",
  ],
  [
    "postgres",
    "select a::numeric(10, 2), b->>'key', extract(year from '2020') from t",
    "select a::numeric(10, 2), b->>'key', extract(year from '?') from t",
  ],
  [
    "postgres",
    "select 1 from t where a is distinct from 'ann'",
    "select 9 from t where a is distinct from '?'",
  ],
  ["bigquery", 'select a-5, "x" from my-project-12.s.t # why', "select a-9, '?' from my-project-12.s.t"],
  [
    "redshift",
    "unload ('select a from t where b = ''x''') to 's3://b/p' iam_role 'arn'",
    "unload ($$ select a from t where b = '?' $$) to 's3://b/p' iam_role '?'",
  ],
  [
    "snowflake",
    "set q = 'select a from t where b = 1'; set n = 'Select Ann'",
    "set q = $$ select a from t where b = 9 $$; set n = '?'",
  ],
])("%s: %s", (dialect, text, masked) => expect(mask(text, dialect).text).toBe(masked));

test("texts with one outline are told apart by the literals that matter", () => {
  const shapes = new Shapes("snowflake");
  const of = (table, value) => shapes.of(`select a from identifier('${table}') where b = '${value}'`);
  expect(of("t", "x")).toBe(of("t", "y"));
  expect(of("u", "x").text).toContain("identifier('u')");
});

test.skipIf(!hasCorpus)("masking keeps the lineage of 99% of the public corpus", () => {
  const lineageOf = (text, dialect) => {
    const { outputs, gaps } = parseScript(text, dialect).analyse();
    const edges = outputs.flatMap(({ dataset, edges }) =>
      edges.map(
        ({ from, to, subtype }) =>
          `${from.dataset}.${from.column} ${dataset}.${dataset && to.column} ${subtype}`,
      ),
    );
    return JSON.stringify([[...new Set(edges)].sort(), gaps.some(({ code }) => code === "syntax")]);
  };
  const statements = corpusJsonLines("sql/statements.jsonl.gz");
  const changed = statements.filter(({ sql, dialect: spelling }) => {
    const dialect = findDialect(spelling) ?? "ansi";
    return lineageOf(sql, dialect) !== lineageOf(mask(sql, dialect).text, dialect);
  });
  expect(changed.length / statements.length).toBeLessThan(0.01);
});
