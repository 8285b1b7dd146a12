import type { GraphNode, Link } from "../model/graph.js";
import { ANY_COLUMN } from "../model/lineage.js";
import type { Direction, LineageGraph } from "./graph.js";
import { PLAIN_COLUMN } from "./layout.js";
import { isWithin } from "./names.js";
import { type ColumnRef, extend, isCertain, type Path, type Step } from "./path.js";

/** A cycle that wraps a column in a struct would otherwise make its field's name grow for ever. */
const MAX_FIELD_DEPTH = 12;

/** A link that leaves a column, and where it leads. */
export interface Crossing {
  readonly link: Link;
  readonly path: Path;
  /** The link carries a whole struct, of which that column is one field. */
  readonly ofParent: boolean;
}

/** The nodes whose links may concern a column. */
export function nodesAround(
  graph: LineageGraph,
  { dataset, column }: ColumnRef,
  direction?: Direction,
): readonly GraphNode[] {
  const unknown = graph.nodesAt(dataset, ANY_COLUMN, direction);
  if (column === ANY_COLUMN) return unknown;
  const named = graph.nodesAt(dataset, column, direction);
  return unknown.length > 0 ? [...named, ...unknown] : named;
}

/** The links of `nodesAround`. Those that leave a plain column are found without listing its dataset's nodes. */
export function linksAround(graph: LineageGraph, at: ColumnRef, direction: Direction): readonly Link[] {
  if (direction === "upstream")
    return nodesAround(graph, at, direction).flatMap(({ id }) => graph.linksInto(id));
  const { adjacency } = graph;
  adjacency.connect(at.dataset);
  const node = adjacency.nodes.named(at.dataset, at.column);
  if (adjacency.nodes.has(node, PLAIN_COLUMN) && !graph.isFiltered(at.dataset)) return graph.linksFrom(node);
  return nodesAround(graph, at, direction).flatMap(({ id }) => graph.linksFrom(id));
}

/** Each way to go one link further from the end of a path. */
export function crossingsOf(graph: LineageGraph, path: Path, direction: Direction): Crossing[] {
  const crossings: Crossing[] = [];
  for (const link of linksAround(graph, path, direction)) {
    const crossing = cross(path, link, direction);
    if (crossing) crossings.push(crossing);
  }
  return crossings;
}

export function excludes(link: Step, column: string): boolean {
  return link.except?.some((name) => isWithin(column, name)) ?? false;
}

/** It stands for a copy of each unknown column, under that column's own name. */
export function keepsNames({ from, to, subtype }: Step): boolean {
  return from.column === ANY_COLUMN && to.column === ANY_COLUMN && subtype === "IDENTITY";
}

function cross(path: Path, link: Link, direction: Direction): Crossing | undefined {
  const [near, far] = direction === "downstream" ? [link.from, link.to] : [link.to, link.from];
  const { column } = path;
  const certain = isCertain(link);
  if (near.column === ANY_COLUMN && link.subtype !== "OPAQUE") {
    if (column === null || excludes(link, column)) return undefined;
    if (keepsNames(link)) {
      const from = { dataset: link.from.dataset, column };
      const to = { dataset: link.to.dataset, column };
      const end = direction === "downstream" ? to : from;
      return {
        link,
        path: extend(path, { ...link, from, to }, end, certain),
        ofParent: column.includes("."),
      };
    }
  }
  // An owner has said that the job does not use this column.
  if (link.subtype === "OPAQUE" && direction === "downstream" && column !== null && excludes(link, column))
    return undefined;
  const field = fieldInside(near.column, column);
  const end = field && keepsFields(link, far, field) ? { ...far, column: `${far.column}${field}` } : far;
  return { link, path: extend(path, link, end, certain), ofParent: field !== "" };
}

/** `.b` for `a.b` inside `a`. */
function fieldInside(parent: string | null, column: string | null): string {
  return parent === null || column === null || parent === ANY_COLUMN ? "" : column.slice(parent.length);
}

/** A plain copy of a struct keeps its fields apart. */
function keepsFields(link: Link, far: ColumnRef, field: string): boolean {
  if (link.subtype !== "IDENTITY" || far.column === null || far.column === ANY_COLUMN) return false;
  return `${far.column}${field}`.split(".").length <= MAX_FIELD_DEPTH;
}
