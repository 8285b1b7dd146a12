import type { AssetOptions } from "../../analysis/asset/resolve.js";
import type { Check } from "../../analysis/gate/types.js";
import {
  PLAN_KINDS,
  type Plan,
  type PlanBrief,
  type PlanKind,
  type Prediction,
  type Verification,
} from "../../analysis/plan/types.js";
import type { Page, Paging } from "../../model/history.js";
import type { DefectFilter, LineageDefect } from "../../model/records.js";
import { asset, paging, place, text } from "../common-parameters.js";
import type { Call } from "../contract.js";
import type { Operation } from "../operation.js";

export interface PlanOptions extends AssetOptions {
  /** `values` by default. */
  readonly change?: PlanKind;
  readonly title?: string;
}

export interface VerifyOptions {
  /** When the change was made. By default, when it is first seen after the plan. */
  readonly appliedAt?: string | Date;
}

export interface PlanInputs {
  plan: PlanOptions & { readonly asset: string };
  planPrediction: Prediction;
  plans: Paging;
  savedPlan: { readonly plan?: string };
  verify: VerifyOptions & { readonly plan?: string };
  defects: DefectFilter;
}

export interface PlanResults {
  plan: Plan;
  planPrediction: Plan;
  plans: Page<PlanBrief>;
  savedPlan: Plan;
  verify: Verification;
  defects: Page<LineageDefect>;
}

const plan = text("the id of a plan, the latest by default");

export const PLAN_OPERATIONS: Readonly<Record<keyof PlanInputs, Operation>> = {
  plan: {
    method: "POST",
    path: "/plan",
    summary: "Save a predicted impact as a change notice",
    parameters: {
      asset,
      change: { type: "choice", choices: PLAN_KINDS, description: "the kind of change (values by default)" },
      title: text("what the change is for"),
      ...place,
    },
  },
  planPrediction: {
    method: "POST",
    path: "/plan/prediction",
    summary: "Save as a change notice what a client's check predicts",
    body: "Prediction",
  },
  plans: { method: "GET", path: "/plans", summary: "Saved plans, newest first", parameters: paging },
  savedPlan: { method: "GET", path: "/saved-plan", summary: "One saved plan", parameters: { plan } },
  verify: {
    method: "POST",
    path: "/verify",
    summary: "Compare a plan with what has happened since",
    parameters: {
      plan,
      appliedAt: { type: "time", description: "when the change was made, if not when it is first seen" },
    },
  },
  defects: {
    method: "GET",
    path: "/defects",
    summary: "Consumers that were affected although lineage did not lead to them",
    parameters: {
      plan: text("only those that this plan missed"),
      incident: text("only those that this incident showed"),
      ...paging,
    },
  },
};

export interface PlanMethods {
  /** Saves what a change is predicted to do, as a notice for owners and for `verify`. */
  plan(asset: string, options?: PlanOptions): Promise<Plan>;
  /** The same, for the changes that `check` found. */
  planCheck(check: Check, options?: Pick<PlanOptions, "title">): Promise<Plan>;
  plans(options?: Paging): Promise<Page<PlanBrief>>;
  /** With no id, the latest. */
  savedPlan(id?: string): Promise<Plan>;
  /** Compares a plan, by default the latest, with what was observed since. Records the consumers it missed. */
  verify(id?: string, options?: VerifyOptions): Promise<Verification>;
  defects(options?: DefectFilter): Promise<Page<LineageDefect>>;
}

export function planMethods(call: Call): PlanMethods {
  return {
    plan: (name, rest) => call("plan", { ...rest, asset: name }),
    planCheck: async (check, { title } = {}) =>
      call("planPrediction", (await import("../../analysis/plan/from-check.js")).predictionOf(check, title)),
    plans: (rest = {}) => call("plans", rest),
    savedPlan: (id) => call("savedPlan", { plan: id }),
    verify: (id, rest) => call("verify", { ...rest, plan: id }),
    defects: (rest = {}) => call("defects", rest),
  };
}
