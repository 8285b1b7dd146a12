import type { Direction, LineageGraph } from "../graph/graph.js";
import { hasSuffix } from "../graph/names.js";
import { jobsOnward } from "../graph/order.js";
import type { DatasetId, DatasetRecord } from "../model/graph.js";
import type { Gap } from "../model/lineage.js";
import { withAcceptances } from "./gaps/accepted.js";
import { relevantGaps, type Subject } from "./gaps/relevance.js";
import { pairWithNamesakes } from "./namesakes.js";
import type { Stewards } from "./stewardship.js";
import { unknownSchemaGaps } from "./unknown-schemas.js";

export interface Walked extends Pick<Subject, "datasets" | "derivations" | "columnsOf"> {
  readonly direction: Direction;
  /** At least those of `datasets` that are queries. By default, all are looked at. */
  readonly queries?: readonly DatasetId[];
  /** Datasets that the walk did not start from, but that the answer also says something of. */
  readonly alsoAbout?: readonly DatasetId[];
  /** Downstream, the datasets whose writers the change would fail. Upstream, every writer matters. */
  readonly written?: readonly DatasetId[];
  /** Gaps that the walk met outside the graph. */
  readonly met?: readonly Gap[];
}

/** What could make an answer incomplete, the likeliest first. */
export function blindSpots(graph: LineageGraph, stewards: Stewards, walked: Walked): Gap[] {
  const { direction, derivations, columnsOf, alsoAbout = [], written = [], met = [] } = walked;
  const datasets = walked.datasets.concat(alsoAbout);
  const isDownstream = direction === "downstream";
  const subject = { datasets, derivations, columnsOf, readersMatter: isDownstream };
  return withAcceptances(
    [
      ...relevantGaps(graph, { ...subject, written: isDownstream ? written : datasets }),
      ...met,
      ...splitIdentities(graph, stewards, walked.datasets, direction),
      ...(isDownstream ? tablesOfQueries(graph, walked) : []),
    ],
    stewards.acceptances(),
  );
}

/** Where one table seems to go by two names, the walk stops at one and the lineage goes on from the other. */
function splitIdentities(
  graph: LineageGraph,
  stewards: Stewards,
  reached: readonly DatasetId[],
  direction: Direction,
): Gap[] {
  const namesakes = pairWithNamesakes(graph, reached);
  if (namesakes.length === 0) return [];
  const reachedIds = new Set(reached);
  const unreached = namesakes.filter(([, twin]) => !reachedIds.has(twin.id));
  const pairs = unreached
    .filter(([table, twin]) => mayBeOne(stewards, table, twin))
    .map(([table, twin]) => ({ table, twin }));
  const gaps = pairs
    .filter(({ twin }) => jobsOnward(graph, twin.id, direction).length > 0)
    .map(({ table, twin }) => ({
      code: "split-identity",
      message:
        `${table.name} in ${table.namespace} may be the same table as ${twin.name} in ${twin.namespace}, ` +
        `whose ${direction === "downstream" ? "consumers" : "sources"} are not in this answer.`,
      fix: aliasFix(table, twin),
      dataset: table.name,
    }));
  return [...gaps, ...unknownSchemaGaps(graph, unreached, direction)];
}

/** Many runners make the table `orders` from a bare SELECT in `orders.sql`, and nothing in the SQL says so. */
function tablesOfQueries(graph: LineageGraph, { datasets, queries = datasets }: Walked): Gap[] {
  const scripts = queries.flatMap((id) => {
    const query = graph.dataset(id);
    const stem = query.kind === "query" && /([^/.]+)\.sql$/i.exec(query.name)?.[1];
    return stem ? { query, stem } : [];
  });
  if (scripts.length === 0) return [];
  const reached = new Set(datasets);
  const gaps: Gap[] = [];
  for (const { query, stem } of scripts) {
    const tables = graph.datasetsEndingIn(stem).filter(({ id }) => !reached.has(id));
    if (tables.length === 0) continue;
    const inputs = new Set(graph.writers(query.id).flatMap((job) => job.inputs));
    for (const { id, name, namespace, partial, at } of tables) {
      const isUndefined = partial && !at && graph.writers(id).length === 0;
      if (!isUndefined || namespace !== query.namespace || inputs.has(id)) continue;
      if (graph.readers(id).length === 0) continue;
      gaps.push({
        code: "split-identity",
        message: `${query.name} may be what makes ${name}, whose consumers are not in this answer.`,
        fix: "If so, set `select_defines_table: true` for its source in knockon.yml, and scan again.",
        dataset: query.name,
      });
    }
  }
  return gaps;
}

export function aliasFix(shown: DatasetRecord, other: DatasetRecord): string {
  return `If so, add to knockon.yml and scan again: aliases: [[${aliasEntry(shown)}, ${aliasEntry(other)}]]`;
}

function aliasEntry({ namespace, name }: DatasetRecord): string {
  return `{ namespace: ${JSON.stringify(namespace)}, name: ${JSON.stringify(name)} }`;
}

export function mayBeOne(stewards: Stewards, a: DatasetRecord, b: DatasetRecord): boolean {
  if ([a.kind, b.kind].some((kind) => kind === "test" || kind === "query")) return false;
  // A BI tool reads production, where the schema often has another name than in the scanned code.
  const isStray = (a.borrowed === true) !== (b.borrowed === true);
  const namesFit = hasSuffix(a.name, b.name) || hasSuffix(b.name, a.name);
  if (!isStray && (a.namespace === b.namespace || !namesFit)) return false;
  const [first, second] = [a, b].map((dataset) => stewards.apply(dataset).environment);
  return first === undefined || second === undefined || first === second;
}
