import type { LineageGraph } from "../../graph/graph.js";
import { isWithin, lastPart } from "../../graph/names.js";
import { isBetter, type Path, refOf } from "../../graph/path.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { append, compareText, groupBy, unique, uniqueBy } from "../../model/knowledge/collections.js";
import { totalOf } from "../../model/knowledge/tallies.js";
import { ANY_COLUMN, type Edge, type Gap } from "../../model/lineage.js";
import type { Reading, UsageLog, UserUsage } from "../../model/usage.js";
import type { Stewards } from "../stewardship.js";
import type { DatasetSummary } from "../types.js";
import { searchPathGaps } from "../usage/search-path.js";
import type { Loss } from "./losses.js";
import type { CertainEffect, FrequentReader } from "./types.js";

/** All that the changes leave wrong, in the changed datasets and past them. */
export interface Damage {
  readonly losses: readonly Loss[];
  readonly removed: readonly Path[];
  readonly stale: readonly Path[];
  readonly altered: readonly Path[];
}

/** Where the damage is. Its paths are built only for the datasets that somebody queries. */
export interface Damaged {
  readonly datasets: readonly DatasetId[];
  within(datasets: ReadonlySet<DatasetId>): Damage;
}

/** How one piece of damage meets one query. */
export interface Hit {
  readonly effect: CertainEffect;
  readonly path: Path;
  readonly reading: Reading;
  /** What the query does, after "that". */
  readonly doing: string;
}

export interface AffectedReader {
  readonly summary: DatasetSummary;
  readonly reader: FrequentReader;
  /** The worst one that is certain, if any is. */
  readonly hit: Hit;
  readonly worst: CertainEffect;
  readonly reason: string;
  readonly lastEdge: Edge;
  readonly recent: number;
  readonly parents: readonly DatasetId[];
}

/** A user is a frequent reader with this many affected runs, or with one query that ran on two days. */
const FREQUENT = 5;
const NEARLY_A_DAY = 20 * 3_600_000;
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
  const readings = all.filter(({ dataset }) => !/^(dashboard|report)$/.test(graph.dataset(dataset).kind));
  const misread = await searchPathGaps(graph, usage, damaged.datasets);
  if (readings.length === 0) return { readers: [], gaps: misread };
  const damage = damaged.within(new Set(readings.map(({ dataset }) => dataset)));
  const byDataset = <Each extends Path>(paths: readonly Each[]): Map<DatasetId, Each[]> =>
    groupBy(paths, ({ dataset }) => dataset);
  const [losses, removed] = [byDataset(damage.losses), byDataset(damage.removed)];
  const [stale, altered] = [byDataset(damage.stale), byDataset(damage.altered)];
  const hits = readings.flatMap((reading) => {
    const { dataset } = reading;
    const own = { losses: losses.get(dataset) ?? [], removed: removed.get(dataset) ?? [] };
    const here = { ...own, stale: stale.get(dataset) ?? [], altered: altered.get(dataset) ?? [] };
    return hitsOn(reading, here, lastPart(graph.dataset(dataset).name));
  });
  const byUser = new Map<string, { hits: Hit[]; runs: UserUsage }[]>();
  for (const group of groupBy(hits, ({ reading }) => reading.query).values()) {
    for (const runs of group[0]?.reading.tally.users ?? []) append(byUser, runs.user, { hits: group, runs });
  }
  const readers = [...byUser].flatMap(([user, queries]) => describe(graph, stewards, user, queries) ?? []);
  return { readers, gaps: [...readings.flatMap(({ gaps }) => gaps), ...misread] };
}

function hitsOn(reading: Reading, { losses, removed, stale, altered }: Damage, table: string): Hit[] {
  const hits: Hit[] = [];
  const hit = (effect: CertainEffect, path: Path, isSure: boolean, doing: string): void => {
    const certain = path.certain && isSure && reading.certainty === "exact";
    hits.push({ effect, path: certain === path.certain ? path : { ...path, certain }, reading, doing });
  };
  const using = (column: string): Reading["columns"] =>
    reading.columns.filter(
      (read) =>
        read.column === ANY_COLUMN ||
        column === ANY_COLUMN ||
        isWithin(read.column, column) ||
        isWithin(column, read.column),
    );
  for (const path of removed) hit("breaks", path, true, `read ${table}`);
  for (const loss of losses.filter(({ kind }) => kind !== "type")) {
    for (const { column, named, certainty } of using(loss.column)) {
      const isNamed = named && (column === ANY_COLUMN || isWithin(column, loss.column));
      const name = `${table}.${loss.column}`;
      if (isNamed)
        hit("breaks", loss, certainty === "exact", `${certainty === "exact" ? "" : "may "}name ${name}`);
      else if (reading.stated) hit("breaks", loss, false, `read ${name}`);
      else hit("changes", loss, certainty === "exact", `get ${name} with a *`);
    }
  }
  for (const path of stale) hit("blocked", path, true, `read ${table}, which goes stale`);
  for (const path of altered) {
    if (path.column === null) hit("changes", path, true, `read the rows of ${table}`);
    for (const { certainty } of path.column === null ? [] : using(path.column))
      hit(
        "changes",
        path,
        certainty === "exact" && path.column !== ANY_COLUMN,
        `read ${table}.${path.column}`,
      );
  }
  // One for each effect and certainty is all that is ever shown.
  return uniqueBy(hits.sort(byUrgency), ({ effect, path }) => `${effect} ${path.certain}`);
}

function byUrgency(a: Hit, b: Hit): number {
  return (
    Number(b.path.certain) - Number(a.path.certain) ||
    SEVERITY.indexOf(a.effect) - SEVERITY.indexOf(b.effect) ||
    Number(isBetter(b.path, a.path)) - Number(isBetter(a.path, b.path)) ||
    b.reading.tally.count - a.reading.tally.count ||
    compareText(a.doing, b.doing)
  );
}

function describe(
  graph: LineageGraph,
  stewards: Stewards,
  user: string,
  queries: readonly { hits: Hit[]; runs: UserUsage }[],
): AffectedReader | undefined {
  const totalFor = (some: typeof queries): ReturnType<typeof totalOf> =>
    totalOf(
      some.flatMap(({ hits: [hit], runs }) => {
        if (!hit) return [];
        const { tally, stated } = hit.reading;
        // Runs are counted by day and by user, not by both, so a user has a share of the recent ones.
        const isRecent = runs.lastAt === undefined || runs.lastAt >= hit.reading.recentFrom;
        const recent = isRecent ? Math.ceil((tally.recent * runs.count) / tally.count) : 0;
        return { stated, tally: { count: runs.count, recent, lastAt: runs.lastAt, users: [] } };
      }),
    );
  const { count, recent, lastAt } = totalFor(queries);
  const recurs = queries.some(
    ({ runs }) => Date.parse(runs.lastAt ?? "") - Date.parse(runs.firstAt ?? "") >= NEARLY_A_DAY,
  );
  const hits = queries.flatMap((query) => query.hits);
  const hit = hits.reduce<Hit | undefined>(
    (best, each) => (best && byUrgency(best, each) <= 0 ? best : each),
    undefined,
  );
  if (!hit || (count < FREQUENT && !recurs)) return undefined;

  const record = readerRecord(user, graph.dataset(hit.path.dataset));
  const { namespace, name } = record;
  const summary = stewards.summarise(record);
  const runs = totalFor(queries.filter((query) => query.hits.some(({ doing }) => doing === hit.doing))).count;
  const { column } = hit.path;
  return {
    ...{ summary, hit, recent, parents: unique(hits.map(({ path }) => path.dataset)) },
    reader: { user, queries: queries.length, runs: count, ...(lastAt && { lastAt }) },
    worst: SEVERITY.find((effect) => hits.some((each) => each.effect === effect)) ?? hit.effect,
    reason: runs === 1 ? `ran a query that would ${hit.doing}` : `ran ${runs} queries that ${hit.doing}`,
    lastEdge: {
      from: refOf(graph, hit.path),
      to: { namespace, dataset: name, column: null },
      ...{ type: "INDIRECT", subtype: column === ANY_COLUMN ? "OPAQUE" : "ROWS" },
      certainty: hit.path.certain ? "exact" : "possible",
      ...(hit.reading.at && { at: hit.reading.at }),
    },
  };
}

/** A user of a log, as a consumer beside the table that they read. */
export function readerRecord(user: string, { namespace, environment }: DatasetRecord): DatasetRecord {
  const blank = { id: 0, labels: [], aliases: [], columns: [], partial: false };
  const name = `reader:${user || "unknown"}`;
  return { ...blank, namespace, name, environment, kind: "query", owners: user ? [user] : [] };
}
