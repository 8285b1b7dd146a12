import type { Tier } from "../../model/dataset.js";
import { durationText } from "../../model/duration.js";
import type { DatasetId } from "../../model/graph.js";
import { compareText } from "../../model/knowledge/collections.js";
import type { DatasetSummary } from "../types.js";
import { type UsageSummary, usageRank } from "../usage/summary.js";
import type { Affected, CertainEffect, Effect } from "./types.js";

export interface Contender {
  readonly id: DatasetId;
  readonly summary: DatasetSummary;
  readonly effect: Effect;
  readonly wouldBe?: CertainEffect | undefined;
  /** Why it counts as sensitive. */
  readonly sensitive?: string;
  readonly usage?: Pick<UsageSummary, "recent" | "lastAt"> | undefined;
  readonly parents: ReadonlySet<DatasetId>;
}

// Each factor outweighs all later ones together, so the sum orders as the factors do.
const TIER_POINTS: Record<Tier, number> = { critical: 300_000, important: 200_000, informational: 100_000 };
const EFFECT_POINTS: Record<Effect, number> = {
  breaks: 80_000,
  blocked: 60_000,
  changes: 40_000,
  possible: 0,
};
const MAY_BREAK_POINTS = 20_000;
/** For each doubling of recent reads. What lies idle loses one step. */
const USAGE_STEP = 1000;
const MOST_USAGE_STEPS = 18;
/** The tighter the promise, the sooner it is broken. */
const FRESHNESS_POINTS = [
  { seconds: 3600, points: 600 },
  { seconds: 86_400, points: 400 },
  { seconds: Number.POSITIVE_INFINITY, points: 200 },
];
const SENSITIVE_POINTS = 100;
const FEEDS_POINTS = { critical: 60, important: 30 } as const;
const MOST_DEPENDENT_POINTS = 29;

export function scorer(contenders: readonly Contender[]): (contender: Contender) => Affected["scoreReasons"] {
  const byId = new Map(contenders.map((contender) => [contender.id, contender]));
  const dependents = new Map<DatasetId, number>();
  for (const { parents } of contenders) {
    for (const parent of parents) dependents.set(parent, (dependents.get(parent) ?? 0) + 1);
  }
  const feeding = (["critical", "important"] as const).map((tier) => {
    const ids = new Set(
      contenders.flatMap(({ summary, parents }) => (summary.tier === tier ? [...parents] : [])),
    );
    for (const id of ids) for (const parent of byId.get(id)?.parents ?? []) ids.add(parent);
    return { tier, ids };
  });

  const usageReason = usageScorer(contenders, byId, dependents);

  return ({ id, summary: { tier, freshWithinSeconds }, effect, wouldBe, sensitive }) => {
    const reasons = [{ points: TIER_POINTS[tier], reason: `tier ${tier}` }];
    if (effect !== "possible") reasons.push({ points: EFFECT_POINTS[effect], reason: `effect ${effect}` });
    else if (wouldBe === "breaks") reasons.push({ points: MAY_BREAK_POINTS, reason: "may break" });
    reasons.push(...usageReason(id));
    if (freshWithinSeconds) {
      const points = FRESHNESS_POINTS.find(({ seconds }) => freshWithinSeconds <= seconds)?.points ?? 0;
      reasons.push({ points, reason: `promised fresh within ${durationText(freshWithinSeconds)}` });
    }
    if (sensitive) reasons.push({ points: SENSITIVE_POINTS, reason: sensitive });
    const fed = feeding.find(({ ids }) => ids.has(id))?.tier;
    if (fed) reasons.push({ points: FEEDS_POINTS[fed], reason: `feeds an asset that is ${fed}` });
    const count = dependents.get(id) ?? 0;
    if (count > 0) {
      const reason = `read by ${count} other affected ${count === 1 ? "consumer" : "consumers"}`;
      reasons.push({ points: Math.min(count, MOST_DEPENDENT_POINTS), reason });
    }
    return reasons;
  };
}

/** A table that nobody queries matters as much as the most used consumer that it feeds. */
function usageScorer(
  contenders: readonly Contender[],
  byId: ReadonlyMap<DatasetId, Contender>,
  dependents: ReadonlyMap<DatasetId, number>,
): (id: DatasetId) => Affected["scoreReasons"] {
  const recentOf = ({ usage }: Contender): number => usage?.recent ?? 0;
  const busiest = new Map<DatasetId, Contender>();
  const used = contenders
    .filter((each) => recentOf(each) > 0)
    .sort((a, b) => recentOf(b) - recentOf(a) || compareText(a.summary.dataset, b.summary.dataset));
  for (const source of used) {
    const reached = [source.id];
    for (const id of reached) {
      if (busiest.has(id)) continue;
      busiest.set(id, source);
      reached.push(...(byId.get(id)?.parents ?? []));
    }
  }
  return (id) => {
    const own = byId.get(id);
    const best = busiest.get(id);
    const source = best && usageRank(best.usage) > usageRank(own?.usage) ? best : own;
    if (!source?.usage) return [];
    const { recent, lastAt } = source.usage;
    const points = USAGE_STEP * Math.min(usageRank(source.usage), MOST_USAGE_STEPS);
    const times = `${recent} ${recent === 1 ? "time" : "times"} in 30 days`;
    if (source !== own) return [{ points, reason: `feeds ${source.summary.dataset}, used ${times}` }];
    if (recent > 0) return [{ points, reason: `used ${times}` }];
    return dependents.has(id)
      ? []
      : [{ points, reason: lastAt ? `not used since ${lastAt.slice(0, 10)}` : "never seen in use" }];
  };
}
