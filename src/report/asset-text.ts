import type { Search } from "../analysis/search.js";
import type { AssetDetail, ColumnDetail, Step } from "../analysis/show.js";
import type { Upstream } from "../analysis/upstream.js";
import { durationText } from "../model/duration.js";
import type { SchemaVersion } from "../model/history.js";
import type { Edge } from "../model/lineage.js";
import { oneLine } from "./escape.js";
import { gapLines } from "./gaps.js";
import { contactsText } from "./impact-words.js";
import { dim, heading, type Line, type Piece, styled, table } from "./terminal.js";
import { usageFacts, usageText } from "./usage-text.js";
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
  shortener,
  someOf,
  statusText,
  suspectText,
  timeText,
} from "./words.js";

const LONGEST_NOTE = 80;

function note(text: string | undefined): Piece {
  const line = [...oneLine(text ?? "")];
  return dim(line.length > LONGEST_NOTE ? `${line.slice(0, LONGEST_NOTE).join("")}…` : line.join(""));
}

export function edgeRow(edge: Edge, end: "from" | "to"): Piece[] {
  const arrow = end === "from" ? "←" : "→";
  return [
    `${arrow} ${endText(edge[end])}`,
    edgeKind(edge),
    styled("cyan", placeText(edge.at)),
    note(edge.expression),
  ];
}

function* section(title: string, rows: readonly (readonly Piece[])[]): Generator<Line> {
  if (rows.length > 0) yield* [...heading(title), ...table(rows)];
}

export function* upstreamText({ asset, upstream, hidden, gaps }: Upstream, full: boolean): Generator<Line> {
  const total = upstream.length + hidden.byFilters + hidden.byPaging;
  const verdict = total > 0 ? `comes from ${count(total, "dataset")}.` : "has no known source.";
  yield [styled("bold", refText(asset)), ` ${verdict}`];
  const shorten = shortener([asset.dataset, ...upstream.map(({ dataset }) => dataset)]);
  let depth = 0;
  for (const ancestor of upstream) {
    if (ancestor.depth !== depth) yield* heading(`${count(ancestor.depth, "step")} up`);
    depth = ancestor.depth;
    const { dataset, kind, source, certainty, owners, path } = ancestor;
    const facts = [
      kind,
      source && "source",
      certainty === "possible" && "possible",
      owners.join(", "),
      suspectText(ancestor),
    ];
    yield ["  ", styled("bold", dataset), `  ${facts.filter(Boolean).join(" · ")}`];
    yield ["    ", dim("uses   "), columnsText(ancestor, full ? Number.POSITIVE_INFINITY : 8)];
    for (const edge of full ? path : path.slice(0, 1)) {
      if (edge.omittedBefore) yield ["           ", dim(omittedText(edge.omittedBefore))];
      const from = edge === path[0] ? (edge.from.column ?? "(rows)") : endText(shorten(edge.from));
      const step = `${from} → ${endText(shorten(edge.to))}`;
      yield [
        "    ",
        dim(edge === path[0] ? "via    " : "       "),
        step,
        dim(`  ${edgeKind(edge)}  ${briefPlaceText(edge.at, full)}`),
      ];
    }
  }
  if (hiddenText(hidden)) yield* [[], [dim(hiddenText(hidden))]];
  yield* gapLines(gaps, full);
}

export function* showText(detail: AssetDetail, full: boolean): Generator<Line> {
  const { asset, column, columns, partial } = detail;
  const own = columns.find(({ name }) => name === column?.name);
  const facts = [column ? `column of a ${detail.kind}` : detail.kind, own?.type, detail.dropped && "dropped"];
  yield [styled("bold", refText(asset)), `  ${facts.filter(Boolean).join(" · ")}`];
  const description = column ? own?.description : detail.description;
  if (description) yield [oneLine(description)];
  yield [];
  yield* table(
    [...factsOf(detail), ...usageFacts(detail.usage, column?.name, full)].flatMap(([label, value]) =>
      value ? [[dim(label), value]] : [],
    ),
  );
  const reads = new Map(detail.usage?.columns.map((each) => [each.column, each.count]));
  if (column) yield* columnLines(column);
  else {
    yield* section(
      `Columns (${columns.length}${partial ? " known, and there may be more" : ""})`,
      columns.map(({ name, type, tags, description: text }) => [
        name,
        type ?? "",
        tags?.join(", ") ?? "",
        dim(reads.has(name) ? count(reads.get(name) ?? 0, "read") : ""),
        note(text),
      ]),
    );
    const inputsOf = ({ inputs }: Step): string =>
      someOf(
        inputs.map(({ name }) => name),
        full ? inputs.length : 4,
      );
    yield* section(
      "Written by",
      detail.writtenBy.flatMap((step) => [
        stepRow(step.job.name, step),
        [dim(`  from ${inputsOf(step) || "no dataset"}`)],
      ]),
    );
    yield* section(
      "Read by",
      detail.readBy.map((step) => [...stepRow(step.output.name, step), dim(step.output.kind)]),
    );
  }
  const failing = detail.status?.quality?.failing ?? [];
  yield* section(
    "Failing tests",
    failing.map((test) => [styled("red", test.status), test.name, test.column ?? "", dim(timeText(test.at))]),
  );
  const versions = detail.schemaVersions?.items.filter(({ differences }) => differences.length > 0) ?? [];
  yield* section("Schema changes", versions.map(versionRow));
  yield* gapLines(detail.gaps, full);
}

function factsOf(detail: AssetDetail): [string, string | undefined][] {
  const owners = detail.contacts.map(
    (entry) => entry.owner + (contactsText(entry) && ` (${contactsText(entry)})`),
  );
  return [
    ["namespace", detail.namespace],
    ["environment", detail.environment],
    ["tier", detail.tier],
    ["owner", owners.join(", ") || "none"],
    ["fresh within", detail.freshWithinSeconds ? durationText(detail.freshWithinSeconds) : undefined],
    [
      "means",
      detail.terms
        .map(({ term, column }) => (column && !detail.column ? `${term} (${column})` : term))
        .join(", "),
    ],
    ["tags", detail.tags.join(", ")],
    [
      "also named",
      [...detail.aliases.map(({ namespace, name }) => `${namespace}::${name}`), ...detail.labels].join(", "),
    ],
    ["defined at", placeText(detail.at)],
    ["suspect", detail.suspect?.join(", ")],
    ["state", statusText(detail.status)],
  ];
}

function stepRow(name: string, { origin, confirmed, lastSeen, at }: Step): Piece[] {
  const evidence =
    origin === "run" || origin === "log" ? `${origin}, last seen ${timeText(lastSeen)}` : origin;
  return [name, confirmed ? `${evidence}, confirmed` : evidence, styled("cyan", placeText(at))];
}

function versionRow({ version, since, differences }: SchemaVersion): Piece[] {
  const changes = differences.map(({ column, change, before, after }) =>
    change === "retyped" ? `${column} ${before ?? "?"} → ${after ?? "?"}` : `${column} ${change}`,
  );
  return [`v${version}`, dim(timeText(since)), changes.join(", ")];
}

function* columnLines({ incoming, outgoing, reads }: ColumnDetail): Generator<Line> {
  yield* section(
    "Comes from",
    incoming.map((edge) => edgeRow(edge, "from")),
  );
  yield* section(
    "Goes to",
    outgoing.map((edge) => edgeRow(edge, "to")),
  );
  yield* section(
    "Named in",
    reads.map(({ job, at, written }) => [
      job.name,
      styled("cyan", placeText(at)),
      dim(written ? "writes it" : ""),
    ]),
  );
}

export function* searchText({ matches, total, suggestions, gaps = [] }: Search): Generator<Line> {
  if (total === 0)
    yield ["Nothing matches.", suggestions.length > 0 && ` Did you mean ${suggestions.join(", ")}?`];
  const several = new Set(matches.map(({ namespace }) => namespace)).size > 1;
  yield* table(
    matches.map((match) => [
      styled(match.column === null ? "bold" : undefined, refText(match)),
      match.column === null ? match.kind : "column",
      several ? match.namespace : "",
      match.tier === "informational" ? "" : match.tier,
      match.owners.join(", "),
      styled("red", suspectText(match)),
      usageText(match.usage),
      note(match.description),
    ]),
    "",
  );
  if (matches.length < total)
    yield [dim(`${matches.length} of ${total}. --limit and --offset give the others.`)];
  yield* gapLines(gaps, false);
}
