/** Passes over the edges into a dataset that make no `Link`, for reports on the whole estate. */
import type { DatasetId, DerivationId, NodeId } from "../model/graph.js";
import type { LineageGraph } from "./graph.js";
import { IN_FLAGS, IN_FROM, IN_JOB, IN_SIZE, IN_TO, ONLY_NAMED } from "./layout.js";

/** `flags` are those of `layout.ts`. The graph's `adjacency.nodes` has the dataset and column of each end. */
type EdgeVisitor = (from: NodeId, to: NodeId, flags: number, job: DerivationId) => unknown;

export function someEdgeInto(graph: LineageGraph, dataset: DatasetId, test: EdgeVisitor): boolean {
  const rows = graph.edgesInto(dataset);
  for (let row = 0; row < rows.length; row += IN_SIZE) {
    const flags = rows[row + IN_FLAGS] ?? 0;
    if (flags === ONLY_NAMED) continue;
    if (test(rows[row + IN_FROM] ?? 0, rows[row + IN_TO] ?? 0, flags, rows[row + IN_JOB] ?? 0)) return true;
  }
  return false;
}

export function forEachEdgeInto(graph: LineageGraph, dataset: DatasetId, visit: EdgeVisitor): void {
  someEdgeInto(graph, dataset, (from, to, flags, job) => void visit(from, to, flags, job));
}
