/** A position in a text. Lines and columns count from 1 and point at the first character. */
export interface Place {
  readonly file?: string;
  readonly line: number;
  readonly column: number;
}

/** The column of a star that could not be expanded, and both ends of an OPAQUE edge. */
export const ANY_COLUMN = "*";

/** One end of an edge. */
export interface Ref {
  /** Always present in stored results; absent from the analyser's. */
  readonly namespace?: string;
  /** The dotted name, unquoted. `null` is the result of a bare SELECT. */
  readonly dataset: string | null;
  /** `null` is the dataset's rows, `"*"` its unknown columns, and `"a.b"` a nested field. */
  readonly column: string | null;
}

export type EdgeType = "DIRECT" | "INDIRECT";
export type DirectSubtype = "IDENTITY" | "TRANSFORMATION" | "AGGREGATION";
export type IndirectSubtype =
  "JOIN" | "FILTER" | "GROUP_BY" | "SORT" | "WINDOW" | "CONDITIONAL" | "ROWS" | "OPAQUE";
export type EdgeSubtype = DirectSubtype | IndirectSubtype;
export type Certainty = "exact" | "possible";

/** How much of a value survives in another. */
export type Exposure = "readable" | "unknown" | "hashed" | "aggregated" | "influence";

export interface Edge {
  readonly from: Ref;
  readonly to: Ref;
  readonly type: EdgeType;
  readonly subtype: EdgeSubtype;
  readonly certainty: Certainty;
  /** The source's values cannot be read from the target: they were hashed or counted. */
  readonly masking?: boolean;
  /** How much of the source's values survives, where that differs from what the edge's kind implies. */
  readonly exposure?: Exposure;
  /**
   * The column only passes through a star, so a drop or rename upstream drops or renames the target too.
   * From `*` to `*` it stands for every column, each under its own name, but for those in `except`.
   */
  readonly star?: boolean;
  readonly except?: readonly string[];
  /**
   * The job names this, yet its data cannot reach the output: an unused CTE, or a table's final ORDER BY.
   * The job needs the table to exist and waits for it; changes of values or rows do not cross.
   */
  readonly inert?: boolean;
  /** The SQL that makes the edge, cut short when it is long. `at` is where it starts. */
  readonly expression?: string;
  readonly at?: Place;
  /** Only in a very long path, whose middle is left out: how many edges are missing just before this one. */
  readonly omittedBefore?: number;
}

/** A place where a job's code names a column. Dropping or renaming that column fails the job. */
export interface Read extends Ref {
  readonly at: Place;
  readonly certainty: Certainty;
  /** The column is named as the target of an INSERT, UPDATE or MERGE. */
  readonly written?: boolean;
}

/**
 * A place where columns must line up by position. Each side lists the source columns that reach it through
 * a star (`*` for unknown ones), once for each time they do. The job fails when the sides lose different
 * numbers of columns; a side of fixed width is empty.
 */
export interface Alignment {
  readonly construct: string;
  readonly sides: readonly (readonly Ref[])[];
  readonly at: Place;
}

/** Something that could not be worked out. */
export interface Gap {
  /** `syntax` is any SQL left unread. */
  readonly code: string;
  readonly message: string;
  readonly fix?: string;
  readonly at?: Place;
  /** The dataset whose lineage is incomplete, where there is one. */
  readonly dataset?: string;
  /** The hidden code could touch datasets that no edge leads to: any at all, unless `scope` narrows them. */
  readonly unbounded?: boolean;
  /** Decides which answers show it. The answers themselves leave this out. */
  readonly scope?: GapScope;
  /** For the code `accepted`: how many blind spots the entry stands for. */
  readonly count?: number;
}

/** All that a gap can concern. In the name of a table, `*` stands for an unknown part: `sales_*`, `archive.*`. */
export interface GapScope {
  readonly reads?: readonly string[];
  readonly writes?: readonly string[];
  /** Tables that it may read or write. */
  readonly tables?: readonly string[];
  /** Columns whose table is in doubt. */
  readonly columns?: readonly string[];
}

/** The code of the one entry that stands for all the blind spots that a rule of knockon.yml accepts. */
export const ACCEPTED_GAPS = "accepted";

/** Hashes of resolved expressions. They ignore positions, aliases and how a query is cut into CTEs. */
export interface LogicHashes {
  readonly rows: string;
  readonly columns: readonly (readonly [column: string, hash: string])[];
  /** Those of the fields, such as `address.city`, of the structs that the query builds. */
  readonly fields?: readonly (readonly [field: string, hash: string])[];
}

/** What a dataset or one of its columns was called before a rename, so that the rename alters no logic hash. */
export interface FormerNames {
  dataset(name: string): string;
  column(dataset: string, column: string): string;
}

/** The values of `_TABLE_SUFFIX` from `from` up to, and not including, `before`. */
export interface SuffixRange {
  readonly from: string;
  readonly before: string;
}

/** `overwrite` replaces all that the output held; `append` adds to it or changes part of it. */
export type WriteMode = "overwrite" | "append";

/** How one job makes one output, and all that the job needs in order to run. */
export interface Derivation {
  readonly mode: WriteMode;
  /** Every input has at least one edge, so table lineage is a projection of these. */
  readonly edges: readonly Edge[];
  readonly reads: readonly Read[];
  readonly alignments: readonly Alignment[];
  readonly hashes?: LogicHashes;
  readonly gaps: readonly Gap[];
}
