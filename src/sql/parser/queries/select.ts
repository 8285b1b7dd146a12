import { NAME, NUMBER, RESERVED, STRING, TERMINATOR, VARIABLE } from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import type { Expression, Identifier } from "../../tree/expression.js";
import type { From, Select, SelectItem } from "../../tree/query.js";
import { anyExpression, orderBy, over } from "../expressions/window.js";
import { opensQuery, skipBrackets, skipOptions } from "../lookahead.js";
import { anyIdentifier, dottedName, identifier, identifierList, optionalAlias } from "../names.js";
import { both, callOf, literal, operation, queryOf, selectOf, starOf, subqueryOf } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";
import { grouping } from "./grouping.js";
import { into } from "./into.js";
import { model } from "./model.js";

const HINTS = wordSet(
  "high_priority straight_join sql_small_result sql_big_result sql_buffer_result sql_cache sql_no_cache sql_calc_found_rows",
);
const AFTER_ITEMS = wordSet("from ) into where union intersect |>");
const COMPOUND_OPERATORS = wordSet("+ - * / % & | ^ ||");

/** A SELECT, with what its TOP adds to the query around it. */
export interface Selected {
  readonly select: Draft<Select>;
  readonly top?: Expression;
}

/** At `=`, `:=` or `+=`: the value given to `target`, with a compound operator spelled out. */
export function assignedValue(p: Parser, target: Expression): Expression {
  if (p.acceptAny("=", ":=")) return p.expression();
  const operator = p.take().charAt(0);
  if (operator !== "^" || p.is("=")) p.expect("=");
  return operation(operator, [target, p.expression()], target.start, p.end);
}

export function isAssignment(p: Parser, ahead = 0): boolean {
  const tag = p.peek(ahead);
  return (
    tag === "=" || tag === ":=" || tag === "^=" || (COMPOUND_OPERATORS.has(tag) && p.peek(ahead + 1) === "=")
  );
}

export function selectItem(p: Parser): SelectItem {
  const { syntax, token } = p;
  if (token === VARIABLE && (syntax.equalsAliases ? isAssignment(p, 1) : p.peek() === ":=")) {
    const { key, start, end } = anyIdentifier(p);
    const value = assignedValue(p, { kind: "variable", name: key, start, end });
    return { value, alias: optionalAlias(p), assignTo: key };
  }
  if (
    (syntax.equalsAliases && p.peek() === "=") ||
    (syntax.prefixAliases && p.peek() === ":" && !p.has(RESERVED))
  ) {
    if (token.flags & NAME || token === STRING) {
      const alias = anyIdentifier(p);
      p.next();
      return { value: p.expression(), alias };
    }
  }
  const value = p.expression();
  if (p.tag === ",") return { value, alias: undefined };
  if (value.kind === "call" && value.name === "transform" && p.isAny("using", "row"))
    return scriptTransform(p, value);
  if (p.sees("as", "(") || (p.tag === "(" && value.kind === "call" && p.syntax.inlineTables)) {
    p.accept("as");
    return { value, alias: undefined, aliases: identifierList(p) };
  }
  return { value, alias: p.token === STRING ? anyIdentifier(p) : optionalAlias(p) };
}

/** Hive's `TRANSFORM (...) USING 'script' AS a, b`. */
function scriptTransform(p: Parser, value: Expression): SelectItem {
  skipOptions(p, "as", "from");
  const column = (p: Parser): Identifier => {
    const name = identifier(p);
    skipOptions(p, ",", ")", "from");
    return name;
  };
  if (!p.accept("as"))
    return {
      value,
      aliases: ["key", "value"].map((text) => ({
        text,
        key: text,
        quoted: false,
        start: value.start,
        end: value.end,
      })),
    };
  const aliases = p.is("(") ? p.parenthesised(column) : p.list(column);
  skipOptions(p, "from", ")");
  return { value, aliases };
}

/** Hive's MAP and REDUCE are other spellings of SELECT TRANSFORM. */
function scriptStep(p: Parser): SelectItem {
  const { start } = p;
  p.next();
  return scriptTransform(p, callOf("transform", p.list(anyExpression), start, p.end));
}

function endsItems(p: Parser): boolean {
  const { tag, flags } = p.token;
  return (
    AFTER_ITEMS.has(tag) ||
    (flags & TERMINATOR) !== 0 ||
    ((tag === "group" || tag === "order") && p.peek() === "by")
  );
}

export function selectItems(p: Parser): SelectItem[] {
  const items = [selectItem(p)];
  while (p.accept(",") && !endsItems(p)) items.push(selectItem(p));
  return items;
}

export function top(p: Parser): Expression | undefined {
  if (!p.is("top") || !["<number>", "(", "<variable>", "<template>", "?"].includes(p.peek()))
    return undefined;
  p.next();
  const { start } = p;
  const count =
    p.token === NUMBER
      ? literal("number", p.takeText(), start, p.end)
      : p.is("(")
        ? topInParentheses(p)
        : literal("placeholder", p.takeText(), start, p.end);
  const first = p.index;
  p.accept("percent");
  p.acceptAll("with", "ties");
  return p.index === first ? count : operation(p.wordsFrom(first), [count], start, p.end);
}

function topInParentheses(p: Parser): Expression {
  const { start } = p;
  const isQuery = opensQuery(p);
  p.next();
  const count: Expression = isQuery
    ? { kind: "subquery", use: "value", query: p.query(), start, end: p.end }
    : p.expression();
  p.expect(")");
  return count;
}

/** What stands between SELECT and its items. Returns the count of a TOP. */
function quantifiers(p: Parser, select: Draft<Select>): Expression | undefined {
  let count: Expression | undefined;
  while (p.has(NAME)) {
    if (
      p.is("distinct") ||
      p.is("distinctrow") ||
      (p.is("unique") && p.has(NAME, 1) && !p.has(RESERVED, 1))
    ) {
      p.next();
      if (p.accept("on")) select.distinctOn = p.parenthesised(anyExpression);
      else select.distinct = true;
    } else if (p.is("as") && (p.peek() === "struct" || p.peek() === "value")) {
      p.next();
      select.shape = p.take() === "struct" ? "struct" : "value";
    } else if (p.is("with") && p.peek(2) === "options") {
      p.seek(p.index + 3);
      skipBrackets(p);
    } else if (
      (p.is("all") || HINTS.has(p.tag)) &&
      p.peek() !== "," &&
      p.peek() !== "from" &&
      !p.has(TERMINATOR, 1)
    )
      p.next();
    else {
      const found = top(p);
      if (!found) break;
      count = found;
    }
  }
  return count;
}

/** At SELECT. `from` is the source of a FROM-first query or of a pipe step. */
export function selectList(p: Parser, from?: From): Selected {
  const select = selectOf([], from, from?.start ?? p.start, p.start);

  if (p.isAny("map", "reduce")) return { select: { ...select, items: [scriptStep(p)], end: p.end } };
  // PL/pgSQL's PERFORM and T-SQL's RECEIVE are SELECTs by other names.
  if (p.tag === "perform" || p.tag === "receive") p.next();
  else p.expect("select");
  const count = quantifiers(p, select);
  // PostgreSQL allows a SELECT with no columns, and PL/pgSQL its INTO before them.
  if (p.is("into") && p.inRoutine) select.into = into(p);
  if (!(p.syntax.emptySelect && endsItems(p))) select.items = selectItems(p);
  if (p.is("exclude")) excludeFromStars(p, select);
  select.end = p.end;
  return { select, top: count };
}

/** Redshift's EXCLUDE follows the whole list. */
function excludeFromStars(p: Parser, select: Draft<Select>): void {
  p.next();
  const except = p.is("(") ? p.parenthesised(dottedName) : p.list(dottedName);
  select.items = select.items.map((item) =>
    item.value.kind === "star" ? { value: { ...item.value, except } } : item,
  );
}

export function select(p: Parser): Selected {
  const selected = selectList(p);
  const node = selected.select;
  if (p.is("into") || p.sees("bulk", "collect")) node.into = into(p);
  if (p.accept("from")) node.from = p.grammar.from(p);
  selectClauses(p, node);
  return selected;
}

/** PL/pgSQL runs an expression as a SELECT, so it may go on with FROM and the rest. */
export function withImpliedSelect(p: Parser, value: Expression): Expression {
  if (p.syntax.procedures !== "plpgsql" || !p.isAny("from", "where", "as", "limit")) return value;
  const node = selectOf([{ value, alias: optionalAlias(p) }], undefined, value.start, value.end);
  if (p.accept("from")) node.from = p.grammar.from(p);
  selectClauses(p, node);
  const query = queryOf(node);
  query.orderBy = orderBy(p);
  if (p.accept("limit")) query.limit = [p.expression()];
  query.end = p.end;
  return subqueryOf(query);
}

/** `FROM t`, with or without a SELECT after it. */
export function fromFirst(p: Parser, from: From): Selected {
  const selected = p.isAny("select", "map", "reduce")
    ? selectList(p, from)
    : { select: selectOf([{ value: starOf(from) }], from, from.start, from.end) };
  selectClauses(p, selected.select);
  return selected;
}

/** The clauses after FROM, which dialects allow in different orders. */
export function selectClauses(p: Parser, node: Draft<Select>): void {
  for (;;) {
    node.end = p.end;
    switch (p.tag) {
      case "where":
      case "prewhere":
        p.next();
        node.where = both(node.where, p.expression());
        break;
      case "group":
        p.next();
        p.expect("by");
        node.groupBy = grouping(p);
        break;
      case "having":
        p.next();
        node.having = p.expression();
        break;
      case "qualify":
        p.next();
        node.qualify = p.expression();
        break;
      case "window":
        p.next();
        node.windows = p.list(namedWindow);
        break;
      case "start":
      case "connect":
        if (!p.acceptAll("start", "with") && !p.acceptAll("connect", "by")) return;
        p.accept("nocycle");
        node.connectBy = [...(node.connectBy ?? []), ...p.list(anyExpression)];
        break;
      case "into":
        if (node.into) return;
        node.into = into(p);
        break;
      case "<template>": {
        // It stands for clauses that we cannot see, so counts as a condition on the rows.
        const { start } = p;
        node.where = both(node.where, literal("placeholder", p.takeText(), start, p.end));
        break;
      }
      case "model":
        model(p, node);
        break;
      case "using":
        if (!p.acceptAll("using", "sample")) return;
        node.where = both(node.where, sample(p));
        break;
      default:
        return;
    }
  }
}

export function namedWindow(p: Parser): NonNullable<Select["windows"]>[number] {
  const name = identifier(p);
  p.expect("as");
  return { name, window: over(p) };
}

/** DuckDB's `USING SAMPLE ...`, as a condition that chooses rows. */
function sample(p: Parser): Expression {
  const { start, index } = p;
  while (
    p.token === NUMBER ||
    p.isAny("%", "percent", "rows", "(", "repeatable", "reservoir", "bernoulli", "system")
  ) {
    if (p.is("(")) skipBrackets(p);
    else p.next();
  }
  return callOf("sample", [literal("keyword", p.wordsFrom(index), start, p.end)], start, p.end);
}
