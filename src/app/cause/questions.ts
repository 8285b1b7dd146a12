import { resolveAsset } from "../../analysis/asset/resolve.js";
import { coneOf } from "../../analysis/cause/cone.js";
import { originsOf } from "../../analysis/cause/origins.js";
import { rerunsOf } from "../../analysis/cause/reruns.js";
import type { Reruns, Why } from "../../analysis/cause/types.js";
import { whyOf } from "../../analysis/cause/why.js";
import { KnockonError } from "../../model/errors.js";
import { timeOf } from "../parameters.js";
import { ask, type Project, type StoredContext } from "../questions.js";
import { prunedRuns } from "../upkeep/blind-spot.js";
import type { CauseInputs } from "./operations.js";

export async function why(project: Project, input: CauseInputs["why"]): Promise<Why> {
  const [at, since] = [input.at ?? input.asOf, input.since].map((time) => time && timeOf(time));
  const answer = async (context: StoredContext): Promise<Why> => {
    const asset = await resolveAsset(context, input.asset, input);
    const found = await whyOf(context, asset, { at, since, clock: Date.now() });
    const pruned = at === undefined ? [] : await prunedRuns(context.history, at);
    return { ...found, gaps: [...found.gaps, ...pruned] };
  };
  if (at === undefined) return ask(project, {}, answer);

  // Code is dated by its scan, which may be later than the runs in question.
  const [then, now] = [await knownAt(project, input, at), await knownAt(project, input, undefined)];
  if (then && (then.hasCode || !now?.hasCode)) return ask(project, { asOf: at }, answer);
  const result = await ask(project, {}, answer);
  const gap = {
    code: "later-lineage",
    message: "Its lineage was not yet known at that time, so the walk follows today's.",
  };
  return { ...result, gaps: [...result.gaps, gap] };
}

function knownAt(
  project: Project,
  input: CauseInputs["why"],
  asOf: string | undefined,
): Promise<{ hasCode: boolean } | undefined> {
  return ask(project, { asOf }, async (context) => {
    const asset = await resolveAsset(context, input.asset, input).catch((error: unknown) => {
      if (error instanceof KnockonError && error.code.startsWith("unknown-")) return undefined;
      throw error;
    });
    if (!asset) return undefined;
    const { order } = coneOf(context.graph, { ...asset, column: null });
    return {
      hasCode: order.some((id) => context.graph.writers(id).some(({ origin }) => origin !== "run")),
    };
  });
}

export function reruns(project: Project, input: CauseInputs["reruns"]): Promise<Reruns> {
  return ask(project, {}, async (context) => {
    const asset = input.asset === undefined ? undefined : await resolveAsset(context, input.asset, input);
    const found = await rerunsOf(context, await originsOf(context, { ...input, dataset: asset?.dataset }));
    const [earliest] = found.origins.map(({ at = "" }) => at).sort();
    return { ...found, gaps: [...found.gaps, ...(await prunedRuns(context.history, earliest))] };
  });
}
