import type { Health, HealthFinding, HealthGroup, Measure, Reviews } from "../analysis/health/types.js";
import { groupBy } from "../model/knowledge/collections.js";
import { MEASURES, type MeasureName } from "../model/measures.js";
import type { EdgeReview } from "../model/trust.js";
import { gapLines } from "./gaps.js";
import { measureText, thresholdText } from "./health-words.js";
import { dim, heading, type Line, type Piece, styled, table } from "./terminal.js";
import { count, placeText, refText, timeText } from "./words.js";

const MOST_FINDINGS = 3;
const MOST_GROUPS = 12;
const SECTIONS: Partial<Record<MeasureName, string>> = {
  "asset-coverage": "Coverage, weighted by tier",
  "unowned-critical": "Shape",
  "collection-lag": "Collection",
  "lineage-defects": "Outcomes",
};
const BY_GROUP: readonly (readonly [MeasureName, string])[] = [
  ["critical-lineage", "critical traced"],
  ["asset-coverage", "assets"],
  ["column-coverage", "columns"],
  ["run-coverage", "runs"],
];

export function healthHeadline({ measures: [lead] }: Health): string {
  if (!lead?.whole)
    return "No asset is marked critical. Give those that matter `tier: critical` in knockon.yml.";
  return `${measureText(lead)} of critical assets (${lead.part} of ${lead.whole}) have complete column lineage to source.`;
}

export function* healthText(health: Health, full: boolean): Generator<Line> {
  yield [styled("bold", healthHeadline(health))];
  const rest = health.measures.slice(1);
  const lines = table(rest.map(measureRow));
  for (const [index, { name }] of rest.entries()) {
    const title = SECTIONS[name];
    if (title) yield* heading(title);
    yield lines[index] ?? [];
  }
  yield* groupLines("By owner", health.byOwner, full);
  yield* groupLines("By domain", health.byDomain, full);
  for (const [measure, findings] of groupBy(health.findings, (finding) => finding.measure))
    yield* findingLines(measure, findings, full);
  const unlisted = health.totalFindings - health.findings.length;
  if (unlisted > 0) yield* [[], [dim(`Other pages hold ${count(unlisted, "finding")}.`)]];
  yield* gapLines(health.gaps, full);
  yield* verdictLines(health);
}

function measureRow(measure: Measure): Piece[] {
  const { title, part, whole, failed, value } = measure;
  return [
    title,
    styled(failed ? "red" : value === null ? "dim" : undefined, measureText(measure)),
    dim(whole ? `${part?.toLocaleString("en-US")} of ${whole.toLocaleString("en-US")}` : ""),
    dim(thresholdText(measure)),
  ];
}

function* groupLines(title: string, groups: readonly HealthGroup[], full: boolean): Generator<Line> {
  if (groups.length < 2) return;
  yield* heading(title);
  const shown = full ? groups : groups.toSorted((a, b) => b.findings - a.findings).slice(0, MOST_GROUPS);
  const rows = shown.map(({ name, assets, findings, measures }) => [
    name ?? styled("yellow", "(no owner)"),
    String(assets),
    ...BY_GROUP.map(([wanted]) => {
      const measure = measures.find((each) => each.name === wanted);
      return !measure || measure.value === null ? dim("-") : measureText(measure);
    }),
    String(findings),
  ]);
  yield* table([["", "datasets", ...BY_GROUP.map(([, label]) => label), "findings"].map(dim), ...rows]);
  if (shown.length < groups.length)
    yield ["  ", dim(`and ${groups.length - shown.length} more: --full lists them all`)];
}

function* findingLines(
  measure: MeasureName,
  findings: readonly HealthFinding[],
  full: boolean,
): Generator<Line> {
  yield* heading(`To mend: ${measure} (${findings.length})`);
  const shown = full || findings.length === MOST_FINDINGS + 1 ? findings : findings.slice(0, MOST_FINDINGS);
  for (const [index, { message, fix, tier, owners, at }] of shown.entries()) {
    const facts = [tier !== "informational" && tier, owners.join(", "), placeText(at)].filter(Boolean);
    yield ["  ", message, dim(`  ${facts.join(" · ")}`)];
    if (fix !== shown[index + 1]?.fix) yield ["    ", styled("cyan", fix)];
  }
  if (shown.length < findings.length)
    yield ["  ", dim(`and ${findings.length - shown.length} more: --measure ${measure} lists them all`)];
}

function* verdictLines({ measures, passed }: Health): Generator<Line> {
  const held = measures.filter(({ threshold }) => threshold !== undefined);
  if (held.length === 0) return;
  yield [];
  if (passed) yield [styled("green", "PASS"), ` ${count(held.length, "threshold")} met.`];
  for (const measure of held.filter(({ failed }) => failed)) {
    const outcome = measure.value === null ? "has nothing to be measured on" : `is ${measureText(measure)}`;
    yield [
      styled("red", "FAIL"),
      ` ${MEASURES[measure.name].title} (${measure.name}) ${outcome}, and must be ${thresholdText(measure)}.`,
    ];
  }
}

const DONE = { confirm: "confirmed", reject: "rejected", reset: "withdrew the review of" } as const;
const STANDINGS = {
  applies: "",
  contradicted: "it has become certain, so it counts",
  gone: "no such inferred edge now",
};

export function reviewText({ from, to, decision, owner }: EdgeReview): Line[] {
  const effect = {
    confirm: "Answers now take it as certain.",
    reject: "Answers now leave it out, and say that they do.",
    reset: "It counts as inferred again.",
  };
  return [
    [`${owner} ${DONE[decision]} the edge from ${refText(from)} to ${refText(to)}. ${effect[decision]}`],
  ];
}

export function reviewsText({ reviews }: Reviews): Line[] {
  if (reviews.length === 0)
    return [["No edge has been reviewed. `knockon health --measure reviewed-edges` lists those that wait."]];
  return table(
    reviews.map(({ from, to, decision, owner, at, reason = "", standing }) => [
      styled(decision === "reject" ? "red" : "green", DONE[decision]),
      `${refText(from)} → ${refText(to)}`,
      owner,
      dim(timeText(at)),
      reason,
      styled("yellow", STANDINGS[standing]),
    ]),
    "",
  );
}
