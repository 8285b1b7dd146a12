import type { LineageGraph } from "../graph/graph.js";
import { relatives } from "../graph/order.js";
import { edgeOf, refOf } from "../graph/path.js";
import type { Column, DatasetKind, QualifiedName, Tier } from "../model/dataset.js";
import type { DatasetId, DatasetRecord, GraphNode, Link } from "../model/graph.js";
import { append, compareText, uniqueBy } from "../model/knowledge/collections.js";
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

export function compareNames(a: QualifiedName, b: QualifiedName): number {
  return compareText(a.namespace, b.namespace) || compareText(a.name, b.name);
}

/** The whole graph, or the part of it that is upstream or downstream of one dataset. */
export function exportGraph({ graph, stewards }: Context, around?: DatasetId): Graph {
  const records = around === undefined ? graph.allDatasets() : relativesOf(graph, around);
  const ids = new Set(records.map((record) => record.id));
  const nodes = records.flatMap((record) => graph.nodes(record.id)).map((node) => node.id);
  const links = nodes.flatMap((id) => graph.linksFrom(id)).filter((link) => ids.has(link.to.dataset));
  const loose = graph.looseGaps();
  return {
    datasets: records
      .map((record) => describeDataset(graph, stewards, record))
      .sort((a, b) => compareNames(a, b) || compareText(a.environment ?? "", b.environment ?? "")),
    edges: mergedEdges(graph, links),
    gaps: sortedGaps([
      ...records.flatMap((record) => graph.writers(record.id)).flatMap((job) => job.gaps),
      ...loose.filter((gap) => around === undefined || gap.unbounded || gap.code === REJECTED_EDGE),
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
  const alike = new Map<string, Link[]>();
  for (const link of links) append(alike, `${link.from.id} ${link.to.id} ${link.subtype}`, link);
  const edges = [...alike.values()].map((group) => {
    const best = group.reduce((a, b) => (compareEvidence(graph, a, b) <= 0 ? a : b));
    const derivations = group.map((link) => graph.derivation(link.derivation));
    const jobs = derivations.map(({ job }) => job);
    return {
      ...edgeOf(graph, best),
      from: endOf(graph, best.from),
      to: endOf(graph, best.to),
      origins: [...new Set(derivations.flatMap(({ origins }) => origins))].sort(compareText),
      jobs: uniqueBy(jobs, ({ namespace, name }) => JSON.stringify([namespace, name])).sort(compareNames),
    };
  });
  return edges.sort(
    (a, b) => compareRefs(a.to, b.to) || compareRefs(a.from, b.from) || compareText(a.subtype, b.subtype),
  );
}

function endOf(graph: LineageGraph, node: GraphNode): ExportedEdge["from"] {
  const { environment } = graph.dataset(node.dataset);
  return { ...refOf(graph, node), ...(environment && { environment }) };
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

function compareRefs(a: ExportedEdge["from"], b: ExportedEdge["from"]): number {
  return (
    compareText(a.namespace ?? "", b.namespace ?? "") ||
    compareText(a.dataset ?? "", b.dataset ?? "") ||
    compareText(a.environment ?? "", b.environment ?? "") ||
    compareText(a.column ?? "", b.column ?? "")
  );
}
