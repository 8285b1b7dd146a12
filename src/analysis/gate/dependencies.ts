import type { DatasetId } from "../../model/graph.js";
import { compareText, unique } from "../../model/knowledge/collections.js";
import type { Pair, Pairs } from "../change/pairs.js";
import type { Edit } from "../change/types.js";
import type { Affected } from "../impact/types.js";
import type { Dependency } from "./types.js";

/** A consumer's path is only one of its ways back to the change, and a rebuild must wait for all of them. */
export function dependenciesAmong(
  { head }: Pairs,
  edited: readonly { readonly pair?: Pair; readonly edit: Edit }[],
  affected: readonly Affected[],
): Dependency[] {
  const names = new Map<DatasetId, Dependency["to"]>();
  for (const { namespace, dataset, environment } of affected) {
    const shape = head.named({ namespace, name: dataset, environment });
    if (shape) names.set(shape.record.id, { namespace, dataset });
  }
  for (const { pair, edit } of edited) {
    if (pair?.head) names.set(pair.head.record.id, { namespace: edit.namespace, dataset: edit.dataset });
  }
  return [...names]
    .flatMap(([id, to]) =>
      unique(head.graph.writers(id).flatMap(({ inputs }) => inputs)).flatMap((input) => {
        const from = names.get(input);
        return from && input !== id ? { from, to } : [];
      }),
    )
    .sort((a, b) => compareText(a.to.dataset, b.to.dataset) || compareText(a.from.dataset, b.from.dataset));
}
