import type {
  Call,
  Expression,
  Identifier,
  Literal,
  Name,
  Operation,
  Span,
  Star,
  Subquery,
} from "../tree/expression.js";
import type { From, Query, QueryBody, Select, SelectItem, TableSource } from "../tree/query.js";
import type { Statement } from "../tree/statement.js";
import type { Draft, Parser } from "./parser.js";

// Nodes of a kind are made in one place, with all their common fields, so that they share one shape.

export function identifierOf(text: string, span: Span, quoted = false): Identifier {
  return { text, key: text.toLowerCase(), quoted, start: span.start, end: span.end };
}

export function spanOf(name: Name): Span {
  return { start: name[0]?.start ?? 0, end: name.at(-1)?.end ?? 0 };
}

export function columnOf(parts: Name): Expression {
  return {
    kind: "column",
    parts,
    start: (parts[0] as Identifier).start,
    end: (parts[parts.length - 1] as Identifier).end,
  };
}

export function literal(type: Literal["type"], text: string, start: number, end: number): Literal {
  return { kind: "literal", type, text, start, end };
}

/** Takes the current word as a keyword. */
export function takeKeyword(p: Parser): Literal {
  const { start } = p;
  return literal("keyword", p.take(), start, p.end);
}

export function operation(
  operator: string,
  args: readonly Expression[],
  start: number,
  end: number,
): Operation {
  return { kind: "operation", operator, args, start, end };
}

export function both(left: Expression | undefined, right: Expression): Expression {
  if (!left) return right;
  const args = left.kind === "operation" && left.operator === "and" ? [...left.args, right] : [left, right];
  return operation("and", args, left.start, right.end);
}

export function callOf(name: string, args: readonly Expression[], start: number, end: number): Draft<Call> {
  return {
    kind: "call",
    name,
    qualifier: undefined,
    args,
    argNames: undefined,
    distinct: undefined,
    filter: undefined,
    orderBy: undefined,
    withinGroup: undefined,
    modifiers: undefined,
    over: undefined,
    start,
    end,
  };
}

export function starOf(span: Span, qualifier: Name = []): Draft<Star> {
  return { kind: "star", qualifier, start: span.start, end: span.end };
}

export function subqueryOf(query: Query, span: Span = query, use: Subquery["use"] = "value"): Subquery {
  return { kind: "subquery", use, query, start: span.start, end: span.end };
}

export function selectOf(
  items: readonly SelectItem[],
  from: From | undefined,
  start: number,
  end: number,
): Draft<Select> {
  return {
    kind: "select",
    items,
    distinct: undefined,
    from,
    where: undefined,
    groupBy: undefined,
    having: undefined,
    start,
    end,
  };
}

export function queryOf(body: QueryBody): Draft<Query> {
  return {
    kind: "query",
    with: undefined,
    body,
    orderBy: undefined,
    limit: undefined,
    start: body.start,
    end: body.end,
  };
}

export function tableOf(name: Name): Draft<TableSource> {
  return {
    kind: "table",
    name,
    alias: undefined,
    start: (name[0] as Identifier).start,
    end: (name[name.length - 1] as Identifier).end,
  };
}

export function derivedOf(query: Query): From {
  return { kind: "derived", query, alias: undefined, start: query.start, end: query.end };
}

/** `SELECT * FROM source`. */
export function selectAll(source: From): Draft<Query> {
  return queryOf(selectOf([{ value: starOf(source) }], source, source.start, source.end));
}

/** One statement that stands for all of these. */
export function together(body: readonly Statement[], start: number, end: number): Statement | undefined {
  return body.length > 1 ? { kind: "block", body, start, end } : body[0];
}

export function evaluation(values: readonly Expression[], start: number, end: number): Statement | undefined {
  return values.length > 0 ? { kind: "evaluate", values, start, end } : undefined;
}

/** The rows that a statement gives. A write is put in a CTE, where the tree already allows one. */
export function rowsOf(body: Statement): Query {
  if (body.kind === "query") return body;
  const name = identifierOf("$output", body, true);
  return { ...selectAll(tableOf([name])), with: { recursive: false, tables: [{ name, body }] } };
}
