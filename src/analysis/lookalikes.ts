import type { LineageGraph } from "../graph/graph.js";
import type { DatasetRecord } from "../model/graph.js";
import { uniqueBy } from "../model/knowledge/collections.js";

const FEW_DATASETS = 1000;
const MOST_FOR_A_PIECE = 300;
const SHORTEST_PIECE = 3;

export interface Lookalikes {
  readonly records: readonly DatasetRecord[];
  /** They are all the datasets that there are. */
  readonly isAll: boolean;
}

/** The datasets among which to look for what a mistyped name meant. One slip leaves half of a name as it was. */
export async function lookalikesOf(graph: LineageGraph, text: string): Promise<Lookalikes> {
  const all = await (graph.datasetsHolding?.([], FEW_DATASETS) ?? graph.allDatasets());
  if (all) return { records: all, isAll: true };
  const pieces = text
    .split(".")
    .slice(-2)
    .flatMap((part) => [part, part.slice(0, part.length >> 1), part.slice(part.length >> 1)]);
  const found: DatasetRecord[] = [];
  for (const piece of pieces.filter(({ length }) => length >= SHORTEST_PIECE))
    found.push(...((await graph.datasetsHolding?.([piece], MOST_FOR_A_PIECE)) ?? []));
  return { records: uniqueBy(found, ({ id }) => id), isAll: false };
}
