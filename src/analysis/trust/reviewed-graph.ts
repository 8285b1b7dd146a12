import { forwarding } from "../../graph/forward.js";
import type {
  DatasetId,
  DerivationRecord,
  GraphNode,
  LineageGraph,
  Link,
  NodeId,
  ReadLink,
} from "../../model/graph.js";
import { append, ensure, unique } from "../../model/knowledge/collections.js";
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

/** The graph with its owners' reviews applied. A review costs nothing until a question meets one of its ends. */
export function withReviews(graph: LineageGraph, all: readonly EdgeReview[]): LineageGraph {
  const reviews = currentReviews(all);
  if (reviews.length === 0) return graph;
  const reviewed = new Reviewed(graph, reviews);
  const jobs = async (found: Promise<DerivationRecord[]>): Promise<DerivationRecord[]> =>
    reviewed.jobs(await found);
  // The nodes that confirmations add have negative ids, which the graph beneath does not know.
  const known = (ids: readonly NodeId[]): NodeId[] => ids.filter((id) => id >= 0);
  const nodes = async (ids: readonly DatasetId[], found: Promise<GraphNode[]>): Promise<GraphNode[]> => {
    const own = await found;
    await reviewed.meet(ids);
    return [...own, ...unique(ids).flatMap((id) => reviewed.nodes.get(id) ?? [])];
  };
  return {
    ...forwarding(graph),
    datasetWith: graph.datasetWith?.bind(graph),
    namesakesOf: graph.namesakesOf?.bind(graph),
    datasetsHolding: graph.datasetsHolding?.bind(graph),
    nodesOf: (ids) => nodes(ids, graph.nodesOf(ids)),
    targetsOf: (ids) => nodes(ids, graph.targetsOf?.(ids) ?? graph.nodesOf(ids)),
    linksFrom: async (ids) => [
      ...(await reviewed.links(await graph.linksFrom(known(ids)))),
      ...unique(ids).flatMap((id) => reviewed.outgoing.get(id) ?? []),
    ],
    linksInto: async (ids) => [
      ...(await reviewed.links(await graph.linksInto(known(ids)))),
      ...unique(ids).flatMap((id) => reviewed.incoming.get(id) ?? []),
    ],
    readsOf: async (ids) => [
      ...(await reviewed.readsAmong(await graph.readsOf(known(ids)))),
      ...unique(ids).flatMap((id) => reviewed.reads.get(id) ?? []),
    ],
    derivations: (ids) => jobs(graph.derivations(ids)),
    derivationsWriting: (ids) => jobs(graph.derivationsWriting(ids)),
    derivationsReading: async (ids) => {
      const wanted = new Set(ids);
      return (await jobs(graph.derivationsReading(ids))).filter(({ inputs }) =>
        inputs.some((id) => wanted.has(id)),
      );
    },
    looseGaps: async () => [...(await graph.looseGaps()), ...reviewed.gaps],
  };
}

class Reviewed {
  /** What confirmations add where lineage had named no columns. */
  readonly nodes = new Map<DatasetId, GraphNode[]>();
  readonly outgoing = new Map<NodeId, Link[]>();
  readonly incoming = new Map<NodeId, Link[]>();
  readonly reads = new Map<NodeId, ReadLink[]>();
  /** For each end of each rejection that was met. */
  readonly gaps: Gap[] = [];
  readonly #byName = new Map<string, EdgeReview[]>();
  readonly #placing = new Map<EdgeReview, Promise<void>>();
  readonly #met = new Set<DatasetId>();
  /** By the dataset that is read, newest first. */
  readonly #placed = new Map<DatasetId, PlacedReview[]>();
  #lastNode = 0;

  constructor(
    private readonly graph: LineageGraph,
    reviews: readonly EdgeReview[],
  ) {
    for (const review of reviews)
      for (const name of unique([review.from.dataset, review.to.dataset])) append(this.#byName, name, review);
  }

  async meet(ids: readonly DatasetId[]): Promise<void> {
    const due = unique(ids).filter((id) => !this.#met.has(id));
    if (due.length === 0) return;
    for (const record of await this.graph.datasets(due)) {
      for (const review of [record, ...record.aliases].flatMap(({ name }) => this.#byName.get(name) ?? [])) {
        if (isEnd(record, review.from) || isEnd(record, review.to))
          await ensure(this.#placing, review, () => this.#place(review));
      }
    }
    for (const id of due) this.#met.add(id);
  }

  async links(links: readonly Link[]): Promise<Link[]> {
    await this.meet(links.filter(isInferred).map(({ from }) => from.dataset));
    return links.flatMap((link) => (isInferred(link) ? (this.#judged(link) ?? []) : link));
  }

  async readsAmong(reads: readonly ReadLink[]): Promise<ReadLink[]> {
    await this.meet(
      reads.filter(({ certainty }) => certainty === "possible").map(({ node }) => node.dataset),
    );
    return reads.flatMap((read) => {
      const own = (link: Link): boolean =>
        link.derivation === read.derivation && link.from.id === read.node.id;
      const placed = (this.#placed.get(read.node.dataset) ?? []).find(
        ({ review, links }) =>
          covers(review.from, read.node) && links.some(({ derivation }) => derivation === read.derivation),
      );
      if (!placed || read.certainty === "exact") return read;
      const left = placed.between.filter(own).flatMap((link) => this.#judged(link) ?? []);
      const isConfirmed =
        left.length > 0 ? left.some((link) => !isInferred(link)) : placed.review.decision === "confirm";
      if (isConfirmed) return { ...read, certainty: "exact" };
      return left.length > 0 ? read : [];
    });
  }

  /** A job no longer reads a dataset all of whose links to it were rejected. */
  async jobs(jobs: readonly DerivationRecord[]): Promise<DerivationRecord[]> {
    await this.meet(jobs.map(({ output }) => output));
    return jobs.map((job) => {
      const inputs = job.inputs.filter((input) => {
        const between = this.#placed.get(input)?.find(({ to }) => to.id === job.output)?.between ?? [];
        const own = between.filter(({ derivation }) => derivation === job.id);
        return own.length === 0 || own.some((link) => !isInferred(link) || this.#judged(link));
      });
      return inputs.length === job.inputs.length ? job : { ...job, inputs };
    });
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

  async #place(review: EdgeReview): Promise<void> {
    const placed = await placeReview(this.graph, review);
    if (!placed?.links.length) return;
    append(this.#placed, placed.from.id, placed);
    this.#placed.get(placed.from.id)?.sort((a, b) => Date.parse(b.review.at) - Date.parse(a.review.at));
    if (review.decision === "reject") {
      for (const { name } of [placed.from, placed.to])
        this.gaps.push({ ...rejection(review), dataset: name });
      return;
    }
    const vague = placed.links.find(
      ({ subtype, from }) =>
        subtype === "OPAQUE" || (from.column === ANY_COLUMN && review.from.column !== null),
    );
    if (vague) await this.#spellOut(placed, vague);
  }

  /** Makes certain just what the owner said. The other columns stay as unknown as they were. */
  async #spellOut({ review, from, to }: PlacedReview, { derivation, at }: Link): Promise<void> {
    const evidence = { derivation, certainty: "exact", ...(at && { at }) } as const;
    const add = (link: Link): void => {
      append(this.outgoing, link.from.id, link);
      append(this.incoming, link.to.id, link);
    };
    const rows = { from: await this.#node(from.id, null), to: await this.#node(to.id, null) };
    add({ ...rows, type: "INDIRECT", subtype: "ROWS", ...evidence });
    if (review.from.column === null) return;
    const node = await this.#node(from.id, review.from.column);
    append(this.reads, node.id, { node, written: false, ...evidence });
    if (review.to.column === null) return;
    const target = await this.#node(to.id, review.to.column);
    add({
      from: node,
      to: target,
      type: "DIRECT",
      subtype: "TRANSFORMATION",
      exposure: "unknown",
      ...evidence,
    });
  }

  async #node(dataset: DatasetId, column: string | null): Promise<GraphNode> {
    const nodes = [...(await this.graph.nodesOf([dataset])), ...(this.nodes.get(dataset) ?? [])];
    const known = nodes.find((node) => node.column?.toLowerCase() === column?.toLowerCase());
    if (known) return known;
    const node = { id: --this.#lastNode, dataset, column };
    append(this.nodes, dataset, node);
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
