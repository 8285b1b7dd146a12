import { isWithin } from "../../graph/names.js";
import type { GraphReader } from "../../graph/reader.js";
import { isBetter, type Spot, startAt, type Trail } from "../../graph/trail.js";
import type { DatasetId } from "../../model/graph.js";
import { groupBy, unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import { walkColumnsUpstream, walkUpstream } from "../upstream.js";

/** The datasets and columns from which trouble can reach one spot. */
export class Reach {
  readonly #trails: Map<DatasetId, Trail[]>;

  constructor(trails: readonly Trail[]) {
    this.#trails = groupBy(trails, (trail) => trail.dataset);
  }

  /** Without a column, whether any part of the dataset does. */
  has(dataset: DatasetId, column?: string): boolean {
    return this.#matching(dataset, column).length > 0;
  }

  trailTo(dataset: DatasetId, column?: string): Trail | undefined {
    return this.#matching(dataset, column).reduce<Trail | undefined>(
      (best, trail) => (isBetter(trail, best) ? trail : best),
      undefined,
    );
  }

  #matching(dataset: DatasetId, wanted: string | undefined): Trail[] {
    const trails = this.#trails.get(dataset) ?? [];
    if (wanted === undefined) return trails;
    return trails.filter(
      ({ column }) =>
        column !== null && (column === ANY_COLUMN || isWithin(column, wanted) || isWithin(wanted, column)),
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

export async function coneOf(reader: GraphReader, asset: Spot): Promise<Cone> {
  const trails = await walkUpstream(reader, { dataset: asset.dataset, column: null }, {});
  const sources = groupBy(trails, (trail) => trail.previous?.dataset);
  const parentsOf = (id: DatasetId): DatasetId[] =>
    unique((sources.get(id) ?? []).map((trail) => trail.dataset));
  const order = consumersFirst(asset.dataset, parentsOf);
  const rank = new Map(order.map((id, index) => [id, index]));
  const all = await reachOf(reader, asset, true);
  return {
    order,
    parents: new Map(
      order.map((id, index) => [id, parentsOf(id).filter((parent) => (rank.get(parent) ?? 0) > index)]),
    ),
    tables: new Reach(trails),
    values: asset.column === null ? all : await reachOf(reader, asset, false),
    all,
  };
}

export async function reachOf(reader: GraphReader, spot: Spot, rows: boolean): Promise<Reach> {
  if (spot.column !== null) return new Reach(await walkUpstream(reader, spot, { rows }));
  await reader.open([spot.dataset]);
  const columns = reader.nodes.of(spot.dataset).flatMap(({ column }) => column ?? []);
  return new Reach([
    startAt({ dataset: spot.dataset, column: ANY_COLUMN }),
    ...(await walkColumnsUpstream(
      reader,
      [null, ...columns].map((column) => startAt({ ...spot, column })),
    )),
  ]);
}

/** A loop, since a chain may be longer than the stack is deep. */
function consumersFirst(root: DatasetId, parentsOf: (id: DatasetId) => DatasetId[]): DatasetId[] {
  const finished: DatasetId[] = [];
  const seen = new Set([root]);
  const stack = [{ id: root, waiting: parentsOf(root) }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.waiting.pop();
    if (next === undefined) {
      finished.push(top.id);
      stack.pop();
    } else if (!seen.has(next)) {
      seen.add(next);
      stack.push({ id: next, waiting: parentsOf(next) });
    }
  }
  return finished.reverse();
}
