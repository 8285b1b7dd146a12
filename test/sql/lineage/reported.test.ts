import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { analyzeSql } from "../../../src/sql/index.js";

// Small inputs of the kinds that users reported against other tools. The expected sources are model-labelled.
const cases = readFileSync(new URL("reported-cases.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

const nameOf = (ref) => `${ref.dataset}.${ref.column}`.toLowerCase();

test.each(cases)("$kind", async ({ sql, dialect, expect: wanted }) => {
  const { edges, gaps } = await analyzeSql(sql, { dialect });
  const sourcesOf = (target) =>
    edges
      .filter((edge) => edge.type === "DIRECT" && nameOf(edge.to) === target)
      .map((edge) => nameOf(edge.from));
  expect(Object.fromEntries(Object.keys(wanted).map((target) => [target, sourcesOf(target).sort()]))).toEqual(
    wanted,
  );
  expect(gaps).toEqual([]);
});
