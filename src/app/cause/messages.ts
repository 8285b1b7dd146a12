import { clockText, quoted } from "../../analysis/cause/episode.js";
import type { Delivery, IncidentAsset, IncidentRecord } from "../../model/incident.js";

const MOST_ASSETS = { slack: 10, generic: 200 } as const;

function concerning({ affected, asset }: IncidentRecord, { owners }: Delivery): IncidentAsset[] {
  const isTheirs = (owned: readonly string[]): boolean =>
    (owned.length > 0 ? owned : [null]).some((owner) => owners.includes(owner));
  return isTheirs(asset.owners) ? affected : affected.filter((each) => isTheirs(each.owners));
}

export function genericMessage(incident: IncidentRecord, delivery: Delivery, url?: string): object {
  const { id, title, ticket, asset, change, runId, partition, startedAt, openedAt, resolvedAt, gaps } =
    incident;
  const affected = concerning(incident, delivery);
  return {
    type: "incident.opened",
    timestamp: openedAt,
    data: {
      ...{ id, url, title, ticket, asset, change, runId, partition, startedAt, openedAt, resolvedAt },
      tell: incident.tell.filter(({ owner }) => delivery.owners.includes(owner)),
      affected: affected.slice(0, MOST_ASSETS.generic),
      affectedTotal: affected.length,
      blindSpots: gaps.length,
    },
  };
}

/** One line that can neither mention, link nor format, in Slack or in the tools that take its messages. */
function inert(text: string): string {
  return quoted(text)
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/@|:(?=\/\/)|(?<=www)\.|\](?=\()/gi, "$&\u200B");
}

export function slackMessage(incident: IncidentRecord, delivery: Delivery, url?: string): object {
  const { id, title, ticket, asset, startedAt, resolvedAt, gaps } = incident;
  const affected = concerning(incident, delivery);
  const lines = [
    `${id}: ${inert(title)}${ticket ? ` (ticket ${inert(ticket)})` : ""}`,
    `Origin: ${inert(asset.dataset + (asset.column === null ? "" : `.${asset.column}`))}, since ${clockText(Date.parse(startedAt))}.`,
    ...affected
      .slice(0, MOST_ASSETS.slack)
      .map(
        ({ action, dataset, tier, effect }) =>
          `• ${action === "freeze" ? "Freeze" : "Can wait:"} ${inert(dataset)} (${tier}, ${effect})`,
      ),
    affected.length > MOST_ASSETS.slack &&
      `and ${affected.length - MOST_ASSETS.slack} more: knockon incident show ${id}`,
    gaps.length > 0 && `This list has blind spots: knockon incident show ${id}`,
    resolvedAt && `It was resolved at ${clockText(Date.parse(resolvedAt))}.`,
    ...incident.tell.map(
      ({ owner, respondBy, acknowledged }) =>
        owner !== null &&
        respondBy &&
        !acknowledged &&
        !resolvedAt &&
        delivery.owners.includes(owner) &&
        `${inert(owner)}: acknowledge by ${clockText(Date.parse(respondBy))}, with knockon incident ack ${id} --owner NAME`,
    ),
    url,
  ];
  return {
    text: lines.filter(Boolean).join("\n"),
    mrkdwn: false,
    parse: "none",
    unfurl_links: false,
    unfurl_media: false,
  };
}
