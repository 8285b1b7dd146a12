import type { Expression } from "../../tree/expression.js";
import type { Values } from "../../tree/query.js";
import { anyExpression } from "../expressions/window.js";
import { opensQuery } from "../lookahead.js";
import type { Parser } from "../parser.js";

function cell(p: Parser): Expression {
  const value = p.expression();
  if (p.accept("as")) p.next();
  return value;
}

function row(p: Parser): Expression[] {
  if (p.peek() === "(") p.accept("row");
  const isList = p.is("(") && !opensQuery(p) && p.tokenAt(p.closerOf(p.index) + 1).precedence === 0;
  return isList ? p.parenthesised(cell) : [anyExpression(p)];
}

/** At VALUES. */
export function values(p: Parser): Values {
  const { start } = p;
  p.next();
  const rows = [row(p)];
  while (
    (p.peek() !== "values" && p.accept(",") && !p.atEnd() && !p.is(")")) ||
    (p.syntax.formatClause && p.is("("))
  )
    rows.push(row(p));
  return { kind: "values", rows, start, end: p.end };
}
