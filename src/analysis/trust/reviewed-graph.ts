import { FilteredGraph } from "../../graph/filtered-graph.js";
import type { LineageGraph } from "../../graph/graph.js";
import type { DatasetId, DerivationRecord, GraphNode, Link, NodeId, ReadLink } from "../../model/graph.js";
import { append, compareText, unique, uniqueBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import type { EdgeReview } from "../../model/trust.js";
import {
  covers,
  currentReviews,
  endText,
  isEnd,
  isInferred,
  type PlacedReview,
  placeReview,
} from "./review.js";

export const REJECTED_EDGE = "rejected-edge";

/** The graph with its owners' reviews applied. */
export function withReviews(graph: LineageGraph, all: readonly EdgeReview[]): LineageGraph {
  const reviews = currentReviews(all);
  return reviews.length === 0 ? graph : new ReviewedGraph(graph, reviews);
}

/** A review costs nothing until a question meets one of its two ends. */
class ReviewedGraph extends FilteredGraph {
  /** What confirmations add where lineage had named no columns. */
  readonly #addedNodes = new Map<DatasetId, GraphNode[]>();
  readonly #addedFrom = new Map<NodeId, Link[]>();
  readonly #addedInto = new Map<NodeId, Link[]>();
  readonly #addedReads = new Map<NodeId, ReadLink[]>();
  /** For each end of each rejection that was met. */
  readonly #gaps: Gap[] = [];
  readonly #byName = new Map<string, EdgeReview[]>();
  readonly #tried = new Set<EdgeReview>();
  readonly #met = new Set<DatasetId>();
  /** By the dataset that is read, newest first. */
  readonly #placed = new Map<DatasetId, PlacedReview[]>();

  constructor(base: LineageGraph, reviews: readonly EdgeReview[]) {
    super(base);
    for (const review of reviews)
      for (const name of unique([review.from.dataset, review.to.dataset])) append(this.#byName, name, review);
  }

  override isFiltered(dataset: DatasetId): boolean {
    this.#meet(dataset);
    return this.#placed.has(dataset) || super.isFiltered(dataset);
  }

  override nodes(dataset: DatasetId): readonly GraphNode[] {
    return this.#withAddedNodes(dataset, super.nodes(dataset));
  }

  override targets(dataset: DatasetId): readonly GraphNode[] {
    return this.#withAddedNodes(dataset, super.targets(dataset));
  }

  override linksFrom(node: NodeId): readonly Link[] {
    return super.linksFrom(node).concat(this.#addedFrom.get(node) ?? []);
  }

  override linksInto(node: NodeId): readonly Link[] {
    return super.linksInto(node).concat(this.#addedInto.get(node) ?? []);
  }

  override reads(node: NodeId): readonly ReadLink[] {
    return super.reads(node).concat(this.#addedReads.get(node) ?? []);
  }

  override readsByWriters(dataset: DatasetId): readonly ReadLink[] {
    const jobs = new Set(this.writers(dataset).map(({ id }) => id));
    const added = [...this.#addedReads.values()].flat().filter(({ derivation }) => jobs.has(derivation));
    return super.readsByWriters(dataset).concat(added);
  }

  override looseGaps(): readonly Gap[] {
    return [...super.looseGaps(), ...this.#gaps];
  }

  protected override filterLinks(links: readonly Link[]): readonly Link[] {
    return links.flatMap((link) => {
      if (!isInferred(link)) return link;
      this.#meet(link.from.dataset);
      return this.#judged(link) ?? [];
    });
  }

  protected override filterReads(reads: readonly ReadLink[]): readonly ReadLink[] {
    return reads.flatMap((read) => {
      if (read.certainty === "exact") return read;
      this.#meet(read.node.dataset);
      const placed = (this.#placed.get(read.node.dataset) ?? []).find(
        ({ review, links }) =>
          covers(review.from, read.node) && links.some(({ derivation }) => derivation === read.derivation),
      );
      if (!placed) return read;
      const left = placed.between
        .filter((link) => link.derivation === read.derivation && link.from.id === read.node.id)
        .flatMap((link) => this.#judged(link) ?? []);
      const isConfirmed =
        left.length > 0 ? left.some((link) => !isInferred(link)) : placed.review.decision === "confirm";
      if (isConfirmed) return { ...read, certainty: "exact" };
      return left.length > 0 ? read : [];
    });
  }

  /** A job no longer reads a dataset all of whose links to it were rejected. */
  protected override filterJob(job: DerivationRecord): DerivationRecord {
    this.#meet(job.output);
    const inputs = job.inputs.filter((input) => {
      const between = this.#placed.get(input)?.find(({ to }) => to.id === job.output)?.between ?? [];
      const own = between.filter(({ derivation }) => derivation === job.id);
      return own.length === 0 || own.some((link) => !isInferred(link) || this.#judged(link));
    });
    return inputs.length === job.inputs.length ? job : { ...job, inputs };
  }

  #withAddedNodes(dataset: DatasetId, own: readonly GraphNode[]): readonly GraphNode[] {
    this.#meet(dataset);
    const added = this.#addedNodes.get(dataset);
    if (!added) return own;
    return uniqueBy([...own, ...added], ({ id }) => id).sort((a, b) =>
      compareText(a.column ?? "", b.column ?? ""),
    );
  }

  #meet(dataset: DatasetId): void {
    if (this.#met.has(dataset)) return;
    this.#met.add(dataset);
    const record = this.dataset(dataset);
    for (const review of [record, ...record.aliases].flatMap(({ name }) => this.#byName.get(name) ?? [])) {
      if (this.#tried.has(review) || !(isEnd(record, review.from) || isEnd(record, review.to))) continue;
      this.#tried.add(review);
      this.#place(review);
    }
  }

  /** Nothing, for a rejected link. */
  #judged(link: Link): Link | undefined {
    const reviews = (this.#placed.get(link.from.dataset) ?? []).flatMap(({ review, to }) =>
      to.id === link.to.dataset ? review : [],
    );
    const latest = reviews.find(({ from, to }) => covers(from, link.from) && covers(to, link.to));
    const isOpen = link.from.column === ANY_COLUMN;
    if (latest?.decision === "reject") return undefined;
    const cleared = reviews.flatMap(({ decision, from, to }) =>
      isOpen && decision === "reject" && to.column === null ? (from.column ?? []) : [],
    );
    return {
      ...link,
      ...(latest && link.subtype !== "OPAQUE" && { certainty: "exact" }),
      ...(cleared.length > 0 && { except: [...(link.except ?? []), ...cleared] }),
    };
  }

  #place(review: EdgeReview): void {
    const placed = placeReview(this.base, review);
    if (!placed?.links.length) return;
    append(this.#placed, placed.from.id, placed);
    this.#placed.get(placed.from.id)?.sort((a, b) => Date.parse(b.review.at) - Date.parse(a.review.at));
    if (review.decision === "reject") {
      for (const { name } of [placed.from, placed.to])
        this.#gaps.push({ ...rejection(review), dataset: name });
      return;
    }
    const vague = placed.links.find(
      ({ subtype, from }) =>
        subtype === "OPAQUE" || (from.column === ANY_COLUMN && review.from.column !== null),
    );
    if (vague) this.#spellOut(placed, vague);
  }

  /** Makes certain just what the owner said. The other columns stay as unknown as they were. */
  #spellOut({ review, from, to }: PlacedReview, { derivation, at }: Link): void {
    const evidence = { derivation, certainty: "exact", ...(at && { at }) } as const;
    const add = (link: Link): void => {
      append(this.#addedFrom, link.from.id, link);
      append(this.#addedInto, link.to.id, link);
    };
    add({
      from: this.#node(from.id, null),
      to: this.#node(to.id, null),
      type: "INDIRECT",
      subtype: "ROWS",
      ...evidence,
    });
    if (review.from.column === null) return;
    const node = this.#node(from.id, review.from.column);
    append(this.#addedReads, node.id, { node, written: false, ...evidence });
    if (review.to.column === null) return;
    const target = this.#node(to.id, review.to.column);
    add({
      from: node,
      to: target,
      type: "DIRECT",
      subtype: "TRANSFORMATION",
      exposure: "unknown",
      ...evidence,
    });
  }

  #node(dataset: DatasetId, column: string | null): GraphNode {
    const known = [...this.base.nodes(dataset), ...(this.#addedNodes.get(dataset) ?? [])];
    const node = known.find((each) => each.column?.toLowerCase() === column?.toLowerCase()) ?? {
      ...{ id: this.adjacency.nodes.named(dataset, column), dataset, column },
    };
    append(this.#addedNodes, dataset, node);
    return node;
  }
}

function rejection({ from, to, owner, reason, at }: EdgeReview): Gap {
  return {
    code: REJECTED_EDGE,
    message:
      `The inferred edge from ${endText(from)} to ${endText(to)} is left out, with all that lies beyond it: ` +
      `${owner} rejected it on ${at.slice(0, 10)} (${reason}).`,
    fix: "`knockon review FROM TO reset` brings it back.",
  };
}
