import type { QualifiedName } from "../../model/dataset.js";
import type { RunState } from "../../model/history.js";
import type { Certainty, Edge, Gap, Ref } from "../../model/lineage.js";
import type { Affected } from "../impact/types.js";
import type { DatasetSummary } from "../types.js";

export type SignalKind =
  | "failed"
  | "missing"
  | "late"
  | "partition"
  | "schema"
  | "code"
  | "assertion"
  | "volume"
  | "nulls"
  | "values";

/** One unusual thing that happened to one dataset. Times are ISO. */
export interface Signal {
  readonly namespace: string;
  readonly dataset: string;
  readonly kind: SignalKind;
  /** When it began. */
  readonly at: string;
  /** When things were back to normal. */
  readonly until?: string;
  /** In a sentence. */
  readonly text: string;
  /** The first run that showed it. */
  readonly runId?: string;
  readonly column?: string;
  readonly partition?: string;
}

/** A candidate: the evidence is of timing and lineage, and proves nothing. */
export interface Cause extends DatasetSummary {
  /** The first bad run. A run that never came has no id. */
  readonly runId?: string;
  readonly job?: QualifiedName;
  /** When its trouble began. */
  readonly since: string;
  /** The columns that its evidence names. */
  readonly columns: string[];
  /** Strongest first. */
  readonly evidence: string[];
  /** Its share of all the evidence, from 0 to 1. It is no probability. */
  readonly score: number;
  /** The candidate upstream that explains most of its trouble. An origin has none. */
  readonly inheritedFrom?: QualifiedName;
  readonly depth: number;
  /** From this dataset to the asset. */
  readonly path: Edge[];
}

export interface Branch extends DatasetSummary {
  readonly depth: number;
  /** What was checked, or what is lacking. */
  readonly reason: string;
}

export interface Why {
  readonly asset: Ref;
  /** The time that was judged. Absent when nothing has ever reported. */
  readonly at?: string;
  readonly verdict: "candidates" | "nothing-unusual" | "not-enough-evidence";
  /** Likeliest first. */
  readonly causes: Cause[];
  /** The signals of all candidates, oldest first. */
  readonly timeline: Signal[];
  readonly healthy: Branch[];
  readonly noEvidence: Branch[];
  readonly gaps: Gap[];
}

/** A dataset, or some parts of it, as one run read or wrote it. */
export interface Slice {
  readonly namespace: string;
  readonly dataset: string;
  /** Empty when the run named none. */
  readonly partitions: string[];
  readonly version?: string;
}

export interface Rerun {
  /** From 1. Runs of one step do not depend on each other. */
  readonly step: number;
  readonly runId: string;
  readonly job: QualifiedName;
  readonly state: RunState;
  readonly at: string;
  /** The bad data that it read. */
  readonly read: Slice[];
  readonly wrote: Slice[];
  /** `possible` when the events leave open whether it read the bad data. */
  readonly certainty: Certainty;
  readonly reason: string;
  /** Later runs have replaced all that it wrote, so it need not run again. */
  readonly replaced: boolean;
}

export interface Reruns {
  /** The bad data, the runs that wrote it, and whether later runs have replaced it. */
  readonly origins: (Slice & { readonly runId?: string; readonly at?: string; readonly replaced: boolean })[];
  /** The runs that consumed it, in the order in which to rerun them. */
  readonly runs: Rerun[];
  /** What those runs wrote and, as `possible`, its consumers that report no runs. Most urgent first. */
  readonly affected: Affected[];
  readonly gaps: Gap[];
}
