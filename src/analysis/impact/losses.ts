import type { Crossing } from "../../graph/crossings.js";
import { keyOf, type Path } from "../../graph/path.js";
import type { Link } from "../../model/graph.js";
import { ANY_COLUMN } from "../../model/lineage.js";

/** A change to the shape of a column, which can fail jobs and not merely alter their data. */
export interface Loss extends Path {
  readonly column: string;
  readonly kind: "drop" | "rename" | "type";
}

export function lossKey(loss: Loss): string {
  return `${loss.kind}:${keyOf(loss)}`;
}

/** The loss that a job's output suffers through this link, if the job survives. */
export function carry({ kind }: Loss, { link, path, ofParent }: Crossing): Loss | undefined {
  const { column } = path;
  if (column === null || column === ANY_COLUMN || link.inert) return undefined;
  // A struct that is copied by name loses a field just as silently as a star loses a column.
  const passes = kind === "type" ? passesType(link) : link.star || (ofParent && column !== link.to.column);
  return passes ? { ...path, column, kind } : undefined;
}

/** In a fieldwise job, each field that needs a lost column is lost in turn. */
export function carryFields(loss: Loss, crossing: Crossing): Loss | undefined {
  const { link, path } = crossing;
  if (loss.kind === "type" || link.star) return carry(loss, crossing);
  return path.column === null || path.column === ANY_COLUMN
    ? undefined
    : { ...path, column: path.column, kind: "drop" };
}

const CAST = /^(?:(?:try_|safe_)?cast\s*\(.*\)|[\w."]+\s*::[\w\s(),]+)$/is;

/** A count, a hash or a cast has the same type whatever goes in. */
function passesType(link: Link): boolean {
  return link.type === "DIRECT" && !link.masking && !CAST.test(link.expression ?? "");
}

const SHOWS_NAMES = /(?:json|hstore|xml|object|struct|variant)\w*\s*\(|\bby\s+name\b|\bcorresponding\b/i;
const SET_OPERATOR = /^(?:except|intersect|minus)\b/i;

/** A column's name matters to a whole-row value, a NATURAL JOIN or a UNION BY NAME, and not to DISTINCT or a position. */
export function ignoresNames({ subtype, expression = "" }: Link): boolean {
  if (subtype === "FILTER") return SET_OPERATOR.test(expression);
  return ["IDENTITY", "GROUP_BY", "SORT", "WINDOW"].includes(subtype) && !SHOWS_NAMES.test(expression);
}
