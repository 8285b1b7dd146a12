import type { Expression } from "../../tree/expression.js";
import type { SelectItem } from "../../tree/query.js";
import type { Statement } from "../../tree/statement.js";
import { anyExpression } from "../expressions/window.js";
import { atStatementEnd, skipOne } from "../lookahead.js";
import { tableName } from "../names.js";
import { operation, queryOf, selectOf, starOf, tableOf } from "../nodes.js";
import type { Parser } from "../parser.js";

/** Databricks' change feed: an insert by name whose keys, order and conditions choose the rows. */
export function applyChanges(p: Parser): Statement {
  const { start } = p;
  if (!p.acceptAll("apply", "changes", "into") && !p.acceptAll("auto", "cdc", "into")) p.fail("a statement");
  const table = tableName(p);
  p.expect("from");
  const isWrapped = p.accept("stream") && p.accept("(");
  const from = tableOf(tableName(p));
  if (isWrapped) p.expect(")");

  let items: SelectItem[] = [{ value: starOf(from) }];
  const choosers: Expression[] = [];
  while (!atStatementEnd(p)) {
    if (p.accept("keys")) choosers.push(...p.parenthesised(anyExpression));
    else if (p.acceptAny("when", "where") || p.acceptAll("sequence", "by")) choosers.push(p.expression());
    else if (p.accept("columns")) {
      const values = p.is("(") ? p.parenthesised(anyExpression) : p.list(anyExpression);
      items = values.map((value) => ({ value }));
    } else skipOne(p);
  }
  const { end } = p;
  const select = selectOf(items, from, start, end);
  if (choosers.length > 0) select.where = operation("changes", choosers, start, end);
  return { kind: "insert", table, byName: true, overwrite: false, source: queryOf(select), start, end };
}
