import { neighbours } from "../../graph/order.js";
import { TIERS, type Tier } from "../../model/dataset.js";
import type { DatasetId } from "../../model/graph.js";
import type { Delivery, IncidentAsset, IncidentRecord, Responder } from "../../model/incident.js";
import { groupBy, reachable, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Context } from "../context.js";
import type { Affected } from "../impact/types.js";
import { iso } from "./episode.js";
import type { Incident } from "./incident-types.js";
import type { Reruns } from "./types.js";

function outranks(tier: Tier, other: Tier): boolean {
  return TIERS.indexOf(tier) < TIERS.indexOf(other);
}

/** What matters is frozen, and so is all that would carry the trouble on to it. */
export function triage(
  { graph }: Context,
  origins: readonly DatasetId[],
  affected: readonly Affected[],
): IncidentAsset[] {
  const keyOf = (namespace: string, name: string): string => JSON.stringify([namespace, name]);
  const keyOfId = (id: DatasetId): string => keyOf(graph.dataset(id).namespace, graph.dataset(id).name);
  const tiers = new Map(affected.map(({ namespace, dataset, tier }) => [keyOf(namespace, dataset), tier]));
  const readersOf = (id: DatasetId): DatasetId[] =>
    neighbours(graph, id, "downstream").filter((reader) => tiers.has(keyOfId(reader)));
  const reached = reachable(origins, readersOf);
  const matters = (tier: Tier | undefined): boolean => tier === "critical" || tier === "important";
  const frozen = reachable(
    [...reached].filter((id) => matters(tiers.get(keyOfId(id)))),
    (id) =>
      tiers.has(keyOfId(id)) ? neighbours(graph, id, "upstream").filter((source) => reached.has(source)) : [],
  );
  const feeding = new Set([...frozen].map(keyOfId));
  return affected.map(
    ({ namespace, dataset, environment, kind, tier, owners, effect, columns, reason, job }) => {
      const action = matters(tier) || feeding.has(keyOf(namespace, dataset)) ? "freeze" : "wait";
      return withoutBlanks({
        namespace,
        dataset,
        environment,
        kind,
        tier,
        owners,
        effect,
        columns,
        reason,
        action,
        job,
      });
    },
  );
}

/** A consumer that no run carried the bad data to is spared, but only once none of that data is left to read. */
export function narrowed(affected: readonly Affected[], consumed: Reruns): Affected[] {
  const keyOf = ({ namespace, dataset }: Affected): string => JSON.stringify([namespace, dataset]);
  const reached = new Set(consumed.affected.map(keyOf));
  const isGone =
    consumed.origins.every(({ replaced }) => replaced) &&
    consumed.runs.every(({ replaced, wrote }) => replaced || wrote.length === 0);
  return affected.flatMap((consumer): Affected[] => {
    if (reached.has(keyOf(consumer))) return [consumer];
    return isGone
      ? []
      : [{ ...consumer, effect: "possible", reason: "It has not read the bad data, but its next run may" }];
  });
}

export interface CallRules {
  readonly now: number;
  readonly respondWithinSeconds: Readonly<Record<Tier, number>>;
  contactsOf(owner: string): Record<string, string>;
}

/**
 * Every owner in an incident, most urgent first. By default those are called on whose asset outranks the origin,
 * and the origin's owner with them. What an owner was asked, and has answered, stands.
 */
export function respondersOf(
  { asset, affected, notify, tell }: Pick<IncidentRecord, "asset" | "affected" | "notify" | "tell">,
  { now, respondWithinSeconds, contactsOf }: CallRules,
): Responder[] {
  const highest = (assets: readonly { tier: Tier }[]): Tier =>
    TIERS.find((tier) => assets.some((each) => each.tier === tier)) ?? "informational";
  const worst = highest([asset, ...affected]);
  // Whoever must mend the origin is in as much of a hurry as its worst consumer.
  const stakes = [{ owners: asset.owners, tier: worst }, ...affected].flatMap(({ owners, tier }) =>
    (owners.length > 0 ? owners : [null]).map((owner) => ({ owner, tier })),
  );
  return [...groupBy(stakes, ({ owner }) => owner)]
    .map(([owner, owned]): Responder => {
      const tier = highest(owned);
      const earlier = tell.find((each) => each.owner === owner);
      const isCalled = notify === "all" || (notify === "higher-tier" && outranks(tier, asset.tier));
      const respondBy = isCalled ? iso(now + respondWithinSeconds[tier] * 1000) : undefined;
      return withoutBlanks({
        owner,
        contacts: owner === null ? {} : contactsOf(owner),
        respondBy,
        ...earlier,
        tier,
      });
    })
    .sort((a, b) => TIERS.indexOf(a.tier) - TIERS.indexOf(b.tier));
}

export function incidentView(record: IncidentRecord, deliveries: readonly Delivery[], now: number): Incident {
  const isOverdue = ({ owner, respondBy, acknowledged }: Responder): boolean =>
    owner !== null &&
    respondBy !== undefined &&
    (acknowledged?.at ?? record.resolvedAt ?? iso(now)) > respondBy;
  return {
    ...record,
    status: record.resolvedAt === undefined ? "open" : "resolved",
    tell: record.tell.map((responder) => ({ ...responder, overdue: isOverdue(responder) })),
    deliveries: deliveries.filter(({ incident }) => incident === record.id),
  };
}
