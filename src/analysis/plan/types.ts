import type { QualifiedName } from "../../model/dataset.js";
import type { Gap } from "../../model/lineage.js";
import type { LineageDefect } from "../../model/records.js";
import type { EditKind } from "../change/types.js";
import type { Dependency } from "../gate/types.js";
import { type Affected, CHANGE_KINDS, type ChangeKind, type Effect, type Impact } from "../impact/types.js";
import type { Status } from "../status.js";

export type PlanKind = ChangeKind | "backfill" | "rollback";
export const PLAN_KINDS: readonly PlanKind[] = [...CHANGE_KINDS, "backfill", "rollback"];

/** A plan outlives the ids of one snapshot, so it holds names. */
export interface PlannedName {
  readonly namespace: string;
  readonly dataset: string;
  readonly environment?: string;
}

export interface IntendedChange extends PlannedName {
  /** `null` is the whole dataset. */
  readonly column: string | null;
  readonly change: PlanKind | EditKind;
}

export interface PlannedChange extends IntendedChange {
  /** As it stood when the plan was made: the state to go back to. */
  readonly status?: Status;
}

export interface PlannedConsumer extends Affected {
  /** The datasets of this plan that it reads. */
  readonly reads: PlannedName[];
}

/** What `impact` or `check` predicts, which is all that a plan starts from. */
export interface Prediction extends Pick<Impact, "summary" | "affected" | "tests" | "notify" | "gaps"> {
  readonly changes: readonly PlannedChange[];
  /** By code that the store may not have. */
  readonly dependencies?: readonly Dependency[];
  readonly title?: string;
  /** For a plan made from a check: its base, and the digest that sign-offs are bound to. */
  readonly base?: string;
  readonly digest?: string;
}

export interface PlanStep {
  readonly action: "apply" | "backfill" | "restore" | "rebuild" | "pause";
  /** No dataset of a step waits for another of it. Those to pause come furthest downstream first. */
  readonly datasets: PlannedName[];
}

/** What the window rests on: the runs and the logged queries that used the plan's datasets. */
export interface WindowBasis {
  readonly runs: number;
  /** A query counts once for each dataset of the plan that it read. */
  readonly reads: number;
  /** On how many days. */
  readonly days: number;
  readonly from?: string;
  readonly to?: string;
  /** The plan's datasets that no observed run or query used. */
  readonly unobserved: number;
}

export type QuietWindow =
  | { readonly known: false; readonly reason: string; readonly observed: WindowBasis }
  | {
      readonly known: true;
      /** Absent when the window is as quiet on any day. */
      readonly weekday?: string;
      /** In UTC. */
      readonly startHour: number;
      readonly hours: number;
      /** When it next opened, as of the plan. */
      readonly next: string;
      /** How many of the observed runs were under way in it. */
      readonly runs: number;
      readonly reads: number;
      readonly observed: WindowBasis;
    };

/** A change notice. */
export interface Plan extends Pick<Prediction, "title" | "base" | "digest" | "summary" | "notify" | "gaps"> {
  readonly id: string;
  readonly createdAt: string;
  readonly changes: PlannedChange[];
  /** By tier, and most urgent first. */
  readonly consumers: PlannedConsumer[];
  /** They read a dataset of this plan, and by their lineage the change passes them by. */
  readonly unaffected: PlannedName[];
  readonly window: QuietWindow;
  readonly rebuild: PlanStep[];
  readonly rollback: PlanStep[];
  readonly checklist: string[];
}

export type PlanBrief = Pick<Plan, "id" | "createdAt" | "title" | "changes" | "summary">;

export interface ObservedChange extends IntendedChange {
  /** Absent until it is seen, or its time is given. */
  readonly appliedAt?: string;
  /** `appliedAt` is only the end of the dataset's next run. */
  readonly assumed?: boolean;
  /** What shows that it was made. */
  readonly evidence: string[];
}

export interface PlanOutcome extends PlannedName {
  readonly predicted?: Effect;
  /** Where `dataset` is the name of a job that writes nothing. */
  readonly job?: QualifiedName;
  readonly evidence: string[];
}

export interface Verification {
  readonly plan: string;
  /**
   * `differs`: the change did what the plan did not say. `waiting`: something is not seen yet.
   * `inconclusive`: all is in, and it does not settle the matter.
   */
  readonly verdict: "verified" | "differs" | "waiting" | "inconclusive";
  readonly reason: string;
  readonly changes: ObservedChange[];
  /** Predicted, and seen. */
  readonly seen: PlanOutcome[];
  /** Predicted, and not yet seen; or judged unaffected, and yet to run. */
  readonly notSeen: PlanOutcome[];
  /** Predicted, and waiting will not tell: it reports no runs, or its run had nothing to compare. */
  readonly unmeasured: PlanOutcome[];
  /** Predicted to fail or to wait, or only possibly affected, and it ran well. */
  readonly spared: PlanOutcome[];
  /** Predicted to go on running, and the change made it fail. */
  readonly worse: PlanOutcome[];
  /** Affected, and not predicted. Each is recorded. */
  readonly unpredicted: LineageDefect[];
  /** New trouble downstream that nothing ties to the change. */
  readonly unexplained: PlanOutcome[];
  /** Trouble downstream that was there before the change. */
  readonly earlier: PlanOutcome[];
  readonly gaps: Gap[];
}
