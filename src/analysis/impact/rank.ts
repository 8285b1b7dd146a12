import type { Tier } from "../../model/dataset.js";
import { durationText } from "../../model/duration.js";
import type { DatasetId } from "../../model/graph.js";
import { compareText } from "../../model/knowledge/collections.js";
import { type UsageSummary, usageRank } from "../usage/summary.js";
import type { Card } from "./cards.js";
import type { Affected, CertainEffect, Effect } from "./types.js";

export interface Contender {
  /** Negative for what is no dataset. */
  readonly dataset: DatasetId;
  readonly card: Card;
  readonly effect: Effect;
  readonly wouldBe: CertainEffect | undefined;
  readonly depth: number;
  readonly parents: readonly DatasetId[];
  /** Why it counts as sensitive. */
  sensitive: string | undefined;
  usage: Pick<UsageSummary, "recent" | "lastAt"> | undefined;
  // The rest is filled in by `score`.
  dependents: number;
  feeds: keyof typeof FEEDS_POINTS | undefined;
  /** The most used consumer that it feeds. */
  busiest: Contender | undefined;
  score: number;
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

/** Scores each against the others. */
export function score(contenders: readonly Contender[]): void {
  const byId = new Map<DatasetId, Contender>();
  for (const contender of contenders) byId.set(contender.dataset, contender);
  for (const { parents } of contenders) {
    for (const id of parents) {
      const parent = byId.get(id);
      if (parent) parent.dependents++;
    }
  }
  /** Goes up through those that `claim` takes. */
  const climb = (from: Contender[], claim: (parent: Contender) => boolean): void => {
    for (const { parents } of from) {
      for (const id of parents) {
        const parent = byId.get(id);
        if (parent && claim(parent)) from.push(parent);
      }
    }
  };
  for (const tier of ["critical", "important"] as const) {
    const sources = contenders.filter(({ card }) => card.tier === tier);
    climb(sources, (parent) => {
      const isNew = !parent.feeds;
      parent.feeds ??= tier;
      return isNew;
    });
  }
  // A table that nobody queries matters as much as the most used consumer that it feeds.
  const recentOf = ({ usage }: Contender): number => usage?.recent ?? 0;
  const used = contenders
    .filter((each) => recentOf(each) > 0)
    .sort((a, b) => recentOf(b) - recentOf(a) || compareNames(a, b));
  for (const source of used) {
    const claim = (each: Contender): boolean => {
      const isNew = !each.busiest;
      each.busiest ??= source;
      return isNew;
    };
    if (claim(source)) climb([source], claim);
  }
  for (const contender of contenders) contender.score = pointsOf(contender);
}

export function byUrgency(a: Contender, b: Contender): number {
  return b.score - a.score || a.depth - b.depth || compareNames(a, b);
}

/** The first `count` in order, without sorting the rest. */
export function mostUrgent<Each extends Contender>(contenders: readonly Each[], count: number): Each[] {
  if (count * 4 >= contenders.length) return contenders.toSorted(byUrgency).slice(0, count);
  let best: Each[] = [];
  let last: Each | undefined;
  for (const contender of contenders) {
    if (last && byUrgency(contender, last) >= 0) continue;
    if (best.push(contender) < 2 * count) continue;
    best = best.sort(byUrgency).slice(0, count);
    last = best.at(-1);
  }
  return best.sort(byUrgency).slice(0, count);
}

export function scoreReasonsOf(contender: Contender): Affected["scoreReasons"] {
  const reasons: Affected["scoreReasons"] = [];
  pointsOf(contender, (points, reason) => reasons.push({ points, reason }));
  return reasons;
}

function compareNames({ card: { summary: a } }: Contender, { card: { summary: b } }: Contender): number {
  return (
    compareText(a.dataset, b.dataset) ||
    compareText(a.namespace, b.namespace) ||
    compareText(a.environment ?? "", b.environment ?? "")
  );
}

type Tell = (points: number, reason: string) => void;

/** The reasons are worded only if they are told, which they are for one page. */
function pointsOf(contender: Contender, tell?: Tell): number {
  const { card, effect, wouldBe, sensitive, feeds, dependents } = contender;
  const { tier, freshWithinSeconds } = card;
  let total = TIER_POINTS[tier];
  tell?.(total, `tier ${tier}`);
  if (effect !== "possible") {
    total += EFFECT_POINTS[effect];
    tell?.(EFFECT_POINTS[effect], `effect ${effect}`);
  } else if (wouldBe === "breaks") {
    total += MAY_BREAK_POINTS;
    tell?.(MAY_BREAK_POINTS, "may break");
  }
  total += usagePoints(contender, tell);
  if (freshWithinSeconds) {
    const points = FRESHNESS_POINTS.find(({ seconds }) => freshWithinSeconds <= seconds)?.points ?? 0;
    total += points;
    tell?.(points, `promised fresh within ${durationText(freshWithinSeconds)}`);
  }
  if (sensitive) {
    total += SENSITIVE_POINTS;
    tell?.(SENSITIVE_POINTS, sensitive);
  }
  if (feeds) {
    total += FEEDS_POINTS[feeds];
    tell?.(FEEDS_POINTS[feeds], `feeds an asset that is ${feeds}`);
  }
  if (dependents > 0) {
    const points = Math.min(dependents, MOST_DEPENDENT_POINTS);
    total += points;
    tell?.(points, `read by ${dependents} other affected ${dependents === 1 ? "consumer" : "consumers"}`);
  }
  return total;
}

function usagePoints(own: Contender, tell?: Tell): number {
  const { busiest } = own;
  const source = busiest && usageRank(busiest.usage) > usageRank(own.usage) ? busiest : own;
  if (!source.usage) return 0;
  const { recent, lastAt } = source.usage;
  if (recent === 0 && own.dependents > 0) return 0;
  const points = USAGE_STEP * Math.min(usageRank(source.usage), MOST_USAGE_STEPS);
  if (!tell) return points;
  const times = `${recent} ${recent === 1 ? "time" : "times"} in 30 days`;
  if (source !== own) tell(points, `feeds ${source.card.summary.dataset}, used ${times}`);
  else if (recent > 0) tell(points, `used ${times}`);
  else tell(points, lastAt ? `not used since ${lastAt.slice(0, 10)}` : "never seen in use");
  return points;
}
