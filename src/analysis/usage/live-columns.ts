import { forEachEdgeInto } from "../../graph/edges.js";
import type { LineageGraph } from "../../graph/graph.js";
import { CARRIES_DATA } from "../../graph/layout.js";
import { rootOf } from "../../graph/names.js";
import { NodeValues } from "../../graph/node-values.js";
import type { DatasetId } from "../../model/graph.js";
import { groupBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import { forEachGivingWay } from "../../model/pace.js";

/** A read of these columns of a dataset. `*` stands for all. */
export interface ColumnsRead {
  readonly dataset: DatasetId;
  readonly columns: readonly { readonly column: string }[];
}

/** Gives the columns of a dataset that are in use, as a test of their names. */
export type LiveColumns = (dataset: DatasetId) => (column: string) => boolean;

/**
 * A column lives if it is read, or bears on a column that lives or on the rows of a dataset that does. All columns of
 * `wholly` live. `live` lists each dataset before its sources, so that only those in a cycle are looked at twice.
 */
export async function findLiveColumns(
  graph: LineageGraph,
  live: readonly DatasetId[],
  wholly: Set<DatasetId>,
  readings: readonly ColumnsRead[],
): Promise<LiveColumns> {
  const { nodes } = graph.adjacency;
  const readingsOf = groupBy(readings, ({ dataset }) => dataset);
  const isTaken = new NodeValues();
  const liveColumns: LiveColumns = (dataset) => {
    if (wholly.has(dataset)) return () => true;
    const names = new Set([ANY_COLUMN]);
    for (const { columns } of readingsOf.get(dataset) ?? [])
      for (const { column } of columns) names.add(fold(column));
    for (const node of nodes.of(dataset))
      if (isTaken.get(node)) names.add(fold(nodes.columnOf(node) ?? ANY_COLUMN));
    return (column) => names.has(fold(column));
  };

  const [known, due] = [new Set(live), new Set(live)];
  await forEachGivingWay(due, (dataset) => {
    due.delete(dataset);
    const isLive = liveColumns(dataset);
    forEachEdgeInto(graph, dataset, (from, to, flags) => {
      if (!(flags & CARRIES_DATA) || isTaken.get(from) || !isLive(nodes.columnOf(to) ?? ANY_COLUMN)) return;
      isTaken.set(from, 1);
      const source = nodes.datasetOf(from);
      if (!known.has(source)) return;
      if (nodes.columnOf(from) === ANY_COLUMN) wholly.add(source);
      due.add(source);
    });
  });
  return liveColumns;
}

/** A struct lives with any of its fields, and tools spell one column in different cases. */
function fold(column: string): string {
  return rootOf(column).toLowerCase();
}
