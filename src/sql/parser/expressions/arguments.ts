import { NAME, Precedence, RESERVED, STRING, VARIABLE, WORD } from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import type { Call, Expression, Identifier } from "../../tree/expression.js";
import { opensQuery, skipBrackets, skipOptionalParentheses, skipOptions, startsQuery } from "../lookahead.js";
import { anyIdentifier, identifier, isName, tableName } from "../names.js";
import { literal, selectAll, subqueryOf, tableOf, takeKeyword } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";
import { dataType } from "../types.js";
import { typeArgument } from "./casts.js";
import { orderBy, partitionBy } from "./window.js";

const HIGHER_ORDER =
  /^(?:list_|array_)?(?:transform|filter|apply|reduce|aggregate|exists|forall|sort)$|_match$|^zip_with$|^map_|^transform_/;
/** Words that stand for a comma in one special form or another. */
const SEPARATORS = wordSet(
  "from for in placing using value passing default against escape similar : flag occurrence",
);
/** Words in the clauses of SQL/JSON, SQL/XML and LISTAGG that take no value. */
const OPTION_WORDS = wordSet(
  "null absent on conversion error empty true false unknown with without conditional unconditional wrapper array object " +
    "keep omit quotes scalar string unique keys format json encoding utf8 utf16 utf32 pretty ascii strict lax truncate " +
    "overflow count content by ref preserve strip whitespace wellformed no indent mismatch ignore respect nulls " +
    "boolean mode natural language query expansion deterministic  version when prune single partition  size = hide show defaults",
);
const LEADING_WORDS: ReadonlyMap<string, ReadonlySet<string>> = new Map([
  ["trim", wordSet("leading trailing both")],
  ["xmlparse", wordSet("document content")],
  ["xmlserialize", wordSet("document content")],
  ["openrowset", wordSet("bulk")],
  ["changetable", wordSet("changes version")],
  ["json_object", wordSet("key")],
  ["json_objectagg", wordSet("key")],
]);

export function addModifier(call: Draft<Call>, words: string): void {
  call.modifiers = call.modifiers === undefined ? words : `${call.modifiers} ${words}`;
}

/** Reads up to the closing parenthesis or a COLUMNS clause, and takes neither. */
export function callArguments(p: Parser, call: Draft<Call>, args: Expression[]): void {
  if (p.is("distinct") || (p.is("unique") && p.has(NAME, 1))) {
    p.next();
    call.distinct = true;
  } else if (p.is("all") && p.peek() !== ")" && p.peek() !== ",") p.next();
  let expectsValue = true;
  while (p.tag !== ")") {
    if (expectsValue && !startsClause(p, call, args)) {
      argument(p, call, args);
      expectsValue = false;
    } else if (p.accept(",") || (call.name === "openrowset" && p.accept(";"))) expectsValue = true;
    else if (p.is("columns")) return;
    else expectsValue = clause(p, call, args);
  }
}

/** Whether a clause comes where a value would, as in `TRIM(FROM x)` or `JSON_ARRAY(NULL ON NULL)`. */
function startsClause(p: Parser, call: Call, args: readonly Expression[]): boolean {
  if (args.length > 0 || !p.has(WORD)) return false;
  if (p.is("from")) return call.name === "trim";
  return (
    p.sees("order", "by") ||
    (p.peek() === "on" && p.isAny("null", "absent")) ||
    (p.is("returning") && p.has(NAME, 1))
  );
}

function nameArgument(call: Draft<Call>, position: number, name: string): void {
  const names = (call.argNames ?? []) as (string | undefined)[];
  while (names.length < position) names.push(undefined);
  names[position] = name;
  call.argNames = names;
}

function argument(p: Parser, call: Draft<Call>, args: Expression[]): void {
  const next = p.peek();
  if (next === "," || next === ")") {
    args.push(args.length === 0 && call.name === "xmlelement" ? takeKeyword(p) : p.expression());
  } else introducedArgument(p, call, args);
}

/** An argument that may have a name or a keyword before its value. */
function introducedArgument(p: Parser, call: Draft<Call>, args: Expression[]): void {
  if (p.has(NAME, 1) && p.peek() !== "as") p.acceptAny("variadic", "evalname");
  if (p.sees("default", "<string>") || (call.name === "xmlroot" && p.is("version"))) p.next();
  // The rest of XMLROOT is options, and no value.
  if (call.name === "xmlroot" && p.isAny("no", "standalone")) {
    skipOptions(p, ",", ")");
    return;
  }
  if (
    p.is("language") &&
    p.syntax.procedures === "batch" &&
    ["<string>", "<number>", "<variable>"].includes(p.peek())
  )
    p.next();
  const next = p.peek();
  if ((next === "=>" || next === ":=") && (p.has(NAME) || p.token === VARIABLE || p.token === STRING)) {
    nameArgument(call, args.length, anyIdentifier(p).key);
    p.next();
  }
  // PL/SQL fills a collection by index: `amounts(1 => 10)`.
  else if (next === "=>" && p.is("<number>")) p.seek(p.index + 2);
  if (LEADING_WORDS.get(call.name)?.has(p.tag) && next !== "value" && next !== ":" && next !== ".") {
    const word = takeKeyword(p);
    if (call.name === "trim") args.push(word);
    if (call.name === "changetable") args.push(tableArgument(p));
    if (p.is("from") || call.name === "changetable") return;
  }
  args.push(argumentValue(p, call, args.length));
}

function argumentValue(p: Parser, call: Call, position: number): Expression {
  const { start, index } = p;
  if (p.has(WORD) && p.has(NAME, 1) && !p.has(RESERVED, 1)) {
    const prefixed = prefixedArgument(p, call, position);
    if (prefixed) return prefixed;
  }
  if (p.is("table") && p.peek() === "(") return tableArgument(p);
  if (startsQuery(p) && !p.sees("values", "(")) return subqueryOf(p.query());
  if (position === 0 && call.name === "extract" && (p.peek() === "from" || p.afterBrackets(1) === "from")) {
    p.next();
    skipOptionalParentheses(p);
    return literal(
      "keyword",
      p
        .textFrom(index)
        .toLowerCase()
        .replace(/['"\s]/g, ""),
      start,
      p.end,
    );
  }
  if (position === 0 && call.name === "position") return p.expression(Precedence.comparison);
  if (position === 0 && call.name === "identity") return typeArgument(p);
  if (position === 0 && call.name === "xmlelement" && isName(p) && p.peek() !== "(") return takeKeyword(p);
  return lambda(p, call, position) ?? keyOrValue(p, call);
}

function keyOrValue(p: Parser, call: Call): Expression {
  // In `JSON_OBJECT('a': x)` the colon starts no path.
  if (p.token !== STRING || p.peek() !== ":" || !call.name.startsWith("json_object")) return p.expression();
  const { start } = p;
  return literal("string", p.string(), start, p.end);
}

/** An argument that a word introduces. */
function prefixedArgument(p: Parser, call: Call, position: number): Expression | undefined {
  const { start, index } = p;
  if (p.tokenAt(index + 1).precedence > 0 && p.peek() !== "<template>") return undefined;
  if (p.is("table")) return tableArgument(p);
  if (p.is("lambda") && (p.peek(2) === ":" || p.peek(2) === ",")) {
    p.next();
    const parameters = p.list(identifier);
    p.expect(":");
    return { kind: "lambda", parameters, body: p.expression(), start, end: p.end };
  }
  const isXmlName = p.is("name") && position === 0 && call.name.startsWith("xml");
  if (!isXmlName && !(p.isAny("model", "connection") && p.syntax.modelArguments)) return undefined;
  p.next();
  tableName(p);
  return literal("keyword", p.textFrom(index).toLowerCase(), start, p.end);
}

/** `TABLE t`, `TABLE(t)` or `TABLE(query)`. */
function tableArgument(p: Parser): Expression {
  const { start } = p;
  p.accept("table");
  if (opensQuery(p)) return p.expression(Precedence.prefix);
  const source = p.is("(") ? p.parenthesised((p) => p.grammar.from(p))[0] : tableOf(tableName(p));
  return subqueryOf(selectAll(source ?? p.fail("a table")), { start, end: p.end });
}

function lambda(p: Parser, call: Call, position: number): Expression | undefined {
  const { start, index, syntax } = p;
  if (syntax.arrow === "json") return undefined;
  let arrow = index + 1;
  if (p.is("(")) arrow = p.closerOf(index) + 1;
  else if (!p.has(NAME)) return undefined;
  else if (syntax.typedLambdas && p.has(WORD, 1)) arrow = Math.max(index + 1, p.closerOf(index + 2)) + 1;
  if (arrow <= index || p.tokenAt(arrow).tag !== "->") return undefined;
  if (syntax.arrow === "either") {
    const isPath =
      ["<string>", "<number>"].includes(p.tokenAt(arrow + 1).tag) ||
      (p.is("(") && ![",", ")"].includes(p.peek(2)));
    const takesLambda = HIGHER_ORDER.test(call.name) && (position > 0 || call.qualifier !== undefined);
    if (isPath && !takesLambda) return undefined;
  }
  const parameter = (p: Parser): Identifier => {
    const name = anyIdentifier(p);
    if (p.has(WORD)) dataType(p);
    return name;
  };
  const parameters = p.is("(") ? p.parenthesised(parameter) : [parameter(p)];
  p.expect("->");
  return { kind: "lambda", parameters, body: p.expression(), start, end: p.end };
}

/** Reads a clause that follows an argument. Returns whether a value comes next. */
function clause(p: Parser, call: Draft<Call>, args: Expression[]): boolean {
  const first = p.index;
  if (p.is("order")) call.orderBy = orderBy(p);
  else if (p.sees("partition", "by")) args.push(...partitionBy(p));
  else if (p.acceptAll("group", "by")) {
    args.push(...p.list((p) => p.expression()));
    addModifier(call, "group by");
  } else if (p.accept("as")) named(p, call, args);
  else if (p.accept("where")) call.filter = p.expression();
  else if (p.accept("having")) {
    addModifier(call, `having ${p.take()}`);
    call.orderBy = [{ value: p.expression(), direction: "" }];
  } else if (p.acceptAny("limit", "separator")) {
    const values = p.list((p) => p.expression());
    args.push(...values.filter(({ kind }) => kind !== "literal"));
    addModifier(call, p.wordsFrom(first));
  } else if (p.accept("returning")) {
    dataType(p);
    addModifier(call, p.wordsFrom(first));
  } else if (
    p.is("using") &&
    p.has(WORD, 1) &&
    (p.peek(2) === ")" || p.peek() === "model") &&
    /^(?:char|translate|chr|\w*length|substring|position|overlay)$/.test(call.name)
  ) {
    p.next();
    args.push(takeKeyword(p));
  } else if (call.name === "object_transform" && p.acceptAny("keep", "set")) return true;
  else if (SEPARATORS.has(p.tag) && !p.sees("in", "boolean") && !p.sees("in", "natural")) {
    if (p.take() === "passing" && p.accept("by")) p.next();
    return true;
  } else if (p.acceptAll("desc") || p.acceptAll("asc")) addModifier(call, p.wordsFrom(first));
  else if (OPTION_WORDS.has(p.tag) || p.is("in")) {
    do p.next();
    while (OPTION_WORDS.has(p.tag) || p.token === STRING || p.peek(-1) === "=");
    if (p.sees("(", "<number>")) skipBrackets(p);
    addModifier(call, p.wordsFrom(first));
  } else if (call.name.startsWith("xml") && isName(p) && (p.peek() === "," || p.peek() === ")")) p.next();
  else p.fail('"," or ")"');
  return false;
}

/** What follows AS among the arguments: a type, an alias or the argument's name. */
function named(p: Parser, call: Draft<Call>, args: Expression[]): void {
  const value = args.at(-1);
  if (/^(?:xmlserialize|weight_string|column_(?:get|create|add))$/.test(call.name))
    args.push(typeArgument(p));
  else if (p.accept("evalname")) args.push(p.expression());
  else if (p.syntax.inlineAliases && value) {
    args[args.length - 1] = {
      kind: "aliased",
      value,
      alias: anyIdentifier(p),
      start: value.start,
      end: p.end,
    };
  } else nameArgument(call, Math.max(0, args.length - 1), anyIdentifier(p).key);
}
