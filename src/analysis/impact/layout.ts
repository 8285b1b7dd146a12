// How consumers lie in their arrays. This file imports nothing, so the bundler inlines its numbers.

/** A consumer's summary is eight integers. `TRAITS` is 0 until it is written. `NAME_HASH` covers its tier too. */
export const TRAITS = 0,
  PROMISE_POINTS = 1,
  OWNERS = 2,
  NAME_HASH = 4,
  NAME_HASH_SIZE = 4,
  SUMMARY_SIZE = 8;

export const IS_WRITTEN = 1,
  IS_CRITICAL = 2,
  IS_IMPORTANT = 4,
  IS_TEST = 8,
  IS_LABELLED = 16,
  HAS_TERMS = 32,
  IS_QUERY = 64,
  HAS_VALUES_ONLY_READER = 128;

/** Places in `EFFECTS`. */
export const BREAKS = 0,
  BLOCKED = 1,
  CHANGES = 2,
  POSSIBLE = 3;

/** An entry of the effect table: the cost of its best evidence for each certain effect, then its place in each walk or -1. */
export const STALE_REACH = 3,
  ALTERED_REACH = 4,
  ENTRY_SIZE = 5;

/** A row of `AffectedConsumers` is a summary, and then these. `WORST` is its effect if every doubtful path is real. */
export const EFFECT = 8,
  WORST = 9,
  DEPTH = 10,
  ROW_SIZE = 11;
