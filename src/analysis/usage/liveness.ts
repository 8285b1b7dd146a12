import type { LineageGraph } from "../../graph/graph.js";
import { neighbours } from "../../graph/order.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import type { History } from "../../model/history.js";
import { reachable } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import { forEachGivingWay } from "../../model/pace.js";
import type { Omission, Reading, UsageTotal } from "../../model/usage.js";
import { globMatcher } from "../stewardship.js";
import { type ColumnsRead, findLiveColumns, type LiveColumns } from "./live-columns.js";
import type { UnusedFilters } from "./types.js";

export interface Liveness {
  /** Of the datasets whose silence would mean something. */
  readonly usage: ReadonlyMap<DatasetId, UsageTotal>;
  /** Read, or feeding what is read or what nothing is known of. */
  readonly live: ReadonlySet<DatasetId>;
  readonly readings: readonly Reading[];
  readonly assumed: readonly ColumnsRead[];
  /** By namespace, the reads that its logs leave out. */
  readonly omissions: ReadonlyMap<string, Omission>;
  readonly liveColumns: LiveColumns;
}

/** Reads that may happen though no log shows them. */
export interface Doubt {
  readonly reads: readonly ColumnsRead[];
  /** The blind spot to show, given those of the datasets read that it keeps from being called unused. */
  explain(datasets: ReadonlySet<DatasetId>): Promise<Gap[]>;
}

const RUNS_LOOKED_AT = 200;

/**
 * Reads what is known of the use of `records`, which list each dataset before its sources. Gives a function that works
 * out what is in use, if some further reads count as if a log had shown them.
 */
export async function readLiveness(
  graph: LineageGraph,
  history: History,
  records: readonly DatasetRecord[],
  sourcesOf: (id: DatasetId) => readonly DatasetId[],
  { idleSince = "", ignoreUsers = [] }: UnusedFilters,
): Promise<(assumed: readonly ColumnsRead[]) => Promise<Liveness>> {
  const ids = records.map(({ id }) => id);
  const found = await history.usage.totals(ids);
  const usage = new Map<DatasetId, UsageTotal>();
  await forEachGivingWay(ids.entries(), ([index, id]) => {
    const own = found[index];
    if (own && !own.window.sample && own.window.to >= idleSince && !isYounger(graph, id, own))
      usage.set(id, own);
  });
  const ignored = ignoreUsers.map(globMatcher);
  const counts = ({ user = "", lastAt = idleSince }: { user?: string; lastAt?: string }): boolean =>
    lastAt >= idleSince && !ignored.some((matches) => matches(user));
  const readings = (await history.usage.readings(ids)).filter(({ tally }) => tally.users.some(counts));
  const isViewed = (own: UsageTotal): boolean => own.source === "stated" && own.count > 0 && counts(own);

  const conduits = conduitsOf(graph, records, usage);
  const usedWhole = new Set(ids.filter((id) => !usage.has(id) && !conduits.has(id)));
  for (const [id, own] of usage) if (isViewed(own)) usedWhole.add(id);
  const others = ids.filter((id) => !usedWhole.has(id));
  for (const id of await readByRuns(history, others, idleSince)) usedWhole.add(id);
  const omissions = new Map(
    records.flatMap(({ namespace }, index) => {
      const omits = found[index]?.window.omits;
      return omits ? [[namespace, omits] as const] : [];
    }),
  );
  const known = new Set(ids);
  const withSources = (seeds: Iterable<DatasetId>): Set<DatasetId> =>
    reachable(seeds, (id) => sourcesOf(id).filter((input) => known.has(input)));

  return async (assumed) => {
    const wholly = new Set(usedWhole);
    const reads = [...readings, ...assumed];
    const live = withSources([...wholly, ...reads.map(({ dataset }) => dataset)]);
    for (const { dataset, columns } of reads)
      if (columns.some(({ column }) => column === ANY_COLUMN)) wholly.add(dataset);
    // Whoever reads a table may well do so through the view over it.
    for (const id of withSources([...conduits].filter((each) => restsOn(graph, each, conduits, live))))
      live.add(id);
    // A dashboard shows all that it has.
    for (const { id, kind } of records)
      if (live.has(id) && (conduits.has(id) || (kind !== "table" && kind !== "view"))) wholly.add(id);
    const liveColumns = await findLiveColumns(
      graph,
      ids.filter((id) => live.has(id)),
      wholly,
      reads,
    );
    return { usage, live, readings, assumed, omissions, liveColumns };
  };
}

export function isLookml({ namespace }: DatasetRecord): boolean {
  return namespace.startsWith("looker://");
}

/**
 * The LookML views and derived tables behind the dashboards whose use is known. They have no usage of their own,
 * but whatever uses them sends SQL to the warehouse, whose log would show it.
 */
function conduitsOf(
  graph: LineageGraph,
  records: readonly DatasetRecord[],
  usage: ReadonlyMap<DatasetId, UsageTotal>,
): Set<DatasetId> {
  const ids = records.filter(isLookml).map(({ id }) => id);
  const models = new Set(ids.filter((id) => !usage.has(id)));
  const reached = reachable(
    ids.filter((id) => usage.has(id)),
    (id) => neighbours(graph, id, "upstream").filter((input) => models.has(input)),
  );
  return new Set([...reached].filter((id) => models.has(id)));
}

function restsOn(
  graph: LineageGraph,
  conduit: DatasetId,
  conduits: ReadonlySet<DatasetId>,
  live: ReadonlySet<DatasetId>,
): boolean {
  const reached = reachable([conduit], (id) => (conduits.has(id) ? neighbours(graph, id, "upstream") : []));
  return [...reached].some((id) => live.has(id) && !conduits.has(id));
}

/** It first ran after the logs end, so they could not have seen it read. */
function isYounger(graph: LineageGraph, id: DatasetId, { window }: UsageTotal): boolean {
  const writers = graph.writers(id);
  const isObserved = (origin: string): boolean => origin === "run" || origin === "log";
  return (
    writers.length > 0 &&
    writers.every(({ origin, firstSeen }) => isObserved(origin) && firstSeen > window.to)
  );
}

/** A run that names no output leaves no lineage, and has read its inputs all the same. */
async function readByRuns(history: History, ids: readonly DatasetId[], since: string): Promise<DatasetId[]> {
  const read: DatasetId[] = [];
  for (const id of await history.mayBeReadWithoutOutput(ids)) {
    const { items } = await history.runs({ reading: id, limit: RUNS_LOOKED_AT });
    const isUse = ({ outputs, inputs, updatedAt }: (typeof items)[number]): boolean =>
      outputs.length === 0 &&
      updatedAt >= since &&
      !inputs.some(({ assertions, freshness }) => assertions || freshness);
    if (items.some(isUse)) read.push(id);
  }
  return read;
}
