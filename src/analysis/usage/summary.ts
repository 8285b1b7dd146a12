import type { Usage, UsageTotal, UsageWindow } from "../../model/usage.js";

/** As much of a dataset's usage as a list shows. */
export interface UsageSummary {
  readonly count: number;
  /** In the last 30 days of the window. */
  readonly recent: number;
  readonly lastAt?: string;
  /** How many users. 0 where the source names none. */
  readonly users: number;
  readonly window: UsageWindow;
}

export function summariseTotal({ count, recent, lastAt, users, window }: UsageTotal): UsageSummary {
  const named = users.length - Number(users.some(({ user }) => user === ""));
  return lastAt ? { count, recent, lastAt, users: named, window } : { count, recent, users: named, window };
}

/** Of one column, if one is given. A query whose columns are unknown is not counted for it. */
export function summariseUsage(usage: Usage, column: string | null = null): UsageSummary {
  if (column === null) return summariseTotal(usage);
  const never = { count: 0, recent: 0, lastAt: undefined, users: [] };
  const { count, recent, lastAt, users } = usage.columns.find((each) => each.column === column) ?? never;
  const named = users.filter((user) => user !== "");
  return { count, recent, ...(lastAt && { lastAt }), users: named.length, window: usage.window };
}

/** Higher for what is read more, and lately. What nobody knows of stands above what is known to lie idle. */
export function usageRank(usage: Pick<UsageSummary, "recent"> | undefined): number {
  if (!usage) return 0;
  return usage.recent > 0 ? 1 + Math.floor(Math.log2(usage.recent)) : -1;
}
