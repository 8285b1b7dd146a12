import { anyOf, NOTHING, rowsFrom } from "./flow.js";
import { Column, Relation } from "./relation.js";

export function emptyRelation(): Relation {
  return new Relation([], NOTHING);
}

/** The rows of all of these, lined up by position. */
export function unionOf(relations: readonly Relation[]): Relation {
  const [first] = relations;
  if (!first || relations.length === 1) return first ?? emptyRelation();
  const widest = relations.reduce((best, each) => (each.columns.length > best.columns.length ? each : best));
  const columns = widest.columns.map(
    (head, position) =>
      new Column(head, anyOf(relations.flatMap((each) => each.columns[position]?.flow ?? []))),
  );
  return new Relation(columns, rowsFrom(relations.map((each) => each.rows)));
}
