import { isWholeTemplate } from "../../lexer/templates.js";
import { CLAUSE, NAME, NUMBER, Precedence, RESERVED, STRING, VARIABLE, WORD } from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import type { Case, Expression } from "../../tree/expression.js";
import type { From, SelectItem } from "../../tree/query.js";
import { QUERY_NESTING } from "../limits.js";
import { opensQuery, skipBrackets } from "../lookahead.js";
import { anyIdentifier, dottedName, tableName } from "../names.js";
import {
  callOf,
  derivedOf,
  literal,
  operation,
  queryOf,
  selectOf,
  starOf,
  subqueryOf,
  takeKeyword,
} from "../nodes.js";
import type { Parser } from "../parser.js";
import { dataType, INTERVAL_UNITS, intervalUnit } from "../types.js";
import { arrayLiteral, mapLiteral, structLiteral } from "./collections.js";
import { columnsExpression } from "./star.js";
import { over } from "./window.js";

const NILADIC = wordSet(
  "current_date current_time current_timestamp localtime localtimestamp current_user session_user",
);

/** An expression that starts with a keyword. Most are also names, for which this takes nothing and gives nothing. */
export function keywordOperand(p: Parser): Expression | undefined {
  const { start, tag } = p;
  const next = p.peek();
  if (next === ".") return undefined;
  switch (tag) {
    case "case":
      return caseExpression(p);
    case "not":
      p.next();
      return operation("not", [p.expression(Precedence.not)], start, p.end);
    case "null":
      return literal("null", p.takeText(), start, p.end);
    case "true":
    case "false":
    case "default":
      return next === "(" && tag === "default" ? undefined : takeKeyword(p);
    case "<template>":
      if (next === "(" && p.touches(1)) return undefined;
      return isWholeTemplate(p.textAt(p.index))
        ? literal("placeholder", p.takeText(), start, p.end)
        : undefined;
    case "collation":
      if (!p.acceptAll("collation", "for")) return undefined;
      return callOf("pg_collation_for", [p.expression(Precedence.prefix)], start, p.end);
    case "with":
      return next === "(" ? letExpression(p) : undefined;
    case "exists":
      return opensQuery(p, 1) ? wrappedQuery(p, "exists") : undefined;
    case "array":
    case "multiset":
    case "cursor":
      if (opensQuery(p, 1)) return wrappedQuery(p, "array");
      return tag === "array" ? array(p) : undefined;
    case "struct":
    case "row":
      if (next === "(" && p.afterBrackets(1) === "over") return undefined;
      return next === "(" || (tag === "struct" && (next === "<" || next === "<>"))
        ? structLiteral(p)
        : undefined;
    case "map":
      return next === "{" ? mapLiteral(p) : undefined;
    case "interval":
      return interval(p);
    case "any":
    case "all":
    case "some":
      return quantified(p);
    case "columns":
      return next === "(" && p.syntax.columnsExpression ? columnsExpression(p) : undefined;
    case "prior":
    case "connect_by_root":
    case "binary":
    case "variadic":
    case "distinct":
      return startsOperand(p)
        ? operation(p.take(), [p.expression(Precedence.prefix)], start, p.end)
        : undefined;
    case "approximate":
    case "new":
      if (
        !p.has(NAME, 1) ||
        p.has(RESERVED | CLAUSE, 1) ||
        p.peek(2) !== "(" ||
        p.tokenAt(p.index + 1).precedence > 0
      )
        return undefined;
      p.next();
      return p.expression(Precedence.prefix);
    case "next":
    case "nextval":
    case "current":
      return sequenceOrCursor(p);
    case "timestamp":
    case "time":
    case "double":
    case "character":
    case "range":
      return typedLiteral(p);
    default:
      return next !== "(" && (NILADIC.has(tag) || p.syntax.niladic.includes(tag))
        ? takeKeyword(p)
        : undefined;
  }
}

/** Whether the token after this one starts an operand, so that this one is not a column. */
function startsOperand(p: Parser): boolean {
  const next = p.tokenAt(p.index + 1);
  if (next === STRING || next === NUMBER || next === VARIABLE || ["(", "array", "null"].includes(next.tag))
    return true;
  return (
    (next.flags & (NAME | RESERVED | CLAUSE)) === NAME &&
    next.precedence === 0 &&
    next.tag !== "desc" &&
    next.tag !== "asc"
  );
}

function wrappedQuery(p: Parser, use: "exists" | "array"): Expression {
  const { start } = p;
  p.seek(p.index + 2);
  const query = p.query();
  p.expect(")");
  return subqueryOf(query, { start, end: p.end }, use);
}

/** BigQuery's `WITH(a AS x, b AS y, result)`, as a subquery with a level for each name. */
function letExpression(p: Parser): Expression {
  const { start } = p;
  p.seek(p.index + 2);
  let from: From | undefined;
  while (p.peek() === "as") {
    const alias = anyIdentifier(p);
    p.next();
    const items: SelectItem[] = [{ value: p.expression(), alias }];
    if (from) items.unshift({ value: starOf(alias) });
    from = derivedOf(queryOf(selectOf(items, from, start, p.end)));
    p.deepen(QUERY_NESTING);
    p.expect(",");
  }
  const value = p.expression();
  p.expect(")");
  return subqueryOf(queryOf(selectOf([{ value }], from, start, p.end)));
}

function caseExpression(p: Parser): Expression {
  const { start } = p;
  p.next();
  const operand = p.is("when") ? undefined : p.expression();
  const branches: Case["branches"][number][] = [];
  do {
    p.expect("when");
    let when = p.expression();
    if (p.accept(",")) when = operation("tuple", [when, ...p.list((p) => p.expression())], when.start, p.end);
    p.expect("then");
    branches.push({ when, result: p.expression() });
  } while (p.is("when"));
  const otherwise = p.accept("else") ? p.expression() : undefined;
  p.expect("end");
  return { kind: "case", operand, branches, otherwise, start, end: p.end };
}

function array(p: Parser): Expression | undefined {
  const { start } = p;
  if (p.peek() === "[") p.next();
  else if (p.peek() === "<" && p.has(NAME, 2) && ["<", ">", "(", "<>"].includes(p.peek(3))) dataType(p);
  else return undefined;
  return p.is("(") ? p.expression(Precedence.prefix) : arrayLiteral(p, start);
}

function quantified(p: Parser): Expression | undefined {
  const { start } = p;
  const previous = p.tokenAt(p.index - 1);
  const isOperand =
    previous.precedence === Precedence.comparison ||
    previous.precedence === Precedence.other ||
    previous.tag === ")";
  if (!isOperand || (p.peek() !== "(" && p.peek() !== "unnest")) return undefined;
  if (p.syntax.operatorsAsCalls && !opensQuery(p, 1) && p.peek(2) !== "[") return undefined;
  const word = p.take();
  return operation(word === "some" ? "any" : word, [p.expression(Precedence.prefix)], start, p.end);
}

function interval(p: Parser): Expression | undefined {
  const { start, index } = p;
  const next = p.peek();
  const isSigned = (next === "-" || next === "+") && hasUnitAhead(p);
  const isBound = next === "?" || next === ":" || next === "%" || next === "<template>" || next === "case";
  if (!startsOperand(p) && !isSigned && !isBound) return undefined;
  // MySQL has a function of this name, and many a table a column.
  const needsUnit = next === "(" ? p.peek(2) !== "<number>" : p.has(WORD, 1) && next !== "case";
  if (needsUnit && !hasUnitAhead(p)) return undefined;
  p.next();
  if (p.sees("(", "<number>", ")") && p.peek(3) === "<string>") skipBrackets(p);
  const isText = p.token === STRING && (p.peek() !== "||" || !hasUnitAhead(p));
  const args = [
    isText ? literal("string", p.string(), p.startOf(index + 1), p.end) : p.expression(Precedence.comparison),
  ];
  let unit = intervalUnit(p);
  // Spark lists several, as in `INTERVAL 1 DAY 2 HOURS`.
  while (unit !== "" && (p.token === NUMBER || p.token === STRING) && INTERVAL_UNITS.has(p.peek())) {
    args.push(p.expression(Precedence.prefix));
    unit += ` ${intervalUnit(p)}`;
  }
  if (unit === "" && p.is("<template>")) unit = p.takeText();
  return operation(unit === "" ? "interval" : `interval ${unit}`, args, start, p.end);
}

function hasUnitAhead(p: Parser): boolean {
  let index = p.index + 1;
  for (let steps = 0; steps < 16; steps++) {
    const { tag, flags } = p.tokenAt(index);
    if (INTERVAL_UNITS.has(tag)) return true;
    if (tag === "," || tag === ")" || flags & RESERVED) break;
    index = Math.max(index, p.closerOf(index)) + 1;
  }
  return false;
}

/** `NEXT VALUE FOR sequence` and `CURRENT OF cursor`. */
function sequenceOrCursor(p: Parser): Expression | undefined {
  const { start, index } = p;
  if (p.acceptAll("current", "of")) {
    p.accept("global");
    dottedName(p);
    return literal("keyword", p.wordsFrom(index), start, p.end);
  }
  if (!p.acceptAll("next", "value", "for") && !p.acceptAll("nextval", "for")) return undefined;
  const name = tableName(p).map(({ text }) => text);
  const call = callOf("nextval", [literal("string", name.join("."), start, p.end)], start, p.end);
  if (p.accept("over")) call.over = over(p);
  return call;
}

/** A literal whose type is several words, such as `TIMESTAMP WITH TIME ZONE '...'`. */
function typedLiteral(p: Parser): Expression | undefined {
  const { start } = p;
  const next = p.peek();
  const after = next === "(" && p.peek(2) === "<number>" ? p.afterBrackets(1) : next;
  const isTyped = p.is("range")
    ? next === "<" && p.peek(3) === ">"
    : after === "precision" ||
      after === "varying" ||
      after === "without" ||
      (after === "with" && (next === "(" || p.peek(2) === "time" || p.peek(2) === "local")) ||
      (next === "(" && after === "<string>");
  if (!isTyped) return undefined;
  const type = dataType(p);
  const at = p.start;
  return { kind: "cast", value: literal("string", p.string(), at, p.end), type, start, end: p.end };
}
