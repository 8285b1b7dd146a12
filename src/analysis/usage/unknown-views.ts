import type { LineageGraph } from "../../graph/graph.js";
import { neighbours } from "../../graph/order.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { compareText, groupBy, reachable } from "../../model/knowledge/collections.js";
import { dialectOfNamespace, environmentKey, namespaceKey } from "../../model/knowledge/names.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import { listFirst } from "../../model/list-first.js";
import { isSystemTable } from "../../model/system-tables.js";
import type { Reading } from "../../model/usage.js";
import type { Doubt, Liveness } from "./liveness.js";

/** Something that is in use, and that is or may be a view whose definition no source gave. */
interface UnknownView {
  readonly record: DatasetRecord;
  /** When a log first showed it being read, as ISO. */
  readonly firstRead: string | undefined;
}

const MOST_NAMED = 5;

/**
 * A log of SQL text names the view that a query reads, and not the tables beneath. If the view was made before
 * the log began, any table that it could rest on may be read through it.
 */
export function doubtsFromUnknownViews(
  graph: LineageGraph,
  records: readonly DatasetRecord[],
  liveness: Liveness,
): Doubt[] {
  const { usage, live } = liveness;
  const readings = groupBy(liveness.readings, ({ dataset }) => dataset);
  const assumed = new Set(liveness.assumed.map(({ dataset }) => dataset));
  const isRead = (id: DatasetId): boolean =>
    readings.has(id) || assumed.has(id) || graph.readers(id).some(({ output }) => live.has(output));
  return [...groupBy(records, warehouseKey).values()].flatMap((own) => {
    const views = own
      .filter((record) => live.has(record.id) && mayBeUnknownView(graph, record))
      .filter(({ id }) => isRead(id))
      .map((record) => ({ record, firstRead: firstRead(graph, record.id, readings.get(record.id) ?? []) }));
    const candidates = own.filter(
      ({ id }) => usage.get(id)?.source === "log" && !usage.get(id)?.window.beneathViews,
    );
    const beneath = new Set<DatasetId>();
    const telling: UnknownView[] = [];
    for (const view of candidates.length > 0 ? views.sort(byLikelihood(readings)) : []) {
      // Once all is in doubt, another view can add only its name, and a walk from each of thousands is slow.
      const isSettled = telling.length >= MOST_NAMED && beneath.size === candidates.length;
      const possible = isSettled ? [] : possibleSources(graph, view, candidates, liveness);
      for (const id of possible) beneath.add(id);
      if (isSettled || possible.length > 0) telling.push(view);
    }
    if (beneath.size === 0) return [];
    const reads = Array.from(beneath, (dataset) => ({ dataset, columns: [{ column: ANY_COLUMN }] }));
    return { reads, explain: async () => [gapAbout(telling)] };
  });
}

export function warehouseKey({ namespace, environment }: DatasetRecord): string {
  return JSON.stringify([namespaceKey(namespace), environmentKey(environment)]);
}

/** A view of PostgreSQL reads only its own database. A name that has no database may be in any. */
function isOutOfReach(view: DatasetRecord, table: DatasetRecord): boolean {
  const [own, other] = [view.name.split(".").at(-3), table.name.split(".").at(-3)];
  return own !== undefined && other !== undefined && own !== other;
}

/** A name that is only ever read could be a table or a view. A definition, a catalog or a write settles which. */
export function mayBeUnknownView(graph: LineageGraph, { id, kind, partial, name }: DatasetRecord): boolean {
  const mayBeView = kind === "view" || (kind === "table" && partial && !name.endsWith("*"));
  return mayBeView && graph.writers(id).length === 0 && !isSystemTable(name.toLowerCase().split("."));
}

function firstRead(graph: LineageGraph, id: DatasetId, readings: readonly Reading[]): string | undefined {
  return [
    ...readings.flatMap(({ tally }) => tally.users.flatMap(({ firstAt }) => firstAt ?? [])),
    ...graph.readers(id).flatMap(({ origin, firstSeen }) => (origin === "log" ? firstSeen : [])),
  ].sort()[0];
}

/** Known views first, and then what people query: a name that only feeds jobs is most often a loaded table. */
function byLikelihood(readings: ReadonlyMap<DatasetId, unknown>): (a: UnknownView, b: UnknownView) => number {
  const rank = ({ record }: UnknownView): number =>
    record.kind === "view" ? 0 : readings.has(record.id) ? 1 : 2;
  return (a, b) => rank(a) - rank(b) || compareText(a.record.name, b.record.name);
}

/** A view rests neither on what is made from it, nor on a table that was first created after the view was read. */
function possibleSources(
  graph: LineageGraph,
  { record, firstRead: readAt }: UnknownView,
  candidates: readonly DatasetRecord[],
  { usage }: Liveness,
): DatasetId[] {
  const downstream = reachable([record.id], (id) =>
    id === record.id || usage.has(id) ? neighbours(graph, id, "downstream") : [],
  );
  const isNewer = (id: DatasetId): boolean => {
    const createdAt = usage.get(id)?.createdAt;
    if (createdAt === undefined || readAt === undefined || createdAt <= readAt) return false;
    return graph.writers(id).every(({ firstSeen }) => firstSeen > readAt);
  };
  const isPostgres = dialectOfNamespace(record.namespace) === "postgres";
  return candidates
    .filter(
      (table) =>
        !downstream.has(table.id) && !isNewer(table.id) && !(isPostgres && isOutOfReach(record, table)),
    )
    .map(({ id }) => id);
}

function gapAbout(views: readonly UnknownView[]): Gap {
  const listed = listFirst(
    views.map(({ record }) => record.name),
    MOST_NAMED,
  );
  const [first] = views;
  const subject =
    views.length > 1
      ? `${listed} are in use, and their definitions are unknown. Any that is a view`
      : `${listed} is in use, and its definition is unknown. ${first?.record.kind === "view" ? "This view" : "If it is a view, it"}`;
  const history =
    dialectOfNamespace(first?.record.namespace ?? "") === "snowflake" ? ", or ACCESS_HISTORY" : "";
  return {
    code: "unknown-view",
    message: `${subject} may read tables that no logged query names.`,
    fix: `Scan the CREATE VIEW or CREATE TABLE of each, such as a dump of the schema${history}.`,
    dataset: first?.record.name,
  };
}
