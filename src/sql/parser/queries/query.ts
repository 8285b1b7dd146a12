import { NAME, Precedence, TEMPLATE } from "../../lexer/token.js";
import type { Expression } from "../../tree/expression.js";
import type { From, Query, QueryBody, Select, SetOperation, With } from "../../tree/query.js";
import { anyExpression, orderBy, sortKey } from "../expressions/window.js";
import { QUERY_NESTING } from "../limits.js";
import { skipBrackets, skipOptionalParentheses, skipSettings } from "../lookahead.js";
import { dottedName, tableName } from "../names.js";
import { derivedOf, operation, queryOf, selectAll, tableOf, takeKeyword } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";
import { into } from "./into.js";
import { pipeSteps } from "./pipe.js";
import { pivotStatement } from "./pivot.js";
import { fromFirst, type Selected, select, selectClauses } from "./select.js";
import { setOperator } from "./set-operator.js";
import { tableAlias } from "./table.js";
import { values } from "./values.js";
import { withClause } from "./with.js";

type Arm = SetOperation["rest"][number];

export function query(p: Parser): Query {
  const { start } = p;
  // A parenthesis around a query takes less stack than a subquery does.
  const levels = p.is("(") ? 1 : QUERY_NESTING;
  p.descend(levels);
  const node = queryAfter(p, p.is("with") ? withClause(p) : undefined, start);
  p.depth -= levels;
  return node;
}

/** The rest of a query whose WITH clause, and perhaps whose leading FROM, has been read. */
export function queryAfter(p: Parser, common: With | undefined, start: number, from?: From): Query {
  const first = from ? limited(fromFirst(p, from)) : term(p);
  const body = setOperations(p, first);
  // What follows a parenthesised query applies after its own clauses; what follows TOP applies with it.
  const isOwn =
    body.kind === "query" &&
    !body.with &&
    ((body.start === body.body.start && !body.orderBy) || !(common || hasTail(p)));
  let node: Draft<Query> = isOwn ? body : queryOf(body);
  if (p.is("as") && p.peek(2) === "|>") node = selectAll({ ...derivedOf(node), alias: tableAlias(p) });
  tail(p, node);
  if (p.isAny("union", "intersect", "except") && node.body.kind === "select") {
    // ClickHouse and Hive allow ORDER BY and LIMIT on an arm without parentheses.
    node = queryOf(setOperations(p, node, true));
  }
  if (p.is("|>")) node = pipeSteps(p, node);
  node.with = common;
  node.start = start;
  node.end = p.end;
  return node;
}

function hasTail(p: Parser): boolean {
  return p.has(NAME) && p.isAny("order", "limit", "offset", "fetch", "sort", "cluster", "distribute");
}

function limited({ select, top }: Selected): QueryBody {
  if (!top) return select;
  const node = queryOf(select);
  node.limit = [top];
  return node;
}

function term(p: Parser): QueryBody {
  switch (p.tag) {
    case "select":
    case "perform":
    case "receive":
      return limited(select(p));
    case "(": {
      const { start } = p;
      p.next();
      const inner: Draft<Query> = query(p);
      p.expect(")");
      if (!inner.with && !inner.orderBy && !inner.limit) return inner.body;
      inner.start = start;
      return inner;
    }
    case "values":
    case "value": {
      const rows = values(p);
      const alias = p.syntax.inlineTables && p.is("as") ? tableAlias(p) : undefined;
      return alias ? selectAll({ ...derivedOf(queryOf(rows)), alias }).body : rows;
    }
    case "from":
      p.next();
      return limited(fromFirst(p, p.grammar.from(p)));
    case "table":
      p.next();
      p.accept("only");
      return selectAll(tableOf(tableName(p))).body;
    case "<template>":
      return selectAll(tableOf(tableName(p))).body;
    case "with":
      return query(p);
    case "pivot":
    case "pivot_wider":
    case "unpivot":
    case "pivot_longer":
      return selectAll(pivotStatement(p)).body;
    default:
      return p.fail("a query");
  }
}

function arm(p: Parser, withTail: boolean): QueryBody {
  const body = term(p);
  if (!withTail || !hasTail(p)) return body;
  const node = queryOf(body);
  tail(p, node);
  return node;
}

function combined(first: QueryBody, rest: Arm[], end: number): SetOperation {
  // `(a UNION b) UNION c` is the same chain, so generated SQL makes no deep tree.
  if (first.kind !== "setOperation") return { kind: "setOperation", first, rest, start: first.start, end };
  const arms = first.rest as Arm[];
  for (const added of rest) arms.push(added);
  return { kind: "setOperation", first: first.first, rest: arms, start: first.start, end };
}

function setOperations(p: Parser, first: QueryBody, armsHaveTails = p.syntax.armsHaveTails): QueryBody {
  let operator = setOperator(p);
  if (!operator) return first;
  const rest: Arm[] = [];
  for (; operator; operator = setOperator(p)) {
    const next = { ...operator, body: arm(p, armsHaveTails && !p.is("(")) };
    const previous = rest.at(-1);
    if (
      next.operator === "intersect" &&
      previous &&
      previous.operator !== "intersect" &&
      !p.syntax.flatSetOperations
    ) {
      rest[rest.length - 1] = { ...previous, body: combined(previous.body, [next], p.end) };
    } else rest.push(next);
  }
  return combined(first, rest, p.end);
}

function count(p: Parser): Expression {
  if (p.is("all")) return takeKeyword(p);
  // In `LIMIT 10%` the sign is no operator.
  const isShare = p.peek() === "%" && p.peek(2) !== "<number>";
  const value = p.expression(isShare ? Precedence.product : Precedence.or);
  return p.acceptAny("%", "percent") ? operation("percent", [value], value.start, p.end) : value;
}

function addLimit(node: Draft<Query>, value: Expression): void {
  node.limit = [...(node.limit ?? []), value];
}

/** The clauses that end a query. */
function tail(p: Parser, node: Draft<Query>): void {
  while (p.has(NAME)) {
    const { start } = p;
    if (p.is("order")) node.orderBy = [...(orderBy(p) ?? []), ...(node.orderBy ?? [])];
    else if (p.acceptAll("limit", "rows", "examined") || p.acceptAll("rows", "examined"))
      addLimit(node, count(p));
    else if (p.accept("limit")) {
      for (const value of p.list(count)) addLimit(node, value);
    } else if (p.accept("offset")) {
      addLimit(node, operation("offset", [count(p)], start, p.end));
      p.acceptAny("row", "rows");
    } else if (p.is("fetch") && isFetchClause(p)) {
      p.next();
      p.acceptAny("first", "next");
      addLimit(node, p.isAny("row", "rows") ? takeKeyword(p) : count(p));
      p.acceptAny("row", "rows");
      p.accept("only");
    } else if (node.limit && p.accept("by")) node.limitBy = p.list(anyExpression);
    else if (p.peek() === "by" && p.acceptAny("sort", "cluster", "distribute")) {
      p.next();
      node.orderBy = [...(node.orderBy ?? []), ...p.list(sortKey)];
    } else if (p.is("window")) selectClauses(p, lastSelect(node.body) ?? p.fail("the end of the query"));
    else if (p.acceptAll("with", "ties")) addLimit(node, operation("with ties", [], start, p.end));
    else if (p.is("into") && firstSelect(node) && !firstSelect(node)?.into) {
      (firstSelect(node) as Draft<Select>).into = into(p);
    } else if (!options(p, node)) return;
  }
}

function firstSelect(node: Query): Select | undefined {
  const body = node.body.kind === "setOperation" ? node.body.first : node.body;
  return body.kind === "query" ? firstSelect(body) : body.kind === "select" ? body : undefined;
}

function lastSelect(body: QueryBody): Select | undefined {
  const last = body.kind === "setOperation" ? body.rest.at(-1)?.body : body;
  return last?.kind === "select" ? last : undefined;
}

/** T-SQL's `FETCH NEXT FROM cursor` is the next statement. */
function isFetchClause(p: Parser): boolean {
  return p.peek() === "<number>" || ((p.peek() === "first" || p.peek() === "next") && p.peek(2) !== "from");
}

/** Clauses that choose no rows. Returns whether there was one. */
function options(p: Parser, node: Draft<Query>): boolean {
  if (p.is("for")) return forClause(p, node);
  if (p.peek() === "(" && p.acceptAny("option", "interpolate")) skipBrackets(p);
  else if (p.peek(2) === "=" && p.accept("settings")) skipSettings(p);
  else if (p.syntax.formatClause && p.has(NAME, 1) && p.accept("format")) p.next();
  else if (p.is("with") && acceptRestriction(p)) return true;
  else if (p.acceptAll("procedure", "analyse")) skipBrackets(p);
  else if (p.token === TEMPLATE || p.is("interpolate")) p.next();
  else return p.acceptAll("lock", "in", "share", "mode") || p.acceptAll("with", "totals");
  return true;
}

/** What a view or a subquery says of writes through it. */
function acceptRestriction(p: Parser): boolean {
  const found = p.acceptAll("with", "read", "only") || p.acceptAll("with", "check", "option");
  if (found && p.accept("constraint")) p.next();
  return found;
}

function forClause(p: Parser, node: Draft<Query>): boolean {
  if (p.acceptAll("for", "xml") || p.acceptAll("for", "json")) {
    do {
      p.next();
      skipOptionalParentheses(p);
      p.acceptAny("xsinil", "absent", "base64");
    } while (p.accept(","));
    const select: Draft<Select> | undefined = firstSelect(node);
    if (select) select.shape = "document";
    return true;
  }
  if (!["update", "share", "no", "key", "read", "browse", "fetch"].includes(p.peek())) return false;
  p.next();
  while (p.acceptAny("no", "key", "read", "fetch"));
  p.next();
  if (p.accept("of")) p.list(dottedName);
  if (p.accept("wait")) p.next();
  else if (!p.accept("nowait")) p.acceptAll("skip", "locked");
  return true;
}
