import { resolveAsset } from "../../analysis/asset/resolve.js";
import { triage } from "../../analysis/cause/incident.js";
import type { Incident } from "../../analysis/cause/incident-types.js";
import { impactOf } from "../../analysis/impact/impact.js";
import { KnockonError } from "../../model/errors.js";
import type { IncidentAsset } from "../../model/incident.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import { ask, type Project, type StoredContext } from "../questions.js";
import { courierOf, notificationSettings } from "./courier.js";
import { calling, callRules, edit } from "./incidents.js";
import type { CauseInputs } from "./operations.js";

export async function addMissedConsumer(
  project: Project,
  input: CauseInputs["addMissedConsumer"],
): Promise<Incident> {
  const settings = await notificationSettings(project);
  const { assets, rules } = await ask(project, {}, async (context) => ({
    assets: await missedAssets(context, input),
    rules: callRules(context, settings),
  }));
  const [missed] = assets;
  const isListed = (
    listed: readonly Pick<IncidentAsset, "namespace" | "dataset">[],
    { namespace, dataset }: IncidentAsset,
  ): boolean => listed.some((each) => each.namespace === namespace && each.dataset === dataset);
  const incident = await edit(project, input.id, (before) => {
    const predicted = [before.asset, ...before.affected.filter((each) => !each.missed)];
    if (isListed(predicted, missed)) {
      const problem = `${missed.dataset} is already in the impact list of ${before.id}.`;
      throw new KnockonError("not-missed", problem, "Name a consumer that the list lacks.");
    }
    const affected = [
      ...before.affected,
      ...assets.filter((each) => !isListed([before.asset, ...before.affected], each)),
    ];
    const after = { ...before, affected };
    return before.resolvedAt ? { incident: after } : calling(after, rules, settings);
  });
  const { namespace, dataset, environment, reason } = missed;
  const through = { namespace: incident.asset.namespace, name: incident.asset.dataset };
  await project.store.records.addDefects([
    withoutBlanks({
      incident: incident.id,
      namespace,
      dataset,
      environment,
      through,
      evidence: [reason],
      at: new Date().toISOString(),
    }),
  ]);
  courierOf(project).wake();
  return incident;
}

/** The consumer, and all that the graph knows to be downstream of it. */
async function missedAssets(
  context: StoredContext,
  input: CauseInputs["addMissedConsumer"],
): Promise<[IncidentAsset, ...IncidentAsset[]]> {
  const known = await resolveAsset(context, input.consumer, input).catch((error: unknown) => {
    if (error instanceof KnockonError && error.code === "unknown-asset") return undefined;
    throw error;
  });
  const summary = known && context.stewards.summarise(context.graph.dataset(known.dataset));
  const onward = known ? (await impactOf(context, [{ ...known, kind: "values" }])).affected : [];
  const downstream = known ? triage(context, [known.dataset], onward) : [];
  const tier = input.tier ?? summary?.tier ?? "informational";
  const isUrgent = tier !== "informational" || downstream.some(({ action }) => action === "freeze");
  const missed: IncidentAsset = withoutBlanks({
    namespace: summary?.namespace ?? input.namespace ?? "",
    dataset: summary?.dataset ?? input.consumer,
    environment: summary?.environment,
    kind: summary?.kind ?? "application",
    tier,
    owners: input.owner === undefined ? (summary?.owners ?? []) : [input.owner],
    effect: "changes",
    columns: [],
    reason: input.note ?? "It was reported as affected, although lineage does not lead to it.",
    action: isUrgent ? "freeze" : "wait",
    missed: true,
  });
  return [missed, ...downstream];
}
