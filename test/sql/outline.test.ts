import { expect, test } from "vitest";
import { parseScript } from "../../src/sql/index.js";
import { corpusText, hasCorpus } from "../support/corpus.js";

// biome-ignore format: one case to a row
const CASES: [sql: string, outline: string | undefined][] = [
  ["insert into t select * from a join s.b using (id)", "public.a s.b > public.t"],
  ["with a as (select 1 from a), b as (select 1 from a) select 1 from b", "public.a >"],
  ["select 1 from (with a as (select 1) select 1 from a) x, a", "public.a >"],
  ["select * from unnest(array[1])", ">"],
  ["select * from report(1)", undefined],
  ["select billing.rate(1)", undefined],
  ["select * from {{ schema }}.a", undefined],
  ["copy a to '/out/a.csv'", undefined],
  ["set search_path to s, t; select * from a", undefined],
  ["frobnicate a", undefined],
];

test.each(CASES)("%s", (sql, expected) => {
  const outline = parseScript(sql, "postgres").outline({ defaultSchema: "public" });
  expect(outline && [...outline.reads.toSorted(), ">", ...outline.writes].join(" ")).toBe(expected);
});

test.skipIf(!hasCorpus)("an analysis finds no table and no unbounded gap that the outline lacks", () => {
  const statements = corpusText("sql/statements.jsonl.gz")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const outlined = statements.flatMap(({ sql, dialect }) => {
    const script = parseScript(sql, dialect);
    const outline = script.outline({});
    return outline ? { sql, outline, analysis: script.analyse() } : [];
  });
  const missed = outlined.flatMap(({ sql, outline: { reads, writes }, analysis }) => {
    const { outputs, schemaChanges, emptied, gaps } = analysis;
    const read = outputs.flatMap((output) => [...output.edges.map(({ from }) => from), ...output.reads]);
    const written = [
      ...outputs.map(({ dataset }) => dataset),
      ...[...schemaChanges, ...emptied].map(({ table }) => table),
    ];
    const lacking = [
      ...read.map(({ dataset }) => dataset).filter((name) => name && ![...reads, ...writes].includes(name)),
      ...written.filter((name) => name && !writes.includes(name)),
      ...gaps.filter(({ unbounded }) => unbounded).map(({ code }) => code),
    ];
    return lacking.length > 0 ? `${[...new Set(lacking)]} in ${sql.slice(0, 200)}` : [];
  });
  expect(missed).toEqual([]);
  expect(outlined.length).toBeGreaterThan(statements.length / 3);
});
