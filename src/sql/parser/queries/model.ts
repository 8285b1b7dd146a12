import type { Expression } from "../../tree/expression.js";
import type { Select, SelectItem } from "../../tree/query.js";
import { opensQuery } from "../lookahead.js";
import { optionalAlias } from "../names.js";
import { derivedOf, operation, queryOf, selectOf, subqueryOf } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";

const ENDS = [")", "order", "union", "intersect", "minus", "except", "fetch"];

function item(p: Parser): SelectItem {
  return { value: p.expression(), alias: optionalAlias(p) };
}

/**
 * Oracle's MODEL, as a query over its partitions, dimensions and measures. The rules are not followed: any
 * measure may be made from any other, from the dimensions, and from the subqueries in the rules.
 */
export function model(p: Parser, node: Draft<Select>): void {
  const keys: SelectItem[] = [];
  const measures: SelectItem[] = [];
  const inputs: Expression[] = [];
  let isReference = false;
  let closer = 0;
  for (p.next(); !p.atEnd() && (p.index <= closer || !ENDS.includes(p.tag)); ) {
    if (opensQuery(p)) {
      p.next();
      inputs.push(subqueryOf(p.query()));
      p.expect(")");
    } else if (p.accept("reference")) isReference = true;
    else if (p.index > closer && (p.acceptAll("partition", "by") || p.acceptAll("dimension", "by"))) {
      const items = p.parenthesised(item);
      if (!isReference) keys.push(...items);
    } else if (p.accept("measures")) {
      const items = p.parenthesised(item);
      if (!isReference) measures.push(...items);
      isReference = false;
    } else {
      closer = Math.max(closer, p.closerOf(p.index));
      p.next();
    }
  }
  if (measures.length === 0) p.fail("MEASURES");
  inputs.push(...[...keys, ...measures].map(({ value }) => value));
  const computed = measures.map(({ value, alias }) => ({
    value: operation("model", inputs, value.start, value.end),
    alias: alias ?? (value.kind === "column" ? value.parts.at(-1) : undefined),
  }));
  const { from, where, groupBy, having, start, end } = node;
  const inner = { ...selectOf([...keys, ...computed], from, start, end), where, groupBy, having };
  Object.assign(node, {
    from: derivedOf(queryOf(inner)),
    where: undefined,
    groupBy: undefined,
    having: undefined,
  });
}
