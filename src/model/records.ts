import type { QualifiedName } from "./dataset.js";
import type { Page, Paging } from "./history.js";
import type { PrivacyRecords } from "./privacy.js";
import type { TrustRecords } from "./trust.js";

/** An owner's agreement to one impact. It says nothing about an impact with another digest. */
export interface SignOff {
  readonly digest: string;
  /** The owner, as knockon.yml names it, for whom it was given. */
  readonly owner: string;
  /** Who gave it: a handle on the host, or the name given to `knockon approve`. */
  readonly by: string;
  /** ISO. */
  readonly at: string;
  readonly reason: string;
  /** `command` is `knockon approve`; the others are approving reviews. */
  readonly via: "command" | "github" | "gitlab";
}

/** A consumer that was affected although lineage did not lead to it. It has a `plan` or an `incident`. */
export interface LineageDefect {
  /** The id of the plan that missed it. */
  readonly plan?: string;
  /** The id of the incident that showed it. */
  readonly incident?: string;
  readonly namespace: string;
  readonly dataset: string;
  readonly environment?: string;
  /** Where `dataset` is the name of a job that writes nothing. */
  readonly job?: QualifiedName;
  /** The changed or predicted dataset through which it was reached. */
  readonly through: QualifiedName;
  readonly evidence: string[];
  /** When it was first recorded. */
  readonly at: string;
}

export interface DefectFilter extends Paging {
  readonly plan?: string;
  readonly incident?: string;
}

/** All that the store knows of a plan. It keeps the rest as it is given. */
export interface PlanStub {
  readonly id: string;
  readonly createdAt: string;
}

/** What people decided and predicted. No scan or event changes it. */
export interface Records extends PrivacyRecords, TrustRecords {
  /** The same sign-off twice counts once. */
  addSignOffs(signOffs: readonly SignOff[]): Promise<void>;
  /** Oldest first. */
  signOffs(digest: string): Promise<SignOff[]>;
  /** A plan is never changed once it is saved. */
  addPlan(plan: PlanStub): Promise<void>;
  plan<Plan extends PlanStub>(id: string): Promise<Plan | undefined>;
  /** Newest first. */
  plans<Plan extends PlanStub>(paging?: Paging): Promise<Page<Plan>>;
  /** One for each dataset of a plan or incident: the first to be recorded stays. */
  addDefects(defects: readonly LineageDefect[]): Promise<void>;
  /** Newest first. */
  defects(filter?: DefectFilter): Promise<Page<LineageDefect>>;
}
