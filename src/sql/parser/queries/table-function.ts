import { STRING } from "../../lexer/token.js";
import type { Expression, Name } from "../../tree/expression.js";
import type { FunctionSource } from "../../tree/query.js";
import type { ColumnDefinition } from "../../tree/statement.js";
import { callArguments } from "../expressions/arguments.js";
import { callNamed } from "../expressions/call.js";
import { skipOptions } from "../lookahead.js";
import { anyIdentifier, optionalAlias, tableName } from "../names.js";
import { callOf } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";
import { dataType } from "../types.js";

/** One entry of `COLUMNS (...)` or `WITH (...)`, which may nest more. */
function declaredColumns(p: Parser): ColumnDefinition[] {
  if (p.is("nested") && (p.peek() === "path" || p.peek() === "<string>")) {
    skipOptions(p, "columns");
    p.expect("columns");
    p.descend();
    const inner = p.parenthesised(declaredColumns).flat();
    p.depth--;
    return inner;
  }
  const name = anyIdentifier(p);
  const type =
    p.isAny("for", "path", ",", ")", "exists", "format") || p.token === STRING ? undefined : dataType(p);
  skipOptions(p, ",", ")");
  return [{ name, type }];
}

/** At the parenthesis after a table function's name. */
export function tableFunction(p: Parser, name: Name, start: number): Draft<FunctionSource> {
  const args: Expression[] = [];
  const call = callNamed(name, args, start);
  const source: Draft<FunctionSource> = { kind: "function", call, alias: undefined, start, end: start };
  p.expect("(");
  callArguments(p, call, args);
  if (p.accept("columns")) {
    source.columns = (p.is("(") ? p.parenthesised(declaredColumns) : p.list(declaredColumns)).flat();
    skipOptions(p, ")");
  }
  p.expect(")");
  call.end = p.end;
  source.end = p.end;
  // T-SQL's `(...).nodes('/a')` may be chained from another method.
  if (!p.accept(".")) return source;
  const method = tableFunction(p, [anyIdentifier(p)], start);
  return { ...method, call: { ...method.call, args: [call, ...method.call.args] } };
}

/** WITH ORDINALITY, WITH OFFSET and a declared schema, which stand before or after the alias. */
export function functionSuffixes(p: Parser, source: Draft<FunctionSource>): void {
  if (!p.is("with")) return;
  if (p.acceptAll("with", "ordinality")) source.ordinality = true;
  else if (p.peek() === "offset") {
    p.next();
    const word = anyIdentifier(p);
    source.offset = optionalAlias(p) ?? word;
  } else if (source.call.name === "openxml" && p.peek() !== "(") {
    p.next();
    tableName(p);
  } else if (p.peek() === "(" && p.peek(3) !== ")") {
    p.next();
    source.columns = p.parenthesised(declaredColumns).flat();
  }
}

/** PostgreSQL's `ROWS FROM (f(), g())`. */
export function rowsFrom(p: Parser, start: number): FunctionSource {
  const columns: ColumnDefinition[] = [];
  const calls = p.parenthesised((p) => {
    const value = p.expression();
    if (p.accept("as")) columns.push(...p.parenthesised(declaredColumns).flat());
    return value;
  });
  const [only] = calls;
  const call = calls.length === 1 && only?.kind === "call" ? only : callOf("unnest", calls, start, p.end);
  return { kind: "function", call, columns: columns.length > 0 ? columns : undefined, start, end: p.end };
}
