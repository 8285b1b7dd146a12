import { Precedence } from "../../lexer/token.js";
import type { Expression, SortKey, Window } from "../../tree/expression.js";
import { skipBrackets } from "../lookahead.js";
import { identifier, isName } from "../names.js";
import { takeKeyword } from "../nodes.js";
import type { Parser } from "../parser.js";

export function anyExpression(p: Parser): Expression {
  return p.expression();
}

export function sortKey(p: Parser): SortKey {
  const value = p.is("all") && p.peek() !== "(" ? takeKeyword(p) : p.expression();
  p.accept("asc");
  const first = p.index;
  if (!p.accept("desc") && p.is("using") && p.peek() !== "operator" && p.tokenAt(p.index + 1).precedence > 0)
    p.seek(p.index + 2);
  if (p.acceptAll("using", "operator")) skipBrackets(p);
  if (p.is("nulls")) p.seek(p.index + 2);
  if (p.accept("collate")) p.next();
  if (p.is("with") && p.acceptAll("with", "fill")) {
    while (p.acceptAny("from", "to", "step", "staleness")) p.expression();
  }
  return { value, direction: first === p.index ? "" : p.wordsFrom(first) };
}

/** `ORDER BY ...`, if it is next. */
export function orderBy(p: Parser): SortKey[] | undefined {
  if (!p.is("order")) return undefined;
  p.next();
  p.accept("siblings");
  p.expect("by");
  return p.list(sortKey);
}

export function partitionBy(p: Parser): Expression[] {
  return p.peek() === "by" && p.acceptAny("partition", "distribute", "cluster") && p.accept("by")
    ? p.list(anyExpression)
    : [];
}

function frameBound(p: Parser): void {
  if (p.acceptAll("current", "row")) return;
  if (!p.accept("unbounded")) p.expression(Precedence.and);
  if (!p.acceptAny("preceding", "following")) p.fail("PRECEDING or FOLLOWING");
}

function frame(p: Parser): string | undefined {
  const first = p.index;
  if (!p.acceptAny("rows", "range", "groups")) return undefined;
  const isRange = p.accept("between");
  frameBound(p);
  if (isRange) {
    p.expect("and");
    frameBound(p);
  }
  if (p.accept("exclude") && !p.acceptAny("group", "ties")) p.seek(p.index + 2);
  return p.wordsFrom(first);
}

/** What follows OVER, or `WINDOW name AS`. */
export function over(p: Parser): Window {
  if (!p.accept("(")) return { base: identifier(p), partitionBy: [], orderBy: [], frame: undefined };
  const hasBase = isName(p) && p.peek() !== "by" && !p.isAny("rows", "range", "groups");
  const base = hasBase ? identifier(p) : undefined;
  const keys = partitionBy(p);
  const order = p.acceptAll("sort", "by") ? p.list(sortKey) : (orderBy(p) ?? []);
  const window = { base, partitionBy: keys, orderBy: order, frame: frame(p) };
  p.expect(")");
  return window;
}
