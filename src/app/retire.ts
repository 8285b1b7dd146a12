import type { QualifiedName } from "../model/dataset.js";
import type { DatasetRecord } from "../model/graph.js";
import { nameIn } from "../model/knowledge/names.js";
import { timeOf } from "../store/read/snapshot.js";
import type { Store } from "../store/store.js";

export type Retiree =
  | { readonly job: QualifiedName }
  | { readonly dataset: Pick<DatasetRecord, "namespace" | "name" | "aliases" | "environment"> };

/** Takes it out of the current graph from `at` on, until it runs again or its code changes. Its past stays. */
export async function retire(store: Store, retiree: Retiree, at?: string): Promise<void> {
  const time = at === undefined ? undefined : timeOf(at);
  if ("job" in retiree) return store.write((writer) => writer.retire(retiree, time));
  const { dataset } = retiree;
  const names = [dataset, ...dataset.aliases].map((name) => nameIn(name, dataset.environment));
  return store.write((writer) => writer.retire({ names }, time));
}
