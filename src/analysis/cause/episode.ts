import type { Touch, Write } from "../../model/activity.js";
import type { QualifiedName } from "../../model/dataset.js";
import { durationText } from "../../model/duration.js";
import type { RunRecord } from "../../model/history.js";
import { groupBy } from "../../model/knowledge/collections.js";
import type { SignalKind } from "./types.js";

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** A stretch of trouble in one dataset. Times are milliseconds. */
export interface Episode {
  readonly kind: SignalKind;
  readonly text: string;
  /** How unusual it is, from 0 to 1. */
  readonly strength: number;
  /** When it was there to be seen. */
  readonly start: number;
  /** The soonest that it can have begun. */
  readonly earliest: number;
  /** When the last run that did not show it began. */
  readonly lastGood?: number;
  readonly end?: number;
  /** It has ended, but what it left behind has not been replaced. */
  readonly lingers?: boolean;
  readonly run?: RunRecord;
  readonly job?: QualifiedName;
  readonly column?: string;
  readonly partition?: string;
  /** The name of the test that failed. */
  readonly test?: string;
  /** How far a measure moved, and which way, on its own scale. */
  readonly shift?: number;
  /** For a change of code: the columns whose logic changed, when that is known and the rows' logic did not. */
  readonly onlyColumns?: readonly string[];
  /** The code itself was seen to change, and not only its version. */
  readonly sqlChanged?: boolean;
  /** Lineage no longer shows who used a column that is gone. */
  readonly columnGone?: boolean;
}

/** Something that had enough history to be judged, and when it was last looked at. */
export interface Check {
  readonly kind: SignalKind;
  readonly at: number;
  readonly column?: string;
  readonly test?: string;
}

export interface Findings {
  readonly episodes: Episode[];
  readonly checks: Check[];
}

export function merged(all: readonly Findings[]): Findings {
  return { episodes: all.flatMap((each) => each.episodes), checks: all.flatMap((each) => each.checks) };
}

export function startOf({ run }: Touch): number {
  return Date.parse(run.startedAt ?? run.createdAt);
}

export function endOf({ run }: Touch): number {
  return Date.parse(run.endedAt ?? run.updatedAt);
}

/** In the order in which they ended. */
export function successes<T extends Touch>(touches: readonly T[]): T[] {
  return touches.filter(({ run }) => run.state === "COMPLETE").sort((a, b) => endOf(a) - endOf(b));
}

export function byJob<T extends Touch>(touches: readonly T[]): T[][] {
  return [...groupBy(touches, ({ run }) => JSON.stringify([run.job.namespace, run.job.name])).values()];
}

/** One look at a dataset, dated by the run that wrote what was seen. */
export interface Sight {
  readonly at: number;
  readonly began: number;
  readonly write?: Write;
}

/**
 * A test often runs long after the write that it judges, so each look is dated by that write. A second look at
 * one write, and a look at a dataset with no known writer, only show that things changed since the look before.
 */
export function dated<T extends { readonly at: number; readonly runId?: string | undefined }>(
  looks: readonly T[],
  writes: readonly Write[],
): (T & Sight)[] {
  const done = successes(writes);
  const byId = new Map(writes.map((write) => [write.run.id, write]));
  let seen: Write | undefined;
  let previous = Number.NEGATIVE_INFINITY;
  return looks.map((look) => {
    const own = byId.get(look.runId ?? "");
    const write = own ?? done.findLast((each) => endOf(each) <= look.at);
    const sight =
      write && (own || write !== seen)
        ? { at: Math.min(endOf(write), look.at), began: startOf(write), write }
        : { at: look.at, began: previous + 1 };
    [seen, previous] = [write, look.at];
    return { ...look, ...sight };
  });
}

export interface Streak<T> {
  readonly first: T;
  readonly items: T[];
  readonly before: T | undefined;
  readonly after: T | undefined;
}

export function streaksOf<T>(items: readonly T[], isBad: (item: T) => boolean): Streak<T>[] {
  const streaks: { first: T; items: T[]; before: T | undefined; after: T | undefined }[] = [];
  for (const [index, item] of items.entries()) {
    const last = streaks.at(-1);
    const current = last?.after === undefined ? last : undefined;
    if (!isBad(item)) {
      if (current) current.after = item;
    } else if (current) current.items.push(item);
    else streaks.push({ first: item, items: [item], before: items[index - 1], after: undefined });
  }
  return streaks;
}

export function spanOf({ first, before, after }: Streak<Sight>): Omit<Episode, "kind" | "text" | "strength"> {
  return {
    start: first.at,
    earliest: first.began,
    lastGood: before && (before.write ? before.began : before.at),
    end: after?.at,
    run: first.write?.run,
  };
}

/** What has come and gone before says less each time. */
export function novelty(earlierEpisodes: number): number {
  return 1 / (1 + 0.5 * earlierEpisodes);
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

/** A standard deviation that a few outliers do not move. */
export function spreadOf(values: readonly number[]): number {
  const middle = median(values);
  return 1.4826 * median(values.map((value) => Math.abs(value - middle)));
}

export function iso(time: number): string {
  return new Date(time).toISOString();
}

export function clockText(time: number): string {
  return `${iso(time).slice(0, 16).replace("T", " ")} UTC`;
}

export function spanText(milliseconds: number): string {
  return durationText(Math.round(milliseconds / 1000));
}

const LONGEST_QUOTE = 200;

/** The start of a message from an event, on one line. */
export function quoted(message: string): string {
  const characters = [
    ...message
      .slice(0, 4 * LONGEST_QUOTE)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return characters.slice(0, LONGEST_QUOTE).join("") + (characters.length > LONGEST_QUOTE ? "…" : "");
}
