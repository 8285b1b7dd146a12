import { linksAround } from "../../graph/crossings.js";
import type { LineageGraph } from "../../graph/graph.js";
import { type ColumnRef, keyOf } from "../../graph/path.js";
import type { Link } from "../../model/graph.js";
import { unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { Stewards } from "../stewardship.js";
import { Labels } from "./labels.js";

/**
 * After `ON m.contact = u.email`, `m.contact` holds e-mail addresses too, though no value was copied into it. Nothing
 * follows its values until it is classified, so each such column is a blind spot. `holders` hold sensitive values.
 */
export function joinedColumns(graph: LineageGraph, stewards: Stewards, holders: readonly ColumnRef[]): Gap[] {
  const byKey = new Map(holders.map((holder) => [keyOf(holder), holder]));
  const joins = unique(
    [...byKey.values()].flatMap((holder) =>
      holder.column === null
        ? []
        : linksAround(graph, holder, "downstream").filter(
            (link) => link.subtype === "JOIN" && byKey.has(keyOf(link.from)),
          ),
    ),
  );
  const pairs = joins.flatMap((join) =>
    graph
      .linksInto(join.to.id)
      .filter((other) => !byKey.has(keyOf(other.from)) && areEquated(join, other))
      .map((other) => ({ join, other })),
  );
  const labels = new Labels(stewards);
  const nameOf = ({ from }: Link): string => `${graph.dataset(from.dataset).name}.${from.column}`;
  return pairs
    .filter(({ other: { from } }) => {
      const [record, column] = [graph.dataset(from.dataset), from.column ?? ""];
      return labels.declared(record, column).length + labels.suggested(record, column).length === 0;
    })
    .map(({ join, other }) =>
      withoutBlanks({
        code: "joined-column",
        message: `${nameOf(other)} is joined to ${nameOf(join)}, so it may hold the same values. Its copies are not in this answer.`,
        fix: "If it does, list it under `classifications` in knockon.yml.",
        at: join.at,
        dataset: graph.dataset(other.from.dataset).name,
      }),
    );
}

/** Whether one comparison of one join has the two columns on its two sides. */
function areEquated(join: Link, other: Link): boolean {
  const isSameJoin =
    other.subtype === "JOIN" && other.derivation === join.derivation && other.at?.line === join.at?.line;
  if (!isSameJoin) return false;
  const [one, two] = [join, other].map(({ from }) => from.column?.toLowerCase() ?? "");
  const names = (side: string, column = ""): boolean => side.split(/[^\p{L}\p{N}_$]+/u).includes(column);
  const condition = (join.expression ?? "").toLowerCase();
  // USING and NATURAL JOIN pair the columns by name.
  if (!condition.includes("=")) return one === two;
  return condition.split(/\b(?:and|or)\b/).some((comparison) => {
    const [left = "", right = ""] = comparison.split(/(?<![<>!])=/);
    return (names(left, one) && names(right, two)) || (names(left, two) && names(right, one));
  });
}
