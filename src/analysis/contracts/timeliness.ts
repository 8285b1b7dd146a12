import type { Contract } from "../../model/contract.js";
import { durationText } from "../../model/duration.js";
import type { DatasetRecord } from "../../model/graph.js";
import type { DatasetStatus } from "../../model/history.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import type { CheckedPromise } from "./types.js";

function secondsBetween(from: string, to: string): number {
  return Math.max(Math.round((Date.parse(to) - Date.parse(from)) / 1000), 0);
}

function freshnessOf(
  limit: number,
  { kind }: Pick<DatasetRecord, "kind">,
  { freshness, lastSuccess }: Partial<DatasetStatus>,
  now: string,
): Pick<CheckedPromise, "outcome" | "observed"> {
  const ago = (time: string): string => `${durationText(secondsBetween(time, now))} ago`;
  const written = lastSuccess?.endedAt;
  // A measurement of the rows themselves outranks a run before it, which may have written nothing new.
  if (freshness?.loadedAt && (!written || freshness.at >= written)) {
    const observed = `its newest row came ${ago(freshness.loadedAt)}`;
    if (secondsBetween(freshness.loadedAt, now) <= limit) return { outcome: "kept", observed };
    const wasLate = secondsBetween(freshness.loadedAt, freshness.at) > limit;
    return {
      outcome: wasLate ? "broken" : "unknown",
      observed: `${observed}, as measured ${ago(freshness.at)}`,
    };
  }
  if (!written) return { outcome: "unknown", observed: "no successful run of it is known" };
  if (kind === "view") return { outcome: "unknown", observed: "a view is as fresh as what it reads" };
  return {
    outcome: secondsBetween(written, now) <= limit ? "kept" : "broken",
    observed: `last written ${ago(written)}`,
  };
}

export function freshnessPromise(...given: Parameters<typeof freshnessOf>): CheckedPromise {
  return { kind: "freshness", promised: `fresh within ${durationText(given[0])}`, ...freshnessOf(...given) };
}

/** From this time on, the dataset may be removed. */
export function endOf({ retiredAt, deprecatedAt }: Contract): string | undefined {
  return retiredAt ?? deprecatedAt;
}

export function hasEnded(contract: Contract, now: string): boolean {
  return (endOf(contract) ?? "never") <= now;
}

/** Its owner keeps it until the date, and its readers leave it by then. */
export function lifetimePromises(
  contract: Contract,
  readers: readonly string[],
  now: string,
): CheckedPromise[] {
  const date = contract.deprecatedAt ?? contract.retiredAt;
  if (!date) return [];
  const isPast = date <= now;
  const left = isPast ? "still read by" : `${durationText(secondsBetween(now, date))} left; read by`;
  return [
    withoutBlanks({
      kind: "lifetime",
      promised: `out of use by ${date.slice(0, 10)}`,
      outcome: isPast && readers.length > 0 ? "broken" : "kept",
      observed: readers.length > 0 ? `${left} ${readers.join(", ")}` : "nothing is known to read it",
      at: contract.at,
    }),
  ];
}
