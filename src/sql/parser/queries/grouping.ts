import type { Expression } from "../../tree/expression.js";
import type { Grouping } from "../../tree/query.js";
import { opensQuery } from "../lookahead.js";
import type { Parser } from "../parser.js";

/** Adds one element's keys, and returns its shape. */
function element(p: Parser, keys: Expression[]): string {
  const word = p.acceptAll("grouping", "sets")
    ? "sets"
    : p.peek() === "("
      ? p.acceptAny("rollup", "cube")
      : undefined;
  if (word === undefined) {
    const key = p.expression();
    p.acceptAny("asc", "desc");
    if (key.kind !== "operation" || key.operator !== "tuple") {
      keys.push(key);
      return "_";
    }
    for (const member of key.args) keys.push(member);
    return `(${key.args.map(() => "_").join(",")})`;
  }
  p.descend();
  const shapes = opensQuery(p) ? [element(p, keys)] : p.parenthesised((p) => element(p, keys));
  p.depth--;
  return `${word}(${shapes.join(",")})`;
}

/** What follows GROUP BY. */
export function grouping(p: Parser): Grouping {
  const keys: Expression[] = [];
  if (
    p.accept("*") ||
    (p.accept("all") && !(p.syntax.procedures === "batch" || p.isAny("rollup", "cube", "grouping")))
  ) {
    p.accept(",");
    return { keys, all: true, sets: undefined };
  }
  p.accept("distinct");
  const shapes = [element(p, keys)];
  while (
    p.sees("grouping", "sets") ||
    (p.accept(",") && !p.atEnd() && !p.isAny(")", "having", "order", "limit"))
  )
    shapes.push(element(p, keys));
  let shape = shapes.join(",");
  while (p.is("with") && ["rollup", "cube", "totals"].includes(p.peek())) {
    p.next();
    shape = `${p.take()}(${shape})`;
  }
  return { keys, all: undefined, sets: /[a-z]/.test(shape) ? shape : undefined };
}
