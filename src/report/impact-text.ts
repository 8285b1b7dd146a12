import type { Affected, Effect, Impact } from "../analysis/impact/types.js";
import type { Edge, Ref } from "../model/lineage.js";
import { withDbtNames } from "./dbt-names.js";
import { gapLines } from "./gaps.js";
import { termLines } from "./glossary-text.js";
import {
  changeText,
  contactsText,
  countsText,
  isAllClear,
  type Listing,
  reasonText,
  shortenerFor,
  verdictText,
} from "./impact-words.js";
import { dim, heading, type Line, type Piece, type Style, styled, table } from "./terminal.js";
import { usageText } from "./usage-text.js";
import {
  briefPlaceText,
  columnsText,
  count,
  edgeKind,
  endText,
  hiddenText,
  omittedText,
  placeText,
  refText,
  statusText,
  suspectText,
} from "./words.js";

export const EFFECT_STYLES: Record<Effect, Style> = {
  breaks: "red",
  blocked: "yellow",
  changes: "cyan",
  possible: "magenta",
};
const IN_DETAIL = 10;
const MOST_STEPS = 4;
const MOST_COLUMNS = 6;
const INDENT = " ".repeat(12);

interface Layout {
  readonly full: boolean;
  readonly shorten: (ref: Ref) => Ref;
  /** The steps that earlier consumers' paths have shown. */
  readonly told: Set<string>;
}

/** The triage list. Unless `full`, the less urgent consumers get one line each, and paths are folded. */
export function* impactText(result: Impact, full: boolean): Generator<Line> {
  const impact = full ? result : withDbtNames(result);
  const verdict = styled(isAllClear(impact) ? "green" : undefined, verdictText(impact));
  yield [styled("bold", `${changeText(result, refText)}: `), verdict];
  yield* consequenceLines(impact, full);
}

/** All but the headline. */
export function* consequenceLines(impact: Listing, full: boolean): Generator<Line> {
  yield* termLines(impact.terms, full);
  const layout = { full, shorten: shortenerFor(impact), told: new Set<string>() };
  // What breaks is what someone must mend, so it is spelled out wherever it ranks.
  const inDetail = (consumer: Affected, rank: number): boolean =>
    full || rank < IN_DETAIL || consumer.effect === "breaks";
  for (const tier of new Set(impact.affected.map((consumer) => consumer.tier))) {
    yield* heading(tier.toUpperCase());
    const brief: Piece[][] = [];
    let written = 0;
    for (const [rank, consumer] of impact.affected.entries()) {
      if (consumer.tier !== tier) continue;
      if (inDetail(consumer, rank))
        yield* [...(written++ > 0 ? [[]] : []), ...consumerLines(consumer, layout)];
      else brief.push(briefRow(consumer, layout));
    }
    if (written > 0 && brief.length > 0) yield [];
    yield* table(brief);
  }
  const folded = impact.affected.some((consumer, rank) => !inDetail(consumer, rank));
  const notes = [hiddenText(impact.hidden), folded && "--full gives every consumer's columns and path."];
  if (notes.some(Boolean)) yield* [[], [dim(notes.filter(Boolean).join(" "))]];
  yield* writerLines(impact);
  yield* testLines(impact, full);
  yield* ownerLines(impact);
  yield* gapLines(impact.gaps, full);
}

function effectPiece({ effect }: Affected): Piece {
  return styled(EFFECT_STYLES[effect], effect.padEnd(8));
}

function ownersText({ owners }: Affected): string {
  return owners.join(", ") || "no owner";
}

function briefRow(consumer: Affected, { shorten }: Layout): Piece[] {
  const { dataset, effect, at } = consumer;
  const detail = { possible: reasonText(consumer), changes: columnsText(consumer, 2) };
  const note = effect === "possible" || effect === "changes" ? detail[effect] : briefPlaceText(at);
  return [
    effectPiece(consumer),
    refText(shorten({ dataset, column: null })),
    ownersText(consumer),
    styled("red", suspectText(consumer)),
    consumer.usage?.count ? usageText(consumer.usage) : "",
    dim(note),
  ];
}

function* consumerLines(consumer: Affected, layout: Layout): Generator<Line> {
  const { shorten, full } = layout;
  const { dataset, kind, environment, at } = consumer;
  const short = refText(shorten({ dataset, column: null }));
  const facts = [kind, environment, ownersText(consumer), suspectText(consumer)].filter(Boolean).join(" · ");
  const name = [dim(dataset.slice(0, -short.length)), styled("bold", short)];
  yield ["  ", effectPiece(consumer), "  ", ...name, `  ${facts}`];
  const fault = consumer.effect === "breaks" && at;
  yield [INDENT, reasonText(consumer), fault && " at ", fault && styled("cyan", placeText(at))];
  const columns = columnsText(consumer, full ? Number.POSITIVE_INFINITY : MOST_COLUMNS);
  if (columns) yield [INDENT, dim("affects  "), columns];
  const status = statusText(consumer.status);
  if (status) yield [INDENT, dim("state    "), status];
  if (consumer.usage?.count) yield [INDENT, dim("usage    "), usageText(consumer.usage)];
  yield* pathLines(consumer, layout);
  if (!full) return;
  const reasons = consumer.scoreReasons.map(
    ({ points, reason }) => `${reason} ${points < 0 ? "" : "+"}${points}`,
  );
  yield [INDENT, dim("score    "), `${consumer.score}: ${reasons.join(", ")}`];
}

/** Most paths begin alike, so each starts where it leaves those above it. */
function* pathLines({ path }: Affected, { shorten, full, told }: Layout): Generator<Line> {
  const keyOf = ({ from, to }: Edge): string => JSON.stringify([from, to]);
  const firstNew = path.findIndex((edge) => !told.has(keyOf(edge)));
  const steps = full ? path : path.slice(firstNew);
  const [first] = steps;
  if (!first) return;
  const rows = steps.map((edge) => [
    `→ ${endText(shorten(edge.to))}`,
    dim(edgeKind(edge)),
    dim(briefPlaceText(edge.at, full)),
  ]);
  const skipped = full || rows.length <= MOST_STEPS + 1 ? 0 : rows.length - MOST_STEPS;
  const cut = steps.findLastIndex((edge, index) => index > 0 && edge.omittedBefore);
  const omitted = steps[cut]?.omittedBefore ?? 0;
  if (skipped > 0) rows.splice(MOST_STEPS / 2, skipped, [dim(omittedText(skipped + omitted))]);
  else if (omitted > 0) rows.splice(cut, 0, [dim(omittedText(omitted))]);
  for (const edge of steps) told.add(keyOf(edge));
  yield [
    INDENT,
    dim("path     "),
    steps.length < path.length && dim("as above, to "),
    endText(shorten(first.from)),
  ];
  yield* table(rows, `${INDENT}         `);
}

function* writerLines({ writers }: Listing): Generator<Line> {
  if (writers.length === 0) return;
  yield* heading("Jobs that write to it, and must change with it");
  yield* table(writers.map(({ job, at }) => [job.name, styled("cyan", placeText(at))]));
}

function* testLines({ tests }: Listing, full: boolean): Generator<Line> {
  if (tests.length === 0) return;
  yield* heading(`Tests (${tests.length})`);
  const shown = tests.filter(({ effect }) => full || effect === "breaks");
  yield* table(shown.map((test) => [effectPiece(test), test.dataset, dim(placeText(test.at))]));
  const rest = tests.length - shown.length;
  if (rest > 0)
    yield ["  ", dim(`${count(rest, "test checks", "tests check")} affected data: --full lists them`)];
}

export function* ownerLines({ notify }: Pick<Impact, "notify">): Generator<Line> {
  if (notify.length === 0) return;
  yield* heading("Who to tell");
  yield* table(
    notify.map((entry) => [
      entry.owner ?? styled("yellow", "(no owner)"),
      styled(entry.tier === "critical" ? "red" : undefined, entry.tier),
      countsText(entry.counts),
      dim(entry.owner === null ? "set owners in knockon.yml" : contactsText(entry)),
    ]),
  );
}
