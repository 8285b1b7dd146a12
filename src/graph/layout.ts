// How a chart and a sweep lie in their arrays. This file imports nothing, so the bundler inlines its numbers.

/** A place is six integers. `FIRST` is negative until its steps are known. The hash is of its column's name. */
export const DATASET = 0,
  FIRST = 1,
  END = 2,
  MARK = 3,
  HASH_HIGH = 4,
  HASH_LOW = 5,
  PLACE_SIZE = 6;

/** A mark is a walk's number above these flags. */
export const VISITED = 1,
  SHOWN = 2,
  MARK_BITS = 2;

/** A step is its target place, above these flags. */
export const CERTAIN = 1,
  HAS_GAPS = 2,
  SHOWS_OTHER = 4,
  FLAG_BITS = 3;

/** A visit is five integers. One with a negative `FROM` has a trail of its own, and `STEP` tells which. */
export const PLACE = 0,
  FROM = 1,
  STEP = 2,
  COST = 3,
  ORIGIN = 4,
  VISIT_SIZE = 5;

/** A reach is eight integers: its dataset, its best arrival, the ends of two chains, and the sum of its places' hashes. */
export const REACH_DATASET = 0,
  REACH_COST = 1,
  REACH_VISIT = 2,
  REACH_STEP = 3,
  LAST_PARENT = 4,
  LAST_PLACE = 5,
  SUM_HIGH = 6,
  SUM_LOW = 7,
  REACH_SIZE = 8;

/** An arrival costs its depth, and `DOUBTFUL` more unless it is certain. So the cheapest is the best. */
export const DOUBTFUL = 0x1000_0000,
  NEVER = 0x2000_0000;
