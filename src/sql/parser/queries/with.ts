import { NAME } from "../../lexer/token.js";
import type { Identifier } from "../../tree/expression.js";
import type { CommonTable, With } from "../../tree/query.js";
import type { Statement } from "../../tree/statement.js";
import { isQueryNext, opensQuery, skipBrackets, skipOptions } from "../lookahead.js";
import { anyIdentifier, identifier } from "../names.js";
import type { Parser } from "../parser.js";

function columnName(p: Parser): Identifier {
  const name = anyIdentifier(p);
  skipOptions(p, ",", ")");
  return name;
}

function body(p: Parser): Statement {
  p.expect("(");
  const statement =
    (isQueryNext(p) && !p.is("with")) || p.is("<template>")
      ? p.query()
      : (p.grammar.statement(p) ?? p.fail("a query"));
  p.expect(")");
  return statement;
}

/** SEARCH and CYCLE. */
function addedColumns(p: Parser): Identifier[] | undefined {
  let added: Identifier[] | undefined;
  while (p.acceptAny("search", "cycle")) {
    skipOptions(p, "set");
    p.expect("set");
    added = [...(added ?? []), identifier(p)];
    while (p.acceptAny("to", "default")) p.expression();
    if (p.accept("using")) added.push(identifier(p));
  }
  return added;
}

function commonTable(p: Parser): CommonTable {
  const name = identifier(p);
  const columns = p.is("(") && !opensQuery(p) ? p.parenthesised(columnName) : undefined;
  if (p.acceptAll("using", "key")) skipBrackets(p);
  if (p.acceptAll("max", "recursion", "level")) p.next();
  if (!p.is("(")) p.expect("as");
  p.accept("not");
  p.accept("materialized");
  return { name, columns, body: body(p), addedColumns: addedColumns(p) };
}

function isCommonTable(p: Parser): boolean {
  if (!p.has(NAME)) return false;
  const as = p.peek() === "(" ? p.closerOf(p.index + 1) + 1 : p.index + 1;
  return p.tokenAt(as).tag === "as" && ["(", "materialized"].includes(p.tokenAt(as + 1).tag);
}

/** At WITH. */
export function withClause(p: Parser): With {
  p.next();
  return commonTables(p);
}

export function commonTables(p: Parser): With {
  let recursive = false;
  const tables: CommonTable[] = [];
  let values: NonNullable<With["values"]>[number][] | undefined;
  do {
    if (p.peek() !== "as" && p.accept("recursive")) recursive = true;
    if (p.acceptAll("xmlnamespaces")) skipBrackets(p);
    else if (p.syntax.inlineAliases && !isCommonTable(p)) {
      const value = p.expression();
      p.expect("as");
      values ??= [];
      values.push({ name: anyIdentifier(p), value });
    } else tables.push(commonTable(p));
  } while (p.accept(",") && !p.is("select"));
  return { recursive, tables, values };
}
