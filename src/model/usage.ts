import type { DatasetId } from "./graph.js";
import type { Certainty, Gap, Place } from "./lineage.js";

/** The reads that a log leaves out. */
export type Omission = "quick-queries" | "other-users";

/** The time that usage data speaks of. Times are ISO. */
export interface UsageWindow {
  /** Absent where the source has counted since a time that it does not tell. */
  readonly from?: string;
  readonly to: string;
  /** How many days of it are covered, without the holes between exports. */
  readonly days?: number;
  /** Only some of its reads were recorded, so the counts are lower bounds. */
  readonly sample?: boolean;
  /** Which reads a sample leaves out, where that is known. */
  readonly omits?: Omission;
  /** A read through a view shows too, even where the definition of the view is unknown. */
  readonly beneathViews?: boolean;
}

export interface UserUsage {
  /** Empty where the log names no user. */
  readonly user: string;
  readonly count: number;
  readonly firstAt?: string;
  readonly lastAt?: string;
}

/** How often something was read. */
export interface Tally {
  readonly count: number;
  /** In the last 30 days of the window. Reads that have no time count as recent. */
  readonly recent: number;
  readonly lastAt?: string;
  /** Most frequent first. */
  readonly users: UserUsage[];
}

export interface ColumnUsage extends Omit<Tally, "users"> {
  /** `*` counts the queries whose columns are unknown, each of which may read any. */
  readonly column: string;
  readonly users: string[];
}

/** The plain SELECTs that read a dataset, or the views that its own tool counted. */
export interface UsageTotal extends Tally {
  readonly source: "log" | "stated";
  readonly window: UsageWindow;
  /** When a logged CREATE TABLE made it, where that replaced no table and no log drops it. */
  readonly createdAt?: string;
}

/** The same, by hour and by column too. */
export interface Usage extends UsageTotal {
  /** 168 counts, from Monday 00:00 UTC. Absent where no read has a time. */
  readonly byHour?: number[];
  /** Only those that were read, most read first. */
  readonly columns: ColumnUsage[];
}

/** What a tool says of one of its own datasets, such as a dashboard's view count. Times are ISO. */
export interface StatedUsage {
  readonly count: number;
  readonly lastAt?: string;
  /** When counting began. */
  readonly since?: string;
  /** When the count was taken. By default, when it was first scanned. */
  readonly until?: string;
}

export interface ColumnReading {
  /** `*` stands for columns that are unknown. */
  readonly column: string;
  /** The query fails without it. Otherwise it only comes with a star. */
  readonly named: boolean;
  readonly certainty: Certainty;
}

/** One shape of plain SELECT, as it reads one dataset. */
export interface Reading {
  readonly dataset: DatasetId;
  /** The same for each dataset that the query reads. */
  readonly query: string;
  readonly certainty: Certainty;
  readonly columns: readonly ColumnReading[];
  readonly tally: Tally;
  /** Where the time that counts as recent starts. */
  readonly recentFrom: string;
  /** The warehouse's own lineage gave it, which does not tell a named column from a star. */
  readonly stated: boolean;
  readonly gaps: readonly Gap[];
  /** A row of a log that holds it. */
  readonly at?: Place;
}

/** Who reads what, up to the view's `asOf`. */
export interface UsageLog {
  /** One for each id, in order. `undefined` means that nothing is known, which a count of 0 does not. */
  of(datasets: readonly DatasetId[]): Promise<(Usage | undefined)[]>;
  /** The same, for a caller that needs no hours or columns. It costs far less. */
  totals(datasets: readonly DatasetId[]): Promise<(UsageTotal | undefined)[]>;
  readings(datasets: readonly DatasetId[]): Promise<Reading[]>;
}
