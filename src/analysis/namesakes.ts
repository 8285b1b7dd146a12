import type { LineageGraph } from "../graph/graph.js";
import type { DatasetId, DatasetRecord } from "../model/graph.js";
import { unique } from "../model/knowledge/collections.js";

export type Namesakes = readonly [reached: DatasetRecord, twin: DatasetRecord];

/** Each of these datasets, paired with each other one that has the same last name. */
export function pairWithNamesakes(graph: LineageGraph, ids: readonly DatasetId[]): Namesakes[] {
  return unique(ids.filter((id) => graph.namesakes(id).length > 0)).flatMap((id) =>
    graph.namesakes(id).map((twin): Namesakes => [graph.dataset(id), twin]),
  );
}
