/** Lineage between whole tables: which jobs wait for a dataset, whichever of its columns they read. */
import type { DatasetId, DerivationId, GraphNode, Link } from "../model/graph.js";
import { ANY_COLUMN } from "../model/lineage.js";
import type { LineageGraph } from "./graph.js";
import { WAITS } from "./layout.js";
import { extend, isCertain, type Path } from "./path.js";
import type { WalkRules } from "./walk.js";

/** One link to each job that reads the dataset. */
export function tableLinks(graph: LineageGraph, dataset: DatasetId): Link[] {
  const readers = graph.readers(dataset);
  // Nearly every job has a link from its input's rows, which saves reading the links of every column.
  let links = bestLinks(graph, [...graph.nodesAt(dataset, null), ...graph.nodesAt(dataset, ANY_COLUMN)]);
  if (links.filter(isCertain).length < readers.length) links = bestLinks(graph, graph.nodes(dataset));
  // A BI model does not wait for a table that only some fields need. Those who use such a field read it too.
  const models = new Set(readers.flatMap((job) => (job.traits.fieldwise ? job.id : [])));
  return links.filter((link) => !models.has(link.derivation) || feedsWhole(link));
}

export function feedsWhole({ to }: Link): boolean {
  return to.column === null || to.column === ANY_COLUMN;
}

function bestLinks(graph: LineageGraph, nodes: readonly GraphNode[]): Link[] {
  const merit = (link: Link): number => 2 * Number(isCertain(link)) + Number(link.to.column === null);
  const best = new Map<DerivationId, Link>();
  for (const link of nodes.flatMap((node) => graph.linksFrom(node.id))) {
    const known = best.get(link.derivation);
    if (!known || merit(link) > merit(known)) best.set(link.derivation, link);
  }
  return [...best.values()];
}

export function crossTable(path: Path, link: Link): Path {
  return extend(path, link, link.to, isCertain(link));
}

/** From each dataset to those that wait for it. */
export function waitingDownstream(graph: LineageGraph): WalkRules {
  return {
    byTable: true,
    plainEdges: WAITS,
    follow: (from) =>
      tableLinks(graph, from.dataset)
        .filter((link) => link.to.dataset !== from.dataset)
        .map((link) => crossTable(from, link)),
  };
}
