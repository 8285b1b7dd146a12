import type { LineageGraph } from "../../graph/graph.js";
import { sharesFields } from "../../graph/names.js";
import { dependencyOrder } from "../../graph/order.js";
import { type ColumnRef, isBetter, type Path, startAt } from "../../graph/path.js";
import type { DatasetId } from "../../model/graph.js";
import { groupBy, unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import { walkColumnsUpstream, walkUpstream } from "../upstream.js";

/** The datasets and columns from which trouble can reach one column or table. */
export class Reach {
  readonly #paths: Map<DatasetId, Path[]>;

  constructor(paths: readonly Path[]) {
    this.#paths = groupBy(paths, (path) => path.dataset);
  }

  /** Without a column, whether any part of the dataset does. */
  has(dataset: DatasetId, column?: string): boolean {
    return this.#matching(dataset, column).length > 0;
  }

  pathTo(dataset: DatasetId, column?: string): Path | undefined {
    return this.#matching(dataset, column).reduce<Path | undefined>(
      (best, path) => (isBetter(path, best) ? path : best),
      undefined,
    );
  }

  #matching(dataset: DatasetId, wanted: string | undefined): Path[] {
    const paths = this.#paths.get(dataset) ?? [];
    if (wanted === undefined) return paths;
    return paths.filter(
      ({ column }) => column !== null && (column === ANY_COLUMN || sharesFields(column, wanted)),
    );
  }
}

/** All that is upstream of an asset. */
export interface Cone {
  /** The asset first, and every dataset before its sources. Where they form a cycle, one link is left out. */
  readonly order: readonly DatasetId[];
  readonly parents: ReadonlyMap<DatasetId, readonly DatasetId[]>;
  /** By table: a failure travels this way, whichever columns are used. */
  readonly tables: Reach;
  /** What its values are worked out from. */
  readonly values: Reach;
  /** That, and what decides its rows. */
  readonly all: Reach;
}

export function coneOf(graph: LineageGraph, asset: ColumnRef): Cone {
  const paths = walkUpstream(graph, { dataset: asset.dataset, column: null }, {});
  const sources = groupBy(paths, (path) => path.previous?.dataset);
  const parentsOf = (id: DatasetId): DatasetId[] =>
    unique((sources.get(id) ?? []).map((path) => path.dataset));
  const order = dependencyOrder([asset.dataset], (id) => parentsOf(id).reverse());
  const rank = new Map(order.map((id, index) => [id, index]));
  const all = reachOf(graph, asset, true);
  return {
    order,
    parents: new Map(
      order.map((id, index) => [id, parentsOf(id).filter((parent) => (rank.get(parent) ?? 0) > index)]),
    ),
    tables: new Reach(paths),
    values: asset.column === null ? all : reachOf(graph, asset, false),
    all,
  };
}

export function reachOf(graph: LineageGraph, start: ColumnRef, rows: boolean): Reach {
  if (start.column !== null) return new Reach(walkUpstream(graph, start, { rows }));
  const columns = graph.nodes(start.dataset).flatMap(({ column }) => column ?? []);
  return new Reach([
    startAt({ dataset: start.dataset, column: ANY_COLUMN }),
    ...walkColumnsUpstream(
      graph,
      [null, ...columns].map((column) => startAt({ ...start, column })),
    ),
  ]);
}
