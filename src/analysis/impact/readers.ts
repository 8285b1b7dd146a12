import type { LineageGraph } from "../../graph/graph.js";
import { DOUBTFUL } from "../../graph/layout.js";
import { isWithin, lastPart, sharesFields } from "../../graph/names.js";
import { type Path, refOf } from "../../graph/path.js";
import { type Visit, visitAlong } from "../../graph/walk.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { append, compareText, ensure } from "../../model/knowledge/collections.js";
import { later, sumOver } from "../../model/knowledge/tallies.js";
import { ANY_COLUMN, type Edge, type Gap } from "../../model/lineage.js";
import type { Reading, UsageLog, UserUsage } from "../../model/usage.js";
import type { Stewards } from "../stewardship.js";
import type { DatasetSummary } from "../types.js";
import { searchPathGaps } from "../usage/search-path.js";
import type { Loss } from "./losses.js";
import type { CertainEffect, FrequentReader } from "./types.js";

/** All that the changes leave wrong, in the changed datasets and past them. */
export interface Damage {
  readonly losses: Loss[];
  readonly removed: Path[];
  readonly stale: Visit[];
  readonly altered: Visit[];
}

/** Where the damage is. It is listed only for the datasets that somebody queries. */
export interface Damaged {
  readonly datasets: readonly DatasetId[];
  within(isWanted: (dataset: DatasetId) => boolean): Damage;
}

/** How one piece of damage meets one query. */
export interface Hit {
  readonly effect: CertainEffect;
  readonly visit: Visit;
  /** The path to the column is certain, and so is the query's use of that column. */
  readonly certain: boolean;
  readonly depth: number;
  readonly reading: Reading;
  /** What the query does, after "that". */
  readonly doing: string;
}

/** One user's runs of a query that is hit. */
interface UserQuery {
  /** The most urgent first. */
  readonly hits: readonly Hit[];
  readonly stated: boolean;
  readonly runs: UserUsage;
  readonly recent: number;
}

export interface AffectedReader {
  readonly summary: DatasetSummary;
  readonly reader: FrequentReader;
  /** The worst one that is certain, if any is. */
  readonly hit: Hit;
  readonly worst: CertainEffect;
  readonly reason: string;
  readonly recent: number;
  readonly parents: readonly DatasetId[];
}

/** A user is a frequent reader with this many affected runs, or with one query that ran on two days. */
const FREQUENT = 5;
const NEARLY_A_DAY = 20 * 3_600_000;
const BI_KINDS: readonly DatasetRecord["kind"][] = ["dashboard", "report"];
const SEVERITY: readonly CertainEffect[] = ["breaks", "blocked", "changes"];

/** The users whose logged SELECTs the changes keep reaching, and what is unknown of those queries. */
export async function readersOf(
  graph: LineageGraph,
  stewards: Stewards,
  usage: UsageLog,
  damaged: Damaged,
): Promise<{ readers: AffectedReader[]; gaps: Gap[] }> {
  // Those of a dashboard only count its views: its queries are met at the tables that they read.
  const all = await usage.readings(damaged.datasets);
  const readings = all.filter(({ dataset }) => !BI_KINDS.includes(graph.dataset(dataset).kind));
  const misread = await searchPathGaps(graph, usage, damaged.datasets);
  if (readings.length === 0) return { readers: [], gaps: misread };
  const damage = new Map<DatasetId, Damage>();
  for (const { dataset } of readings)
    ensure(damage, dataset, () => ({ losses: [], removed: [], stale: [], altered: [] }));
  const { losses, removed, stale, altered } = damaged.within((dataset) => damage.has(dataset));
  for (const loss of losses) if (loss.kind !== "type") damage.get(loss.dataset)?.losses.push(loss);
  for (const path of removed) damage.get(path.dataset)?.removed.push(path);
  for (const visit of stale) damage.get(visit.dataset)?.stale.push(visit);
  for (const visit of altered) damage.get(visit.dataset)?.altered.push(visit);
  const byQuery = new Map<string, Hit[]>();
  for (const reading of readings) {
    const here = damage.get(reading.dataset);
    for (const hit of here ? hitsOn(graph, reading, here) : []) append(byQuery, reading.query, hit);
  }
  const byUser = new Map<string, UserQuery[]>();
  for (const hits of byQuery.values()) {
    if (!hits[0]) continue;
    const { tally, stated, recentFrom } = hits[0].reading;
    if (hits.length > 1) hits.sort(byUrgency);
    for (const runs of tally.users) {
      // Runs are counted by day and by user, not by both, so a user has a share of the recent ones.
      const isRecent = runs.lastAt === undefined || runs.lastAt >= recentFrom;
      const recent = isRecent ? Math.ceil((tally.recent * runs.count) / tally.count) : 0;
      append(byUser, runs.user, { hits, stated, runs, recent });
    }
  }
  const readers = [...byUser].flatMap(([user, queries]) => describe(graph, stewards, user, queries) ?? []);
  const gaps = readings.filter((reading) => reading.gaps.length > 0).flatMap((reading) => reading.gaps);
  return { readers, gaps: [...gaps, ...misread] };
}

/** The most urgent for each effect and certainty, which is all that is ever shown. */
function hitsOn(graph: LineageGraph, reading: Reading, { losses, removed, stale, altered }: Damage): Hit[] {
  const table = lastPart(graph.dataset(reading.dataset).name);
  const hits: Hit[] = [];
  const hit = (effect: CertainEffect, visit: Visit, isSure: boolean, doing: string): void => {
    const certain = visit.cost < DOUBTFUL && isSure && reading.certainty === "exact";
    const found = { effect, visit, certain, depth: visit.cost & ~DOUBTFUL, reading, doing };
    const rival = hits.findIndex((each) => each.effect === effect && each.certain === certain);
    if (rival < 0) hits.push(found);
    else if (byUrgency(found, hits[rival] ?? found) < 0) hits[rival] = found;
  };
  for (const path of removed) hit("breaks", visitAlong(path), true, `read ${table}`);
  for (const loss of losses) {
    for (const { column, named, certainty } of reading.columns) {
      if (!overlaps(column, loss.column)) continue;
      const isNamed = named && (column === ANY_COLUMN || isWithin(column, loss.column));
      const [name, visit, isExact] = [`${table}.${loss.column}`, visitAlong(loss), certainty === "exact"];
      if (isNamed) hit("breaks", visit, isExact, `${isExact ? "" : "may "}name ${name}`);
      else if (reading.stated) hit("breaks", visit, false, `read ${name}`);
      else hit("changes", visit, isExact, `get ${name} with a *`);
    }
  }
  for (const visit of stale) hit("blocked", visit, true, `read ${table}, which goes stale`);
  for (const visit of altered) {
    const { column } = visit;
    if (column === null) hit("changes", visit, true, `read the rows of ${table}`);
    else
      for (const read of reading.columns)
        if (overlaps(read.column, column))
          hit(
            "changes",
            visit,
            read.certainty === "exact" && column !== ANY_COLUMN,
            `read ${table}.${column}`,
          );
  }
  return hits;
}

function overlaps(a: string, b: string): boolean {
  return a === ANY_COLUMN || b === ANY_COLUMN || sharesFields(a, b);
}

function byUrgency(a: Hit, b: Hit): number {
  return (
    Number(b.certain) - Number(a.certain) ||
    SEVERITY.indexOf(a.effect) - SEVERITY.indexOf(b.effect) ||
    a.depth - b.depth ||
    b.reading.tally.count - a.reading.tally.count ||
    compareText(a.doing, b.doing)
  );
}

function recurs({ runs: { firstAt = "", lastAt = "" } }: UserQuery): boolean {
  return Date.parse(lastAt) - Date.parse(firstAt) >= NEARLY_A_DAY;
}

function describe(
  graph: LineageGraph,
  stewards: Stewards,
  user: string,
  queries: readonly UserQuery[],
): AffectedReader | undefined {
  const count = sumOver(queries, ({ runs }) => runs.count);
  if (count < FREQUENT && !queries.some(recurs)) return undefined;
  const parents = new Set<DatasetId>();
  let hit: Hit | undefined;
  let lastAt: string | undefined;
  let worst = SEVERITY.length - 1;
  for (const { hits, runs } of queries) {
    if (hits[0] && (!hit || byUrgency(hits[0], hit) < 0)) hit = hits[0];
    lastAt = later(lastAt, runs.lastAt);
    for (const { visit, effect } of hits) {
      parents.add(visit.dataset);
      worst = Math.min(worst, SEVERITY.indexOf(effect));
    }
  }
  if (!hit) return undefined;
  const { doing } = hit;
  const runs = sumOver(queries, (each) =>
    each.hits.some((other) => other.doing === doing) ? each.runs.count : 0,
  );
  return {
    summary: stewards.summarise(readerRecord(user, graph.dataset(hit.visit.dataset))),
    hit,
    recent: sumOver(queries, ({ recent }) => recent),
    parents: [...parents],
    reader: { user, queries: queries.length, runs: count, ...(lastAt && { lastAt }) },
    worst: SEVERITY[worst] ?? hit.effect,
    reason: runs === 1 ? `ran a query that would ${doing}` : `ran ${runs} queries that ${doing}`,
  };
}

/** The edge from the damaged column to the user who reads it. */
export function edgeToReader(graph: LineageGraph, { hit, summary }: AffectedReader): Edge {
  const { certain, reading } = hit;
  const end = hit.visit.path();
  return {
    from: refOf(graph, end),
    to: { namespace: summary.namespace, dataset: summary.dataset, column: null },
    ...{ type: "INDIRECT", subtype: end.column === ANY_COLUMN ? "OPAQUE" : "ROWS" },
    certainty: certain ? "exact" : "possible",
    ...(reading.at && { at: reading.at }),
  };
}

/** A user of a log, as a consumer beside the table that they read. */
export function readerRecord(user: string, { namespace, environment }: DatasetRecord): DatasetRecord {
  return {
    id: 0,
    namespace,
    name: `reader:${user || "unknown"}`,
    environment,
    kind: "query",
    owners: user ? [user] : [],
    labels: [],
    aliases: [],
    columns: [],
    partial: false,
  };
}
