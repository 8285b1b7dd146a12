import { lastPart } from "../../graph/names.js";
import type { DatasetId, LineageGraph } from "../../model/graph.js";
import type { EdgeReview } from "../../model/trust.js";
import { currentReviews, isEnd } from "./review.js";
import { withReviews } from "./reviewed-graph.js";

const lastEnds = new WeakMap<LineageGraph, readonly DatasetId[]>();

/**
 * As `withReviews`, and a graph that lasts keeps its charts. A review alters only its two ends, so those count as
 * changed for every question: the walk then meets the review, and tells of it.
 */
export async function withLastingReviews(
  graph: LineageGraph,
  all: readonly EdgeReview[],
): Promise<LineageGraph> {
  const reviewed = withReviews(graph, all);
  if (graph.lasting?.graph !== graph) return reviewed;
  const { changed } = graph.lasting;
  const ends: DatasetId[] = [];
  for (const end of currentReviews(all).flatMap(({ from, to }) => [from, to])) {
    for (const record of await graph.datasetsEndingIn(lastPart(end.dataset)))
      if (isEnd(record, end)) ends.push(record.id);
  }
  for (const id of [...ends, ...(lastEnds.get(graph) ?? [])]) changed.add(id);
  lastEnds.set(graph, ends);
  return reviewed === graph ? graph : Object.assign(reviewed, { lasting: { graph: reviewed, changed } });
}
