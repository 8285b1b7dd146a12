import { forEachEdgeInto } from "../../graph/edges.js";
import type { LineageGraph } from "../../graph/graph.js";
import { CARRIES_DATA } from "../../graph/layout.js";
import { rootOf } from "../../graph/names.js";
import type { DatasetKind } from "../../model/dataset.js";
import type { DatasetId, Link } from "../../model/graph.js";
import { groupBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import { flatMapGivingWay } from "../../model/pace.js";
import { isInferred } from "../trust/review.js";
import { STALE_SOURCE } from "../trust/stale.js";
import { type Estate, type Holding, listed, type Mark } from "./estate.js";
import { type Hole, type HolesBehind, holesBehind } from "./holes.js";

/** Data may begin in these. Anything else is made from something. */
const MAY_BE_SOURCES: readonly DatasetKind[] = [
  "table",
  "file",
  "topic",
  "api",
  "spreadsheet",
  "application",
  "prompt",
];
/** A run builds these. A view or a dashboard is never run. */
const NEVER_RUN: readonly DatasetKind[] = [
  "view",
  "query",
  "metric",
  "dashboard",
  "report",
  "application",
  "spreadsheet",
];
const DECLARE = "Scan the code that makes it, or declare its sources under `edges` in knockon.yml.";

/** What hides part of a dataset's lineage, whichever column is asked about. */
function wholeHole(asset: Holding): Hole | undefined {
  const gap = asset.writers.flatMap(({ gaps }) => gaps).find(({ code }) => !HARMLESS.has(code));
  if (gap) return { asset, why: gap.message, fix: gap.fix ?? DECLARE, at: gap.at };
  if (asset.dropped) return { asset, why: "It was dropped.", fix: "Move its readers to another table." };
  if (asset.borrowed)
    return { asset, why: "Only a BI tool names it.", fix: "Scan the warehouse, or add an alias." };
  if (asset.writers.length > 0 || MAY_BE_SOURCES.includes(asset.kind)) return undefined;
  return { asset, why: `Nothing is known to make this ${asset.kind}.`, fix: DECLARE };
}

/** These leave every edge known, or show as uncertain edges, which an owner can review. */
const HARMLESS = new Set([
  STALE_SOURCE,
  "ambiguous-column",
  "ambiguous-table",
  "assumed-overwrite",
  "guessed-dialect",
  "dialect-guessed",
  "nearest-dialect",
]);

function linkHole(estate: Estate, asset: Holding, link: Link): Hole | undefined {
  const source = estate.get(link.from.dataset)?.name;
  const { at } = link;
  if (link.subtype === "OPAQUE") {
    const fix =
      "Scan its SQL, send column lineage in its events, or list the columns that it reads in knockon.yml.";
    return { asset, why: `Its use of ${source} is known only at table level.`, fix, at };
  }
  if (link.from.column === ANY_COLUMN) {
    const fix = `Scan the DDL or a catalog of ${source}.`;
    return { asset, why: `It takes * from ${source}, whose columns are unknown.`, fix, at };
  }
  if (!isInferred(link)) return undefined;
  const fix = "Confirm or reject the edge with `knockon review`, or qualify the name in the code.";
  return {
    asset,
    why: `Its edge from ${source}${link.from.column ? `.${link.from.column}` : ""} is uncertain.`,
    fix,
    at,
  };
}

/**
 * The columns that an impact reaches only as `possible`, because an edge on the way to them is uncertain or known
 * only for whole tables.
 */
function doubtsBehind(graph: LineageGraph, estate: Estate): Promise<HolesBehind> {
  return holesBehind(graph, estate, {
    inAsset: () => undefined,
    inLink(asset, link) {
      const kind = estate.get(link.from.dataset)?.kind;
      // A load from a file or a topic has no columns to trace, and questions start at the table that it fills.
      const isLoad = link.subtype === "OPAQUE" && (kind === "file" || kind === "topic" || kind === "api");
      return isInferred(link) && !isLoad ? linkHole(estate, asset, link) : undefined;
    },
  });
}

export async function criticalLineage(graph: LineageGraph, estate: Estate): Promise<Mark[]> {
  const critical = [...estate.values()].filter(({ tier }) => tier === "critical");
  if (critical.length === 0) return [];
  const { datasets: holes } = await holesBehind(graph, estate, {
    inAsset: wholeHole,
    inLink: (asset, link) => linkHole(estate, asset, link),
  });
  return critical.map((asset) => {
    const isAlone = asset.writers.length + asset.outputs.length === 0;
    const hole =
      holes.get(asset.id) ??
      (isAlone ? { asset, why: "It has no lineage at all.", fix: DECLARE } : undefined);
    const mark = { measure: "critical-lineage", asset, part: hole ? 0 : 1, whole: 1 } as const;
    if (!hole) return mark;
    const where =
      hole.asset === asset ? "is not traced to source" : `is traced only as far as ${hole.asset.name}`;
    return {
      ...mark,
      finding: {
        message: `${asset.name} ${where}. ${hole.why}`,
        fix: hole.fix,
        at: hole.at ?? hole.asset.at,
      },
    };
  });
}

export async function coverage(graph: LineageGraph, estate: Estate): Promise<Mark[]> {
  const doubts = await doubtsBehind(graph, estate);
  const hasRuns = [...estate.values()].some(({ writers }) => writers.some(({ confirmed }) => confirmed));
  const marks = await flatMapGivingWay(estate.values(), (asset) => [
    assetMark(asset),
    ...columnMarks(graph, estate, asset, doubts.byColumn(asset.id)),
    ...runMarks(asset, hasRuns),
  ]);
  if (hasRuns || !marks.some(({ measure }) => measure === "run-coverage")) return marks;
  const fix = "Send OpenLineage events, or scan dbt's run_results.json or a query log.";
  const finding = { message: "No run has confirmed any lineage.", fix };
  return [...marks, { measure: "run-coverage", part: 0, whole: 0, finding }];
}

function assetMark(asset: Holding): Mark {
  const isSource = MAY_BE_SOURCES.includes(asset.kind) && !wholeHole(asset) && asset.outputs.length > 0;
  const isKnown = asset.inputs.length > 0 || isSource || (asset.writers.length > 0 && !wholeHole(asset));
  const mark = { measure: "asset-coverage", asset, part: Number(isKnown), whole: 1 } as const;
  // An orphan has a finding of its own.
  if (isKnown || asset.outputs.length === 0) return mark;
  return {
    ...mark,
    finding: { message: `Where ${asset.name} comes from is unknown.`, fix: DECLARE, at: asset.at },
  };
}

/** A source has no column lineage to know. */
function columnMarks(
  graph: LineageGraph,
  estate: Estate,
  asset: Holding,
  doubts: ReadonlyMap<string, Hole>,
): Mark[] {
  const whole = wholeHole(asset);
  if (asset.inputs.length === 0 && (!whole || asset.writers.length === 0)) return [];
  const byColumn = groupBy(
    asset.doubtfulLinks.filter(({ inert, to }) => !inert && to.column !== null),
    ({ to }) => rootOf(to.column ?? "").toLowerCase(),
  );
  const holeOf = (links: readonly Link[] = []): Hole | undefined =>
    links.map((link) => linkHole(estate, asset, link)).find(Boolean);
  const open = holeOf(byColumn.get(ANY_COLUMN)) ?? whole;
  const names = asset.columns.map(({ name }) => name).filter((name) => !name.includes("."));
  // Code that was read whole, and gives a column no edge, makes it from constants.
  const isRead = asset.writers.some(({ origin, hashes }) => hashes || origin === "code");
  const unstated: Hole = { asset, why: "No source states where they come from.", fix: DECLARE };
  const ofUnfed = open ?? (isRead ? undefined : unstated);
  const fed = ofUnfed && columnsWithEdges(graph, asset.id);
  const holes = (ofUnfed || byColumn.size + doubts.size > 0 ? names : []).flatMap((name) => {
    const folded = name.toLowerCase();
    const own = fed?.has(folded) === false ? ofUnfed : holeOf(byColumn.get(folded));
    const hole = own ?? doubts.get(folded) ?? doubts.get(ANY_COLUMN);
    return hole ? { name, hole } : [];
  });
  if (open && holes.length === 0 && asset.partial) holes.push({ name: "its unknown columns", hole: open });
  const total = Math.max(names.length, holes.length);
  const mark = { measure: "column-coverage", asset, part: total - holes.length, whole: total } as const;
  // A doubt from upstream is mended there, where it has its finding.
  const mendable = holes.filter(({ hole }) => hole.asset === asset);
  const [first] = mendable;
  if (!first) return [mark];
  const message = `${asset.name} has no exact lineage for ${listed(mendable.map(({ name }) => name))}. ${first.hole.why}`;
  return [{ ...mark, finding: { message, fix: first.hole.fix, at: first.hole.at ?? asset.at } }];
}

/** In lower case. */
function columnsWithEdges(graph: LineageGraph, dataset: DatasetId): Set<string> {
  const columns = new Set<string>();
  forEachEdgeInto(graph, dataset, (_, to, flags) => {
    const column = graph.adjacency.nodes.columnOf(to);
    if (flags & CARRIES_DATA && column !== null) columns.add(rootOf(column).toLowerCase());
  });
  return columns;
}

function runMarks(asset: Holding, hasRuns: boolean): Mark[] {
  const isConfirmed = asset.writers.some(({ confirmed }) => confirmed);
  const isBuilt = asset.writers.some(
    ({ traits, origin }) => origin !== "declared" && !traits.ephemeral && !traits.fieldwise,
  );
  if (!isConfirmed && (!isBuilt || NEVER_RUN.includes(asset.kind))) return [];
  const mark = { measure: "run-coverage", asset, part: Number(isConfirmed), whole: 1 } as const;
  if (isConfirmed || !hasRuns) return [mark];
  const fix = "Send its job's OpenLineage events, or scan its dbt run results or query log.";
  return [
    {
      ...mark,
      finding: {
        message: `No successful run has confirmed the lineage of ${asset.name}.`,
        fix,
        at: asset.at,
      },
    },
  ];
}
