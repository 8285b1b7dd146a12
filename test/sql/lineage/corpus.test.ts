import { describe, expect, test } from "vitest";
import { analyzeSql } from "../../../src/sql/index.js";
import { corpusJsonLines, corpusText, hasCorpus } from "../../support/corpus.js";

const lastPart = (name) => name.split(".").at(-1).toLowerCase();

describe.skipIf(!hasCorpus)("the public corpus", () => {
  test("every table that sqlglot lists is reported, or is no table", async () => {
    const unexplained = [];
    for (const { sql, dialect, tables } of corpusJsonLines("sql/statements.jsonl.gz")) {
      const { inputs, outputs } = await analyzeSql(sql, { dialect });
      const reported = new Set([...inputs, ...outputs].map((name) => lastPart(name).replace(/^#+/, "")));
      // DUAL holds no data, and nothing can change it.
      const missing = tables.filter((table) => table !== "dual" && !reported.has(lastPart(table)));
      if (missing.length > 0) unexplained.push(`${missing}: ${sql}`);
    }
    expect(unexplained).toEqual([]);
  });

  test("TPC-DS columns have the sources that sqlglot finds", async () => {
    const { schema, queries } = JSON.parse(corpusText("sql/tpc-ds.json"));
    const differences = [];
    for (const [number, { sql, sqlglotSources }] of queries.entries()) {
      const { edges, gaps } = await analyzeSql(sql, { dialect: "duckdb", schema });
      expect(gaps).toEqual([]);
      const sourcesOf = (chosen) => new Set(chosen.map(({ from }) => `${from.dataset}.${from.column}`));
      const isUnique = (name) => sqlglotSources.filter(([other]) => other === name).length === 1;
      for (const [name, theirs] of sqlglotSources) {
        // Each tool has its own name for an item with no alias.
        const spellings = [name.toLowerCase(), name.replace("_col_", "_col")];
        const into = edges.filter((edge) => spellings.includes(edge.to.column));
        // sqlglot counts conditions and window keys as sources, so its list lies between our two.
        const all = sourcesOf(into);
        const missed = theirs.filter((source) => !all.has(source));
        const invented = [...sourcesOf(into.filter((edge) => edge.type === "DIRECT"))].filter(
          (source) => !theirs.includes(source),
        );
        if (missed.length > 0 || (invented.length > 0 && isUnique(name)))
          differences.push({ query: number + 1, name, missed, invented });
      }
    }
    expect(differences).toEqual([]);
  });
});
