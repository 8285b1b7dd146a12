import type { Link } from "../../model/graph.js";
import { unique } from "../../model/knowledge/collections.js";
import type { Place } from "../../model/lineage.js";
import { gistOf } from "./logic.js";

/** A link, with its source as the base would name it. */
export interface Named {
  readonly link: Link;
  readonly source: string;
}

const CLAUSES: Partial<Record<Link["subtype"], string>> = {
  FILTER: "filter",
  JOIN: "join",
  GROUP_BY: "grouping",
  SORT: "order or limit",
  ROWS: "tables",
};

function clauseOf({ subtype, expression = "" }: Link): string {
  const operator = /^(?:select\s+)?(distinct|union|except|intersect|minus|qualify)\b/i.exec(expression)?.[1];
  return operator?.toUpperCase() ?? CLAUSES[subtype] ?? "logic";
}

function textOf({ link, source }: Named): string {
  return `${source} ${link.subtype} ${link.subtype === "ROWS" ? "" : gistOf(link)}`;
}

function lacking(links: readonly Named[], others: readonly Named[]): Link[] {
  const known = new Set(others.map(textOf));
  return links.filter((each) => !known.has(textOf(each))).map(({ link }) => link);
}

/** Which clauses make the rows differ, as far as the links into them tell. */
export function describeRows(
  before: readonly Named[],
  after: readonly Named[],
): { detail: string; at?: Place } {
  const [added, removed] = [lacking(after, before), lacking(before, after)];
  const words = unique([...added, ...removed].map(clauseOf)).map((clause) => {
    const isIn = (links: readonly Named[]): boolean => links.some(({ link }) => clauseOf(link) === clause);
    if (isIn(before) === isIn(after)) return `${clause} changed`;
    return `${clause} ${isIn(after) ? "added" : "removed"}`;
  });
  const detail = words.join(", ").replace("UNION removed", "UNION no longer removes duplicates");
  return { detail: detail || "row logic changed", at: added.find(({ subtype }) => subtype !== "ROWS")?.at };
}

/** An aggregate's hash covers the rows that it is over, so it moves with them though nobody edited it. */
export function onlyFollowsRows(before: readonly Named[], after: readonly Named[]): boolean {
  const isOwn = ({ link }: Named): boolean => !Object.hasOwn(CLAUSES, link.subtype);
  const [had, has] = [before.filter(isOwn), after.filter(isOwn)];
  return has.length < after.length && lacking(had, has).length + lacking(has, had).length === 0;
}
