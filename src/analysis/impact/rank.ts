import { durationText } from "../../model/duration.js";
import type { DatasetId } from "../../model/graph.js";
import { compareText } from "../../model/knowledge/collections.js";
import { type UsageSummary, usageRank } from "../usage/summary.js";
import type { AffectedConsumers } from "./consumers.js";
import { Dependents } from "./dependents.js";
import {
  BREAKS,
  DEPTH,
  EFFECT,
  IS_CRITICAL,
  IS_IMPORTANT,
  POSSIBLE,
  PROMISE_POINTS,
  WORST,
} from "./layout.js";
import {
  CRITICAL_POINTS,
  EFFECT_POINTS,
  FEEDS_CRITICAL_POINTS,
  FEEDS_IMPORTANT_POINTS,
  IMPORTANT_POINTS,
  INFORMATIONAL_POINTS,
  MAY_BREAK_POINTS,
  MOST_DEPENDENT_POINTS,
  MOST_USAGE_STEPS,
  SENSITIVE_POINTS,
  USAGE_STEP,
} from "./points.js";
import type { Affected } from "./types.js";

type Recency = Pick<UsageSummary, "recent" | "lastAt">;
type Tell = (points: number, reason: string) => void;

/** Scores each affected consumer against the others. */
export class Ranking {
  readonly #scores: Int32Array;
  readonly #dependents: Int32Array;
  /** The points for the highest tier that it feeds. */
  readonly #feeds: Int32Array;
  /** One more than the row of the most used consumer that it feeds, or 0. */
  readonly #busiest: Int32Array;

  /** `usages` is by row. `sensitive` says why a dataset counts as that. */
  constructor(
    readonly consumers: AffectedConsumers,
    private readonly usages: readonly (Recency | undefined)[],
    private readonly sensitive: ReadonlyMap<DatasetId, string>,
  ) {
    const { size } = consumers;
    const dependents = new Dependents(consumers);
    this.#dependents = dependents.counts;
    this.#feeds = new Int32Array(size);
    dependents.climb(consumers.rowsWhere(IS_CRITICAL), this.#feeds, FEEDS_CRITICAL_POINTS);
    dependents.climb(consumers.rowsWhere(IS_IMPORTANT), this.#feeds, FEEDS_IMPORTANT_POINTS);
    // A table that nobody queries matters as much as the most used consumer that it feeds.
    this.#busiest = new Int32Array(size);
    for (const row of this.#mostUsedFirst()) {
      if (this.#busiest[row] !== 0) continue;
      this.#busiest[row] = row + 1;
      dependents.climb([row], this.#busiest, row + 1);
    }
    this.#scores = new Int32Array(size);
    for (let row = 0; row < size; row++) this.#scores[row] = this.#pointsAt(row);
  }

  scoreAt(row: number): number {
    return this.#scores[row] ?? 0;
  }

  reasonsAt(row: number): Affected["scoreReasons"] {
    const reasons: Affected["scoreReasons"] = [];
    this.#pointsAt(row, (points, reason) => reasons.push({ points, reason }));
    return reasons;
  }

  /** Negative if the first is more urgent. */
  compare(a: number, b: number): number {
    const { consumers } = this;
    return (
      this.scoreAt(b) - this.scoreAt(a) ||
      consumers.at(a, DEPTH) - consumers.at(b, DEPTH) ||
      this.#compareNames(a, b)
    );
  }

  /** The first `count` in order, without sorting the rest. */
  mostUrgent(rows: readonly number[], count = rows.length): number[] {
    const compare = (a: number, b: number): number => this.compare(a, b);
    if (count * 4 >= rows.length) return rows.toSorted(compare).slice(0, count);
    // Names are slow to compare, so scores alone first rule out most rows.
    const last = firstOf(rows, count, (a, b) => this.scoreAt(b) - this.scoreAt(a)).at(-1);
    const least = last === undefined ? Number.POSITIVE_INFINITY : this.scoreAt(last);
    return firstOf(
      rows.filter((row) => this.scoreAt(row) >= least),
      count,
      compare,
    );
  }

  #compareNames(first: number, second: number): number {
    const a = this.consumers.summaryAt(first);
    const b = this.consumers.summaryAt(second);
    return (
      compareText(a.dataset, b.dataset) ||
      compareText(a.namespace, b.namespace) ||
      compareText(a.environment ?? "", b.environment ?? "")
    );
  }

  #mostUsedFirst(): number[] {
    const recentAt = (row: number): number => this.usages[row]?.recent ?? 0;
    const used: number[] = [];
    for (let row = 0; row < this.usages.length; row++) if (recentAt(row) > 0) used.push(row);
    return used.sort((a, b) => recentAt(b) - recentAt(a) || this.#compareNames(a, b));
  }

  /** The reasons are worded only if they are told, which they are for one page. */
  #pointsAt(row: number, tell?: Tell): number {
    const { consumers } = this;
    let total = INFORMATIONAL_POINTS;
    if (consumers.has(row, IS_IMPORTANT)) total = IMPORTANT_POINTS;
    if (consumers.has(row, IS_CRITICAL)) total = CRITICAL_POINTS;
    tell?.(total, `tier ${consumers.summaryAt(row).tier}`);
    const effect = consumers.at(row, EFFECT);
    if (effect !== POSSIBLE) {
      total += EFFECT_POINTS[effect] ?? 0;
      tell?.(EFFECT_POINTS[effect] ?? 0, `effect ${consumers.effectAt(row)}`);
    } else if (consumers.at(row, WORST) === BREAKS) {
      total += MAY_BREAK_POINTS;
      tell?.(MAY_BREAK_POINTS, "may break");
    }
    total += this.#usagePointsAt(row, tell);
    const promised = consumers.at(row, PROMISE_POINTS);
    if (promised > 0) {
      total += promised;
      tell?.(
        promised,
        `promised fresh within ${durationText(consumers.summaryAt(row).freshWithinSeconds ?? 0)}`,
      );
    }
    const sensitive = this.sensitive.size > 0 && this.sensitive.get(consumers.datasetAt(row));
    if (sensitive) {
      total += SENSITIVE_POINTS;
      tell?.(SENSITIVE_POINTS, sensitive);
    }
    const feeds = this.#feeds[row] ?? 0;
    if (feeds > 0) {
      total += feeds;
      tell?.(feeds, `feeds an asset that is ${feeds === FEEDS_CRITICAL_POINTS ? "critical" : "important"}`);
    }
    const dependents = this.#dependents[row] ?? 0;
    if (dependents > 0) {
      const points = Math.min(dependents, MOST_DEPENDENT_POINTS);
      total += points;
      tell?.(points, `read by ${dependents} other affected ${dependents === 1 ? "consumer" : "consumers"}`);
    }
    return total;
  }

  #usagePointsAt(own: number, tell?: Tell): number {
    const { usages } = this;
    const busiest = (this.#busiest[own] ?? 0) - 1;
    const source = busiest >= 0 && usageRank(usages[busiest]) > usageRank(usages[own]) ? busiest : own;
    const usage = usages[source];
    if (!usage) return 0;
    const { recent, lastAt } = usage;
    if (recent === 0 && this.#dependents[own] !== 0) return 0;
    const points = USAGE_STEP * Math.min(usageRank(usage), MOST_USAGE_STEPS);
    if (!tell) return points;
    const times = `${recent} ${recent === 1 ? "time" : "times"} in 30 days`;
    if (source !== own) tell(points, `feeds ${this.consumers.summaryAt(source).dataset}, used ${times}`);
    else if (recent > 0) tell(points, `used ${times}`);
    else tell(points, lastAt ? `not used since ${lastAt.slice(0, 10)}` : "never seen in use");
    return points;
  }
}

function firstOf(
  rows: readonly number[],
  count: number,
  compare: (a: number, b: number) => number,
): number[] {
  let best: number[] = [];
  let last: number | undefined;
  for (const row of rows) {
    if (last !== undefined && compare(row, last) >= 0) continue;
    if (best.push(row) < 2 * count) continue;
    best = best.sort(compare).slice(0, count);
    last = best.at(-1);
  }
  return best.sort(compare).slice(0, count);
}
