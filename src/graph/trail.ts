import type { DatasetId, DerivationId, Link } from "../model/graph.js";
import { ensure, type Writable } from "../model/knowledge/collections.js";
import type { Edge, Ref } from "../model/lineage.js";
import { DOUBTFUL } from "./layout.js";
import type { GraphReader } from "./reader.js";

/** A column by name, since one that only passes through an unexpanded star has no node. */
export interface Spot {
  readonly dataset: DatasetId;
  readonly column: string | null;
}

/** A link, or a read that has none, between two spots. */
export interface Hop extends Omit<Link, "from" | "to"> {
  readonly from: Spot;
  readonly to: Spot;
}

/** How a walk came to a spot. Each step points back, so a path costs nothing until it is asked for. */
export interface Trail extends Spot {
  readonly origin: DatasetId;
  readonly certain: boolean;
  /** How many datasets away from the origin it is. */
  readonly depth: number;
  readonly hop?: Hop;
  readonly previous?: Trail;
}

export function startAt({ dataset, column }: Spot): Trail {
  return { dataset, column, origin: dataset, certain: true, depth: 0 };
}

export function extend(previous: Trail, hop: Hop, end: Spot, certain: boolean): Trail {
  return {
    dataset: end.dataset,
    column: end.column,
    origin: previous.origin,
    certain: previous.certain && certain,
    depth: previous.depth + Number(end.dataset !== previous.dataset),
    hop,
    previous,
  };
}

export function keyOf({ dataset, column }: Spot): string {
  return column === null ? `${dataset}` : `${dataset}:${column}`;
}

type Merit = Pick<Trail, "certain" | "depth">;

/** A certain trail beats a possible one, and then a short one beats a long one. The better costs less. */
export function costOf({ certain, depth }: Merit): number {
  return certain ? depth : depth + DOUBTFUL;
}

export function isBetter(trail: Merit, than: Merit | undefined): boolean {
  return !than || costOf(trail) < costOf(than);
}

/**
 * Visits each key once, a frontier at a time, and returns every arrival, repeated ones too.
 * Certain trails go first, so that a short doubtful path never hides a long certain one.
 */
export async function spread<T extends Trail>(
  seeds: readonly T[],
  expand: (frontier: readonly T[]) => Promise<T[]>,
  identify: (trail: T) => unknown = keyOf,
): Promise<T[]> {
  const arrivals = [...seeds];
  const seen = new Set<unknown>();
  const doubtful: T[] = [];
  for (const certainOnly of [true, false]) {
    let candidates: readonly T[] = certainOnly ? seeds : doubtful;
    while (candidates.length > 0) {
      const frontier: T[] = [];
      for (const trail of candidates) {
        const key = identify(trail);
        if (seen.has(key)) continue;
        if (certainOnly && !trail.certain) doubtful.push(trail);
        else {
          seen.add(key);
          frontier.push(trail);
        }
      }
      candidates = frontier.length > 0 ? await expand(frontier) : [];
      for (const trail of candidates) arrivals.push(trail);
    }
  }
  return arrivals;
}

export function refOf(reader: GraphReader, spot: Spot): Ref {
  const { namespace, name } = reader.dataset(spot.dataset);
  return { namespace, dataset: name, column: spot.column };
}

/** Key by key, since hops come in many shapes and spreading those is slow. */
export function edgeOf(reader: GraphReader, hop: Hop): Edge {
  const { from, to, type, subtype, certainty, masking, exposure, star, except, inert, expression, at } = hop;
  const edge: Writable<Edge> = { from: refOf(reader, from), to: refOf(reader, to), type, subtype, certainty };
  if (masking !== undefined) edge.masking = masking;
  if (exposure !== undefined) edge.exposure = exposure;
  if (star !== undefined) edge.star = star;
  if (except !== undefined) edge.except = except;
  if (inert !== undefined) edge.inert = inert;
  if (expression !== undefined) edge.expression = expression;
  if (at !== undefined) edge.at = at;
  return edge;
}

/** Whole paths to every table of a chain would make an answer grow with the square of the chain's length. */
const LONGEST_WHOLE_PATH = 50;
const KEPT_AT_EACH_END = 5;

/**
 * Turns the trails of a walk into edges, in the order in which data flows. A very long path keeps only its two ends.
 * Paths share the edges that they have in common.
 */
export function pathBuilder(
  reader: GraphReader,
  walked: "downstream" | "upstream" = "downstream",
): (trail: Trail) => Edge[] {
  const edges = new Map<Hop, Edge>();
  const toEdge = (hop: Hop): Edge => ensure(edges, hop, () => edgeOf(reader, hop));
  return (trail) => {
    const hops: Hop[] = [];
    for (let step: Trail | undefined = trail; step?.hop; step = step.previous) hops.push(step.hop);
    if (walked === "downstream") hops.reverse();
    if (hops.length <= LONGEST_WHOLE_PATH) return hops.map(toEdge);
    const omittedBefore = hops.length - 2 * KEPT_AT_EACH_END;
    return [...hops.slice(0, KEPT_AT_EACH_END), ...hops.slice(-KEPT_AT_EACH_END)].map((hop, index) =>
      index === KEPT_AT_EACH_END ? { ...toEdge(hop), omittedBefore } : toEdge(hop),
    );
  };
}

export function derivationsOn(trails: Iterable<Trail>): Set<DerivationId> {
  const ids = new Set<DerivationId>();
  for (const { hop } of trails) if (hop) ids.add(hop.derivation);
  return ids;
}
