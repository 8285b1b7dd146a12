import type { DatasetId } from "../model/graph.js";
import { ensure } from "../model/knowledge/collections.js";
import type { GraphReader } from "./reader.js";

/** Something worked out about datasets, which later questions can use. */
export interface Keepsake {
  forget(dataset: DatasetId): void;
}

const kept = new WeakMap<ReadonlySet<DatasetId> | GraphReader, Map<object, Keepsake>>();

/** A graph that lasts from question to question keeps these, less what has changed. Others keep them for one. */
export function keepsakesOf(reader: GraphReader): Map<object, Keepsake> {
  const changed = isLasting(reader) ? reader.graph.lasting?.changed : undefined;
  const own = ensure(kept, changed ?? reader, () => new Map());
  if (changed && changed.size > 0) {
    for (const keepsake of own.values()) for (const dataset of changed) keepsake.forget(dataset);
    changed.clear();
  }
  return own;
}

/** A wrapper that alters a lasting graph does not last with it. */
export function isLasting({ graph }: GraphReader): boolean {
  return graph.lasting?.graph === graph;
}
