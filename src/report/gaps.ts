import type { Gap } from "../model/lineage.js";
import { dim, heading, type Line, styled } from "./terminal.js";
import { placeText } from "./words.js";

const MOST_GAPS = 10;

export function* gapLines(gaps: readonly Gap[], full: boolean): Generator<Line> {
  if (gaps.length === 0) return;
  yield* heading(`Blind spots (${gaps.length})`);
  const shown = full ? gaps : mostTelling(gaps);
  for (const [index, { at, message, fix }] of shown.entries()) {
    yield ["  ", styled("yellow", "?"), " ", at && styled("cyan", `${placeText(at)}  `), message];
    if (fix && fix !== shown[index + 1]?.fix) yield ["    ", dim(fix)];
  }
  if (shown.length < gaps.length)
    yield ["  ", dim(`and ${gaps.length - shown.length} more: --full lists them all`)];
}

/** The first of each kind, so that many of one kind do not crowd out the one that matters. */
function mostTelling(gaps: readonly Gap[]): Gap[] {
  const chosen = new Set(new Map(gaps.toReversed().map((gap) => [gap.code, gap])).values());
  for (const gap of gaps) if (chosen.size < MOST_GAPS) chosen.add(gap);
  return gaps.filter((gap) => chosen.has(gap));
}
