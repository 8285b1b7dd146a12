import { NAME, Precedence, TEMPLATE, TERMINATOR } from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import type { Expression, Operation } from "../../tree/expression.js";
import { opensQuery, skipBrackets, skipOptionalParentheses } from "../lookahead.js";
import { callOf, literal, operation, subqueryOf } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";
import { dataType } from "../types.js";
import { operand } from "./operand.js";

const PATTERN_MATCHES = wordSet("like ilike rlike regexp iregexp glob match likec like2 like4");
const SPELLINGS: ReadonlyMap<string, string> = new Map([
  ["!=", "<>"],
  ["^=", "<>"],
  ["==", "="],
]);
const TESTS = wordSet("null true false unknown nan infinite empty present missing document dangling");
const JSON_WORDS = wordSet("value array object scalar strict lax");

/** Reads an expression whose operators all bind tighter than `above`. */
export function expression(p: Parser, above: number): Expression {
  const outerReach = p.reach;
  const { start } = p;
  p.reach = p.depth;
  p.descend();
  let left = operand(p);
  for (let level = precedenceAt(p); level > above; level = precedenceAt(p)) {
    if (level === Precedence.comparison) {
      left = predicate(p, left, start);
      p.deepen();
    } else if (p.syntax.ternary && p.is("?")) left = ternary(p, left, start);
    else left = chain(p, left, level, start);
  }
  p.depth--;
  if (outerReach > p.reach) p.reach = outerReach;
  return left;
}

/** The current token's precedence, or 0 if it is not an operator here: many such words are also names. */
function precedenceAt(p: Parser): number {
  const { precedence, flags } = p.token;
  if (precedence === 0) return 0;
  if ((flags & NAME) === 0) {
    if (p.tag === "?" && p.syntax.ternary) return Precedence.or;
    // Snowflake chains statements with `->>`.
    return p.tag === "->>" && p.syntax.chainedStatements ? 0 : precedence;
  }
  const next = p.peek();
  switch (p.tag) {
    case "and":
    case "or":
    case "is":
    case "isnull":
    case "notnull":
      return precedence;
    case "not":
      if (next === "null") return p.syntax.postfixNotNull ? precedence : 0;
      return PATTERN_MATCHES.has(next) ||
        ["in", "between", "similar", "sounds", "member", "submultiset"].includes(next)
        ? precedence
        : 0;
    case "similar":
      return next === "to" ? precedence : 0;
    case "member":
      return next === "of" ? precedence : 0;
    case "sounds":
      return next === "like" ? precedence : 0;
    case "global":
      return next === "in" || next === "not" ? precedence : 0;
    case "operator":
      return next === "(" ? precedence : 0;
    case "multiset":
      return next === "union" || next === "intersect" || next === "except" ? precedence : 0;
    case "in":
      return next === "boolean" || next === "natural" ? 0 : precedence;
    case "match":
      return next === "full" || next === "simple" || endsItem(p) ? 0 : precedence;
    default:
      return p.token !== TEMPLATE && endsItem(p) ? 0 : precedence;
  }
}

function endsItem(p: Parser): boolean {
  const next = p.peek();
  return next === "," || next === ")" || next === "from" || p.has(TERMINATOR, 1);
}

function takeOperator(p: Parser): string {
  const first = p.index;
  const tag = p.take();
  if (tag === "operator") skipBrackets(p);
  else if (tag === "multiset") {
    p.next();
    p.acceptAny("all", "distinct");
  } else return tag;
  return p.wordsFrom(first);
}

/** A run of operators of one precedence is one node, so that a long one makes no deep tree. */
function chain(p: Parser, left: Expression, level: number, start: number): Expression {
  if (p.token === TEMPLATE) {
    // A template after a whole expression stands for more conditions or clauses.
    const at = p.start;
    p.deepen();
    return operation("template", [left, literal("placeholder", p.takeText(), at, p.end)], start, p.end);
  }
  const operator = takeOperator(p);
  // `(a OR b) OR c` extends the node that the parentheses held.
  const extended = left.kind === "operation" && left.operator === operator && left.args.length > 1;
  const args = extended ? ((left as Draft<Operation>).args as Expression[]) : [left];
  let mixed: string[] | undefined;
  args.push(expression(p, level));
  while (precedenceAt(p) === level && p.token !== TEMPLATE && !(p.syntax.ternary && p.is("?"))) {
    const next = takeOperator(p);
    if (next !== operator) mixed ??= new Array<string>(args.length - 1).fill(operator);
    mixed?.push(next);
    args.push(expression(p, level));
  }
  if (!extended) p.deepen();
  return operation(mixed ? mixed.join(" ") : operator, args, start, p.end);
}

function ternary(p: Parser, condition: Expression, start: number): Expression {
  p.next();
  const whenTrue = expression(p, 0);
  p.expect(":");
  p.deepen();
  return callOf("if", [condition, whenTrue, expression(p, 0)], start, p.end);
}

function predicate(p: Parser, left: Expression, start: number): Expression {
  if (!p.has(NAME)) {
    let symbol = p.take();
    // Oracle and T-SQL allow a space inside `>=` and `<>`.
    if ((symbol === ">" || symbol === "<") && (p.is("=") || p.is(">"))) symbol += p.take();
    const right = expression(p, Precedence.comparison);
    const operator = SPELLINGS.get(symbol) ?? symbol;
    const isQuantified = right.kind === "operation" && (right.operator === "any" || right.operator === "all");
    if (isQuantified) return operation(`${operator} ${right.operator}`, [left, ...right.args], start, p.end);
    return operation(operator, [left, right], start, p.end);
  }
  p.accept("global");
  const not = p.accept("not") ? "not " : "";
  const word = p.take();
  const args = [left];
  let operator = not + word;
  if (word === "is") operator = test(p, args);
  else if (word === "isnull") operator = "is null";
  else if (word === "notnull" || word === "null") operator = "is not null";
  else if (word === "in") members(p, args);
  else if (word === "between") {
    if (p.acceptAny("symmetric", "asymmetric") === "symmetric") operator += " symmetric";
    args.push(expression(p, Precedence.comparison));
    p.expect("and");
    args.push(expression(p, Precedence.comparison));
  } else {
    if (p.isAny("to", "of") || word === "sounds") operator += ` ${p.take()}`;
    args.push(expression(p, Precedence.comparison));
    if (p.accept("escape")) args.push(expression(p, Precedence.comparison));
  }
  return operation(operator, args, start, p.end);
}

/** The right side of IN. */
function members(p: Parser, args: Expression[]): void {
  if (!p.is("(")) {
    args.push(expression(p, Precedence.comparison));
    return;
  }
  const { start } = p;
  const isQuery = opensQuery(p);
  p.next();
  if (isQuery) {
    const query = p.query();
    p.expect(")");
    args.push(subqueryOf(query, { start, end: p.end }));
    return;
  }
  while (!p.is(")")) {
    args.push(expression(p, 0));
    if (!p.accept(",")) break;
  }
  p.expect(")");
}

/** What follows IS. Returns the operator. */
function test(p: Parser, args: Expression[]): string {
  const is = p.accept("not") ? "is not" : "is";
  if (TESTS.has(p.tag)) return `${is} ${p.take()}`;
  const first = p.index;
  if (p.acceptAll("distinct", "from")) {
    args.push(expression(p, Precedence.comparison));
    return `${is} distinct from`;
  }
  if (p.accept("json")) {
    while (JSON_WORDS.has(p.tag)) p.next();
    if (p.peek() === "unique") p.acceptAny("with", "without");
    p.accept("unique");
    p.accept("keys");
    skipOptionalParentheses(p);
  } else if (p.accept("of")) {
    p.accept("type");
    p.parenthesised((p) => [p.accept("only"), dataType(p)]);
  } else if (p.is("normalized") || p.peek() === "normalized") {
    if (p.take() !== "normalized") p.next();
  } else if (!p.acceptAll("a", "set")) {
    args.push(expression(p, Precedence.comparison));
    return is;
  }
  return `${is} ${p.wordsFrom(first)}`;
}
