import type { Tally, UserUsage } from "../usage.js";
import { append, compareText, type Writable } from "./collections.js";

/** Of two ISO times. */
export function later(left: string | undefined, right: string | undefined): string | undefined {
  return left === undefined || (right !== undefined && right > left) ? right : left;
}

function earlier(left: string | undefined, right: string | undefined): string | undefined {
  return left === undefined || (right !== undefined && right < left) ? right : left;
}

export function mostFrequentFirst(a: UserUsage, b: UserUsage): number {
  return b.count - a.count || compareText(a.user, b.user);
}

/**
 * Adds up a number over some readings. A warehouse's own lineage (`stated`) tells of the same runs as its query
 * history, so the two are summed apart, and the higher sum stands.
 */
export function sumOver<Each extends { readonly stated: boolean }>(
  readings: readonly Each[],
  count: (reading: Each) => number,
): number {
  let logged = 0;
  let stated = 0;
  for (const reading of readings) {
    if (reading.stated) stated += count(reading);
    else logged += count(reading);
  }
  return Math.max(logged, stated);
}

export function totalOf(readings: readonly { readonly tally: Tally; readonly stated: boolean }[]): Tally {
  if (readings.length === 1 && readings[0]) return readings[0].tally;
  const byUser = new Map<string, { stated: boolean; runs: UserUsage }[]>();
  let lastAt: string | undefined;
  for (const { tally, stated } of readings) {
    lastAt = later(lastAt, tally.lastAt);
    for (const runs of tally.users) append(byUser, runs.user, { stated, runs });
  }
  const users = Array.from(byUser, ([user, all]): UserUsage => {
    if (all.length === 1 && all[0]) return all[0].runs;
    const total: Writable<UserUsage> = { user, count: sumOver(all, ({ runs }) => runs.count) };
    for (const { runs } of all) {
      if (runs.firstAt) total.firstAt = earlier(total.firstAt, runs.firstAt);
      if (runs.lastAt) total.lastAt = later(total.lastAt, runs.lastAt);
    }
    return total;
  }).sort(mostFrequentFirst);
  const count = sumOver(readings, ({ tally }) => tally.count);
  const recent = sumOver(readings, ({ tally }) => tally.recent);
  return lastAt ? { count, recent, lastAt, users } : { count, recent, users };
}
