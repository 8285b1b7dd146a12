import { compareRecords } from "../graph/datasets.js";
import type { LineageGraph } from "../graph/graph.js";
import { relatives } from "../graph/order.js";
import { edgeOf } from "../graph/path.js";
import type { Column, DatasetKind, QualifiedName, Tier } from "../model/dataset.js";
import type { DatasetId, DatasetRecord, GraphNode, Link } from "../model/graph.js";
import { compareText, unique, uniqueBy, type Writable } from "../model/knowledge/collections.js";
import type { Edge, Gap, Ref } from "../model/lineage.js";
import type { Origin } from "../model/observation.js";
import { columnNames } from "./asset/resolve.js";
import type { Context } from "./context.js";
import { sortedGaps } from "./gaps/order.js";
import type { Stewards } from "./stewardship.js";
import { REJECTED_EDGE } from "./trust/reviewed-graph.js";

export interface ExportedDataset extends QualifiedName {
  readonly kind: DatasetKind;
  readonly columns: Column[];
  /** It may have more columns than these. */
  readonly partial: boolean;
  readonly tier: Tier;
  readonly owners: string[];
  readonly tags: string[];
  readonly aliases: QualifiedName[];
  readonly description?: string;
  readonly environment?: string;
  readonly freshWithinSeconds?: number;
  /** It was dropped, and current lineage still reads it. */
  readonly dropped?: boolean;
}

export interface ExportedEdge extends Edge {
  /** Datasets of different environments may share a name. */
  readonly from: Ref & { readonly environment?: string };
  readonly to: Ref & { readonly environment?: string };
  readonly origins: Origin[];
  readonly jobs: QualifiedName[];
}

/** Sorted, and with no ids or times of scans, so that equal lineage gives equal text. */
export interface Graph {
  readonly datasets: ExportedDataset[];
  readonly edges: ExportedEdge[];
  readonly gaps: Gap[];
}

const ENDS = ["from", "to"] as const;

export function compareNames(a: QualifiedName, b: QualifiedName): number {
  return compareText(a.namespace, b.namespace) || compareText(a.name, b.name);
}

/** A graph whose datasets and edges are made as they are read, and kept by nothing. It lasts as long as its question. */
export interface GraphStream {
  readonly datasets: Iterable<ExportedDataset>;
  readonly edges: Iterable<ExportedEdge>;
}

/**
 * The whole graph, or the part of it that is upstream or downstream of one dataset. Call `findGaps` last: a rejected
 * edge becomes a gap when one of its ends is read.
 */
export function streamGraph(
  { graph, stewards }: Context,
  around?: DatasetId,
): GraphStream & { findGaps(): Gap[] } {
  const records =
    around === undefined ? graph.allDatasets() : relativesOf(graph, around).sort(compareRecords);
  const ids = new Set(records.map((record) => record.id));
  function* datasets(): Generator<ExportedDataset> {
    const environment = (record: DatasetRecord): string => stewards.apply(record).environment ?? "";
    for (const record of records.toSorted(
      (a, b) => compareNames(a, b) || compareText(environment(a), environment(b)),
    ))
      yield describeDataset(graph, stewards, record);
  }
  function* edges(): Generator<ExportedEdge> {
    for (const id of ids)
      yield* mergedEdges(
        graph,
        graph.readLinksInto(id).filter(({ from }) => ids.has(from.dataset)),
      );
  }
  return {
    datasets: { [Symbol.iterator]: datasets },
    edges: { [Symbol.iterator]: edges },
    findGaps: () =>
      sortedGaps([
        ...records.flatMap((record) => graph.writers(record.id).flatMap((job) => job.gaps)),
        ...graph
          .looseGaps()
          .filter((gap) => around === undefined || gap.unbounded || gap.code === REJECTED_EDGE),
      ]),
  };
}

function relativesOf(graph: LineageGraph, dataset: DatasetId): DatasetRecord[] {
  const ids = new Set([
    ...relatives(graph, [dataset], "downstream"),
    ...relatives(graph, [dataset], "upstream"),
  ]);
  return Array.from(ids, (id) => graph.dataset(id));
}

export function describeDataset(
  graph: LineageGraph,
  stewards: Stewards,
  record: DatasetRecord,
): ExportedDataset {
  const { dataset: name, namespace, ...summary } = stewards.summarise(record);
  const { description } = stewards.apply(record);
  const listed = new Map(record.columns.map((column) => [column.name, column]));
  const names = record.partial ? columnNames(graph, record) : [...listed.keys()];
  return {
    namespace,
    name,
    ...summary,
    ...(description && { description }),
    aliases: record.aliases.toSorted(compareNames),
    columns: names.map((column) => listed.get(column) ?? { name: column }),
    partial: record.partial,
    ...(record.dropped && { dropped: true }),
  };
}

/** One edge for all the sources that state it. */
export function mergedEdges(graph: LineageGraph, links: readonly Link[]): ExportedEdge[] {
  const compareEnds = (a: GraphNode, b: GraphNode): number =>
    (a.dataset === b.dataset ? 0 : compareRecords(graph.dataset(a.dataset), graph.dataset(b.dataset))) ||
    compareText(a.column ?? "", b.column ?? "");
  const compareLinks = (a: Link, b: Link): number =>
    compareEnds(a.to, b.to) || compareEnds(a.from, b.from) || compareText(a.subtype, b.subtype);
  const groups: [Link, ...Link[]][] = [];
  for (const link of links.toSorted(compareLinks)) {
    const last = groups.at(-1);
    if (last && compareLinks(last[0], link) === 0) last.push(link);
    else groups.push([link]);
  }
  return groups.map((group) => mergeLinks(graph, group));
}

/** Key by key, since spreading costs more than all else in a large export. */
function mergeLinks(graph: LineageGraph, group: readonly [Link, ...Link[]]): ExportedEdge {
  const best = group.reduce((a, b) => (compareEvidence(graph, a, b) <= 0 ? a : b));
  const edge = edgeOf(graph, best) as Writable<ExportedEdge>;
  for (const end of ENDS) {
    const { environment } = graph.dataset(best[end].dataset);
    if (environment) edge[end] = { ...edge[end], environment };
  }
  const { job, origins } = graph.derivation(best.derivation);
  edge.origins = origins.length > 1 ? origins.toSorted(compareText) : [...origins];
  edge.jobs = [job];
  if (group.length === 1) return edge;
  const derivations = group.map((link) => graph.derivation(link.derivation));
  edge.origins = unique(derivations.flatMap((each) => each.origins)).sort(compareText);
  edge.jobs = uniqueBy(
    derivations.map((each) => each.job),
    ({ namespace, name }) => JSON.stringify([namespace, name]),
  ).sort(compareNames);
  return edge;
}

function compareEvidence(graph: LineageGraph, a: Link, b: Link): number {
  const [first, second] = [graph.derivation(a.derivation), graph.derivation(b.derivation)];
  return (
    compareText(a.certainty, b.certainty) ||
    Number(a.inert ?? false) - Number(b.inert ?? false) ||
    compareText(first.origin, second.origin) ||
    compareNames(first.job, second.job)
  );
}
