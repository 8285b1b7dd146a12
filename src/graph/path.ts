import type { DatasetId, DerivationId, Link } from "../model/graph.js";
import { ensure, type Writable } from "../model/knowledge/collections.js";
import type { Edge, Ref } from "../model/lineage.js";
import type { LineageGraph } from "./graph.js";
import { DOUBTFUL } from "./layout.js";

/** A column, or a dataset's rows (`null`). It goes by name, since one that only passes through a `*` has no node. */
export interface ColumnRef {
  readonly dataset: DatasetId;
  readonly column: string | null;
}

/** A link between two columns, or a read that stands in for one. */
export interface Step extends Omit<Link, "from" | "to"> {
  readonly from: ColumnRef;
  readonly to: ColumnRef;
}

/**
 * How a walk came to a column. It holds only the last step, and points to the path before that, so paths share their
 * beginnings.
 */
export interface Path extends ColumnRef {
  readonly origin: DatasetId;
  readonly certain: boolean;
  /** How many datasets away from the origin it is. */
  readonly depth: number;
  readonly step?: Step;
  readonly previous?: Path;
}

export function startAt({ dataset, column }: ColumnRef): Path {
  return { dataset, column, origin: dataset, certain: true, depth: 0 };
}

export function extend(previous: Path, step: Step, end: ColumnRef, certain: boolean): Path {
  return {
    dataset: end.dataset,
    column: end.column,
    origin: previous.origin,
    certain: previous.certain && certain,
    depth: previous.depth + Number(end.dataset !== previous.dataset),
    step,
    previous,
  };
}

/** Table-level lineage pairs every input of a job with every output, so even its tables may be unrelated. */
export function isCertain({ certainty, subtype }: Step): boolean {
  return certainty === "exact" && subtype !== "OPAQUE";
}

export function keyOf({ dataset, column }: ColumnRef): string {
  return column === null ? `${dataset}` : `${dataset}:${column}`;
}

type Merit = Pick<Path, "certain" | "depth">;

/** A certain path beats a possible one, and then a short one beats a long one. The better costs less. */
export function costOf({ certain, depth }: Merit): number {
  return certain ? depth : depth + DOUBTFUL;
}

export function isBetter(path: Merit, than: Merit | undefined): boolean {
  return !than || costOf(path) < costOf(than);
}

export function refOf(graph: LineageGraph, ref: ColumnRef): Ref {
  const { namespace, name } = graph.dataset(ref.dataset);
  return { namespace, dataset: name, column: ref.column };
}

/** Key by key, since steps come in many shapes and spreading those is slow. */
export function edgeOf(graph: LineageGraph, step: Step): Edge {
  const { from, to, type, subtype, certainty, masking, exposure, star, except, inert, expression, at } = step;
  const edge: Writable<Edge> = { from: refOf(graph, from), to: refOf(graph, to), type, subtype, certainty };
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
 * Turns the paths of a walk into edges, in the order in which data flows. A very long path keeps only its two ends.
 * Paths share the edges that they have in common.
 */
export function pathBuilder(
  graph: LineageGraph,
  walked: "downstream" | "upstream" = "downstream",
): (path: Path) => Edge[] {
  const edges = new Map<Step, Edge>();
  const toEdge = (step: Step): Edge => ensure(edges, step, () => edgeOf(graph, step));
  return (path) => {
    const steps: Step[] = [];
    for (let part: Path | undefined = path; part?.step; part = part.previous) steps.push(part.step);
    if (walked === "downstream") steps.reverse();
    if (steps.length <= LONGEST_WHOLE_PATH) return steps.map(toEdge);
    const omittedBefore = steps.length - 2 * KEPT_AT_EACH_END;
    return [...steps.slice(0, KEPT_AT_EACH_END), ...steps.slice(-KEPT_AT_EACH_END)].map((step, index) =>
      index === KEPT_AT_EACH_END ? { ...toEdge(step), omittedBefore } : toEdge(step),
    );
  };
}

export function derivationsOn(paths: Iterable<Path>): Set<DerivationId> {
  const ids = new Set<DerivationId>();
  for (const { step } of paths) if (step) ids.add(step.derivation);
  return ids;
}
