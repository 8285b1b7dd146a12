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
import { ensure } from "../model/knowledge/collections.js";
import type { Gap } from "../model/lineage.js";
import type { OwnerObservation } from "../model/observation.js";
import type { FindUnreadCode } from "../model/unread/types.js";
import type { Adjacency } from "./adjacency.js";
import { LineageGraph, type StoredRule } from "./graph.js";
import { linksAsRows } from "./incoming.js";

/**
 * Another graph, with some of its links, reads and jobs left out or amended. Owners' reviews, limits on access and the
 * jobs that a check ignores are all filters. Each overrides the `filter` methods that it needs, and `isFiltered`.
 */
export abstract class FilteredGraph extends LineageGraph {
  readonly adjacency: Adjacency;
  readonly addsGaps: boolean;
  readonly recordChanges: readonly DatasetId[];
  readonly findUnreadCode: FindUnreadCode | undefined;
  readonly #jobs = new Map<DerivationId, DerivationRecord | null>();

  constructor(protected readonly base: LineageGraph) {
    super();
    this.adjacency = base.adjacency;
    this.addsGaps = base.addsGaps;
    this.recordChanges = base.recordChanges;
    this.findUnreadCode = base.findUnreadCode;
  }

  protected filterLinks(links: readonly Link[]): readonly Link[] {
    return links;
  }

  protected filterReads(reads: readonly ReadLink[]): readonly ReadLink[] {
    return reads;
  }

  /** Nothing, to leave the job out of `readers` and `writers`. It is asked once for each job. */
  protected filterJob(job: DerivationRecord): DerivationRecord | undefined {
    return job;
  }

  dataset(id: DatasetId): DatasetRecord {
    return this.base.dataset(id);
  }

  allDatasets(): readonly DatasetRecord[] {
    return this.base.allDatasets();
  }

  datasetsEndingIn(lastPart: string): readonly DatasetRecord[] {
    return this.base.datasetsEndingIn(lastPart);
  }

  namesakes(id: DatasetId): readonly DatasetRecord[] {
    return this.base.namesakes(id);
  }

  datasetsHolding(texts: readonly string[], most?: number): Promise<readonly DatasetRecord[] | undefined> {
    return this.base.datasetsHolding(texts, most);
  }

  nodes(dataset: DatasetId): readonly GraphNode[] {
    return this.base.nodes(dataset);
  }

  targets(dataset: DatasetId): readonly GraphNode[] {
    return this.base.targets(dataset);
  }

  linksFrom(node: NodeId): readonly Link[] {
    return this.filterLinks(this.base.linksFrom(node));
  }

  linksInto(node: NodeId): readonly Link[] {
    return this.filterLinks(this.base.linksInto(node));
  }

  readLinksInto(dataset: DatasetId): readonly Link[] {
    if (!this.#filtersLinksInto(dataset)) return this.filterLinks(this.base.readLinksInto(dataset));
    return this.linksIntoDataset(dataset);
  }

  edgesInto(dataset: DatasetId): Int32Array {
    if (!this.#filtersLinksInto(dataset)) return this.base.edgesInto(dataset);
    return linksAsRows(this.readLinksInto(dataset), this.adjacency.nodes);
  }

  linkAt(edge: number): Link {
    const [link] = this.filterLinks([this.base.linkAt(edge)]);
    if (!link) throw new Error("A filter left out a link of a dataset that it does not call filtered.");
    return link;
  }

  reads(node: NodeId): readonly ReadLink[] {
    return this.filterReads(this.base.reads(node));
  }

  readsByWriters(dataset: DatasetId): readonly ReadLink[] {
    return this.filterReads(this.base.readsByWriters(dataset));
  }

  derivation(id: DerivationId): DerivationRecord {
    const [job] = this.#filterJobs([this.base.derivation(id)]);
    if (!job) throw new Error(`Job ${id} is filtered out, and yet something refers to it.`);
    return job;
  }

  readers(dataset: DatasetId): readonly DerivationRecord[] {
    return this.#filterJobs(this.base.readers(dataset)).filter(({ inputs }) => inputs.includes(dataset));
  }

  writers(dataset: DatasetId): readonly DerivationRecord[] {
    return this.#filterJobs(this.base.writers(dataset));
  }

  looseGaps(): readonly Gap[] {
    return this.base.looseGaps();
  }

  rules(): readonly StoredRule[] {
    return this.base.rules();
  }

  owners(): readonly OwnerObservation[] {
    return this.base.owners();
  }

  isFiltered(dataset: DatasetId): boolean {
    return this.base.isFiltered(dataset);
  }

  #filtersLinksInto(dataset: DatasetId): boolean {
    return [...this.adjacency.incoming(dataset).starts.keys()].some((source) => this.isFiltered(source));
  }

  #filterJobs(jobs: readonly DerivationRecord[]): DerivationRecord[] {
    return jobs.flatMap((job) => ensure(this.#jobs, job.id, () => this.filterJob(job) ?? null) ?? []);
  }
}
