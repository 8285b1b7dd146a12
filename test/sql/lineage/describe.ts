import { expect, test } from "vitest";
import { analyzeSql } from "../../../src/sql/index.js";

export const SCHEMA = {
  t: ["id", "a", "b", "c"],
  u: ["id", "x", "y"],
  v: ["id", "p"],
  out: ["m", "n"],
};

const WORDS = { IDENTITY: "", TRANSFORMATION: " transform", AGGREGATION: " aggregate" };

function nameOf({ dataset, column }) {
  return [dataset, column ?? "(rows)"]
    .filter((part) => part !== null)
    .join(".")
    .toLowerCase();
}

function describeSource(edge) {
  const source = edge.from.column === null ? edge.from.dataset.toLowerCase() : nameOf(edge.from);
  const flags = ["masking", "inert"].filter((flag) => edge[flag]).map((flag) => ` ${flag}`);
  const kind = WORDS[edge.subtype] ?? ` ${edge.subtype.toLowerCase()}`;
  return `${source}${kind}${flags.join("")}${edge.certainty === "possible" ? "?" : ""}`;
}

function sourcesByTarget(edges, describe) {
  const targets = Object.create(null);
  for (const edge of edges) targets[nameOf(edge.to)] = [...(targets[nameOf(edge.to)] ?? []), describe(edge)];
  return Object.fromEntries(
    Object.entries(targets).map(([name, all]) => [name, [...new Set(all)].sort().join(", ")]),
  );
}

/**
 * A case may give:
 * - `values`: every target that has a DIRECT edge, with those sources
 * - `edges`: for the targets that it lists, every source with its kind
 * - `reads`, `inputs`, `outputs`
 * - `gaps`: the codes expected; none by default
 */
export function testLineage(cases) {
  test.each(cases)("$name", async ({ sql, dialect = "postgres", schema = SCHEMA, gaps = [], ...wanted }) => {
    const lineage = await analyzeSql(sql, { dialect, schema });
    const all = sourcesByTarget(lineage.edges, describeSource);
    const direct = lineage.edges.filter((edge) => edge.type === "DIRECT");
    const found = {
      name: wanted.name,
      values: sourcesByTarget(
        direct,
        (edge) => nameOf(edge.from) + (edge.certainty === "possible" ? "?" : ""),
      ),
      edges: Object.fromEntries(Object.keys(wanted.edges ?? {}).map((target) => [target, all[target] ?? ""])),
      reads: [...new Set(lineage.reads.map(nameOf))].sort().join(", "),
      inputs: lineage.inputs.join(", ").toLowerCase(),
      outputs: lineage.outputs.join(", ").toLowerCase(),
    };
    const unexpected = lineage.gaps.filter((gap) => !gaps.includes(gap.code)).map((gap) => gap.message);
    expect(unexpected).toEqual([]);
    expect(Object.fromEntries(Object.keys(wanted).map((key) => [key, found[key]]))).toEqual(wanted);
    expect([...new Set(lineage.gaps.map((gap) => gap.code))].sort()).toEqual(gaps);
  });
}
