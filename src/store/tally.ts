import { ensure } from "../model/knowledge/collections.js";
import type { QueryRun } from "../model/knowledge/runs.js";
import { later, mostFrequentFirst } from "../model/knowledge/tallies.js";
import type { Tally, UserUsage } from "../model/usage.js";
import { iso } from "./read/snapshot.js";

const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
export const RECENT = 30 * DAY;
export const HOURS_IN_WEEK = 168;
/** Time 0 fell on a Thursday. */
const HOURS_FROM_MONDAY = 72;

interface UserCounts {
  dated: number;
  undated: number;
  first?: number;
  last?: number;
}

interface CountsFields {
  readonly users: Iterable<readonly [string, UserCounts]>;
  readonly days: Iterable<readonly [number, number]>;
  readonly hours: Iterable<readonly [number, number]>;
}

type PackedUser = readonly [user: string, dated: number, undated: number, first?: number, duration?: number];
type PackedCounts = readonly [
  users: readonly PackedUser[],
  days: readonly (readonly [number, number])[],
  hours: readonly (readonly [number, number])[],
];

export function packCounts({ users, days, hours }: CountsFields): string {
  const packed = Array.from(
    users,
    ([user, { dated, undated, first, last = 0 }]): PackedUser =>
      first === undefined ? [user, dated, undated] : [user, dated, undated, first, last - first],
  );
  return JSON.stringify([packed, [...days], [...hours]] satisfies PackedCounts);
}

function increase(counts: Map<number, number>, key: number, by: number): void {
  counts.set(key, (counts.get(key) ?? 0) + by);
}

/** The runs of logged queries, counted. The order in which they are added makes no difference. */
export class Counts {
  private readonly users = new Map<string, UserCounts>();
  private readonly days: Map<number, number>;
  /** By the hour of the week. */
  readonly hours: Map<number, number>;

  constructor(body?: string) {
    const [users, days, hours]: PackedCounts = body === undefined ? [[], [], []] : JSON.parse(body);
    for (const [user, dated, undated, first, duration = 0] of users)
      this.users.set(user, {
        dated,
        undated,
        first,
        last: first === undefined ? undefined : first + duration,
      });
    this.days = new Map(days);
    this.hours = new Map(hours);
  }

  add({ at, user }: QueryRun): void {
    const own = this.of(user);
    own.dated++;
    own.first = Math.min(own.first ?? at, at);
    own.last = Math.max(own.last ?? at, at);
    increase(this.days, Math.floor(at / DAY), 1);
    increase(this.hours, (Math.floor(at / HOUR) + HOURS_FROM_MONDAY) % HOURS_IN_WEEK, 1);
  }

  /** Runs without a time cannot be told apart, so the highest count stands. Gives how much it rose. */
  raiseUndated(user: string, count: number): number {
    const own = this.of(user);
    const rise = Math.max(0, count - own.undated);
    own.undated += rise;
    return rise;
  }

  /** The same, with none of the runs that have a time. */
  undated(): Counts {
    const counts = new Counts();
    for (const [user, { undated }] of this.users) if (undated > 0) counts.raiseUndated(user, undated);
    return counts;
  }

  /** `until` is the end of the window. */
  tally(until: number): Tally {
    const users: UserUsage[] = [];
    let [count, recent] = [0, 0];
    let lastAt: string | undefined;
    for (const [user, { dated, undated, first, last }] of this.users) {
      // Totals without times may well include the runs that have one.
      const own = Math.max(dated, undated);
      count += own;
      recent += own - dated;
      if (first === undefined || last === undefined) users.push({ user, count: own });
      else {
        const firstAt = iso(first);
        const runs = { user, count: own, firstAt, lastAt: last === first ? firstAt : iso(last) };
        users.push(runs);
        lastAt = later(lastAt, runs.lastAt);
      }
    }
    for (const [day, runs] of this.days) if (day * DAY > until - RECENT) recent += runs;
    users.sort(mostFrequentFirst);
    return lastAt ? { count, recent, lastAt, users } : { count, recent, users };
  }

  serialise(): string {
    return packCounts({ users: this.users, days: this.days, hours: this.hours });
  }

  private of(user: string): UserCounts {
    return ensure(this.users, user, () => ({ dated: 0, undated: 0, first: undefined, last: undefined }));
  }
}
