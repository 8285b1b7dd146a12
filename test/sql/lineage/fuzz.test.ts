import { describe, expect, test } from "vitest";
import { DIALECT_NAMES } from "../../../src/model/platform.js";
import { analyzeSql } from "../../../src/sql/index.js";
import { corpusJsonLines, hasCorpus } from "../../support/corpus.js";

const ROUNDS = Number(process.env.KNOCKON_FUZZ_ROUNDS ?? 10_000);

function randomBelow(seed) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

describe.skipIf(!hasCorpus)("statements spliced together", () => {
  // The parser's own fuzz test checks that no table is lost. This one feeds the binder trees that make no sense.
  test("never make the analyser throw, and every edge has a place in the text", async () => {
    const statements = corpusJsonLines("sql/statements.jsonl.gz").filter(({ sql }) => sql.length < 2000);
    const below = randomBelow(Number(process.env.KNOCKON_SEED ?? 1));
    const pick = (items) => items[below(items.length)];
    const failures = [];
    for (let round = 0; round < ROUNDS; round++) {
      const original = pick(statements);
      const words = original.sql.split(/\b/);
      for (let edit = below(3); edit >= 0; edit--) {
        const donor = below(2) ? words : pick(statements).sql.split(/\b/);
        const from = below(donor.length);
        words.splice(below(words.length), below(3), ...donor.slice(from, from + below(4)));
      }
      const sql = `${words.join("")};\n${original.sql}`;
      const dialect = below(4) ? original.dialect : pick(DIALECT_NAMES);
      try {
        const { edges } = await analyzeSql(sql, { dialect });
        const lines = sql.split("\n");
        if (edges.some(({ at }) => at.column > lines[at.line - 1].length)) failures.push({ sql, dialect });
      } catch (error) {
        failures.push({ sql, dialect, error: error.stack });
      }
    }
    expect(failures.slice(0, 3)).toEqual([]);
  });
});
