import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findDialect } from "../../../src/model/platform.js";
import { guessDialect } from "../../../src/sql/dialects/guess.js";
import { parse } from "../../../src/sql/parser/index.js";
import { corpusJsonLines, corpusPath, corpusText, hasCorpus } from "../../support/corpus.js";
import { tableKeys, unreadIn } from "./show.js";

/** The fixtures that no engine would take either. */
const INVALID = [
  ["its body is three dots", /\$\$\s*\.\.\.\s*\$\$/],
  ["a comma is missing", /:EVENT_TIME\s+'1970-01-01'/],
  [
    "it was cut at the first semicolon inside a block",
    /^(?:create\b[^;]*\bbegin|if|loop)\b(?![\s\S]*\bend\b)[^;]*$/i,
  ],
] as const;

describe.skipIf(!hasCorpus)("the public corpus", () => {
  test("every valid statement is read", () => {
    const rows = corpusJsonLines("sql/statements.jsonl.gz");
    const unread = rows.filter(({ sql, dialect }) => unreadIn(parse(sql, dialect)).length > 0);
    expect(rows.length).toBeGreaterThan(2700);
    expect(unread.filter(({ sql }) => !INVALID.some(([, pattern]) => pattern.test(sql)))).toEqual([]);
    expect(unread.filter(({ set }) => set === "spider2")).toEqual([]);
  });

  test("every listed table is in the tree", () => {
    const lost = corpusJsonLines("sql/statements.jsonl.gz").flatMap(({ sql, dialect, tables }) => {
      const found = tableKeys(parse(sql, dialect));
      // The list leaves out the sigil of a global temporary table.
      const missing = (tables ?? []).filter(
        (name) => !found.has(name.toLowerCase()) && !found.has(`##${name}`),
      );
      return missing.length > 0 ? [{ sql, missing }] : [];
    });
    expect(lost).toEqual([]);
  });

  test("a guessed dialect reads the real queries", () => {
    const real = corpusJsonLines("sql/statements.jsonl.gz").filter(({ set }) => set === "spider2");
    expect(real.filter(({ sql }) => unreadIn(parse(sql, guessDialect(sql))).length > 0)).toEqual([]);
  });

  test("each TPC-DS query is one query", () => {
    const { queries } = JSON.parse(corpusText("sql/tpc-ds.json"));
    expect(queries.flatMap(({ sql }) => parse(sql, "duckdb").map(({ kind }) => kind))).toEqual(
      Array(99).fill("query"),
    );
  });

  test("every compiled dbt model and test is read", () => {
    const compiled = readdirSync(corpusPath("dbt")).flatMap((project) => {
      const file = readdirSync(corpusPath("dbt", project)).find((name) => name.startsWith("manifest"));
      const { metadata, nodes } = JSON.parse(corpusText(`dbt/${project}/${file}`));
      const dialect = findDialect(metadata.adapter_type) ?? "mysql";
      return Object.values(nodes)
        .map(({ name, language, compiled_code, compiled_sql }) => ({
          name,
          language,
          dialect,
          sql: compiled_code ?? compiled_sql,
        }))
        .filter(({ sql, language }) => sql && language !== "python");
    });
    expect(compiled.length).toBeGreaterThan(400);
    expect(
      compiled.filter(({ sql, dialect }) => unreadIn(parse(sql, dialect)).length > 0).map(({ name }) => name),
    ).toEqual([]);
  });
});
