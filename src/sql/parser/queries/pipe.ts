import type { Expression, SortKey, Star } from "../../tree/expression.js";
import type { From, Query, Select, SelectItem, SetOperation } from "../../tree/query.js";
import { orderBy } from "../expressions/window.js";
import { QUERY_NESTING } from "../limits.js";
import { anyIdentifier, dottedName, identifier, optionalAlias } from "../names.js";
import { derivedOf, queryOf, selectAll, selectOf, starOf, subqueryOf } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";
import { joinsAfter } from "./from.js";
import { grouping } from "./grouping.js";
import { namedWindow, selectItems, selectList } from "./select.js";
import { setOperator } from "./set-operator.js";
import { reshaped, tablePrimary } from "./table.js";
import { tableModifiers } from "./table-modifiers.js";
import { withClause } from "./with.js";

/** The input of the next step. A bare `FROM ...` is its own source, so that its tables keep their names. */
function sourceOf(input: Query): From {
  const { body } = input;
  if (body.kind !== "select" || !body.from || input.with || input.orderBy || input.limit)
    return derivedOf(input);
  const [item] = body.items;
  const isImplied =
    body.items.length === 1 && item?.value.kind === "star" && item.value.start === body.from.start;
  return isImplied && !body.where && !body.groupBy && !body.having && !body.qualify
    ? body.from
    : derivedOf(input);
}

/** Writes each `|>` step as a SELECT over the step before. */
export function pipeSteps(p: Parser, first: Query): Draft<Query> {
  let node: Draft<Query> = first;
  const common = [];
  while (p.accept("|>")) {
    p.deepen(QUERY_NESTING);
    if (p.is("with")) common.push(...withClause(p).tables);
    else node = step(p, node);
    node.end = p.end;
  }
  if (common.length === 0) return node;
  node.with = { recursive: false, tables: common };
  return queryOf(node);
}

function step(p: Parser, input: Draft<Query>): Draft<Query> {
  const source = sourceOf(input);
  const star: Draft<Star> = starOf({ start: p.start, end: p.start + p.token.text.length });
  const select = selectOf([{ value: star }], source, input.start, p.end);
  const node = queryOf(select);
  select.keepsAliases = true;
  if (p.is("select")) {
    const chosen = selectList(p, source).select;
    if (p.accept("window")) chosen.windows = p.list(namedWindow);
    return queryOf(chosen);
  }
  if (p.acceptAny("extend", "window")) {
    select.items = [{ value: star }, ...selectItems(p)];
    if (p.accept("window")) select.windows = p.list(namedWindow);
  } else if (p.accept("set")) {
    star.replace = p.list((p) => {
      const name = identifier(p);
      p.expect("=");
      return { name, value: p.expression() };
    });
  } else if (p.accept("drop")) star.except = p.list(dottedName);
  else if (p.accept("rename")) {
    star.rename = p.list((p) => ({ from: identifier(p), to: optionalAlias(p) ?? p.fail("a new name") }));
  } else if (p.accept("as")) return selectAll({ ...derivedOf(input), alias: { name: anyIdentifier(p) } });
  else if (p.accept("where")) {
    const condition = p.expression();
    select[usesWindow(p, condition) ? "qualify" : "where"] = condition;
  } else if (p.accept("distinct")) select.distinct = true;
  else if (p.accept("aggregate")) aggregate(p, select, node);
  else if (p.is("order")) node.orderBy = orderBy(p);
  else if (p.isAny("limit", "offset")) {
    const limit: Expression[] = [];
    while (p.acceptAny("limit", "offset")) limit.push(p.expression());
    if (input.orderBy && !input.limit) return { ...input, limit };
    node.limit = limit;
  } else if (p.accept("call")) return selectAll(called(p, input));
  else if (p.is("tablesample")) tableModifiers(p);
  else if (p.isAny("pivot", "unpivot", "match_recognize")) return selectAll(reshaped(p, source));
  else return combination(p, input, source);
  select.end = p.end;
  return node;
}

function usesWindow(p: Parser, condition: Expression): boolean {
  for (let index = p.index - 1; index > 0 && p.startOf(index) >= condition.start; index--) {
    if (p.tokenAt(index).tag === "select") return false;
    if (p.tokenAt(index).tag === "over") return true;
  }
  return false;
}

function combination(p: Parser, input: Query, source: From): Draft<Query> {
  const operator = setOperator(p);
  if (!operator) {
    const joined = joinsAfter(p, source, false);
    return joined === source ? p.fail("a pipe operator") : selectAll(joined);
  }
  const rest: SetOperation["rest"] = p.list((p) => {
    p.expect("(");
    const body = p.query();
    p.expect(")");
    return { ...operator, body };
  });
  return queryOf({ kind: "setOperation", first: input, rest, start: input.start, end: p.end });
}

function called(p: Parser, input: Query): From {
  const source = tablePrimary(p);
  if (source.kind !== "function") return p.fail("a table function");
  const { args, argNames } = source.call;
  return {
    ...source,
    call: {
      ...source.call,
      args: [subqueryOf(input), ...args],
      argNames: argNames && [undefined, ...argNames],
    },
  };
}

function aggregate(p: Parser, select: Draft<Select>, node: Draft<Query>): void {
  const order: SortKey[] = [];
  const item = (p: Parser): SelectItem => {
    const value = p.expression();
    const alias = p.isAny("asc", "desc", "nulls") ? undefined : optionalAlias(p);
    const direction = p.acceptAny("asc", "desc");
    if (p.accept("nulls")) p.next();
    if (direction) order.push({ value, direction: direction === "asc" ? "" : direction });
    return { value, alias };
  };
  const aggregates = p.is("group") ? [] : p.list(item);
  let keys: SelectItem[] = [];
  if (p.accept("group")) {
    p.acceptAll("and", "order");
    p.expect("by");
    const sets = p.isAny("rollup", "cube", "grouping", "(") ? grouping(p) : undefined;
    keys = sets ? sets.keys.map((value) => ({ value })) : p.list(item);
    select.groupBy = sets ?? { keys: keys.map(({ value }) => value) };
  }
  select.items = [...keys, ...aggregates];
  select.keepsAliases = undefined;
  if (order.length > 0) node.orderBy = order;
}
