import { CLAUSE, NAME, Precedence, QUOTED, RESERVED, STRING, VARIABLE, WORD } from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import type { Identifier } from "../../tree/expression.js";
import type { Alias, From, FunctionSource, Query } from "../../tree/query.js";
import { opensQuery, skipBrackets, skipOptionalParentheses, skipOptions } from "../lookahead.js";
import { anyIdentifier, isBareAlias, isNameArgument, tableName } from "../names.js";
import { queryOf, rowsOf, selectAll, spanOf, tableOf } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";
import { matchRecognize } from "./match-recognize.js";
import { pivot, unpivot } from "./pivot.js";
import { resample } from "./resample.js";
import { functionSuffixes, rowsFrom, tableFunction } from "./table-function.js";
import { isHintList, tableModifiers } from "./table-modifiers.js";
import { values } from "./values.js";

const SOURCE_WORDS = wordSet("rows table only stream");
const FILE_FORMATS = wordSet("parquet csv json orc text avro delta binaryfile xml");
const FILE_NAME = /\.(?:csv|tsv|parquet|json|jsonl|ndjson|xlsx)(?:\.\w+)?$|\//i;

/** One item of FROM, with its alias and whatever reshapes it. */
export function table(p: Parser): From {
  if (p.syntax.prefixAliases && p.has(NAME) && p.peek() === ":") {
    const name = anyIdentifier(p);
    p.next();
    return { ...tablePrimary(p), alias: { name } };
  }
  return reshaped(p, tablePrimary(p));
}

export function reshaped(p: Parser, source: From): From {
  let result: Draft<From> = source;
  while (p.token.flags & CLAUSE) {
    if (p.is("pivot") && (p.peek() === "(" || p.peek() === "xml")) result = pivot(p, result);
    else if (p.is("unpivot") && (p.peek() === "(" || p.peek(2) === "nulls")) result = unpivot(p, result);
    else if (p.sees("match_recognize", "(")) result = matchRecognize(p, result);
    else if (p.sees("resample", "(")) result = resample(p, result);
    else break;
    p.deepen(2);
    result.alias = tableAlias(p);
    tableModifiers(p);
    result.end = p.end;
  }
  return result;
}

export function tablePrimary(p: Parser): From {
  const source = unaliased(p);
  if (p.tag === "," || p.tag === ")" || p.tag === "where") return source;
  if (source.kind === "function") functionSuffixes(p, source);
  const before = tableModifiers(p);
  const alias = tableAlias(p, source);
  if (alias) source.alias = alias;
  if (source.kind === "function") functionSuffixes(p, source);
  if (source.kind === "table" && p.is("at") && p.has(NAME, 1)) {
    p.next();
    source.offset = anyIdentifier(p);
  } else if (source.kind === "table" && p.sees("with", "offset")) {
    p.next();
    const word = anyIdentifier(p);
    source.offset = tableAlias(p)?.name ?? word;
  }
  const after = tableModifiers(p);
  if (source.kind === "table" && (before || after)) source.modifiers = `${before} ${after}`.trim();
  source.end = p.end;
  return source;
}

function unaliased(p: Parser): Draft<From> {
  const { start } = p;
  if (p.token.flags === (WORD | NAME) && !SOURCE_WORDS.has(p.tag)) return namedSource(p);
  if (p.is("lateral") && (p.peek() === "(" || p.has(NAME, 1))) p.next();
  if (p.is("(")) return parenthesised(p);
  p.accept("::");
  if (p.is("{") && p.peek() === "oj") {
    p.seek(p.index + 2);
    const inner = nested(p);
    p.expect("}");
    return inner;
  }
  if (p.is("values") && !p.has(RESERVED, 1))
    return { kind: "derived", query: queryOf(values(p)), start, end: p.end };
  if (isFile(p)) {
    const location = p.token === VARIABLE ? p.takeText() : anyIdentifier(p).text;
    skipOptionalParentheses(p);
    return { kind: "file", location, start, end: p.end };
  }
  if (p.acceptAll("rows", "from")) return rowsFrom(p, start);
  if (p.sees("table", "(") && !isNameArgument(p)) return tableCall(p);
  if (
    p.isAny("only", "stream") &&
    (p.peek() === "(" || (p.has(NAME, 1) && !p.has(RESERVED, 1) && (p.is("only") || p.syntax.streamSources)))
  ) {
    p.next();
    const source = p.is("(") ? parenthesised(p) : namedSource(p);
    if (p.accept("watermark")) {
      skipOptions(p, "of");
      p.expect("of");
      p.expression(Precedence.prefix);
    }
    return source;
  }
  if (p.is("unpivot") && p.has(NAME, 1) && !p.has(RESERVED, 1) && [".", "as"].includes(p.peek(2))) p.next();
  return namedSource(p);
}

function namedSource(p: Parser): Draft<From> {
  const { start } = p;
  const name = tableName(p);
  if (name.length === 1 && (p.tag === "," || p.token.flags & NAME)) return tableOf(name);
  if (p.is("(") && name[0]?.key === "opendatasource") {
    skipBrackets(p);
    p.expect(".");
    return tableOf(tableName(p));
  }
  if (p.is("(") && name[0]?.key === "semantic_view") {
    const closer = p.closerOf(p.index) || p.fail("a view");
    p.next();
    const view = selectAll(tableOf(tableName(p)));
    p.seek(closer + 1);
    return opaque("semantic_view", view, start, p.end);
  }
  if (p.is("(") && !isHintList(p) && !(p.syntax.procedures === "batch" && p.startsLine() && opensQuery(p)))
    return tableFunction(p, name, start);
  const [format, path] = name;
  if (
    p.syntax.formatPaths &&
    name.length === 2 &&
    format &&
    path?.quoted &&
    FILE_FORMATS.has(format.key) &&
    /[/.:]/.test(path.text)
  ) {
    return { kind: "file", location: path.text, ...spanOf(name) };
  }
  // Redshift steps into an array on the way to a nested one.
  while (p.is("[") && p.touches()) {
    skipBrackets(p);
    while (p.accept(".")) name.push(anyIdentifier(p));
  }
  if (p.is("*") && p.syntax.procedures !== "batch") p.next();
  return tableOf(name);
}

function isFile(p: Parser): boolean {
  if (p.token === VARIABLE) return p.syntax.stages && p.textAt(p.index).startsWith("@");
  if (p.peek() === ".") return false;
  if (p.token === STRING) return !p.syntax.doubleQuotedStrings && /[./@]/.test(p.contentAt(p.index));
  return p.token === QUOTED && p.syntax.quotedFiles && FILE_NAME.test(p.contentAt(p.index));
}

function nested(p: Parser): From {
  p.descend(2);
  // Generators open a parenthesis for each join before the first table. A loop keeps those off the stack.
  let open = 0;
  for (; p.is("(") && !opensQuery(p) && !isWriteNext(p, 1); p.next()) open++;
  let inner = p.grammar.from(p);
  for (; open > 0; open--) {
    p.expect(")");
    const alias = tableAlias(p);
    if (alias) p.deepen(2);
    inner = p.grammar.from(p, reshaped(p, alias ? { ...inner, alias } : inner));
  }
  p.depth -= 2;
  return inner;
}

function isWriteNext(p: Parser, ahead: number): boolean {
  return p.syntax.procedures === "batch" && ["merge", "insert", "update", "delete"].includes(p.peek(ahead));
}

function parenthesised(p: Parser): Draft<From> {
  const { start } = p;
  const isQuery = opensQuery(p);
  p.next();
  if (isQuery || p.isAny("describe", "summarize")) {
    if (p.accept("summarize") || p.accept("describe")) {
      const described = p.isAny("select", "from", "with") ? p.query() : selectAll(tableOf(tableName(p)));
      p.expect(")");
      return opaque("describe", described, start, p.end);
    }
    const query = p.query();
    p.expect(")");
    return { kind: "derived", query, alias: undefined, start, end: p.end };
  }
  if (isWriteNext(p, 0)) return written(p, start);
  const inner = nested(p);
  p.expect(")");
  return inner;
}

function opaque(name: string, query: Query, start: number, end: number): FunctionSource {
  return {
    kind: "function",
    call: { kind: "call", name, args: [{ kind: "subquery", use: "value", query, start, end }], start, end },
    start,
    end,
  };
}

/** T-SQL selects from a write's OUTPUT. */
function written(p: Parser, start: number): From {
  const query = rowsOf(p.grammar.statement(p) ?? p.fail("a write"));
  p.expect(")");
  return { kind: "derived", query, start, end: p.end };
}

/** `TABLE(f(...))`, and Oracle's `TABLE(collection)`. */
function tableCall(p: Parser): From {
  const { start } = p;
  const source = tableFunction(p, [anyIdentifier(p)], start);
  const [inner] = source.call.args;
  p.acceptAll("(", "+", ")");
  return inner?.kind === "call" && source.call.args.length === 1 ? { ...source, call: inner } : source;
}

function aliasColumn(p: Parser): Identifier {
  const name = anyIdentifier(p);
  skipOptions(p, ",", ")");
  return name;
}

export function tableAlias(p: Parser, source?: From): Alias | undefined {
  if (p.is("as") && p.peek() === "of") return undefined;
  // Spark names the columns of an inline table without naming the table.
  const hasAs =
    p.accept("as") || (source?.kind === "derived" && p.syntax.inlineTables && p.is("(") && !opensQuery(p));
  if (!hasAs && (!isBareAlias(p) || isClause(p))) return undefined;
  const name = hasAs && p.is("(") ? undefined : anyIdentifier(p);
  const hasColumns = p.is("(") && !opensQuery(p) && !(source?.kind === "table" && isHintList(p));
  return { name, columns: hasColumns ? p.parenthesised(aliasColumn) : undefined };
}

/** Words that start a clause only before certain others. */
function isClause(p: Parser): boolean {
  const next = p.peek();
  if (p.is("<template>")) return p.peek(-1) !== ")" && next !== "on";
  if (p.isAny("map", "reduce") && p.syntax.scriptSteps && p.has(NAME, 1) && !p.has(RESERVED | CLAUSE, 1))
    return true;
  return (
    (p.is("log") && next === "errors") ||
    (p.is("return") && p.syntax.procedures === "plsql") ||
    (p.is("local") && next === "join")
  );
}
