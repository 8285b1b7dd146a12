import type {
  DatasetId,
  DatasetRecord,
  DerivationId,
  DerivationRecord,
  GraphNode,
  Link,
  NodeId,
  ReadLink,
} from "../model/graph.js";
import { append, compareText, ensure, groupBy, type Writable } from "../model/knowledge/collections.js";
import { later } from "../model/knowledge/tallies.js";
import type { Gap } from "../model/lineage.js";
import type { OwnerObservation } from "../model/observation.js";
import type { FindUnreadCode } from "../model/unread/types.js";
import { Adjacency } from "./adjacency.js";
import { Datasets } from "./datasets.js";
import { compareColumns, type Details, decodeLink, decodeReads, type Topology } from "./edge-set.js";
import { LineageGraph, type StoredRule } from "./graph.js";
import type { GraphSource, IndexRow, StoredJob } from "./index-row.js";
import {
  EDGE_SIZE,
  END_EDGE,
  FIRST_EDGE,
  IN_FLAGS,
  IN_FROM,
  IN_JOB,
  IN_ORDINAL,
  IN_SIZE,
  IN_TO,
  ONLY_NAMED,
  ROW,
  TARGET,
  USED,
} from "./layout.js";

/** The objects that have been made for one dataset, each when it was first asked for. */
interface Objects {
  readonly byNode: Map<NodeId, GraphNode>;
  nodes?: readonly GraphNode[];
  targets?: readonly GraphNode[];
  writers?: readonly DerivationRecord[];
  /** By job. */
  details?: (Details | undefined)[];
  /** The links into it, by their row. */
  links?: (Link | undefined)[];
  linksInto?: Map<NodeId, Link[]>;
  /** What its jobs name in other datasets. */
  reads?: Map<NodeId, ReadLink[]>;
}

/** Objects take ten times the room of integers, so a report on a whole estate cannot keep them all. */
const MOST_DATASETS_WITH_OBJECTS = 12_000;

/** The graph in the store's index. It reads the rows that a question meets, and keeps them for the next question. */
export class IndexedGraph extends LineageGraph {
  readonly datasets: Datasets;
  readonly adjacency: Adjacency;
  readonly addsGaps = false;
  readonly recordChanges: readonly DatasetId[];
  readonly findUnreadCode: FindUnreadCode;
  /** Two generations, of which the older is dropped when the newer is full. */
  #objects = new Map<DatasetId, Objects>();
  #olderObjects = new Map<DatasetId, Objects>();

  constructor(private readonly source: GraphSource) {
    super();
    this.datasets = new Datasets(source);
    this.adjacency = new Adjacency(this.datasets);
    this.recordChanges = this.datasets.recordChanges;
    this.findUnreadCode = source.findUnreadCode;
  }

  /** Takes the rows that the source now has in another form, or no longer has. No question may be under way. */
  replaceRows(rows: ReadonlyMap<string, IndexRow | undefined>): void {
    const replaced = Array.from(rows, ([key, row]) => this.datasets.replace(key, row));
    for (const { before, after } of replaced) {
      const own = (before ?? after)?.id ?? 0;
      for (const id of this.adjacency.replace(before, after))
        for (const objects of [this.#objects, this.#olderObjects]) objects.delete(id);
      this.forgetJobs([own]);
    }
  }

  /** For when the times of their jobs have changed. By default, those of all datasets. */
  forgetJobs(datasets: Iterable<DatasetId> = [...this.#objects.keys(), ...this.#olderObjects.keys()]): void {
    for (const id of datasets) {
      const objects = this.#objects.get(id) ?? this.#olderObjects.get(id);
      if (objects) objects.writers = undefined;
    }
  }

  dataset(id: DatasetId): DatasetRecord {
    return this.datasets.entry(id).record;
  }

  allDatasets(): readonly DatasetRecord[] {
    return this.datasets.listed();
  }

  datasetsEndingIn(lastPart: string): readonly DatasetRecord[] {
    return this.datasets.endingIn(lastPart.toLowerCase());
  }

  namesakes(id: DatasetId): readonly DatasetRecord[] {
    return this.datasets.namesakes(id);
  }

  async datasetsHolding(
    texts: readonly string[],
    most?: number,
  ): Promise<readonly DatasetRecord[] | undefined> {
    const keys = await this.source.keysHolding(texts, most);
    return keys === "all" ? this.allDatasets() : keys && this.datasets.listedWithKeys(keys);
  }

  nodes(dataset: DatasetId): readonly GraphNode[] {
    const { adjacency } = this;
    const objects = this.#objectsOf(dataset);
    if (objects.nodes) return objects.nodes;
    adjacency.connect(dataset);
    const used = [...adjacency.nodes.of(dataset)].filter((node) => adjacency.nodes.has(node, USED));
    objects.nodes = this.#sortedNodes([...used, ...adjacency.incoming(dataset).targets]);
    return objects.nodes;
  }

  targets(dataset: DatasetId): readonly GraphNode[] {
    const objects = this.#objectsOf(dataset);
    objects.targets ??= this.#sortedNodes(this.adjacency.incoming(dataset).targets);
    return objects.targets;
  }

  linksFrom(node: NodeId): readonly Link[] {
    const { nodes } = this.adjacency;
    this.adjacency.connect(nodes.datasetOf(node));
    const links: Link[] = [];
    for (
      let edge = nodes.table.at(node + FIRST_EDGE);
      edge < nodes.table.at(node + END_EDGE);
      edge += EDGE_SIZE
    )
      links.push(this.linkAt(edge));
    return links;
  }

  linkAt(edge: number): Link {
    const { edges, nodes } = this.adjacency;
    return this.#link(nodes.datasetOf(edges.at(edge + TARGET)), edges.at(edge + ROW));
  }

  linksInto(node: NodeId): readonly Link[] {
    const dataset = this.adjacency.nodes.datasetOf(node);
    const objects = this.#objectsOf(dataset);
    if (!objects.linksInto) {
      const { rows } = this.adjacency.incoming(dataset);
      objects.linksInto = new Map();
      for (let row = 0; row < rows.length; row += IN_SIZE)
        if (rows[row + IN_FLAGS] !== ONLY_NAMED)
          append(objects.linksInto, rows[row + IN_TO] ?? 0, this.#link(dataset, row));
      for (const links of objects.linksInto.values()) links.sort(this.#bySource);
    }
    return objects.linksInto.get(node) ?? [];
  }

  readLinksInto(dataset: DatasetId): readonly Link[] {
    const { rows } = this.adjacency.incoming(dataset);
    const { wiring, firstJob } = this.datasets.entry(dataset);
    const details = wiring.jobs.map(({ set }): Details => JSON.parse(this.source.details(set)));
    const links: Link[] = [];
    for (let row = 0; row < rows.length; row += IN_SIZE) {
      const own = details[(rows[row + IN_JOB] ?? 0) - firstJob];
      if (own && rows[row + IN_FLAGS] !== ONLY_NAMED) links.push(this.#decode(rows, row, own));
    }
    return links.sort((a, b) => compareText(a.to.column ?? "", b.to.column ?? "") || this.#bySource(a, b));
  }

  edgesInto(dataset: DatasetId): Int32Array {
    return this.adjacency.incoming(dataset).rows;
  }

  reads(node: NodeId): readonly ReadLink[] {
    return this.adjacency.connect(this.adjacency.nodes.datasetOf(node)).flatMap((reader) => {
      const objects = this.#objectsOf(reader);
      objects.reads ??= groupBy(this.readsByWriters(reader), (read) => read.node.id);
      return objects.reads.get(node) ?? [];
    });
  }

  readsByWriters(dataset: DatasetId): readonly ReadLink[] {
    const { wiring, firstJob } = this.datasets.entry(dataset);
    const reads: ReadLink[] = [];
    for (const [index, { set, sources }] of wiring.jobs.entries()) {
      const derivation = firstJob + index;
      const topology: Topology = JSON.parse(this.source.topology(set));
      const details: Details = JSON.parse(this.source.details(set));
      const positions = new Map(topology.slice(1).map(([name], input) => [name, input]));
      for (const { key, name = key, doubtful } of sources) {
        const named = decodeReads(topology, details, positions.get(name) ?? -1);
        for (const { column, isCertain, written, at } of named) {
          const node = this.#spelledNode(key, column);
          const certainty = isCertain && !doubtful ? "exact" : "possible";
          reads.push(
            at ? { node, derivation, certainty, written, at } : { node, derivation, certainty, written },
          );
        }
      }
    }
    return reads;
  }

  derivation(id: DerivationId): DerivationRecord {
    const output = this.datasets.outputOf(id);
    const job = this.writers(output.id)[id - output.firstJob];
    if (!job) throw new Error(`The graph refers to job ${id}, which its index does not have.`);
    return job;
  }

  readers(dataset: DatasetId): readonly DerivationRecord[] {
    return this.adjacency
      .connect(dataset)
      .flatMap((reader) => this.writers(reader).filter(({ inputs }) => inputs.includes(dataset)));
  }

  override readersWithGaps(dataset: DatasetId): readonly DerivationRecord[] {
    const hasGaps = (reader: DatasetId): boolean =>
      this.datasets.entry(reader).wiring.jobs.some((job) => job.hasGaps);
    return this.adjacency.connect(dataset).some(hasGaps) ? super.readersWithGaps(dataset) : [];
  }

  writers(dataset: DatasetId): readonly DerivationRecord[] {
    const objects = this.#objectsOf(dataset);
    if (!objects.writers) {
      const { row, firstJob } = this.datasets.entry(dataset);
      const jobs: StoredJob[] = JSON.parse(row.jobs);
      objects.writers = jobs.map((job, index) => this.#derivation(job, firstJob + index, dataset));
    }
    return objects.writers;
  }

  looseGaps(): readonly Gap[] {
    return this.source.notes.gaps;
  }

  rules(): readonly StoredRule[] {
    return this.source.notes.rules;
  }

  owners(): readonly OwnerObservation[] {
    return this.source.notes.owners;
  }

  isFiltered(): boolean {
    return false;
  }

  #objectsOf(dataset: DatasetId): Objects {
    const known = this.#objects.get(dataset);
    if (known) return known;
    const objects = this.#olderObjects.get(dataset) ?? { byNode: new Map() };
    if (this.#objects.size >= MOST_DATASETS_WITH_OBJECTS)
      [this.#olderObjects, this.#objects] = [this.#objects, new Map()];
    this.#objects.set(dataset, objects);
    return objects;
  }

  #node(id: NodeId): GraphNode {
    const { nodes } = this.adjacency;
    const dataset = nodes.datasetOf(id);
    return ensure(this.#objectsOf(dataset).byNode, id, () => ({ id, dataset, column: nodes.columnOf(id) }));
  }

  #sortedNodes(ids: readonly NodeId[]): GraphNode[] {
    return Array.from(new Set(ids), (id) => this.#node(id)).sort((a, b) =>
      compareText(a.column ?? "", b.column ?? ""),
    );
  }

  #link(dataset: DatasetId, row: number): Link {
    const objects = this.#objectsOf(dataset);
    const { rows } = this.adjacency.incoming(dataset);
    objects.links ??= new Array(rows.length / IN_SIZE);
    const link =
      objects.links[row / IN_SIZE] ?? this.#decode(rows, row, this.#details(rows[row + IN_JOB] ?? 0));
    objects.links[row / IN_SIZE] = link;
    return link;
  }

  #decode(rows: Int32Array, row: number, details: Details): Link {
    return decodeLink(
      this.#node(rows[row + IN_FROM] ?? 0),
      this.#node(rows[row + IN_TO] ?? 0),
      rows[row + IN_JOB] ?? 0,
      rows[row + IN_FLAGS] ?? 0,
      rows[row + IN_ORDINAL] ?? 0,
      details,
    );
  }

  #details(job: DerivationId): Details {
    const { id, wiring, firstJob } = this.datasets.outputOf(job);
    const objects = this.#objectsOf(id);
    objects.details ??= [];
    const details =
      objects.details[job - firstJob] ??
      JSON.parse(this.source.details(wiring.jobs[job - firstJob]?.set ?? ""));
    objects.details[job - firstJob] = details;
    return details;
  }

  readonly #bySource = (a: Link, b: Link): number => {
    const [first, second] = [this.dataset(a.from.dataset), this.dataset(b.from.dataset)];
    return (
      compareText(a.type, b.type) ||
      compareText(first.name, second.name) ||
      compareText(first.namespace, second.namespace) ||
      compareColumns(a.from.column, b.from.column) ||
      compareText(a.subtype, b.subtype) ||
      compareText(a.at?.file ?? "\uffff", b.at?.file ?? "\uffff")
    );
  };

  #spelledNode(key: string, column: string | null): GraphNode {
    return this.#node(this.adjacency.nodes.spelled(this.datasets.idOf(key), column));
  }

  #derivation(stored: StoredJob, id: DerivationId, output: DatasetId): DerivationRecord {
    const { job, origin, origins, mode, traits = {}, gaps = [], firstSeen, confirmed, hashes, at } = stored;
    const idOf = (key: string): DatasetId => this.datasets.idOf(key);
    const alignments = (stored.alignments ?? []).map((alignment) => ({
      ...alignment,
      sides: alignment.sides.map((side) => side.map(([key, column]) => this.#spelledNode(key, column))),
    }));
    const scannedAt = stored.document === undefined ? undefined : this.source.scannedAt(stored.document);
    const lastSeen =
      later(stored.lastSeen, scannedAt === undefined ? undefined : new Date(scannedAt).toISOString()) ?? "";
    const inputs = stored.inputs.map(idOf);
    const record: Writable<DerivationRecord> = {
      id,
      job,
      output,
      inputs,
      origin,
      origins,
      mode,
      traits,
      alignments,
      gaps,
      firstSeen,
      lastSeen,
      confirmed,
    };
    if (stored.spareShards) record.spareShards = stored.spareShards.map(idOf);
    if (hashes) record.hashes = hashes;
    if (at) record.at = at;
    return record;
  }
}
