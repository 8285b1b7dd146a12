import { NAME, STRING } from "../../lexer/token.js";
import type { Expression, Struct } from "../../tree/expression.js";
import { startsQuery } from "../lookahead.js";
import { anyIdentifier, identifier, optionalAlias } from "../names.js";
import { callOf, operation, subqueryOf } from "../nodes.js";
import type { Parser } from "../parser.js";
import { dataType } from "../types.js";

/** `[a, b]`, or a list comprehension. */
export function arrayLiteral(p: Parser, start: number): Expression {
  p.expect("[");
  if (startsQuery(p)) {
    const query = p.query();
    p.expect("]");
    return subqueryOf(query, { start, end: p.end }, "array");
  }
  const items: Expression[] = [];
  while (!p.is("]")) {
    const item = p.expression();
    if (p.accept("for")) return comprehension(p, item, start);
    items.push(item);
    if (!p.accept(",")) break;
  }
  p.expect("]");
  return operation("array", items, start, p.end);
}

function comprehension(p: Parser, body: Expression, start: number): Expression {
  const parameters = p.list(identifier);
  p.expect("in");
  const lambda = (body: Expression): Expression => ({
    kind: "lambda",
    parameters,
    body,
    start: body.start,
    end: body.end,
  });
  let list = p.expression();
  if (p.accept("if")) list = callOf("list_filter", [list, lambda(p.expression())], list.start, p.end);
  p.expect("]");
  return callOf("list_transform", [list, lambda(body)], start, p.end);
}

/** `{'a': x}`, Snowflake's `{*}`, and ODBC's `{fn f(x)}` and `{d '2020-01-01'}`. */
export function braces(p: Parser): Expression {
  const { start, colonEnds } = p;
  p.expect("{");
  if ((p.peek() === "<string>" || p.has(NAME, 1)) && p.acceptAny("fn", "d", "t", "ts", "guid")) {
    const value = p.expression();
    p.expect("}");
    return value;
  }
  const fields: Struct["fields"][number][] = [];
  while (!p.is("}")) {
    const isNamed = (p.has(NAME) || p.token === STRING) && p.peek() === ":";
    const name = isNamed ? anyIdentifier(p) : undefined;
    p.colonEnds = true;
    if (!name) fields.push({ value: p.expression() });
    p.colonEnds = false;
    if (p.accept(":")) fields.push({ name, value: p.expression() });
    if (!p.accept(",")) break;
  }
  p.expect("}");
  p.colonEnds = colonEnds;
  return { kind: "struct", fields, start, end: p.end };
}

/** `MAP {key: value}`, whose keys are expressions. */
export function mapLiteral(p: Parser): Expression {
  const { start } = p;
  p.seek(p.index + 2);
  const args: Expression[] = [];
  while (!p.is("}")) {
    args.push(p.expression());
    if (!p.acceptAny(",", ":")) break;
  }
  p.expect("}");
  return callOf("map", args, start, p.end);
}

/** `STRUCT(...)`, `STRUCT<...>(...)` and `ROW(...)`. */
export function structLiteral(p: Parser): Expression {
  const { start } = p;
  const declared = p.peek() === "(" ? void p.next() : dataType(p).fields;
  const written = p.parenthesised((p) => ({ value: p.expression(), name: optionalAlias(p) }));
  const fields = written.map(({ name, value }, position) => ({
    name: declared?.[position]?.name ?? name,
    value,
  }));
  return { kind: "struct", fields, start, end: p.end };
}
