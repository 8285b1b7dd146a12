import type { Expression } from "../../tree/expression.js";
import type { From } from "../../tree/query.js";
import { anyExpression, partitionBy } from "../expressions/window.js";
import { skipOne } from "../lookahead.js";
import { derivedOf, operation, queryOf, selectOf, starOf } from "../nodes.js";
import type { Parser } from "../parser.js";

/** Snowflake's RESAMPLE keeps a table's columns, and adds rows where its time series has holes. */
export function resample(p: Parser, source: From): From {
  const { start } = p;
  p.seek(p.index + 2);
  p.expect("using");
  const keys: Expression[] = [anyExpression(p)];
  while (!p.is(")") && !p.atEnd()) {
    if (p.sees("partition", "by")) keys.push(...partitionBy(p));
    else skipOne(p);
  }
  p.expect(")");
  const select = selectOf([{ value: starOf(source) }], source, source.start, p.end);
  select.where = operation("resample", keys, start, p.end);
  return derivedOf(queryOf(select));
}
