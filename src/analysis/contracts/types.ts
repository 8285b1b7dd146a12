import type { Contract } from "../../model/contract.js";
import type { Gap, Place } from "../../model/lineage.js";
import type { DatasetSummary } from "../types.js";

/** Worst first. `unknown`: nothing that was observed says either way. */
export const PROMISE_OUTCOMES = ["broken", "unknown", "kept"] as const;
export type PromiseOutcome = (typeof PROMISE_OUTCOMES)[number];

export interface CheckedPromise {
  readonly kind: "schema" | "freshness" | "quality" | "lifetime";
  readonly column?: string;
  /** What is promised, and what was found, each in a few words. */
  readonly promised: string;
  readonly observed: string;
  readonly outcome: PromiseOutcome;
  readonly at?: Place;
}

export interface ContractStanding extends DatasetSummary {
  /** Absent where the only promise is one of freshness, from knockon.yml or a dbt source. */
  readonly contract?: Pick<Contract, "standard" | "id" | "name" | "version" | "status" | "at">;
  /** The worst of its promises'. */
  readonly outcome: PromiseOutcome;
  readonly promises: CheckedPromise[];
}

export interface Contracts {
  /** The time at which freshness and dates were judged. */
  readonly at: string;
  /** Of the promises that bind: those of drafts and retired contracts are not counted. */
  readonly summary: Record<PromiseOutcome, number>;
  /** One for each dataset of each contract, worst first. */
  readonly contracts: ContractStanding[];
  readonly gaps: Gap[];
}
