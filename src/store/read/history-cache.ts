import type { DatasetStatus } from "../../model/history.js";
import type { UsageCache } from "./usage.js";

/** The part of history that lists show beside each dataset. It is kept from question to question, until it changes. */
export interface HistoryCache {
  usage: UsageCache | undefined;
  /** By the key of the dataset's row. */
  readonly statuses: Map<string, DatasetStatus>;
}

export function newHistoryCache(): HistoryCache {
  return { usage: undefined, statuses: new Map() };
}
