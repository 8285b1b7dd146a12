import type { GraphNode, Link } from "../model/graph.js";
import { ANY_COLUMN } from "../model/lineage.js";
import { isWithin } from "./names.js";
import type { GraphReader } from "./reader.js";
import { extend, type Hop, type Spot, type Trail } from "./trail.js";

/** A cycle that wraps a column in a struct would otherwise make its field's name grow for ever. */
const MAX_FIELD_DEPTH = 12;

export type Direction = "downstream" | "upstream";

/** A link that leaves a spot, and where it leads. */
export interface Crossing {
  readonly link: Link;
  readonly trail: Trail;
  /** The link carries a whole struct, of which the spot is one field. */
  readonly ofParent: boolean;
}

/** The nodes whose links may concern a spot. */
export function nodesAround(reader: GraphReader, { dataset, column }: Spot): readonly GraphNode[] {
  const unknown = reader.nodesAt(dataset, ANY_COLUMN);
  return column === ANY_COLUMN ? unknown : [...reader.nodesAt(dataset, column), ...unknown];
}

/** Call before `crossingsOf`. */
export async function loadCrossings(
  reader: GraphReader,
  spots: readonly Spot[],
  direction: Direction,
): Promise<void> {
  await reader.open(spots.map((spot) => spot.dataset));
  const nodes = spots.flatMap((spot) => nodesAround(reader, spot).map((node) => node.id));
  await (direction === "downstream" ? reader.linksFrom : reader.linksInto).load(nodes);
}

export function crossingsOf(reader: GraphReader, trail: Trail, direction: Direction): Crossing[] {
  const links = direction === "downstream" ? reader.linksFrom : reader.linksInto;
  const crossings: Crossing[] = [];
  for (const node of nodesAround(reader, trail)) {
    for (const link of links.of(node.id)) {
      const crossing = cross(trail, link, direction);
      if (crossing) crossings.push(crossing);
    }
  }
  return crossings;
}

export function excludes(link: Hop, column: string): boolean {
  return link.except?.some((name) => isWithin(column, name)) ?? false;
}

/** It stands for a copy of each unknown column, under that column's own name. */
export function keepsNames({ from, to, subtype }: Hop): boolean {
  return from.column === ANY_COLUMN && to.column === ANY_COLUMN && subtype === "IDENTITY";
}

function cross(trail: Trail, link: Link, direction: Direction): Crossing | undefined {
  const [near, far] = direction === "downstream" ? [link.from, link.to] : [link.to, link.from];
  const { column } = trail;
  const certain = link.certainty === "exact" && link.subtype !== "OPAQUE";
  if (near.column === ANY_COLUMN && link.subtype !== "OPAQUE") {
    if (column === null || excludes(link, column)) return undefined;
    if (keepsNames(link)) {
      const from = { dataset: link.from.dataset, column };
      const to = { dataset: link.to.dataset, column };
      const end = direction === "downstream" ? to : from;
      return {
        link,
        trail: extend(trail, { ...link, from, to }, end, certain),
        ofParent: column.includes("."),
      };
    }
  }
  // An owner has said that the job does not use this column.
  if (link.subtype === "OPAQUE" && direction === "downstream" && column !== null && excludes(link, column))
    return undefined;
  const field = fieldInside(near.column, column);
  const end = field && keepsFields(link, far, field) ? { ...far, column: `${far.column}${field}` } : far;
  return { link, trail: extend(trail, link, end, certain), ofParent: field !== "" };
}

/** `.b` for `a.b` inside `a`. */
function fieldInside(parent: string | null, column: string | null): string {
  return parent === null || column === null || parent === ANY_COLUMN ? "" : column.slice(parent.length);
}

/** A plain copy of a struct keeps its fields apart. */
function keepsFields(link: Link, far: Spot, field: string): boolean {
  if (link.subtype !== "IDENTITY" || far.column === null || far.column === ANY_COLUMN) return false;
  return `${far.column}${field}`.split(".").length <= MAX_FIELD_DEPTH;
}
