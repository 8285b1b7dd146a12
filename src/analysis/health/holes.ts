/** Which columns lie downstream of a place where the path of columns is lost. */
import type { LineageGraph } from "../../graph/graph.js";
import {
  CARRIES_DATA,
  EDGE_FLAGS,
  EDGE_SIZE,
  END_EDGE,
  FIRST_EDGE,
  PLAIN_COLUMN,
  TARGET,
} from "../../graph/layout.js";
import { rootOf } from "../../graph/names.js";
import { NodeValues } from "../../graph/node-values.js";
import type { DatasetId, Link, NodeId } from "../../model/graph.js";
import { ANY_COLUMN, type Place } from "../../model/lineage.js";
import { forEachGivingWay } from "../../model/pace.js";
import type { Estate, Holding } from "./estate.js";

/** Where the path of columns is lost. */
export interface Hole {
  readonly asset: Holding;
  readonly why: string;
  readonly fix: string;
  readonly at?: Place | undefined;
}

export interface HoleFinder {
  inAsset(asset: Holding): Hole | undefined;
  inLink(asset: Holding, link: Link): Hole | undefined;
}

export interface HolesBehind {
  /** The nearest hole upstream of each dataset that has one. */
  readonly datasets: ReadonlyMap<DatasetId, Hole>;
  /** The same for each column of a dataset, by its name in lower case. `*` stands for every column. */
  byColumn(dataset: DatasetId): Map<string, Hole>;
}

/** One pass downstream from all holes at once, so the cost does not grow with the number of critical assets. */
export async function holesBehind(
  graph: LineageGraph,
  estate: Estate,
  finder: HoleFinder,
): Promise<HolesBehind> {
  const { nodes } = graph.adjacency;
  const datasets = new Map<DatasetId, Hole>();
  /** The nodes in the order in which they are reached, and the hole of each. `positions` count from 1. */
  const [reached, holes, positions] = [[] as NodeId[], [] as Hole[], new NodeValues()];
  const reach = (node: NodeId, hole: Hole): void => {
    if (positions.get(node) > 0 || !estate.has(nodes.datasetOf(node))) return;
    positions.set(node, reached.push(node));
    holes.push(hole);
  };
  await forEachGivingWay(estate.values(), (asset) => {
    for (const link of asset.doubtfulLinks) {
      const hole = link.inert ? undefined : finder.inLink(asset, link);
      if (hole) reach(link.to.id, hole);
    }
    const whole = finder.inAsset(asset);
    if (!whole) return;
    datasets.set(asset.id, whole);
    for (const node of graph.nodes(asset.id)) reach(node.id, whole);
  });
  await forEachGivingWay(reached, (node) => {
    const [dataset, hole] = [nodes.datasetOf(node), holes[positions.get(node) - 1]];
    if (!hole) return;
    if (!datasets.has(dataset)) datasets.set(dataset, hole);
    for (const next of nodesAfter(graph, node)) reach(next, hole);
  });
  return {
    datasets,
    byColumn(dataset) {
      const own = datasets.has(dataset)
        ? Array.from(nodes.of(dataset), (node) => positions.get(node) - 1)
        : [];
      const byColumn = new Map<string, Hole>();
      for (const index of own.sort((a, b) => a - b)) {
        const [column, hole] = [nodes.columnOf(reached[index] ?? 0), holes[index]];
        if (hole && column !== null) byColumn.set(rootOf(column).toLowerCase(), hole);
      }
      return byColumn;
    },
  };
}

/** The nodes that share a node's values, and those that take them. */
function nodesAfter(graph: LineageGraph, node: NodeId): NodeId[] {
  const { nodes, edges } = graph.adjacency;
  const [dataset, column] = [nodes.datasetOf(node), nodes.columnOf(node)];
  graph.adjacency.connect(dataset);
  if (nodes.has(node, PLAIN_COLUMN) && !graph.isFiltered(dataset)) {
    const targets: NodeId[] = [];
    for (
      let edge = nodes.table.at(node + FIRST_EDGE);
      edge < nodes.table.at(node + END_EDGE);
      edge += EDGE_SIZE
    )
      if (edges.at(edge + EDGE_FLAGS) & CARRIES_DATA) targets.push(edges.at(edge + TARGET));
    return targets;
  }
  // Unknown columns may be any of the named ones, and a struct holds its fields.
  const sharing = column === ANY_COLUMN ? graph.nodes(dataset) : graph.nodesAt(dataset, column);
  return [...sharing, ...graph.linksFrom(node).flatMap(({ inert, to }) => (inert ? [] : to))].map(
    ({ id }) => id,
  );
}
