import type { LineageGraph } from "../../graph/graph.js";
import { rootOf } from "../../graph/names.js";
import type { DatasetId, DatasetRecord, GraphNode } from "../../model/graph.js";
import type { History } from "../../model/history.js";
import { groupBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import type { Omission, Reading, Usage } from "../../model/usage.js";
import { globMatcher } from "../stewardship.js";
import type { UnusedFilters } from "./types.js";

export interface Liveness {
  /** Of the datasets whose silence would mean something. */
  readonly usage: ReadonlyMap<DatasetId, Usage>;
  /** Read, or feeding what is read or what nothing is known of. */
  readonly live: ReadonlySet<DatasetId>;
  readonly readings: readonly Reading[];
  readonly assumed: readonly ColumnsRead[];
  /** By namespace, the reads that its logs leave out. */
  readonly omissions: ReadonlyMap<string, Omission>;
  isLive(dataset: DatasetId, column: string): boolean;
}

/** A read of these columns of a dataset. `*` stands for all. */
export interface ColumnsRead {
  readonly dataset: DatasetId;
  readonly columns: readonly { readonly column: string }[];
}

/** Reads that may happen though no log shows them. */
export interface Doubt {
  readonly reads: readonly ColumnsRead[];
  /** The blind spot to show, given those of the datasets read that it keeps from being called unused. */
  explain(datasets: ReadonlySet<DatasetId>): Promise<Gap[]>;
}

const RUNS_LOOKED_AT = 200;

/** `assumed` count as if a log had shown them. */
export async function livenessOf(
  graph: LineageGraph,
  history: History,
  records: readonly DatasetRecord[],
  { idleSince = "", ignoreUsers = [] }: UnusedFilters,
  assumed: readonly ColumnsRead[] = [],
): Promise<Liveness> {
  const ids = records.map(({ id }) => id);
  const found = await history.usage.of(ids);
  const usage = new Map<DatasetId, Usage>();
  for (const [index, id] of ids.entries()) {
    const own = found[index];
    if (own && !own.window.sample && own.window.to >= idleSince && !isYounger(graph, id, own))
      usage.set(id, own);
  }
  const ignored = ignoreUsers.map(globMatcher);
  const counts = ({ user = "", lastAt = idleSince }: { user?: string; lastAt?: string }): boolean =>
    lastAt >= idleSince && !ignored.some((matches) => matches(user));
  const readings = (await history.usage.readings(ids)).filter(({ tally }) => tally.users.some(counts));
  const isViewed = (own: Usage): boolean => own.source === "stated" && own.count > 0 && counts(own);

  const conduits = conduitsOf(graph, records, usage);
  const wholly = new Set(ids.filter((id) => !usage.has(id) && !conduits.has(id)));
  for (const [id, own] of usage) if (isViewed(own)) wholly.add(id);
  const live = new Set<DatasetId>();
  const revive = (seeds: Iterable<DatasetId>): void => {
    const reached = new Set(seeds);
    for (const id of reached) {
      if (live.has(id)) continue;
      live.add(id);
      for (const input of inputsOf(graph, id)) if (known.has(input)) reached.add(input);
    }
  };
  const known = new Set(ids);
  for (const id of await readByRuns(
    history,
    ids.filter((id) => !wholly.has(id)),
    idleSince,
  ))
    wholly.add(id);
  const reads = [...readings, ...assumed];
  revive([...wholly, ...reads.map(({ dataset }) => dataset)]);
  for (const { dataset, columns } of reads)
    if (columns.some(({ column }) => column === ANY_COLUMN)) wholly.add(dataset);
  // Whoever reads a table may well do so through the view over it.
  revive([...conduits].filter((id) => restsOn(graph, id, conduits, live)));
  // A dashboard shows all that it has.
  for (const { id, kind } of records)
    if (live.has(id) && (conduits.has(id) || (kind !== "table" && kind !== "view"))) wholly.add(id);
  const omissions = new Map(
    records.flatMap(({ namespace }, index) => {
      const omits = found[index]?.window.omits;
      return omits ? [[namespace, omits] as const] : [];
    }),
  );
  return {
    usage,
    live,
    readings,
    assumed,
    omissions,
    isLive: liveColumns(graph, live, wholly, reads),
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
  usage: ReadonlyMap<DatasetId, Usage>,
): Set<DatasetId> {
  const ids = records.filter(isLookml).map(({ id }) => id);
  const models = new Set(ids.filter((id) => !usage.has(id)));
  const reached = new Set(ids.filter((id) => usage.has(id)));
  for (const id of reached)
    for (const input of inputsOf(graph, id)) if (models.has(input)) reached.add(input);
  return new Set([...reached].filter((id) => models.has(id)));
}

function restsOn(
  graph: LineageGraph,
  conduit: DatasetId,
  conduits: ReadonlySet<DatasetId>,
  live: ReadonlySet<DatasetId>,
): boolean {
  const reached = new Set([conduit]);
  for (const id of reached) if (conduits.has(id)) for (const input of inputsOf(graph, id)) reached.add(input);
  return [...reached].some((id) => live.has(id) && !conduits.has(id));
}

function inputsOf(graph: LineageGraph, id: DatasetId): DatasetId[] {
  return graph.writers(id).flatMap(({ inputs }) => inputs);
}

/** It first ran after the logs end, so they could not have seen it read. */
function isYounger(graph: LineageGraph, id: DatasetId, { window }: Usage): boolean {
  const writers = graph.writers(id);
  const isObserved = (origin: string): boolean => origin === "run" || origin === "log";
  return (
    writers.length > 0 &&
    writers.every(({ origin, firstSeen }) => isObserved(origin) && firstSeen > window.to)
  );
}

/** A run that names no output leaves no lineage, and has read its inputs all the same. */
async function readByRuns(history: History, ids: readonly DatasetId[], since: string): Promise<DatasetId[]> {
  if ((await history.runs({ limit: 1 })).total === 0) return [];
  const read: DatasetId[] = [];
  for (const id of ids) {
    const { items } = await history.runs({ reading: id, limit: RUNS_LOOKED_AT });
    const isUse = ({ outputs, inputs, updatedAt }: (typeof items)[number]): boolean =>
      outputs.length === 0 &&
      updatedAt >= since &&
      !inputs.some(({ assertions, freshness }) => assertions || freshness);
    if (items.some(isUse)) read.push(id);
  }
  return read;
}

function keyOf(dataset: DatasetId, column: string | null): string {
  return column === null || column === ANY_COLUMN
    ? `${dataset}`
    : `${dataset}:${rootOf(column).toLowerCase()}`;
}

/** A column lives if it is read, or bears on a column that lives or on the rows of a dataset that does. */
function liveColumns(
  graph: LineageGraph,
  live: ReadonlySet<DatasetId>,
  wholly: Set<DatasetId>,
  readings: readonly ColumnsRead[],
): Liveness["isLive"] {
  const nodes = [...live].flatMap((id) => graph.nodes(id));
  const byKey = groupBy(nodes, ({ dataset, column }) => keyOf(dataset, column));
  const keys = new Set([
    ...Array.from(live, (id) => keyOf(id, null)),
    ...nodes.flatMap(({ dataset, column }) => (wholly.has(dataset) ? keyOf(dataset, column) : [])),
    ...readings.flatMap(({ dataset, columns }) => columns.map(({ column }) => keyOf(dataset, column))),
  ]);
  const mark = ({ dataset, column }: GraphNode): void => {
    keys.add(keyOf(dataset, column));
    if (column !== ANY_COLUMN || wholly.has(dataset) || !live.has(dataset)) return;
    wholly.add(dataset);
    for (const node of graph.nodes(dataset)) keys.add(keyOf(dataset, node.column));
  };
  for (const key of keys) {
    for (const node of byKey.get(key) ?? [])
      for (const link of graph.linksInto(node.id)) if (!link.inert) mark(link.from);
  }
  return (dataset, column) => wholly.has(dataset) || keys.has(keyOf(dataset, column));
}
