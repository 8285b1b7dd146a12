import { NUMBER, Precedence, STRING } from "../../lexer/token.js";
import type { Expression, Identifier } from "../../tree/expression.js";
import type { From, PivotSource, SelectItem, UnpivotSource } from "../../tree/query.js";
import { anyExpression, orderBy } from "../expressions/window.js";
import { opensQuery } from "../lookahead.js";
import { anyIdentifier, identifierList, optionalAlias } from "../names.js";
import { identifierOf, literal, operation } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";

/** Past this many combinations of several keys' values, the columns are left for the data to decide. */
const MAX_PIVOT_COLUMNS = 10_000;

function item(p: Parser): SelectItem {
  const value = p.expression();
  if (p.sees("as", "<number>")) p.next();
  if (p.token !== NUMBER) return { value, alias: p.token === STRING ? anyIdentifier(p) : optionalAlias(p) };
  const { start } = p;
  return { value, alias: identifierOf(p.takeText(), { start, end: p.end }) };
}

/** A pivot's value. A bare or bracketed name is a value too, and not a column. */
function pivotValue(p: Parser): SelectItem {
  const { value, alias } = item(p);
  const name = value.kind === "column" && value.parts.length === 1 ? value.parts[0] : undefined;
  return name
    ? { value: literal("string", name.text, name.start, name.end), alias: alias ?? name }
    : { value, alias };
}

function members(value: Expression): readonly Expression[] {
  return value.kind === "operation" && value.operator === "tuple" ? value.args : [value];
}

/** `key IN (...)`, once or more. */
function pivotKeys(p: Parser, node: Draft<PivotSource>): void {
  const keys: Expression[] = [];
  const lists: (SelectItem[] | undefined)[] = [];
  do {
    keys.push(...members(p.expression(Precedence.comparison)));
    let list: SelectItem[] | undefined;
    if (!p.accept("in")) list = undefined;
    else if (!p.is("(")) anyIdentifier(p);
    else if (opensQuery(p) || p.peek() === "any") {
      p.next();
      if (p.is("any")) while (p.accept("any") || p.accept(",") || orderBy(p));
      else node.valuesQuery = p.query();
      p.expect(")");
    } else list = p.parenthesised(pivotValue);
    lists.push(list);
  } while (p.accept(",") || p.peek() === "in");
  node.keys = keys;
  node.values = lists.reduce(combinations);
}

function combinations(
  left: SelectItem[] | undefined,
  right: SelectItem[] | undefined,
): SelectItem[] | undefined {
  if (!left || !right || left.length * right.length > MAX_PIVOT_COLUMNS) return undefined;
  return left.flatMap((a) =>
    right.map((b) => ({
      value: operation("tuple", [...members(a.value), ...members(b.value)], a.value.start, a.value.end),
    })),
  );
}

export function pivot(p: Parser, source: From): PivotSource {
  p.next();
  p.accept("xml");
  p.expect("(");
  const aggregates = [item(p)];
  while (p.accept(",") && !p.is("for")) aggregates.push(item(p));
  const node: Draft<PivotSource> = {
    kind: "pivot",
    source,
    aggregates,
    keys: [],
    start: source.start,
    end: p.end,
  };
  p.expect("for");
  pivotKeys(p, node);
  if (p.acceptAll("default", "on", "null")) p.expression();
  if (p.acceptAll("group", "by")) node.groupBy = p.list(anyExpression);
  p.expect(")");
  return node;
}

function nameOrNames(p: Parser): Identifier[] {
  return p.is("(") ? identifierList(p) : [anyIdentifier(p)];
}

function unpivotGroup(p: Parser): readonly Expression[] {
  const group = members(p.expression());
  if (p.sees("as", "(")) {
    p.next();
    p.expression();
  } else if (p.token === STRING || p.token === NUMBER || p.is("as")) {
    p.accept("as");
    p.expression();
  } else optionalAlias(p);
  return group.map((value) => (value.kind === "aliased" ? value.value : value));
}

export function unpivot(p: Parser, source: From): UnpivotSource {
  p.next();
  const includeNulls = p.acceptAny("include", "exclude") === "include";
  p.accept("nulls");
  p.expect("(");
  const valueColumns = p.list(nameOrNames).flat();
  p.expect("for");
  const [nameColumn = p.fail("a column")] = nameOrNames(p);
  p.expect("in");
  const groups = p.parenthesised(unpivotGroup);
  p.expect(")");
  return {
    kind: "unpivot",
    source,
    valueColumns,
    nameColumn,
    groups,
    includeNulls,
    start: source.start,
    end: p.end,
  };
}

/** DuckDB's `PIVOT t ON ...` and `UNPIVOT t ON ...`. */
export function pivotStatement(p: Parser): From {
  const { start } = p;
  const isPivot = ["pivot", "pivot_wider"].includes(p.take());
  const source = p.grammar.from(p);
  if (isPivot) {
    const node: Draft<PivotSource> = { kind: "pivot", source, aggregates: [], keys: [], start, end: start };
    if (p.accept("on")) pivotKeys(p, node);
    if (p.accept("using")) node.aggregates = p.list(item);
    if (p.acceptAll("group", "by")) node.groupBy = p.list(anyExpression);
    node.end = p.end;
    return node;
  }
  p.expect("on");
  const groups = p.list(unpivotGroup);
  const span = { start, end: p.end };
  const isNamed = p.acceptAll("into", "name");
  const nameColumn = isNamed ? anyIdentifier(p) : identifierOf("name", span);
  const valueColumns = p.acceptAny("value", "values")
    ? p.list(nameOrNames).flat()
    : [identifierOf("value", span)];
  return {
    kind: "unpivot",
    source,
    valueColumns,
    nameColumn,
    groups,
    includeNulls: false,
    start,
    end: p.end,
  };
}
