import type { Copy, Privacy, RetentionFinding, SensitiveSource } from "../analysis/privacy/types.js";
import { groupBy, unique } from "../model/knowledge/collections.js";
import type { Exposure, Ref } from "../model/lineage.js";
import { EXPOSURES, type LabelDecision } from "../model/privacy.js";
import { oneLine } from "./escape.js";
import { gapLines } from "./gaps.js";
import { dim, heading, type Line, type Piece, type Style, styled, table } from "./terminal.js";
import { briefPlaceText, count, placeText, refText, shortener, someOf } from "./words.js";

export const EXPOSURE_STYLES: Readonly<Record<Exposure, Style>> = {
  readable: "red",
  unknown: "magenta",
  hashed: "yellow",
  aggregated: "green",
  influence: "dim",
};
const TITLES: Readonly<Record<Exposure, string>> = {
  readable: "Readable",
  unknown: "Unknown: it may be readable",
  hashed: "Hashed: still one value for each person",
  aggregated: "Aggregated",
  influence: "Influence only",
};
const LONGEST_NAME = 40;
const MOST_ROWS = 25;
const LONGEST_EXPRESSION = 48;

export function* privacyText(privacy: Privacy, full: boolean): Generator<Line> {
  const { asset, sources, copies, retention, hidden, gaps } = privacy;
  yield [
    styled("bold", asset ? refText(asset) : count(sources.length, "sensitive column")),
    `: ${exposureSummary(privacy)}`,
  ];
  if (sources.length > 0) yield* section("Traced from", sources, sourceRow, full);
  const shorten = shortener([...sources, ...copies].map(({ dataset }) => dataset));
  const isWide = !full && copies.some((copy) => refText(copy).length > LONGEST_NAME);
  const nameOf = (ref: Ref): string => refText(isWide ? shorten(ref) : ref);
  const byExposure = groupBy(copies, ({ exposure }) => exposure);
  for (const exposure of EXPOSURES) {
    const alike = byExposure.get(exposure);
    if (!alike) continue;
    if (exposure === "influence" && !full) {
      yield* heading(`${TITLES[exposure]} (${alike.length})`);
      yield [
        "  ",
        dim(
          `Filters, joins and conditions, in ${someOf(unique(alike.map((copy) => nameOf({ ...copy, column: null }))), 6)}`,
        ),
      ];
    } else {
      const row = (copy: Copy): Piece[] => copyRow(copy, nameOf, sources.length > 1, full);
      yield* section(`${TITLES[exposure]} (${alike.length})`, alike, row, full);
    }
  }
  const decided = copies.filter(({ decision, status }) => status === "exception" || decision?.lapsed);
  if (decided.length > 0) yield* section("Exceptions", decided, exceptionRow, full);
  if (retention.length > 0) yield* section("Retention", retention, retentionRow, full);
  if (hidden > 0) yield* [[], [dim(`Filters and other pages hold ${count(hidden, "copy", "copies")}.`)]];
  yield* gapLines(gaps, full);
}

export function exposureSummary({ summary, sources, gaps }: Privacy): string {
  if (sources.length === 0) return "nothing was traced.";
  if (summary.total === 0)
    return gaps.length > 0 ? "no copy was found, but there are blind spots." : "no copy was found.";
  const parts = EXPOSURES.filter((exposure) => summary[exposure] > 0).map(
    (exposure) =>
      `${summary[exposure].toLocaleString("en-US")} ${exposure === "influence" ? "influenced only" : exposure}`,
  );
  return `${parts.join(", ")}.`;
}

function* section<Item>(
  title: string,
  rows: readonly Item[],
  toRow: (item: Item) => Piece[],
  full: boolean,
): Generator<Line> {
  yield* heading(title);
  const shown = full ? rows : rows.slice(0, MOST_ROWS);
  yield* table(shown.map(toRow));
  if (shown.length < rows.length)
    yield ["  ", dim(`and ${rows.length - shown.length} more: --full lists them all`)];
}

export function ownersText(owners: readonly string[]): Piece {
  return owners.length > 0 ? owners.join(", ") : dim("no owner");
}

function sourceRow(source: SensitiveSource): Piece[] {
  const { classifications, suggested, retention, owners } = source;
  const [first] = classifications;
  const why =
    first && (first.inherited ? "inherited" : first.from === "rule" ? placeText(first.at) : first.from);
  return [
    refText(source),
    classifications.map(({ label }) => label).join(", ") || dim("not classified"),
    suggested ? styled("yellow", "suggested by name") : dim(why ?? ""),
    ownersText(owners),
    retention ? `kept ${retention}` : "",
  ];
}

function copyRow(copy: Copy, nameOf: (ref: Ref) => string, namesSources: boolean, full: boolean): Piece[] {
  const { status, certainty, classifications, sources, path, kind, column } = copy;
  const last = path.at(-1);
  const expression =
    last?.subtype === "OPAQUE" ? "table-level lineage" : last?.subtype !== "IDENTITY" && last?.expression;
  const text = oneLine(expression || "");
  return [
    `${nameOf(copy)}${column === null ? " (rows)" : ""}`,
    dim(
      [kind !== "table" && kind.replace("_", " "), certainty === "possible" && "possible"]
        .filter(Boolean)
        .join(", "),
    ),
    status === "unclassified" ? "" : `${classifications.join(", ")} (${status})`,
    ownersText(copy.owners),
    namesSources ? dim(`from ${someOf(sources.map(nameOf), 1)}`) : "",
    styled("cyan", briefPlaceText(last?.at, full)),
    dim(full || text.length <= LONGEST_EXPRESSION ? text : `${text.slice(0, LONGEST_EXPRESSION - 1)}…`),
  ];
}

function exceptionRow(copy: Copy): Piece[] {
  const { reason = "", by, until, lapsed } = copy.decision ?? {};
  const terms = [by ? `by ${by}` : "in knockon.yml", until && `until ${until.slice(0, 10)}`]
    .filter(Boolean)
    .join(", ");
  return [refText(copy), lapsed ? styled("red", `lapsed: ${lapsed}`) : dim(terms), reason];
}

function retentionRow({
  dataset,
  columns,
  retention,
  source,
  sourceRetention,
  owners,
}: RetentionFinding): Piece[] {
  return [
    `${dataset} (${someOf(columns, 3)})`,
    retention ? styled("red", `kept ${retention}`) : styled("yellow", "no period stated"),
    `but ${source.dataset} is kept ${sourceRetention}`,
    ownersText(owners),
  ];
}

export function labelText(made: LabelDecision): Line[] {
  const { decision, classifications, exposure, until, downstream } = made;
  const labels = classifications.join(", ");
  const terms = [
    `while it is ${exposure}`,
    until && `until ${until.slice(0, 10)}`,
    downstream && "with the copies made from it",
  ];
  const words = {
    confirm: `is confirmed as ${labels}`,
    exception: `has an exception for ${labels}, ${terms.filter(Boolean).join(", ")}`,
    withdraw: "has no recorded decision now",
  };
  return [[`${refText(made)} ${words[decision]}.`]];
}
