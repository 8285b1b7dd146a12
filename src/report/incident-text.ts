import type { Deliveries, Incident } from "../analysis/cause/incident-types.js";
import type { Page } from "../model/history.js";
import type { Delivery } from "../model/incident.js";
import { gapLines } from "./gaps.js";
import { EFFECT_STYLES } from "./impact-text.js";
import { contactsText } from "./impact-words.js";
import { dim, heading, type Line, type Piece, styled, table } from "./terminal.js";
import { count, refText, timeText } from "./words.js";

const MOST_ASSETS = 25;
export const ACTIONS = [
  ["freeze", "Freeze"],
  ["wait", "Can wait"],
] as const;

export function incidentFacts(incident: Incident): [string, string][] {
  const {
    asset,
    change,
    runId,
    partition,
    ticket,
    startedAt,
    startedAtFrom,
    openedAt,
    resolvedAt,
    resolution,
  } = incident;
  const facts: [string, string | false | undefined][] = [
    [
      "origin",
      [refText(asset), change, asset.tier, partition, runId && `run ${runId}`].filter(Boolean).join(" · "),
    ],
    ["ticket", ticket],
    [
      "started",
      startedAtFrom !== "opening" &&
        timeText(startedAt) + (startedAtFrom === "evidence" ? ", by the evidence" : ""),
    ],
    ["opened", timeText(openedAt)],
    ["resolved", resolvedAt && timeText(resolvedAt) + (resolution ? `: ${resolution}` : "")],
  ];
  return facts.flatMap(([name, value]): [string, string][] => (value ? [[name, value]] : []));
}

export function answerText(
  { owner, respondBy, acknowledged, overdue }: Incident["tell"][number],
  { status }: Incident,
): string {
  if (acknowledged)
    return `acknowledged ${timeText(acknowledged.at)}${acknowledged.by ? ` by ${acknowledged.by}` : ""}${overdue ? ", late" : ""}`;
  if (owner === null) return "";
  if (!respondBy) return "not called on";
  if (status === "resolved") return "did not acknowledge";
  return overdue ? `overdue since ${timeText(respondBy)}` : `to acknowledge by ${timeText(respondBy)}`;
}

export function* incidentText(incident: Incident, full: boolean): Generator<Line> {
  const { id, status, title, affected, tell, deliveries, notify, gaps } = incident;
  yield [styled("bold", `${id}  ${title}  `), styled(status === "open" ? "red" : "green", status)];
  yield* table(incidentFacts(incident).map(([name, value]) => [dim(name), value]));
  if (affected.length === 0) yield* [[], ["No known consumer is affected."]];
  for (const [action, name] of ACTIONS) {
    const assets = affected.filter((each) => each.action === action);
    if (assets.length === 0) continue;
    yield* heading(`${name} (${assets.length})`);
    const shown = full ? assets : assets.slice(0, MOST_ASSETS);
    yield* table(
      shown.map(({ effect, dataset, tier, owners, job, missed }) => [
        styled(EFFECT_STYLES[effect], effect),
        dataset,
        styled(tier === "critical" ? "red" : undefined, tier),
        owners.join(", ") || "no owner",
        missed ? styled("yellow", "missed by lineage") : dim(job && job.name !== dataset ? job.name : ""),
      ]),
    );
    if (shown.length < assets.length)
      yield ["  ", dim(`and ${assets.length - shown.length} more: --full lists them all`)];
  }
  yield* heading("Tell");
  yield* table(
    tell.map((each) => [
      each.owner ?? "no owner",
      each.tier,
      contactsText(each),
      styled(each.overdue ? "red" : undefined, answerText(each, incident)),
    ]),
  );
  if (notify === "higher-tier" && !tell.some(({ respondBy }) => respondBy))
    yield [
      "  ",
      dim("The trouble reaches no higher tier, so no webhook is called. --notify all calls them anyway."),
    ];
  if (deliveries.length > 0) yield* [...heading("Notifications"), ...table(deliveries.map(deliveryRow))];
  yield* gapLines(gaps, full);
}

function deliveryRow({ webhook, owners, deliveredAt, attempts, lastError }: Delivery): Piece[] {
  const waiting =
    attempts === 0 ? "queued" : `waiting after ${count(attempts, "attempt")}. ${lastError ?? ""}`;
  return [
    webhook,
    owners.map((owner) => owner ?? "no owner").join(", "),
    deliveredAt ? `delivered ${timeText(deliveredAt)}` : styled("yellow", waiting),
  ];
}

export function deliveriesText({ delivered, waiting }: Deliveries): Line[] {
  if (delivered.length + waiting.length === 0) return [["No notification is waiting."]];
  return [
    [`${count(delivered.length, "notification")} delivered, ${waiting.length} waiting.`],
    ...table([...delivered, ...waiting].map((delivery) => [delivery.incident, ...deliveryRow(delivery)])),
  ];
}

export function incidentsText({ items, total }: Page<Incident>): Line[] {
  if (total === 0) return [["There are no incidents to list."]];
  const rows = items.map(({ id, status, openedAt, title, affected, tell, deliveries, ticket }) => {
    const overdue = tell.filter((each) => each.overdue && !each.acknowledged && status === "open").length;
    const waiting = deliveries.filter(({ deliveredAt }) => !deliveredAt).length;
    const warnings = [
      overdue > 0 && `${count(overdue, "owner")} overdue`,
      waiting > 0 && `${waiting} undelivered`,
    ];
    return [
      styled("bold", id),
      styled(status === "open" ? "red" : "green", status),
      dim(timeText(openedAt)),
      title,
      ticket ?? "",
      `${affected.length} affected`,
      styled("yellow", warnings.filter(Boolean).join(", ")),
    ];
  });
  const more = dim(`${items.length} of ${total}. --limit and --offset give the others.`);
  return [...table(rows, ""), ...(items.length < total ? [[more]] : [])];
}
