import type {
  DatasetId,
  DatasetRecord,
  DerivationId,
  DerivationRecord,
  GraphNode,
  LineageGraph,
  Link,
  ReadLink,
} from "../model/graph.js";
import { append, compareText } from "../model/knowledge/collections.js";
import { isWithin, rootOf } from "./names.js";

/** A huge frontier is fetched in parts, between which a server can take events. */
const KEYS_AT_ONCE = 4000;

/** Fetches what a whole frontier lacks, and then answers without waiting. */
class Groups<T> {
  readonly #groups = new Map<number, T[]>();

  constructor(
    private readonly fetch: (keys: number[]) => Promise<T[]>,
    private readonly keysOf: (item: T) => readonly number[],
  ) {}

  async load(keys: Iterable<number>): Promise<void> {
    let due = new Map<number, T[]>();
    for (const key of keys) {
      if (this.#groups.has(key) || due.has(key)) continue;
      if (due.set(key, []).size < KEYS_AT_ONCE) continue;
      await this.#fill(due);
      due = new Map();
    }
    if (due.size > 0) await this.#fill(due);
  }

  async #fill(due: ReadonlyMap<number, T[]>): Promise<void> {
    const items = await this.fetch([...due.keys()]);
    for (const item of items) for (const key of this.keysOf(item)) due.get(key)?.push(item);
    for (const [key, group] of due) this.#groups.set(key, group);
  }

  of(key: number): readonly T[] {
    const group = this.#groups.get(key);
    if (!group) throw new Error(`Item ${key} of the graph was used before it was loaded.`);
    return group;
  }

  only(key: number): T {
    return this.of(key)[0] ?? missing(key);
  }
}

interface Records<T> {
  load(keys: Iterable<number>): Promise<void>;
  only(key: number): T;
}

function atHand<T>(find: (key: number) => T | undefined): Records<T> {
  return { load: async () => {}, only: (key) => find(key) ?? missing(key) };
}

function missing(key: number): never {
  throw new Error(`The graph refers to item ${key}, which it does not have.`);
}

/** Adds to jobs what holds only at the time of the question. */
export type AmendJobs = (jobs: DerivationRecord[]) => Promise<DerivationRecord[]>;

/** What one question has read of the graph, so that its several walks fetch nothing twice. */
export class GraphReader {
  readonly datasets: Records<DatasetRecord>;
  readonly nodes: Groups<GraphNode>;
  readonly linksFrom: Groups<Link>;
  readonly linksInto: Groups<Link>;
  readonly reads: Groups<ReadLink>;
  readonly derivations: Groups<DerivationRecord>;
  readonly readers: Groups<DerivationRecord>;
  readonly writers: Groups<DerivationRecord>;
  readonly #nodesByRoot = new Map<DatasetId, Map<string | null, GraphNode[]>>();

  constructor(
    readonly graph: LineageGraph,
    readonly amend?: AmendJobs,
  ) {
    const amended = async (found: Promise<DerivationRecord[]>): Promise<DerivationRecord[]> =>
      amend ? amend(await found) : found;
    this.datasets = graph.datasetWith
      ? atHand(graph.datasetWith.bind(graph))
      : new Groups(
          (ids) => graph.datasets(ids),
          (dataset) => [dataset.id],
        );
    this.nodes = new Groups(
      async (ids) =>
        (await graph.nodesOf(ids)).toSorted((a, b) => compareText(a.column ?? "", b.column ?? "")),
      (node) => [node.dataset],
    );
    this.linksFrom = new Groups(
      async (ids) => this.#inStableOrder(await graph.linksFrom(ids)),
      (link) => [link.from.id],
    );
    this.linksInto = new Groups(
      async (ids) => this.#inStableOrder(await graph.linksInto(ids)),
      (link) => [link.to.id],
    );
    this.reads = new Groups(
      (ids) => graph.readsOf(ids),
      (read) => [read.node.id],
    );
    this.derivations = new Groups(
      (ids) => amended(graph.derivations(ids)),
      (derivation) => [derivation.id],
    );
    this.readers = new Groups(
      (ids) => amended(graph.derivationsReading(ids)),
      (derivation) => derivation.inputs,
    );
    this.writers = new Groups(
      (ids) => amended(graph.derivationsWriting(ids)),
      (derivation) => [derivation.output],
    );
  }

  dataset(id: DatasetId): DatasetRecord {
    return this.datasets.only(id);
  }

  derivation(id: DerivationId): DerivationRecord {
    return this.derivations.only(id);
  }

  /** Loads the datasets' records and nodes. */
  async open(ids: readonly DatasetId[]): Promise<void> {
    await this.datasets.load(ids);
    await this.nodes.load(ids);
  }

  /** The nodes of this column, of the fields inside it and of those around it, but not of its siblings. */
  nodesAt(dataset: DatasetId, column: string | null): readonly GraphNode[] {
    const family = this.#families(dataset).get(column === null ? null : rootOf(column).toLowerCase()) ?? [];
    if (column === null) return family;
    return family.filter(
      ({ column: other }) =>
        other !== null &&
        (isWithin(other, column) || isWithin(column, other)) &&
        !this.#differByCase(dataset, rootOf(column), rootOf(other)),
    );
  }

  /** Tools spell one column in different cases, so case counts only where a table has both spellings. */
  #differByCase(dataset: DatasetId, a: string, b: string): boolean {
    if (a === b) return false;
    const { columns } = this.dataset(dataset);
    return [a, b].every((name) => columns.some((column) => column.name === name));
  }

  #families(dataset: DatasetId): Map<string | null, GraphNode[]> {
    let families = this.#nodesByRoot.get(dataset);
    if (!families) {
      families = new Map();
      for (const node of this.nodes.of(dataset)) {
        append(families, node.column === null ? null : rootOf(node.column).toLowerCase(), node);
      }
      this.#nodesByRoot.set(dataset, families);
    }
    return families;
  }

  /** Ids depend on the order of scans, and the path that an answer shows must not. */
  async #inStableOrder(links: readonly Link[]): Promise<Link[]> {
    await this.datasets.load(links.flatMap((link) => [link.from.dataset, link.to.dataset]));
    const compareNodes = (a: GraphNode, b: GraphNode): number =>
      (a.dataset === b.dataset
        ? 0
        : compareText(this.dataset(a.dataset).name, this.dataset(b.dataset).name) ||
          compareText(this.dataset(a.dataset).namespace, this.dataset(b.dataset).namespace)) ||
      Number(a.column === null) - Number(b.column === null) ||
      compareText(a.column ?? "", b.column ?? "");
    return links.toSorted(
      (a, b) =>
        compareText(a.type, b.type) ||
        compareNodes(a.to, b.to) ||
        compareNodes(a.from, b.from) ||
        compareText(a.subtype, b.subtype) ||
        compareText(a.at?.file ?? "\uffff", b.at?.file ?? "\uffff"),
    );
  }
}
