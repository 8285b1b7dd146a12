import { dependencyOrder } from "../../graph/order.js";
import { append, compareText, groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import { keyOf, nameOf } from "./names.js";
import type { PlannedChange, PlannedName, PlanStep } from "./types.js";

export type Member = PlannedName & { readonly reads: readonly PlannedName[] };

/** Each dataset comes in the first wave after all that it reads, as far as cycles allow. */
export function wavesOf<Item extends Member>(members: readonly Item[]): Item[][] {
  const readers = new Map<string, Item[]>();
  for (const member of members) for (const input of member.reads) append(readers, keyOf(input), member);
  const waves = new Map<string, number>();
  const ordered = dependencyOrder(members, (member) => readers.get(keyOf(member)) ?? []);
  for (const member of ordered) {
    const latest = member.reads.reduce((most, input) => Math.max(most, waves.get(keyOf(input)) ?? -1), -1);
    waves.set(keyOf(member), latest + 1);
  }
  return [...groupBy(ordered, (member) => waves.get(keyOf(member)) ?? 0)]
    .sort(([a], [b]) => a - b)
    .map(([, wave]) => wave.sort((a, b) => compareText(a.dataset, b.dataset)));
}

export function ordersOf(
  changes: readonly PlannedChange[],
  members: readonly Member[],
): { rebuild: PlanStep[]; rollback: PlanStep[] } {
  const waves = wavesOf(uniqueBy(members, keyOf));
  const changed = new Map(changes.map((change) => [keyOf(change), change.change]));
  const steps = (actionFor: (change: PlannedChange["change"]) => PlanStep["action"]): PlanStep[] =>
    waves.flatMap((wave) => {
      const byAction = groupBy(wave, (member) => {
        const change = changed.get(keyOf(member));
        return change ? actionFor(change) : "rebuild";
      });
      return [...byAction].map(([action, datasets]) => ({ action, datasets: datasets.map(nameOf) }));
    });
  // Going back runs upstream first too, or a consumer would be rebuilt from what is about to be undone.
  const consumers = waves.flat().filter((member) => !changed.has(keyOf(member)));
  const pause: PlanStep = { action: "pause", datasets: consumers.reverse().map(nameOf) };
  return {
    rebuild: steps((change) =>
      change === "rollback" ? "restore" : change === "backfill" ? change : "apply",
    ),
    rollback: [...(consumers.length > 0 ? [pause] : []), ...steps(() => "restore")],
  };
}
