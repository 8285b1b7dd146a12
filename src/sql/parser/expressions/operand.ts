import {
  NAME,
  NUMBER,
  POSTFIX,
  Precedence,
  RESERVED,
  SPECIAL,
  STRING,
  VARIABLE,
  WORD,
} from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import type { Expression, Identifier } from "../../tree/expression.js";
import { opensQuery } from "../lookahead.js";
import {
  anyIdentifier,
  dottedName,
  placeholderLength,
  splitName,
  takeAsName,
  withoutColon,
} from "../names.js";
import { columnOf, identifierOf, literal, operation, subqueryOf } from "../nodes.js";
import type { Parser } from "../parser.js";
import { dataType, intervalUnit } from "../types.js";
import { call } from "./call.js";
import { arrayLiteral, braces } from "./collections.js";
import { keywordOperand } from "./keywords.js";
import { star } from "./star.js";

const PREFIXES = wordSet("- + ~ @ |/ ||/ @-@ !! @@ # **");
const LITERAL_TYPES = wordSet(
  "date time timestamp timestamptz timetz datetime timestamp_ntz timestamp_ltz timestamp_tz json jsonb numeric " +
    "bignumeric decimal bigdecimal uuid bool boolean int integer bigint smallint tinyint real float float4 float8 int2 " +
    "int4 int8 double varchar char bytea inet cidr bit  " +
    "ipaddress varbinary",
);
const CURSOR_ATTRIBUTES = wordSet("found notfound rowcount isopen bulk_rowcount bulk_exceptions");

/** A value with its prefix operators, and with the subscripts, fields and casts that follow it. */
export function operand(p: Parser): Expression {
  const { start } = p;
  let value = primary(p);
  while (p.token.flags & POSTFIX) {
    const longer = postfix(p, value, start);
    if (!longer) break;
    value = longer;
    p.deepen();
  }
  return value;
}

function primary(p: Parser): Expression {
  const { token, start } = p;
  if (token.flags & NAME) {
    const special = token.flags & SPECIAL ? keywordOperand(p) : undefined;
    if (special) return special;
    if (
      token.flags & RESERVED &&
      p.peek() !== "." &&
      !(p.syntax.operatorsAsCalls && p.peek() === "(" && p.isAny("and", "or"))
    )
      p.fail("an expression");
    return named(p);
  }
  if (token === NUMBER) return literal("number", p.takeText(), start, p.end);
  if (token === STRING) return stringLiteral(p);
  if (token === VARIABLE) return variable(p, 1);
  switch (token.tag) {
    case "(":
      return parentheses(p);
    case "*":
      return star(p, start, []);
    case "[":
      return arrayLiteral(p, start);
    case "{":
      return braces(p);
    case "!":
      p.next();
      return operation("not", [p.expression(Precedence.prefix)], start, p.end);
    case "?::":
      p.next();
      return {
        kind: "cast",
        value: literal("placeholder", "?", start, start + 1),
        type: dataType(p),
        start,
        end: p.end,
      };
  }
  const length = placeholderLength(p);
  if (length > 0) return variable(p, length);
  if (!PREFIXES.has(p.tag)) p.fail("an expression");
  return operation(p.take(), [p.expression(Precedence.prefix)], start, p.end);
}

function stringLiteral(p: Parser): Expression {
  const { start } = p;
  let text = p.string();
  // On one line, a second string is an alias where strings may be aliases.
  while (p.token === STRING && (p.startsLine() || p.syntax.doubleQuotedStrings)) text += p.string();
  p.acceptAll("uescape", "<string>");
  return literal("string", text, start, p.end);
}

function variable(p: Parser, length: number): Expression {
  const isQuoted = p.peek() === "<string>" && length === 2;
  const name = takeAsName(p, length);
  const { start, key } = name;
  if (key.startsWith("@@")) {
    while (p.is(".") && p.has(NAME, 1)) p.seek(p.index + 2);
  } else if (p.is(".") && (key === ":new" || key === ":old")) {
    p.next();
    return columnOf([withoutColon(name), anyIdentifier(p)]);
  } else if (p.is("(") && p.touches()) return call(p, [name], start);
  else if (/^[@:$#]/.test(key) && !isQuoted) return { kind: "variable", name: key, start, end: p.end };
  return literal("placeholder", name.text, start, p.end);
}

/** Whether a word before a string is its type. If not, the word is a column and the string its alias. */
function typesLiteral(p: Parser, word: string): boolean {
  const { typedLiterals } = p.syntax;
  if (typedLiterals === "temporal")
    return word === "date" || word === "time" || word === "timestamp" || word.startsWith("_");
  return typedLiterals === "any" || (typedLiterals === "common" && LITERAL_TYPES.has(word));
}

/** A column, a qualified star, a call or a typed literal. */
function named(p: Parser): Expression {
  const first = anyIdentifier(p);
  const { start } = first;
  if (first.key === "match" && p.peek() === "against")
    return operation("match", [columnOf([anyIdentifier(p)]), named(p)], start, p.end);
  // MySQL's `_utf8 0x61` gives bytes a character set.
  if (p.token === NUMBER && first.key.startsWith("_") && p.syntax.typedLiterals === "temporal")
    return literal("number", p.takeText(), start, p.end);
  if (p.token === STRING && !first.quoted && typesLiteral(p, first.key)) {
    const value = stringLiteral(p);
    return { kind: "cast", value, type: { text: first.text }, start, end: p.end };
  }
  const parts: Identifier[] =
    first.quoted && p.syntax.pathNames ? splitName(first.text, first, true) : [first];
  while (p.tag === "." || (p.tag === ".." && p.syntax.procedures === "batch")) {
    if (p.peek() === "<number>" || p.peek() === "^" || p.peek() === ":") break;
    if (p.take() === "..") parts.push(identifierOf("", { start: p.end - 1, end: p.end - 1 }));
    if (p.is("*")) return star(p, start, parts);
    parts.push(anyIdentifier(p));
  }
  if (p.tag === "(") {
    if (p.acceptAll("(", "+", ")")) return { kind: "column", parts, outerJoin: true, start, end: p.end };
    // Without semicolons, a parenthesis on the next line may open another statement.
    if (!(p.syntax.procedures === "batch" && p.startsLine() && opensQuery(p))) return call(p, parts, start);
  } else if (p.tag === "%" && CURSOR_ATTRIBUTES.has(p.peek()) && p.syntax.procedures === "plsql") {
    const at = p.index - 1;
    p.seek(p.index + 2);
    if (p.is("(")) p.parenthesised((p) => p.expression());
    return literal("keyword", p.textFrom(at).toLowerCase(), start, p.end);
  }
  return columnOf(parts);
}

function parentheses(p: Parser): Expression {
  const { start, colonEnds } = p;
  const isQuery = opensQuery(p);
  p.colonEnds = false;
  p.next();
  let value: Expression;
  if (isQuery) value = subqueryOf(p.query(), { start, end: p.start + 1 });
  else if (p.is(")")) value = operation("tuple", [], start, p.start + 1);
  else {
    value = withAlias(p, p.expression());
    if (p.is(",")) {
      const args = [value];
      while (p.accept(",") && !p.is(")")) args.push(withAlias(p, p.expression()));
      value = operation("tuple", args, start, p.start + 1);
    }
  }
  p.expect(")");
  p.colonEnds = colonEnds;
  if (p.has(WORD) && (p.peek() === "to" || (p.peek() === "(" && p.afterBrackets(1) === "to"))) {
    const unit = intervalUnit(p);
    if (unit !== "") return operation(`interval ${unit}`, [value], start, p.end);
  }
  return value;
}

function withAlias(p: Parser, value: Expression): Expression {
  if (p.tag === ":=" && value.kind === "variable") {
    p.next();
    return operation(":=", [value, withAlias(p, p.expression())], value.start, p.end);
  }
  if (!p.accept("as")) return value;
  return { kind: "aliased", value, alias: anyIdentifier(p), start: value.start, end: p.end };
}

function postfix(p: Parser, base: Expression, start: number): Expression | undefined {
  switch (p.tag) {
    case "::":
    case "?::": {
      const modifiers = p.take() === "::" ? undefined : "try";
      // T-SQL's `geography::Point(...)` calls a type's method.
      if (p.syntax.procedures === "batch" && base.kind === "column" && p.peek() === "(")
        return call(p, [...base.parts, anyIdentifier(p)], start);
      return { kind: "cast", value: base, type: dataType(p), modifiers, start, end: p.end };
    }
    case ".":
      return member(p, base, start);
    case "[":
      return subscript(p, base, start);
    case ":":
      if (!p.syntax.colonPaths || p.colonEnds || !(p.has(NAME, 1) || p.peek() === "[")) return undefined;
      p.next();
      if (p.is("[")) return subscript(p, base, start);
      return { kind: "field", base, name: anyIdentifier(p), json: true, start, end: p.end };
    case "collate": {
      p.next();
      const collation = dottedName(p).map(({ key }) => key);
      return operation(`collate ${collation.join(".")}`, [base], start, p.end);
    }
    case "at":
      if (p.acceptAll("at", "local")) return operation("at local", [base], start, p.end);
      if (!p.acceptAll("at", "time", "zone")) return undefined;
      return operation("at time zone", [base, p.expression(Precedence.prefix)], start, p.end);
    default:
      // What is left is `!`: a factorial, unless it is half of a spaced `!=`.
      if (p.peek() === "=" && !p.syntax.factorial) {
        p.seek(p.index + 2);
        return operation("<>", [base, p.expression(Precedence.comparison)], start, p.end);
      }
      if (p.has(NAME, 1) && p.touches(1) && p.peek(2) === "(") {
        p.next();
        return call(p, [anyIdentifier(p)], start, base);
      }
      return operation(p.take(), [base], start, p.end);
  }
}

function member(p: Parser, base: Expression, start: number): Expression {
  p.next();
  if (p.is("*")) return star(p, start, [], base);
  // ClickHouse reads a JSON column's subobject with `.^` and a typed subcolumn with `.:`.
  p.acceptAny("^", ":");
  const name = p.token === NUMBER ? takeAsName(p, 1) : anyIdentifier(p);
  if (p.is("(")) return call(p, [name], start, base);
  return { kind: "field", base, name, json: isJsonPath(base), start, end: p.end };
}

function isJsonPath(value: Expression): boolean {
  let step = value;
  while (step.kind === "subscript") step = step.base;
  return step.kind === "field" && step.json;
}

function subscript(p: Parser, base: Expression, start: number): Expression {
  const { colonEnds } = p;
  p.colonEnds = true;
  p.next();
  const indexes: Expression[] = [];
  while (!p.is("]")) {
    if (
      p.acceptAny(":", "::", ",") ||
      (p.peek() === "]" && p.accept("*")) ||
      (p.peek() === ":" && p.accept("-"))
    )
      continue;
    const isWrapped =
      p.peek() === "(" &&
      p.afterBrackets(1) === "]" &&
      p.isAny("offset", "ordinal", "safe_offset", "safe_ordinal");
    const at = p.start;
    indexes.push(isWrapped ? operation(p.take(), [parentheses(p)], at, p.end) : p.expression());
    if (!p.isAny(":", ",")) break;
  }
  p.expect("]");
  p.colonEnds = colonEnds;
  return { kind: "subscript", base, indexes, start, end: p.end };
}
