import { randomBytes } from "node:crypto";
import { resolveAsset } from "../../analysis/asset/resolve.js";
import { impactOf } from "../../analysis/impact/impact.js";
import { nameOf } from "../../analysis/plan/names.js";
import { planOf } from "../../analysis/plan/plan.js";
import type { Plan, PlanBrief, Prediction, Verification } from "../../analysis/plan/types.js";
import { verifyPlan } from "../../analysis/plan/verify.js";
import type { Paging } from "../../analysis/types.js";
import { KnockonError } from "../../model/errors.js";
import type { Page } from "../../model/history.js";
import type { Handlers } from "../operation.js";
import { ask, type Project, type StoredContext } from "../questions.js";
import { prunedRuns } from "../upkeep/blind-spot.js";
import type { PlanInputs } from "./operations.js";

export const HANDLERS: Handlers<keyof PlanInputs> = {
  plan: planAsset,
  planPrediction: (project, prediction) => savePlan(project, async () => prediction),
  plans: listPlans,
  savedPlan: (project, { plan }) => savedPlan(project, plan),
  verify,
  defects: ({ store }, filter) => store.records.defects(filter),
};

function planAsset(project: Project, input: PlanInputs["plan"]): Promise<Plan> {
  const { change = "values", title } = input;
  return savePlan(project, async (context) => {
    const { gaps, ...asset } = await resolveAsset(context, input.asset, input);
    const kind = change === "backfill" || change === "rollback" ? "values" : change;
    const impact = await impactOf(context, [{ ...asset, kind }]);
    const name = nameOf(context.stewards.summarise(context.graph.dataset(asset.dataset)));
    const changes = [{ ...name, column: asset.column, change }];
    return { ...impact, title, changes, gaps: [...gaps, ...impact.gaps] };
  });
}

async function savePlan(
  project: Project,
  predict: (context: StoredContext) => Promise<Prediction>,
): Promise<Plan> {
  const createdAt = new Date().toISOString();
  const id = `${createdAt.slice(0, 10)}-${randomBytes(4).toString("hex")}`;
  const plan = await ask(project, {}, async (context) =>
    planOf(context, await predict(context), { id, createdAt }),
  );
  await project.store.records.addPlan(plan);
  return plan;
}

async function listPlans({ store }: Project, paging: Paging): Promise<Page<PlanBrief>> {
  const { items, total } = await store.records.plans<Plan>(paging);
  const briefs = items.map(({ id, createdAt, title, changes, summary }) => ({
    id,
    createdAt,
    ...(title !== undefined && { title }),
    changes,
    summary,
  }));
  return { items: briefs, total };
}

/** With no id, the latest. */
async function savedPlan({ store: { records } }: Project, id: string | undefined): Promise<Plan> {
  const plan =
    id === undefined ? (await records.plans<Plan>({ limit: 1 })).items[0] : await records.plan<Plan>(id);
  if (plan) return plan;
  throw id === undefined
    ? new KnockonError("unknown-plan", "No plan has been saved.", "Make one with `knockon plan`.")
    : new KnockonError("unknown-plan", `There is no plan "${id}".`, "List them with `knockon plans`.");
}

async function verify(project: Project, input: PlanInputs["verify"]): Promise<Verification> {
  const plan = await savedPlan(project, input.plan);
  const times = { now: new Date().toISOString(), appliedAt: input.appliedAt?.toString() };
  const verification = await ask(project, {}, async (context) => {
    const found = await verifyPlan(context, plan, times);
    const [since] = [plan.createdAt, times.appliedAt ?? plan.createdAt].sort();
    return { ...found, gaps: [...found.gaps, ...(await prunedRuns(context.history, since))] };
  });
  if (verification.unpredicted.length > 0) await project.store.records.addDefects(verification.unpredicted);
  return verification;
}
