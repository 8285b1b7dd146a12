import { ensure, groupBy } from "../../model/knowledge/collections.js";
import type { Stewards } from "../stewardship.js";
import type { AffectedConsumers } from "./consumers.js";
import { EFFECT, OWNERS } from "./layout.js";
import type { Ranking } from "./rank.js";
import type { Effect, OwnerToTell } from "./types.js";

export function countEffects(consumers: AffectedConsumers, rows: readonly number[]): Record<Effect, number> {
  const counts = [0, 0, 0, 0];
  for (const row of rows) {
    const effect = consumers.at(row, EFFECT);
    counts[effect] = (counts[effect] ?? 0) + 1;
  }
  const [breaks = 0, blocked = 0, changes = 0, possible = 0] = counts;
  return { breaks, blocked, changes, possible };
}

/** In the order of each owner's most urgent consumer. */
export function whomToTell(stewards: Stewards, ranking: Ranking, rows: readonly number[]): OwnerToTell[] {
  const { consumers } = ranking;
  const groups = [...groupBy(rows, (row) => consumers.at(row, OWNERS))]
    .map(([owners, own]) => ({
      owners: consumers.summaries.ownerLists[owners] ?? [],
      first: own.reduce((first, row) => (ranking.compare(row, first) < 0 ? row : first)),
      counts: countEffects(consumers, own),
    }))
    .sort((a, b) => ranking.compare(a.first, b.first));
  const byOwner = new Map<string | null, OwnerToTell>();
  for (const { owners, first, counts } of groups) {
    for (const owner of owners.length > 0 ? owners : [null]) {
      const { counts: total } = ensure(byOwner, owner, () => ({
        owner,
        contacts: owner === null ? {} : stewards.contactsOf(owner),
        tier: consumers.summaryAt(first).tier,
        counts: { breaks: 0, blocked: 0, changes: 0, possible: 0 },
      }));
      total.breaks += counts.breaks;
      total.blocked += counts.blocked;
      total.changes += counts.changes;
      total.possible += counts.possible;
    }
  }
  return [...byOwner.values()];
}
