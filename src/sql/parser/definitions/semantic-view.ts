import type { Expression, Identifier } from "../../tree/expression.js";
import type { From, SelectItem } from "../../tree/query.js";
import type { Statement } from "../../tree/statement.js";
import { skipOne, skipOptions } from "../lookahead.js";
import { anyIdentifier, dottedName, identifierList, lastPart, tableName } from "../names.js";
import { columnOf, operation, queryOf, selectOf, tableOf } from "../nodes.js";
import type { Parser } from "../parser.js";
import { createOf } from "./table.js";

/** Snowflake's semantic view, read as a view with a column for each fact, dimension and metric. */
export function createSemanticView(p: Parser, start: number): Statement {
  p.acceptAll("if", "not", "exists");
  const name = tableName(p);
  const keys: Expression[] = [];
  p.expect("tables");
  const [first = p.fail("a table"), ...rest] = p.parenthesised((p) => logicalTable(p, keys));
  if (p.accept("relationships")) p.parenthesised((p) => relationship(p, keys));
  const items: SelectItem[] = [];
  while (p.acceptAny("facts", "dimensions", "metrics")) items.push(...p.parenthesised(member));
  skipOptions(p);

  const { end } = p;
  const joins = rest.map((source) => ({ type: "cross" as const, source, start, end }));
  const select = selectOf(items, { kind: "joined", first, joins, start, end }, start, end);
  if (keys.length > 0) select.where = operation("keys", keys, start, end);
  return { ...createOf("view", name, false, start), query: queryOf(select), end };
}

function keysOf(p: Parser, table: Identifier): Expression[] {
  return identifierList(p).map((column) => ({ ...columnOf([table, column]), start: column.start }));
}

/** Synonyms, tags and comments. */
function skipDescription(p: Parser): void {
  while (!p.isAny(",", ")") && !p.atEnd()) skipOne(p);
}

function logicalTable(p: Parser, keys: Expression[]): From {
  const given = p.peek() === "as" ? anyIdentifier(p) : undefined;
  if (given) p.next();
  const table = tableOf(tableName(p));
  const name = given ?? lastPart(table.name);
  while (p.acceptAll("primary", "key") || p.accept("unique")) keys.push(...keysOf(p, name));
  skipDescription(p);
  return { ...table, alias: { name } };
}

function relationship(p: Parser, keys: Expression[]): void {
  if (p.peek() === "as") p.seek(p.index + 2);
  keys.push(...keysOf(p, anyIdentifier(p)));
  p.expect("references");
  const referenced = anyIdentifier(p);
  if (p.is("(")) keys.push(...keysOf(p, referenced));
}

function member(p: Parser): SelectItem {
  if (p.peek() !== "." && p.peek() !== "as") p.acceptAny("public", "private");
  const alias = lastPart(dottedName(p));
  p.expect("as");
  const value = p.expression();
  skipDescription(p);
  return { value, alias };
}
