import type { DatasetId, Link, NodeId } from "../model/graph.js";
import { compareText, ensure } from "../model/knowledge/collections.js";
import type { Datasets, Entry } from "./datasets.js";
import {
  compareColumns,
  flagsFor,
  type InputTopology,
  OPAQUE,
  subtypeIn,
  type Topology,
} from "./edge-set.js";
import type { SourceWiring } from "./index-row.js";
import {
  CARRIES_DATA,
  CERTAIN,
  IN_FLAGS,
  IN_SIZE,
  IN_TO,
  INERT,
  JOB_HAS_GAPS,
  ONLY_NAMED,
  POSSIBLE,
  SUBTYPE_BITS,
} from "./layout.js";
import { rootOf } from "./names.js";
import type { Nodes } from "./nodes.js";

/** All edges into one dataset, from all of its jobs. */
export interface Incoming {
  /** Laid out as `layout.ts` says, and sorted by the dataset that they leave and then by the column that they enter. */
  readonly rows: Int32Array;
  /** By the dataset that they leave, where its rows start. They end where another dataset's start. */
  readonly starts: ReadonlyMap<DatasetId, number>;
  /** The nodes that the jobs write, even where a filter or finer lineage has taken their edges away. */
  readonly targets: readonly NodeId[];
}

/** Turns the edge sets of a dataset's jobs into edges between nodes. */
export function readIncoming({ id, wiring, firstJob }: Entry, datasets: Datasets, nodes: Nodes): Incoming {
  const bySource = new Map<DatasetId, { rows: number[]; isMixed: boolean }>();
  const written: NodeId[] = [];
  for (const [index, job] of wiring.jobs.entries()) {
    const [columns, ...inputs]: Topology = JSON.parse(datasets.source.topology(job.set));
    const targets = columns.map((column) => nodes.spelled(id, column));
    for (const target of targets) written.push(target);
    const shared = { targets, job: firstJob + index, flags: job.hasGaps ? JOB_HAS_GAPS : 0 };
    const byName = numberInputs(inputs);
    for (const source of job.sources) {
      const input = byName.get(source.name ?? source.key);
      if (!input) continue;
      const dataset = datasets.idOf(source.key);
      const own = ensure(bySource, dataset, () => ({ rows: [], isMixed: false }));
      own.isMixed = own.rows.length > 0 && (own.isMixed || !source.noEdges);
      addRows(own.rows, datasets.entry(dataset), source, input, shared, nodes);
    }
  }
  const rows = new Int32Array([...bySource.values()].reduce((sum, own) => sum + own.rows.length, 0));
  const starts = new Map<DatasetId, number>();
  let start = 0;
  for (const [dataset, own] of bySource) {
    if (own.rows.length > 0) starts.set(dataset, start);
    rows.set(own.isMixed ? sortedByTarget(own.rows, nodes) : own.rows, start);
    start += own.rows.length;
  }
  return { rows, starts, targets: wiring.jobs.length > 1 ? [...new Set(written)] : written };
}

/** The links that a filter has left, as rows. Their ends go by the names that the filter shows. */
export function linksAsRows(links: readonly Link[], nodes: Nodes): Int32Array {
  return Int32Array.from(
    links.flatMap((link) => {
      const ends = [link.from, link.to].map(({ dataset, column }) => nodes.named(dataset, column));
      return [...ends, withImpliedFlags(flagsFor(link)), link.derivation, 0];
    }),
  );
}

function withImpliedFlags(flags: number): number {
  // Table-level lineage pairs every input of a job with every output, so even its tables may be unrelated.
  const isCertain = !(flags & POSSIBLE) && (flags & SUBTYPE_BITS) !== OPAQUE;
  return flags | (isCertain ? CERTAIN : 0) | (flags & INERT ? 0 : CARRIES_DATA);
}

interface NumberedInput {
  readonly topology: InputTopology;
  /** The number of its first edge within the set. */
  readonly firstOrdinal: number;
}

function numberInputs(inputs: readonly InputTopology[]): Map<string, NumberedInput> {
  const byName = new Map<string, NumberedInput>();
  let firstOrdinal = 0;
  for (const topology of inputs) {
    byName.set(topology[0], { topology, firstOrdinal });
    firstOrdinal += topology[3].length / 3;
  }
  return byName;
}

function addRows(
  rows: number[],
  { id, record }: Entry,
  { doubtful, noEdges, unconfirmed, aligned = [] }: SourceWiring,
  { topology: [, columns, named, edges], firstOrdinal }: NumberedInput,
  { targets, job, flags: jobFlags }: { targets: readonly NodeId[]; job: number; flags: number },
  nodes: Nodes,
): void {
  const known = unconfirmed && new Set(record.columns.map(({ name }) => rootOf(name).toLowerCase()));
  const absent = new Set<string | null>(
    unconfirmed?.filter((name) => !known?.has(rootOf(name).toLowerCase())),
  );
  const sources = columns.map((column) => nodes.spelled(id, column));
  const hasEdge = columns.map(() => false);
  for (let edge = 0; edge < edges.length && !noEdges; edge += 3) {
    const from = edges[edge] ?? 0;
    if (absent.size > 0 && absent.has(columns[from] ?? null)) continue;
    const flags = withImpliedFlags((edges[edge + 2] ?? 0) | jobFlags | (doubtful ? POSSIBLE : 0));
    rows.push(sources[from] ?? 0, targets[edges[edge + 1] ?? 0] ?? 0, flags, job, firstOrdinal + edge / 3);
    hasEdge[from] = true;
  }
  for (let column = 0; column < named; column++)
    if (!hasEdge[column]) rows.push(sources[column] ?? 0, 0, ONLY_NAMED, job, 0);
  for (const column of aligned) rows.push(nodes.spelled(id, column), 0, ONLY_NAMED, job, 0);
}

/** Each edge set is stored in this order, so only the edges of several jobs need sorting. */
function sortedByTarget(rows: readonly number[], nodes: Nodes): number[] {
  return Array.from({ length: rows.length / IN_SIZE }, (_, row) =>
    rows.slice(row * IN_SIZE, (row + 1) * IN_SIZE),
  )
    .sort(
      (a, b) =>
        compareColumns(nodes.columnOf(a[IN_TO] ?? 0), nodes.columnOf(b[IN_TO] ?? 0)) ||
        compareText(subtypeIn(a[IN_FLAGS] ?? 0), subtypeIn(b[IN_FLAGS] ?? 0)),
    )
    .flat();
}
