// How nodes and edges lie in their arrays. This file imports nothing, so the bundler inlines its numbers.

/**
 * A node is eight integers, and its id is the position of the first. Its outgoing edges run from `FIRST_EDGE` to
 * `END_EDGE`. `MARK` is for the walk that is under way. The two hashes are of the column's name.
 */
export const DATASET = 0,
  NODE_FLAGS = 1,
  FIRST_EDGE = 2,
  END_EDGE = 3,
  MARK = 4,
  HASH_HIGH = 5,
  HASH_LOW = 6,
  NAME = 7,
  NODE_SIZE = 8;

/** The outgoing edges of its dataset have been gathered. */
export const CONNECTED = 1,
  /** Its edges are all that can carry its values: no `*`, nested field or other spelling is involved. */
  PLAIN_COLUMN = 2,
  /** It is a dataset's rows, and its `WAITS` edges lead to every job that waits for the dataset. */
  PLAIN_TABLE = 4,
  /** Its dataset's schema lists it, in this spelling. */
  LISTED = 8,
  /** Some job of another dataset, or of its own, takes or names it. */
  USED = 16;

/** An outgoing edge is four integers. `ROW` is where the same edge lies among those that enter its target's dataset. */
export const TARGET = 0,
  EDGE_FLAGS = 1,
  JOB = 2,
  ROW = 3,
  EDGE_SIZE = 4;

/** An incoming edge is five integers. `ORDINAL` is its number within its job's edge set. */
export const IN_FROM = 0,
  IN_TO = 1,
  IN_FLAGS = 2,
  IN_JOB = 3,
  IN_ORDINAL = 4,
  IN_SIZE = 5;

/** The flags of an edge, as they are stored. The lowest four bits are its subtype, and three hold its exposure. */
export const SUBTYPE_BITS = 15,
  INDIRECT = 16,
  POSSIBLE = 32,
  STAR = 64,
  INERT = 128,
  MASKING = 256,
  EXPOSURE_SHIFT = 9,
  EXPOSURE_BITS = 7;

/** Flags that are worked out in memory. A row with `ONLY_NAMED` is no edge, but a column that a job merely names. */
export const CERTAIN = 1 << 12,
  CARRIES_DATA = 1 << 13,
  WAITS = 1 << 14,
  JOB_HAS_GAPS = 1 << 15,
  ONLY_NAMED = 1 << 16;

/** A path costs its depth, and `DOUBTFUL` more unless it is certain. So the cheapest is the best. */
export const DOUBTFUL = 0x1000_0000,
  NEVER = 0x2000_0000;
