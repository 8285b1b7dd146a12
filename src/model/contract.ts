import type { TableSchema } from "./dataset.js";
import type { Place } from "./lineage.js";

export interface ContractColumn {
  /** As the warehouse has it. A nested field is `a.b`. */
  readonly name: string;
  /** The warehouse's type. */
  readonly type?: string;
  /** ODCS's kind of value: string, integer, number, date, ... */
  readonly logicalType?: string;
  readonly required?: boolean;
  readonly unique?: boolean;
  readonly classification?: string;
  readonly at?: Place;
}

export type Comparison = "=" | "!=" | ">" | ">=" | "<" | "<=";

export interface QualityRule {
  /** What the contract calls it, else what it measures. */
  readonly name: string;
  /** `rowCount`, `nullValues`, `duplicateValues`, ... Absent from a rule in SQL, in prose or for another tool. */
  readonly metric?: string;
  readonly column?: string;
  /** The columns that `duplicateValues` takes together. */
  readonly columns?: readonly string[];
  /** All must hold, or with `negated`, not all. */
  readonly bounds?: readonly { readonly is: Comparison; readonly value: number }[];
  readonly negated?: boolean;
  /** The bounds are percentages of the rows. */
  readonly percent?: boolean;
  /** A query, a condition or a list of values: the rest of what it says, to tell when that changes. */
  readonly definition?: string;
  readonly at?: Place;
}

/** What a contract promises about one dataset. */
export interface Contract {
  readonly standard: "odcs" | "dbt";
  /** The same in every version. */
  readonly id: string;
  readonly name: string;
  /** What the contract calls the dataset. */
  readonly object: string;
  readonly version?: string;
  /** Of its server. It chooses between tables of the same name. */
  readonly namespace?: string;
  readonly status: "draft" | "active" | "deprecated" | "retired";
  readonly columns: readonly ContractColumn[];
  /** The dataset must have no other columns. */
  readonly closed?: boolean;
  readonly quality: readonly QualityRule[];
  readonly freshWithinSeconds?: number;
  readonly retentionSeconds?: number;
  /** ISO times: when its readers should have moved on, and when it may be gone. */
  readonly deprecatedAt?: string;
  readonly retiredAt?: string;
  readonly at?: Place;
}

/** A draft promises nothing yet, and a retired contract nothing any more. */
export function isBinding({ status }: Pick<Contract, "status">): boolean {
  return status === "active" || status === "deprecated";
}

/** A dataset's columns as one kind of source has them. What people wrote about it is no such source. */
export interface SeenSchema extends TableSchema {
  readonly from: "code" | "catalog" | "run";
}
