import type { Direction, LineageGraph } from "../../graph/graph.js";
import { neighbours } from "../../graph/order.js";
import { edgeOf, keyOf, refOf, type Step, startAt } from "../../graph/path.js";
import { valuesDownstream } from "../../graph/values.js";
import { walk } from "../../graph/walk.js";
import { TIERS } from "../../model/dataset.js";
import type { DatasetId } from "../../model/graph.js";
import { compareText, ensure, groupBy, unique, uniqueBy } from "../../model/knowledge/collections.js";
import { type Asset, columnNames } from "../asset/resolve.js";
import { blindSpots } from "../blind-spots.js";
import type { Context } from "../context.js";
import { sortedGaps } from "../gaps/order.js";
import { walkUpstream } from "../upstream.js";
import type { DatasetLink, Lineage, Neighbour } from "./types.js";

export interface LineageLimits {
  /** Of datasets on each side. */
  readonly limit?: number;
  readonly depth?: number;
  /** For a column: only the edges that carry values. */
  readonly direct?: boolean;
}

const DEFAULT_LIMIT = 150;
/** One hub may take this share of the limit, so that what lies past its siblings is still seen. */
const SHARE_OF_ONE_FAN = 1 / 3;

type Neighbours = (dataset: DatasetId, direction: Direction) => DatasetId[];

/** The datasets upstream and downstream of an asset, nearest first. For a column, only those on its path. */
export function lineageAround(context: Context, asset: Asset, limits: LineageLimits): Lineage {
  const { graph, stewards } = context;
  const path = asset.column === null ? undefined : pathThrough(graph, asset, limits.direct ?? false);
  const next: Neighbours = path ? alongSteps(path) : (id, side) => adjacent(graph, id, side);
  const up = nearest(context, asset.dataset, "upstream", next, limits);
  const down = nearest(context, asset.dataset, "downstream", next, limits);
  const ids = unique([...up.reached, ...down.reached]);
  const datasets = describe(context, ids);
  const steps = path ?? linksAmong(graph, ids);
  const around = (direction: Direction, reached: DatasetId[]): ReturnType<typeof blindSpots> =>
    blindSpots(graph, stewards, { direction, datasets: reached, derivations: [] });
  return {
    asset: refOf(graph, asset),
    datasets,
    links: joined(graph, ids, steps, path !== undefined),
    cut: up.cut || down.cut,
    gaps: sortedGaps([
      ...asset.gaps,
      ...around("upstream", up.reached),
      ...around("downstream", down.reached),
    ]),
  };
}

function pathThrough(graph: LineageGraph, asset: Asset, direct: boolean): Step[] {
  const follows = (step: Step): boolean => !direct || step.type === "DIRECT" || step.subtype === "OPAQUE";
  const arrivals = [
    ...walkUpstream(graph, asset, { direct }),
    ...walk(graph, [startAt(asset)], valuesDownstream(graph, follows)).arrivals,
  ];
  return uniqueBy(
    arrivals.flatMap(({ step }) => step ?? []),
    ({ from, to, subtype }) => JSON.stringify([keyOf(from), keyOf(to), subtype]),
  );
}

function alongSteps(steps: readonly Step[]): Neighbours {
  const leaving = groupBy(steps, ({ from }) => from.dataset);
  const entering = groupBy(steps, ({ to }) => to.dataset);
  return (id, direction) =>
    direction === "downstream"
      ? unique((leaving.get(id) ?? []).map(({ to }) => to.dataset))
      : unique((entering.get(id) ?? []).map(({ from }) => from.dataset));
}

function adjacent(graph: LineageGraph, id: DatasetId, direction: Direction): DatasetId[] {
  return unique(neighbours(graph, id, direction)).filter(
    (other) => other !== id && graph.dataset(other).kind !== "test",
  );
}

function nearest(
  { graph, stewards }: Context,
  start: DatasetId,
  direction: Direction,
  next: Neighbours,
  { limit = DEFAULT_LIMIT, depth = Number.POSITIVE_INFINITY }: LineageLimits,
): { reached: DatasetId[]; cut: boolean } {
  const tiers = new Map<DatasetId, number>();
  const tierOf = (id: DatasetId): number =>
    ensure(tiers, id, () => TIERS.indexOf(stewards.summarise(graph.dataset(id)).tier));
  const reached = new Set([start]);
  const met = new Set([start]);
  for (let frontier = [start], steps = 0; frontier.length > 0; steps++) {
    const fans = frontier.map((id) => next(id, direction));
    frontier = [];
    for (const fan of fans) {
      const fresh = fan.filter((id) => !reached.has(id) && graph.dataset(id).kind !== "test");
      for (const id of fresh) met.add(id);
      const room =
        steps < depth ? Math.min(limit + 1 - reached.size, Math.ceil(limit * SHARE_OF_ONE_FAN)) : 0;
      if (room <= 0) continue;
      fresh.sort(
        (a, b) => tierOf(a) - tierOf(b) || compareText(graph.dataset(a).name, graph.dataset(b).name),
      );
      for (const id of fresh.slice(0, room)) {
        reached.add(id);
        frontier.push(id);
      }
    }
  }
  return { reached: [...reached], cut: met.size > reached.size };
}

function describe({ graph, stewards }: Context, ids: readonly DatasetId[]): Neighbour[] {
  return ids.map((id) => {
    const record = graph.dataset(id);
    return {
      ...stewards.summarise(record),
      columns: record.partial ? columnNames(graph, record) : record.columns.map(({ name }) => name),
      partial: record.partial,
      sources: adjacent(graph, id, "upstream").length,
      consumers: adjacent(graph, id, "downstream").length,
      gaps: sortedGaps(graph.writers(id).flatMap(({ gaps }) => gaps)),
    };
  });
}

export function linksAmong(graph: LineageGraph, ids: readonly DatasetId[]): Step[] {
  return ids.flatMap((id) => graph.linksIntoDataset(id));
}

function joined(
  graph: LineageGraph,
  ids: readonly DatasetId[],
  steps: readonly Step[],
  withEdges: boolean,
): DatasetLink[] {
  const positions = new Map(ids.map((id, index) => [id, index]));
  const inside = steps.filter(({ from, to }) => positions.has(from.dataset) && positions.has(to.dataset));
  const pairs = groupBy(inside, ({ from, to }) => `${from.dataset} ${to.dataset}`);
  return [...pairs.values()].flatMap((group): DatasetLink[] => {
    const [first] = group;
    if (!first) return [];
    const jobs = group.map(({ derivation }) => graph.derivation(derivation).job);
    const isExact = group.some(({ certainty, subtype }) => certainty === "exact" && subtype !== "OPAQUE");
    const link: DatasetLink = {
      from: positions.get(first.from.dataset) ?? 0,
      to: positions.get(first.to.dataset) ?? 0,
      type: group.some(({ type }) => type === "DIRECT") ? "DIRECT" : "INDIRECT",
      certainty: isExact ? "exact" : "possible",
      jobs: uniqueBy(unique(jobs), ({ namespace, name }) => JSON.stringify([namespace, name])),
    };
    return [withEdges ? { ...link, edges: group.map((step) => edgeOf(graph, step)) } : link];
  });
}
