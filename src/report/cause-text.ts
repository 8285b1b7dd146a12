import type { Branch, Cause, Rerun, Reruns, Slice, Why } from "../analysis/cause/types.js";
import { gapLines } from "./gaps.js";
import { EFFECT_STYLES } from "./impact-text.js";
import { dim, heading, type Line, styled, table } from "./terminal.js";
import { count, endText, pathStops, refText, someOf, suspectText, timeText } from "./words.js";

const MOST = { causes: 4, evidence: 4, branches: 12, runs: 40 } as const;
const INDENT = "     ";

export function whyVerdict({ verdict, causes, healthy, noEvidence }: Why): string {
  if (verdict === "candidates") return `the likeliest candidate is ${causes[0]?.dataset}.`;
  if (verdict === "not-enough-evidence") return "not enough evidence to name a candidate.";
  const rest = noEvidence.length > 0 ? `, and no evidence about ${noEvidence.length}` : "";
  return `nothing unusual in ${count(healthy.length, "dataset")}${rest}.`;
}

export function* whyText(why: Why, full: boolean): Generator<Line> {
  yield [
    styled("bold", `Why ${refText(why.asset)}: `),
    whyVerdict(why),
    why.at && dim(`  As of ${timeText(why.at)}.`),
  ];
  const origins = why.causes.filter((cause, rank) => rank === 0 || !cause.inheritedFrom);
  const shown = full ? why.causes : origins.slice(0, MOST.causes);
  if (shown.length > 0) yield* heading("Candidates");
  for (const [index, cause] of shown.entries())
    yield* [...(index > 0 ? [[]] : []), ...causeLines(cause, index + 1, full)];
  if (!full) {
    const weaker = origins.slice(MOST.causes).map(({ dataset }) => dataset);
    if (weaker.length > 0)
      yield* [[], ["  ", dim(`Weaker: ${someOf(weaker, 5)}. --full gives their evidence.`)]];
    const heirs = why.causes.filter((cause) => !origins.includes(cause)).sort((a, b) => b.depth - a.depth);
    yield* folded(
      "Inherited the trouble",
      heirs.map(({ dataset, evidence }) => [dataset, evidence[0] ?? ""]),
      full,
    );
  }
  const rowOf = ({ dataset, reason }: Branch): [string, string] => [dataset, reason];
  yield* folded("Looks healthy", why.healthy.map(rowOf), full);
  yield* folded("No evidence", why.noEvidence.map(rowOf), full);
  yield* gapLines(why.gaps, full);
}

function* folded(title: string, rows: readonly [string, string][], full: boolean): Generator<Line> {
  if (rows.length === 0) return;
  yield* heading(`${title} (${rows.length})`);
  const shown = full ? rows : rows.slice(0, MOST.branches);
  yield* table(shown.map(([name, note]) => [name, dim(note)]));
  if (shown.length < rows.length)
    yield ["  ", dim(`and ${rows.length - shown.length} more: --full lists them all`)];
}

function* causeLines(cause: Cause, rank: number, full: boolean): Generator<Line> {
  const { dataset, owners, score, since, runId, job, evidence, path, inheritedFrom } = cause;
  const facts = [
    `${score < 0.005 ? "under 1" : Math.round(score * 100)}% of the evidence`,
    owners.join(", "),
    inheritedFrom && `inherited from ${inheritedFrom.name}`,
    suspectText(cause),
  ];
  yield [`  ${rank}. `, styled("bold", dataset), `  ${facts.filter(Boolean).join(" · ")}`];
  const shown = full ? evidence : evidence.slice(0, MOST.evidence);
  for (const line of shown) yield [INDENT, line];
  if (shown.length < evidence.length) yield [INDENT, dim(`and ${evidence.length - shown.length} more`)];
  yield [INDENT, dim("since          "), timeText(since)];
  if (runId) yield [INDENT, dim("first bad run  "), styled("cyan", runId), job && ` of ${job.name}`];
  if (path.length > 0)
    yield [
      INDENT,
      dim("path           "),
      pathStops(path, (end) => (end.column === "*" ? (end.dataset ?? "") : endText(end))).join(" → "),
    ];
}

function sliceText({ dataset, partitions, version }: Slice): string {
  const parts = someOf(partitions, 3) || (version && `version ${version}`);
  return parts ? `${dataset} [${parts}]` : dataset;
}

export function* rerunsText({ origins, runs, affected, gaps }: Reruns, full: boolean): Generator<Line> {
  const needed = runs.filter(({ replaced }) => !replaced);
  const doubtful = runs.filter(({ certainty }) => certainty === "possible").length;
  const verdict =
    runs.length === 0
      ? "no run was seen to read it."
      : `${count(runs.length, "run")} consumed it${doubtful > 0 ? ` (${doubtful} possibly)` : ""}, and ${needed.length} must run again.`;
  yield [styled("bold", `Bad data in ${someOf([...new Set(origins.map(sliceText))], 3)}: `), verdict];
  if (origins.some(({ replaced }) => !replaced))
    yield [dim("Nothing has replaced it, so runs still to come may read it too.")];
  yield* runLines("Once the source is right, rerun in this order", needed, full);
  yield* runLines(
    "Consumed it, but later runs replaced what they wrote",
    runs.filter(({ replaced }) => replaced),
    full,
  );
  if (affected.length > 0) yield* heading("Affected");
  yield* table(
    affected.map((consumer) => [
      styled(EFFECT_STYLES[consumer.effect], consumer.effect),
      consumer.dataset,
      consumer.tier,
      consumer.owners.join(", ") || "no owner",
      styled("red", suspectText(consumer)),
    ]),
  );
  yield* gapLines(gaps, full);
}

function* runLines(title: string, runs: readonly Rerun[], full: boolean): Generator<Line> {
  if (runs.length === 0) return;
  yield* heading(title);
  const shown = full ? runs : runs.slice(0, MOST.runs);
  for (const { step, job, runId, at, state, certainty, read, wrote, reason } of shown) {
    const facts = [
      timeText(at),
      state !== "COMPLETE" && state.toLowerCase(),
      certainty === "possible" && "possible",
    ];
    yield [
      `  ${step}. `,
      styled("bold", job.name),
      "  ",
      styled("cyan", runId),
      `  ${facts.filter(Boolean).join(" · ")}`,
    ];
    yield [
      INDENT,
      read.map(sliceText).join(", "),
      wrote.length > 0 && ` → ${wrote.map(sliceText).join(", ")}`,
    ];
    if (full || certainty === "possible") yield [INDENT, dim(reason)];
  }
  if (shown.length < runs.length)
    yield ["  ", dim(`and ${runs.length - shown.length} more: --full lists them all`)];
}
