import type { Tally, UserUsage } from "../usage.js";
import { compareText, withoutBlanks } from "./collections.js";

/** Of two ISO times. */
export function later(left: string | undefined, right: string | undefined): string | undefined {
  return left === undefined || (right !== undefined && right > left) ? right : left;
}

function earlier(left: string | undefined, right: string | undefined): string | undefined {
  return left === undefined || (right !== undefined && right < left) ? right : left;
}

type Join = (left: number, right: number) => number;

function combine(tallies: readonly Tally[], join: Join): Tally {
  const users = new Map<string, { -readonly [Key in keyof UserUsage]: UserUsage[Key] }>();
  let [count, recent] = [0, 0];
  let lastAt: string | undefined;
  let byHour: number[] | undefined;
  for (const tally of tallies) {
    count = join(count, tally.count);
    recent = join(recent, tally.recent);
    lastAt = later(lastAt, tally.lastAt);
    if (tally.byHour) byHour = tally.byHour.map((each, hour) => join(each, byHour?.[hour] ?? 0));
    for (const each of tally.users) {
      const own = users.get(each.user);
      if (!own) users.set(each.user, { ...each });
      else {
        own.count = join(own.count, each.count);
        own.firstAt = earlier(own.firstAt, each.firstAt);
        own.lastAt = later(own.lastAt, each.lastAt);
      }
    }
  }
  const ranked = [...users.values()].sort((a, b) => b.count - a.count || compareText(a.user, b.user));
  return withoutBlanks({ count, recent, lastAt, users: ranked.map(withoutBlanks), byHour });
}

/** A warehouse's own lineage tells of the same runs as its query history, so the two are not added. */
export function totalOf(readings: readonly { readonly tally: Tally; readonly stated: boolean }[]): Tally {
  const sumOf = (stated: boolean): Tally =>
    combine(
      readings.flatMap((each) => (each.stated === stated ? [each.tally] : [])),
      (left, right) => left + right,
    );
  return combine([sumOf(false), sumOf(true)], Math.max);
}
