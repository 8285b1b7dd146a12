import type { SetOperation } from "../../tree/query.js";
import { opensQuery, skipBrackets } from "../lookahead.js";
import type { Parser } from "../parser.js";

const OPERATORS: ReadonlyMap<string, "union" | "intersect" | "except"> = new Map([
  ["union", "union"],
  ["intersect", "intersect"],
  ["except", "except"],
  ["minus", "except"],
]);

/** How many words such as `FULL OUTER` stand before a set operator here, or -1 if none is next. */
export function wordsBeforeSetOperator(p: Parser): number {
  let ahead = p.is("full") || p.is("left") || p.is("inner") ? 1 : 0;
  if (p.peek(ahead) === "outer") ahead++;
  return OPERATORS.has(p.peek(ahead)) ? ahead : -1;
}

export function setOperator(p: Parser): Omit<SetOperation["rest"][number], "body"> | undefined {
  const ahead = wordsBeforeSetOperator(p);
  if (ahead < 0) return undefined;
  const { start } = p;
  p.seek(p.index + ahead);
  const operator = OPERATORS.get(p.take()) ?? "union";
  const all = p.acceptAny("all", "distinct") === "all";
  p.accept("strict");
  const byName = p.acceptAll("by", "name") || p.accept("corresponding");
  if (byName && p.acceptAny("on", "by") && !opensQuery(p)) skipBrackets(p);
  return { operator, all, byName, start, end: p.end };
}
