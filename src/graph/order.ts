/** Walks over whole datasets, which need no paths. */
import type { DatasetId, DerivationRecord } from "../model/graph.js";
import { reachable } from "../model/knowledge/collections.js";
import type { Direction, LineageGraph } from "./graph.js";

/** The jobs that read the dataset, or those that write it. */
export function jobsOnward(
  graph: LineageGraph,
  dataset: DatasetId,
  direction: Direction,
): readonly DerivationRecord[] {
  return direction === "downstream" ? graph.readers(dataset) : graph.writers(dataset);
}

/** The datasets that are one job away from this one. They may repeat. */
export function neighbours(graph: LineageGraph, dataset: DatasetId, direction: Direction): DatasetId[] {
  return direction === "downstream"
    ? graph.readers(dataset).map(({ output }) => output)
    : graph.writers(dataset).flatMap(({ inputs }) => inputs);
}

/** These datasets, and all that are made from them or that they are made from. */
export function relatives(
  graph: LineageGraph,
  seeds: Iterable<DatasetId>,
  direction: Direction,
  most?: number,
): Set<DatasetId> {
  return reachable(seeds, (dataset) => neighbours(graph, dataset, direction), most);
}

/** Each item before those that follow it, as far as cycles allow. */
export function dependencyOrder<T>(items: Iterable<T>, followersOf: (item: T) => Iterable<T>): T[] {
  const seen = new Set<T>();
  const finished: T[] = [];
  const stack: { item: T; followers: Iterator<T> }[] = [];
  const enter = (item: T): void => {
    if (seen.has(item)) return;
    seen.add(item);
    stack.push({ item, followers: followersOf(item)[Symbol.iterator]() });
  };
  for (const item of items) {
    enter(item);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.followers.next();
      if (next.done) {
        finished.push(top.item);
        stack.pop();
      } else enter(next.value);
    }
  }
  return finished.reverse();
}
