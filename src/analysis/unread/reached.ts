import type { LineageGraph } from "../../graph/graph.js";
import type { AffectedConsumers } from "../impact/consumers.js";
import type { Affected, Change } from "../impact/types.js";
import type { ReachedTable } from "./blind-spots.js";

/** The columns through which a consumer's own readers are affected. Nothing, if they are affected whatever they read. */
export function columnsToLookFor({
  effect,
  rows,
  columns,
}: Pick<Affected, "effect" | "rows" | "columns">): readonly string[] | undefined {
  return effect === "breaks" || effect === "blocked" || rows || columns.length === 0 ? undefined : columns;
}

/** The changed tables of an impact, and then its consumers. */
export function reachedTables(
  graph: LineageGraph,
  changes: readonly Change[],
  consumers: AffectedConsumers,
): ReachedTable[] {
  const { datasets } = consumers.effects;
  return [
    ...changes.map(({ dataset, column, kind }) => ({
      table: graph.dataset(dataset),
      columns: column === null || kind === "late" || kind === "rows" ? undefined : [column],
    })),
    ...datasets.map((id, row) => ({
      table: graph.dataset(id),
      columns: columnsToLookFor(consumers.consumerAt(row)),
    })),
  ];
}
