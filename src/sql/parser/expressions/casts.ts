import { STRING } from "../../lexer/token.js";
import type { Cast, DataType, Expression } from "../../tree/expression.js";
import { anyIdentifier } from "../names.js";
import { callOf, literal, operation } from "../nodes.js";
import type { Parser } from "../parser.js";
import { dataType } from "../types.js";

function castOf(
  p: Parser,
  name: string,
  value: Expression,
  type: DataType,
  extras: Expression[],
  start: number,
): Expression {
  const words = /^(?:try|safe)_/.test(name) ? ["try"] : [];
  const first = p.index;
  while (!p.is(")")) {
    if (p.acceptAny(",", "format", "default", "using") || p.acceptAll("at", "time", "zone"))
      extras.push(p.expression());
    else if (
      !p.acceptAny(
        "on",
        "conversion",
        "error",
        "null",
        "not",
        "rename",
        "add",
        "fields",
        "binary",
        "ascii",
        "unicode",
      )
    )
      p.fail('")"');
  }
  if (p.index > first) words.push(p.wordsFrom(first));
  p.next();
  const cast: Cast = {
    kind: "cast",
    value,
    type,
    modifiers: words.length > 0 ? words.join(" ") : undefined,
    start,
    end: p.end,
  };
  // A format or a default may itself read columns.
  const read = extras.filter(({ kind }) => kind !== "literal");
  return read.length > 0 ? operation("format", [cast, ...read], start, p.end) : cast;
}

/** At the parenthesis of `CAST(value AS type)` or its like. */
export function cast(p: Parser, name: string, start: number): Expression {
  p.next();
  let value = p.expression();
  if (p.syntax.inlineAliases && p.is("as") && (p.peek(2) === "as" || p.peek(2) === ",")) {
    p.next();
    value = { kind: "aliased", value, alias: anyIdentifier(p), start: value.start, end: p.end };
  }
  if (!p.accept(",")) p.expect("as");
  p.accept("ref");
  const type = p.token === STRING ? { text: p.string() } : dataType(p);
  return castOf(p, name, value, type, [], start);
}

const TYPE_NAME =
  /^(?:n?(?:var)?char|(?:big|small|tiny)?int|decimal|numeric|datetime2?|float|money|bit|varbinary)$/;

/** At the parenthesis of CONVERT, whose arguments differ in every dialect that has it. */
export function convert(p: Parser, name: string, start: number): Expression {
  p.next();
  if (p.syntax.convertTypeFirst || TYPE_NAME.test(p.tag)) {
    const type = dataType(p);
    p.expect(",");
    return castOf(p, name, p.expression(), type, [], start);
  }
  const args = [p.expression()];
  if (p.accept("using") || (p.peek() !== "<string>" && p.accept(",")))
    return castOf(p, name, args[0] as Expression, dataType(p), [], start);
  while (p.accept(",")) args.push(p.expression());
  p.expect(")");
  return callOf(name, args, start, p.end);
}

/** A type among a function's arguments. */
export function typeArgument(p: Parser): Expression {
  const { start } = p;
  return literal("keyword", dataType(p).text.toLowerCase(), start, p.end);
}
