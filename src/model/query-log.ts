import type { QualifiedName } from "./dataset.js";
import type { Place } from "./lineage.js";
import type { DialectName } from "./platform.js";

/** All that some logged queries have in common. It holds no literal. */
export interface LoggedQuery {
  readonly type: "query";
  readonly job: QualifiedName;
  readonly environment?: string;
  /** The statement, after those that filled the scratch tables that it uses. */
  readonly sql?: {
    readonly text: string;
    readonly dialect: DialectName;
    readonly defaultDatabase?: string;
    readonly defaultSchema?: string;
    /** The table that a bare SELECT fills. */
    readonly target?: string;
    /** The last parts, in lower case, of the tables that are temporary though not declared so. */
    readonly scratch?: readonly string[];
  };
  /** Lineage that the warehouse gave only by table. Without an output, the inputs were just read. */
  readonly tables?: { readonly inputs: readonly QualifiedName[]; readonly output?: QualifiedName };
  /** It comes from the warehouse's own lineage, and any SQL is only our way to write that down. */
  readonly stated?: boolean;
  /** The log holds only the start of its text, or none. */
  readonly cutOff?: boolean;
  /** Its table was emptied or made just before, so it writes all that the table holds. */
  readonly replaces?: boolean;
  /** The dashboard that ran it. */
  readonly dashboard?: string;
  /** One row that holds it. */
  readonly at: Place;
}

export interface QueryRuns {
  /** The same for the same query in any export. */
  readonly id: string;
  readonly query: LoggedQuery;
  /** Its runs that have a time, as `packRuns` gives them. */
  readonly dated: PackedRuns;
  /** By user, how many have none. */
  readonly undated: readonly (readonly [user: string, count: number])[];
  /** When its lineage was seen, in milliseconds: the first and last times, and some between. */
  readonly sightings: readonly number[];
}

export interface PackedRuns {
  readonly users: readonly string[];
  /** Base64. */
  readonly bytes: string;
}

/** Where and when one export would have shown a read. Times are milliseconds. */
export interface LogCoverage {
  readonly namespace: string;
  readonly environment?: string;
  /** In lower case. Empty where it names none. */
  readonly databases: readonly string[];
  /** It leaves out some reads, so it cannot show that there were none. */
  readonly sample?: boolean;
  readonly from?: number;
  readonly to: number;
}

/** A part of what query logs hold. Parts add up in any order, and a repeated one changes nothing. */
export interface LogPart {
  readonly queries: readonly QueryRuns[];
  readonly coverage: readonly LogCoverage[];
}
