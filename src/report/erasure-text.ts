import type { Erasure, ErasureGroup, ErasureItem, ErasureSummary } from "../analysis/privacy/types.js";
import type { Page } from "../model/history.js";
import { groupBy } from "../model/knowledge/collections.js";
import { gapLines } from "./gaps.js";
import { EXPOSURE_STYLES, ownersText } from "./privacy-text.js";
import { dim, heading, type Line, type Piece, styled, table } from "./terminal.js";
import { count, refText, someOf, timeText } from "./words.js";

export const ERASURE_GROUPS: readonly (readonly [ErasureGroup, string])[] = [
  ["source", "Where it enters: erase here first"],
  ["copy", "Copies"],
  ["learned", "Training sets, models and indexes"],
  ["export", "Exports and readers"],
  ["derived", "Derived from it"],
  ["unseen", "What lineage cannot see"],
];

function assetText({ asset }: Pick<Erasure, "asset">): string {
  return refText({ dataset: asset.name, column: asset.column });
}

export function progressText(open: number, total: number): string {
  return open > 0 ? `${open} of ${count(total, "item")} open` : `all ${count(total, "item")} reported`;
}

export function* erasureText(erasure: Erasure, full: boolean): Generator<Line> {
  const { reference, items, open, contacts, caveat, gaps } = erasure;
  yield [
    styled("bold", `Erasure ${reference}`),
    ` of ${assetText(erasure)}: ${progressText(open, items.length)}.`,
  ];
  const grouped = groupBy(items, ({ group }) => group);
  for (const [group, title] of ERASURE_GROUPS) {
    const members = grouped.get(group) ?? [];
    if (members.length === 0) continue;
    yield* heading(title);
    const rows = table(members.map((item) => itemRow(item, full)));
    for (const [index, item] of members.entries()) {
      yield rows[index] ?? [];
      yield* notesOn(item, full);
      if (item.group !== "unseen" && item.action !== members[index + 1]?.action)
        yield ["      ", dim(item.action)];
    }
  }
  if (contacts.length > 0) {
    yield* heading("Whom to ask");
    yield* table(contacts.map(({ owner, contacts: ways }) => [owner, dim(Object.values(ways).join(", "))]));
  }
  yield* gapLines(gaps, full);
  yield* [[], [caveat]];
}

function itemRow(item: ErasureItem, full: boolean): Piece[] {
  const { id, outcome, exposure, columns, datasets, owners, group, action } = item;
  const box = { open: "[ ]", erased: "[x]", "not-held": "[x]", retained: "[-]" }[outcome];
  if (group === "unseen") return [`${box} ${id}`, dim(action)];
  return [
    `${box} ${id}`,
    someOf(datasets ?? columns, full ? Number.POSITIVE_INFINITY : 4),
    exposure ? styled(EXPOSURE_STYLES[exposure], exposure) : "",
    ownersText(owners),
  ];
}

function* notesOn({ evidence, since, mayRefillFrom }: ErasureItem, full: boolean): Generator<Line> {
  const indent = "      ";
  for (const each of full ? evidence : evidence.slice(-1))
    yield [indent, `reported ${each.outcome} by ${each.by}, ${timeText(each.at)}: ${each.evidence}`];
  if (since === "added") yield [indent, styled("yellow", "It is new since the request was opened.")];
  if (since === "gone")
    yield [indent, styled("yellow", "Lineage no longer leads here, but the data may remain.")];
  if (mayRefillFrom) yield [indent, styled("red", refillText(mayRefillFrom))];
}

function refillText(feeders: readonly string[]): string {
  return `A run may have put the data back, since ${someOf(feeders, 3)} still held it.`;
}

export function* recordedText({ reference, items, open }: Erasure): Generator<Line> {
  yield [`Recorded. Erasure ${reference}: ${progressText(open, items.length)}.`];
  for (const { id, mayRefillFrom } of items) {
    if (mayRefillFrom) yield ["  ", styled("red", `${id}: ${refillText(mayRefillFrom)}`)];
  }
}

export function erasuresText({ items, total }: Page<ErasureSummary>): Line[] {
  if (total === 0) return [["No erasure request has been opened."]];
  const rows = items.map((each) => [
    each.reference,
    assetText(each),
    timeText(each.openedAt),
    progressText(each.open, each.total),
  ]);
  return [
    ...table(rows, ""),
    ...(items.length < total ? [[dim(`Other pages hold ${total - items.length} more.`)]] : []),
  ];
}
