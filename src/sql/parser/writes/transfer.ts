import { NAME, QUOTED, RESERVED, STRING, VARIABLE } from "../../lexer/token.js";
import type { Identifier, Name } from "../../tree/expression.js";
import type { Query } from "../../tree/query.js";
import type { Statement, Transfer } from "../../tree/statement.js";
import { atStatementEnd, opensQuery, skipBrackets, skipOne, skipOptions } from "../lookahead.js";
import { anyIdentifier, identifierList, placeholderLength, tableName, takeAsName } from "../names.js";
import { columnOf, queryOf, rowsOf, selectAll, selectOf, spanOf, tableOf } from "../nodes.js";
import type { Parser } from "../parser.js";

const FILE_OPTIONS = ["uri", "uris", "location", "path", "external_location"];

function transfer(
  p: Parser,
  from: Transfer["from"],
  to: Transfer["to"],
  overwrite: boolean,
  start: number,
): Transfer {
  skipOptions(p);
  return { kind: "transfer", from, to, overwrite, start, end: p.end };
}

/** The paths among the options that run from token `first` to the current one. */
export function locationsIn(p: Parser, first: number): string[] {
  const locations: string[] = [];
  for (let index = first; index < p.index; index++) {
    const token = p.tokenAt(index);
    const key = token === STRING || token === QUOTED ? p.contentAt(index).toLowerCase() : token.tag;
    if (!FILE_OPTIONS.includes(key)) continue;
    let at = index + 1;
    while (p.tokenAt(at).tag === "=" || p.tokenAt(at).tag === "(") at++;
    const last =
      p.tokenAt(at).tag === "[" || p.tokenAt(at - 1).tag === "("
        ? Math.max(p.closerOf(at), p.closerOf(at - 1))
        : at;
    for (; at <= last; at++) {
      if (p.tokenAt(at) === STRING || p.tokenAt(at) === QUOTED) locations.push(p.contentAt(at));
      else if (p.tokenAt(at) === VARIABLE) locations.push(p.textAt(at));
    }
  }
  return locations;
}

/** A path, a stage or a program; nothing for standard input and output. */
function location(p: Parser): string | undefined {
  if (p.acceptAny("stdin", "stdout", "pstdin", "pstdout")) return undefined;
  p.accept("program");
  if (p.token === STRING || p.token === QUOTED) return anyIdentifier(p).text;
  if (p.token === VARIABLE) return p.takeText();
  if (p.atEnd() || p.has(RESERVED)) p.fail("a file");
  // psql takes a path without quotes.
  let length = placeholderLength(p) || 1;
  while (p.touches(length) && ![";", "<end>", "<batch>", "("].includes(p.peek(length))) length++;
  return takeAsName(p, length).text;
}

function files(p: Parser): Transfer["from"] {
  const locations = [location(p)];
  while (p.sees(",", "<string>") && p.accept(",")) locations.push(location(p));
  return { kind: "files", locations: locations.filter((found) => found !== undefined) };
}

function queryInParentheses(p: Parser): Query {
  p.expect("(");
  const query = rowsOf(p.grammar.statement(p) ?? p.fail("a query"));
  p.expect(")");
  return query;
}

function columnsOf(name: Name, columns: readonly Identifier[] | undefined): Query {
  if (!columns) return selectAll(tableOf(name));
  const { start, end } = spanOf(name);
  return queryOf(
    selectOf(
      columns.map((column) => ({ value: columnOf([column]) })),
      tableOf(name),
      start,
      end,
    ),
  );
}

function loadedColumn(p: Parser): Identifier {
  const name = anyIdentifier(p);
  skipOptions(p, ",", ")");
  return name;
}

export function copy(p: Parser): Statement | undefined {
  const { start } = p;
  p.next();
  if (p.is("files") && p.peek() === "into") p.next();
  if (p.accept("into")) return copyInto(p, start);
  if (p.acceptAll("from", "database")) return void skipOptions(p);
  if (p.is("(")) {
    const query = queryInParentheses(p);
    p.expect("to");
    return transfer(p, query, { kind: "file", location: location(p) }, true, start);
  }
  if (p.has(NAME, 1) && p.peek() !== "from" && p.peek() !== "to") p.accept("binary");
  const name = tableName(p);
  const columns = p.is("(") ? identifierList(p) : undefined;
  if (p.accept("to"))
    return transfer(p, columnsOf(name, columns), { kind: "file", location: location(p) }, true, start);
  p.expect("from");
  return transfer(p, files(p), { kind: "table", name, columns }, false, start);
}

function isFileNext(p: Parser): boolean {
  return p.token === STRING || (p.token === VARIABLE && p.peek() !== ".");
}

function copyInto(p: Parser, start: number): Transfer {
  const to: Transfer["to"] = isFileNext(p)
    ? { kind: "file", location: location(p) }
    : { kind: "table", name: tableName(p), columns: p.is("(") ? p.parenthesised(loadedColumn) : undefined };
  p.acceptAll("by", "position");
  if (!p.accept("from")) {
    // With no FROM, Snowflake loads from the table's own stage.
    const stage = to.kind === "table" ? `@%${to.name.at(-1)?.text}` : p.fail("FROM");
    return transfer(p, { kind: "files", locations: [stage] }, to, false, start);
  }
  const isWrapped = p.is("(") && !opensQuery(p) && p.accept("(");
  const from = p.is("(")
    ? queryInParentheses(p)
    : isFileNext(p)
      ? files(p)
      : selectAll(tableOf(tableName(p)));
  if (isWrapped) p.expect(")");
  return transfer(p, from, to, false, start);
}

/** Redshift's query is in quotes, and Athena's is not. */
export function unload(p: Parser): Transfer {
  const { start } = p;
  p.next();
  p.expect("(");
  const reader = p.token === STRING ? p.insideString() : p;
  const query = reader.query();
  if (reader !== p && !reader.atEnd()) reader.fail("the end of the query");
  p.expect(")");
  p.expect("to");
  return transfer(p, query, { kind: "file", location: location(p) }, true, start);
}

export function exportStatement(p: Parser): Statement | undefined {
  const { start, index } = p;
  p.next();
  if (p.accept("table")) {
    p.accept("metadata");
    p.accept("from");
    const query = selectAll(tableOf(tableName(p)));
    skipOptions(p, "to");
    return transfer(
      p,
      query,
      { kind: "file", location: p.accept("to") ? location(p) : locationsIn(p, index)[0] },
      true,
      start,
    );
  }
  if (p.acceptAny("database", "model")) return void skipOptions(p);
  p.expect("data");
  skipOptions(p, "as");
  const [uri] = locationsIn(p, index);
  p.accept("as");
  return {
    kind: "transfer",
    from: p.query(),
    to: { kind: "file", location: uri },
    overwrite: true,
    start,
    end: p.end,
  };
}

/** LOAD DATA in BigQuery, Hive and MySQL. Any other LOAD is of an extension. */
export function load(p: Parser): Statement | undefined {
  const { start, index } = p;
  p.next();
  if (!p.acceptAny("data", "xml")) {
    if (p.acceptAll("index", "into", "cache")) skipOptions(p);
    else location(p);
    return undefined;
  }
  const locations: string[] = [];
  let overwrite = false;
  while (!p.is("into") && !p.is("overwrite")) {
    if (p.token === STRING) locations.push(p.string());
    else skipOne(p);
  }
  while (p.isAny("into", "overwrite") || (p.isAny("table", "temp", "temporary") && p.has(NAME, 1)))
    overwrite = p.take() === "overwrite" || overwrite;
  const name = tableName(p);
  let columns: Identifier[] | undefined;
  while (!atStatementEnd(p)) {
    if (
      p.is("(") &&
      !["partition", "partitions", "files", "options", "columns"].includes(p.peek(-1)) &&
      !columns &&
      (p.has(NAME, 1) || p.peek() === "<variable>") &&
      p.peek(2) !== ")"
    ) {
      columns = p.parenthesised(loadedColumn).filter(({ text }) => !text.startsWith("@"));
    } else if (p.accept("set") && p.peek() === "=") columns = undefined;
    else if (p.is("(")) skipBrackets(p);
    else if (!p.atEnd()) skipOne(p);
  }
  return transfer(
    p,
    { kind: "files", locations: locations.length > 0 ? locations : locationsIn(p, index) },
    { kind: "table", name, columns },
    overwrite,
    start,
  );
}

/** T-SQL's BULK INSERT and Hive's IMPORT TABLE. */
export function bulkLoad(p: Parser): Statement | undefined {
  const { start } = p;
  const verb = p.take();
  if (verb !== "import") p.expect(verb === "bulk" ? "insert" : "bulk");
  else if (p.acceptAny("database", "foreign", "share")) return void skipOptions(p);
  else {
    p.accept("external");
    p.expect("table");
  }
  const name = tableName(p);
  skipOptions(p, "from");
  if (verb !== "insert") p.expect("from");
  return transfer(
    p,
    verb === "insert" ? { kind: "files", locations: [] } : files(p),
    { kind: "table", name },
    false,
    start,
  );
}
