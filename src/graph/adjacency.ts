/**
 * The graph's edges as integers, in both directions. Only the edges into a dataset are stored. Those that leave it are
 * gathered from its readers when a walk first needs them, so a new reader of a much-used table rewrites one row only.
 */
import type { DatasetId, NodeId } from "../model/graph.js";
import { IntList } from "../model/knowledge/int-list.js";
import { ANY_COLUMN } from "../model/lineage.js";
import type { Datasets, Entry } from "./datasets.js";
import { type Incoming, readIncoming } from "./incoming.js";
import {
  CERTAIN,
  CONNECTED,
  DATASET,
  EDGE_FLAGS,
  EDGE_SIZE,
  END_EDGE,
  FIRST_EDGE,
  IN_FLAGS,
  IN_FROM,
  IN_JOB,
  IN_SIZE,
  IN_TO,
  INDIRECT,
  JOB,
  MARK,
  NODE_SIZE,
  ONLY_NAMED,
  PLAIN_COLUMN,
  PLAIN_TABLE,
  ROW,
  TARGET,
  USED,
  WAITS,
} from "./layout.js";
import { Nodes } from "./nodes.js";

/** The rows of one reader that come from the dataset in hand. */
interface Range {
  readonly reader: Entry;
  readonly rows: Int32Array;
  readonly start: number;
  readonly end: number;
}

/** A mark holds a walk's number above two flags. */
const MOST_WALKS = 2 ** 28;

export class Adjacency {
  readonly nodes: Nodes;
  /** The outgoing edges of all connected datasets. Those of one node lie together: DIRECT first, then by target. */
  readonly edges = new IntList(1024);
  readonly #incoming: (Incoming | undefined)[] = [];
  /** By dataset, its readers. A dataset is connected while it has a list here. */
  readonly #readers: (readonly DatasetId[] | undefined)[] = [];
  #staleEdges = 0;
  #walks = 0;

  constructor(private readonly datasets: Datasets) {
    this.nodes = new Nodes(datasets);
  }

  incoming(dataset: DatasetId): Incoming {
    while (this.#incoming.length <= dataset) this.#incoming.push(undefined);
    this.#incoming[dataset] ??= readIncoming(this.datasets.entry(dataset), this.datasets, this.nodes);
    return this.#incoming[dataset];
  }

  /** Gathers the edges that leave a dataset, unless that is done. Gives the datasets whose jobs read or name it. */
  connect(dataset: DatasetId): readonly DatasetId[] {
    while (this.#readers.length <= dataset) this.#readers.push(undefined);
    const known = this.#readers[dataset];
    if (known) return known;
    const readers = this.datasets
      .possibleReadersOf(dataset)
      .filter(
        (reader) => this.incoming(reader.id).starts.has(dataset) || this.#sourcesOf(reader).includes(dataset),
      );
    const ranges = readers.flatMap((reader) => this.#rangeFrom(dataset, reader) ?? []);
    const rowsNode = this.nodes.named(dataset, null);
    this.#layOut(dataset, ranges);
    this.#flagPlainColumns(dataset);
    if (this.#flagWaits(rowsNode, ranges)) this.nodes.flag(rowsNode, PLAIN_TABLE);
    this.#readers[dataset] = readers.map(({ id }) => id);
    return this.#readers[dataset];
  }

  /** A number above any that is in a node's `MARK`. */
  startWalk(): number {
    if (this.#walks === MOST_WALKS) {
      const { data, length } = this.nodes.table;
      for (let node = 0; node < length; node += NODE_SIZE) data[node + MARK] = 0;
      this.#walks = 0;
    }
    return ++this.#walks;
  }

  /** The room of edges that were gathered anew is never used again, so in the end it is cheaper to start afresh. */
  get isMostlyStale(): boolean {
    return this.#staleEdges > 1e6 + this.edges.length / 2;
  }

  /** Forgets all that rested on a dataset's earlier row. Gives the datasets whose links may now differ. */
  replace(before: Entry | undefined, after: Entry | undefined): Set<DatasetId> {
    const changed = new Set<DatasetId>();
    const rewire = (entry: Entry | undefined): void => {
      if (!entry) return;
      if (entry.id < this.#incoming.length) this.#incoming[entry.id] = undefined;
      for (const id of [entry.id, ...this.#sourcesOf(entry)]) changed.add(id);
    };
    const isRespelled = before?.record !== after?.record && spellings(before) !== spellings(after);
    if (before && isRespelled) {
      this.nodes.forgetSchema(before.id);
      for (const reader of this.datasets.possibleReadersOf(before.id)) rewire(reader);
    }
    if (isRespelled || before?.wiring !== after?.wiring) for (const entry of [before, after]) rewire(entry);
    for (const id of changed) this.#disconnect(id);
    return changed;
  }

  #sourcesOf({ wiring }: Entry): DatasetId[] {
    return wiring.jobs.flatMap((job) => job.sources.map(({ key }) => this.datasets.idOf(key)));
  }

  #disconnect(dataset: DatasetId): void {
    if (!this.#readers[dataset]) return;
    this.#readers[dataset] = undefined;
    this.nodes.clearFlags(dataset, CONNECTED | PLAIN_COLUMN | PLAIN_TABLE | USED);
    const { table } = this.nodes;
    for (const node of this.nodes.of(dataset)) {
      this.#staleEdges += table.at(node + END_EDGE) - table.at(node + FIRST_EDGE);
      table.data.fill(0, node + FIRST_EDGE, node + END_EDGE + 1);
    }
  }

  #rangeFrom(dataset: DatasetId, reader: Entry): Range | undefined {
    const { rows, starts } = this.incoming(reader.id);
    const start = starts.get(dataset);
    if (start === undefined) return undefined;
    const nodes = this.nodes.table.data;
    let end = start;
    while (end < rows.length && nodes[(rows[end + IN_FROM] ?? 0) + DATASET] === dataset) end += IN_SIZE;
    return { reader, rows, start, end };
  }

  /** A counting sort by the node that each edge leaves. */
  #layOut(dataset: DatasetId, ranges: readonly Range[]): void {
    const nodes = this.nodes.table.data;
    for (const { rows, start, end } of ranges) {
      for (let row = start; row < end; row += IN_SIZE) {
        const from = rows[row + IN_FROM] ?? 0;
        this.nodes.flag(from, USED);
        if (rows[row + IN_FLAGS] !== ONLY_NAMED)
          nodes[from + END_EDGE] = (nodes[from + END_EDGE] ?? 0) + EDGE_SIZE;
      }
    }
    for (const node of this.nodes.of(dataset)) {
      nodes[node + FIRST_EDGE] = nodes[node + END_EDGE] = this.edges.extend(nodes[node + END_EDGE] ?? 0);
      this.nodes.flag(node, CONNECTED);
    }
    const edges = this.edges.data;
    for (const type of [0, INDIRECT]) {
      for (const { rows, start, end } of ranges) {
        for (let row = start; row < end; row += IN_SIZE) {
          const flags = rows[row + IN_FLAGS] ?? 0;
          if ((flags & (INDIRECT | ONLY_NAMED)) !== type) continue;
          const from = rows[row + IN_FROM] ?? 0;
          const edge = nodes[from + END_EDGE] ?? 0;
          edges[edge + TARGET] = rows[row + IN_TO] ?? 0;
          edges[edge + EDGE_FLAGS] = flags;
          edges[edge + JOB] = rows[row + IN_JOB] ?? 0;
          edges[edge + ROW] = row;
          nodes[from + END_EDGE] = edge + EDGE_SIZE;
        }
      }
    }
  }

  /** Flags the columns whose edges mean just what they say, so that a walk need not look at their names. */
  #flagPlainColumns(dataset: DatasetId): void {
    const { nodes, edges } = this;
    const { table } = nodes;
    const sharing = new Map<number, number>();
    for (const node of nodes.of(dataset)) {
      if (nodes.columnOf(node) === ANY_COLUMN && table.at(node + END_EDGE) > table.at(node + FIRST_EDGE))
        return;
      sharing.set(nodes.rootOf(node), (sharing.get(nodes.rootOf(node)) ?? 0) + 1);
    }
    for (const node of nodes.of(dataset)) {
      const column = nodes.columnOf(node);
      let isPlain = sharing.get(nodes.rootOf(node)) === 1 && column !== ANY_COLUMN;
      for (
        let edge = table.at(node + FIRST_EDGE);
        isPlain && edge < table.at(node + END_EDGE);
        edge += EDGE_SIZE
      )
        isPlain = nodes.columnOf(edges.at(edge + TARGET)) !== ANY_COLUMN;
      if (isPlain) nodes.flag(node, PLAIN_COLUMN);
    }
  }

  /**
   * Nearly every job has a certain edge from its input's rows to its output's. This flags one for each job, and tells
   * whether they stand for all jobs that have edges from the dataset.
   */
  #flagWaits(rowsNode: NodeId, ranges: readonly Range[]): boolean {
    const { nodes, edges } = this;
    const dataset = nodes.datasetOf(rowsNode);
    const jobs = new Set<number>();
    for (const { reader, rows, start, end } of ranges) {
      if (reader.wiring.jobs.some(({ fieldwise }) => fieldwise)) return false;
      for (let row = start; row < end && reader.id !== dataset; row += IN_SIZE)
        if (rows[row + IN_FLAGS] !== ONLY_NAMED) jobs.add(rows[row + IN_JOB] ?? 0);
    }
    const end = nodes.table.at(rowsNode + END_EDGE);
    for (let edge = nodes.table.at(rowsNode + FIRST_EDGE); edge < end; edge += EDGE_SIZE) {
      const flags = edges.at(edge + EDGE_FLAGS);
      if (
        flags & CERTAIN &&
        nodes.columnOf(edges.at(edge + TARGET)) === null &&
        jobs.delete(edges.at(edge + JOB))
      )
        edges.data[edge + EDGE_FLAGS] = flags | WAITS;
    }
    return jobs.size === 0;
  }
}

/** The edges of a dataset's readers rest on how it spells its columns, and its sources order theirs by its name. */
function spellings(entry: Entry | undefined): string | undefined {
  const { namespace, name, environment, columns } = entry?.record ?? {};
  return columns && JSON.stringify([namespace, name, environment, columns.map((column) => column.name)]);
}
