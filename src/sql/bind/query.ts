import { assertNever } from "../../model/errors.js";
import { constant, copyOf, Flow, Role, rowsAfter } from "../flow/flow.js";
import { mix } from "../flow/hash.js";
import { Column, labelOf, NO_KEYS, ONE_ROW, Relation } from "../flow/relation.js";
import type { Query, QueryBody, Values } from "../tree/query.js";
import { bindWith, discountUnused } from "./common-tables.js";
import { bindExpression } from "./expression.js";
import { Scope } from "./scope.js";
import { bindSelect, orderedAndLimited } from "./select.js";
import { bindSetOperation } from "./set-operation.js";

export function bindQuery(query: Query, parent: Scope): Relation {
  const scope = bindWith(query.with, parent);
  const relation =
    query.body.kind === "select"
      ? bindSelect(query.body, scope, query)
      : withOrderAndLimit(bindBody(query.body, scope), query, scope);
  if (query.with && scope.script.semantics.skipsUnusedCtes) discountUnused(scope);
  return relation;
}

export function withOrderAndLimit(relation: Relation, query: Query, parent: Scope): Relation {
  if (!query.orderBy && !query.limit && !query.limitBy) return relation;
  const scope = new Scope(parent.script, parent);
  scope.bind(relation, [], false);
  scope.clause = "orderBy";
  const { rows, keys } = orderedAndLimited(relation, query, relation, scope);
  return new Relation(relation.columns, rows, keys, relation.origins);
}

export function bindBody(body: QueryBody, scope: Scope): Relation {
  switch (body.kind) {
    case "select":
      return bindSelect(body, scope);
    case "query":
      return bindQuery(body, scope);
    case "setOperation":
      return bindSetOperation(body, scope);
    case "values":
      return bindValues(body, scope);
    default:
      return assertNever(body);
  }
}

function bindValues(values: Values, parent: Scope): Relation {
  const { script } = parent;
  const scope = new Scope(script, parent);
  const cells: { parts: Flow[]; hash: number }[] = [];
  for (const row of values.rows) {
    for (const [position, expression] of row.entries()) {
      const flow = bindExpression(expression, scope);
      const cell = cells[position] ?? { parts: [], hash: 0 };
      cells[position] = cell;
      cell.hash = mix(cell.hash, flow.hash);
      // A dump can hold millions of literals, and they only matter to the hash.
      if (expression.kind !== "literal") {
        const copy = flow.shape ? copyOf(flow) : new Flow(Role.copy, [flow], flow.hash);
        cell.parts.push(copy.at(script.locate(expression)));
      }
    }
  }
  const [prefix, first] = script.semantics.valuesColumns;
  const columns = cells.map(
    ({ parts, hash }, position) =>
      new Column(
        labelOf(script.foldColumn(`${prefix}${position + first}`)),
        // A lone struct or record keeps its fields.
        values.rows.length === 1 && parts[0]?.shape ? parts[0] : new Flow(Role.copy, parts, hash),
      ),
  );
  const rows = rowsAfter("values", [constant(String(values.rows.length))]);
  return new Relation(columns, rows, values.rows.length === 1 ? ONE_ROW : NO_KEYS, script.newOrigin());
}
