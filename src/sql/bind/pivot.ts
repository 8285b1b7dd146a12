import { unknownColumns } from "../flow/fields.js";
import {
  anyOf,
  carried,
  computed,
  constant,
  copyOf,
  type Flow,
  influence,
  Role,
  rowsAfter,
  Veil,
} from "../flow/flow.js";
import { Column, flowsOf, type Label, labelOf, NO_KEYS, Relation } from "../flow/relation.js";
import type { Expression } from "../tree/expression.js";
import type { PivotSource, SelectItem, UnpivotSource } from "../tree/query.js";
import { bindAll, bindExpression } from "./expression.js";
import { bindApart } from "./from.js";
import { dynamicColumns } from "./problems.js";
import { bindQuery } from "./query.js";
import type { Scope } from "./scope.js";
import { implicitLabel } from "./select-list.js";
import { expandStar } from "./star.js";

/** The columns that were not named while `bind` ran: PIVOT and UNPIVOT keep those. */
function columnsLeftBy(relation: Relation, inner: Scope, bind: () => void): Column[] {
  const used: Label[] = [];
  inner.usedColumns = used;
  bind();
  inner.usedColumns = undefined;
  const keys = new Set(used.map((label) => label.key));
  return relation.columns.flatMap((column) => {
    if (column.open) return [column.without(used)];
    return keys.has(column.key) ? [] : [column];
  });
}

export function bindPivot(pivot: PivotSource, scope: Scope): Relation {
  const { script } = scope;
  const { inner, relation } = bindApart(pivot.source, scope);
  const site = script.locate(pivot);
  const groups = rowsAfter("pivot", [relation.rows]);
  inner.groupRows = groups;
  let keys: Flow[] = [];
  let aggregates: Flow[] = [];
  const rest = columnsLeftBy(relation, inner, () => {
    keys = pivot.keys.map((key) =>
      influence(Role.conditional, bindExpression(key, inner)).at(script.locate(key)),
    );
    aggregates = pivot.aggregates.map(({ value }) =>
      copyOf(bindExpression(value, inner)).at(script.locate(value)),
    );
  });
  const kept =
    pivot.groupBy?.map(
      (key, position) => new Column(implicitLabel(key, position, inner), bindExpression(key, inner)),
    ) ?? rest;
  const groupKeys = kept.map((column) => influence(Role.groupBy, column.flow).at(site));
  for (const key of groupKeys) groups.parts.push(key);
  if (aggregates.length === 0) aggregates = [computed(Role.count, "count", [groups]).behind(Veil.aggregated)];

  const columns = [...kept];
  for (const value of pivot.values ?? []) {
    for (const [position, aggregate] of aggregates.entries()) {
      const label = pivotLabel(value, pivot.aggregates[position], aggregates.length > 1, scope);
      columns.push(
        new Column(label, computed(Role.copy, valueText(value.value, false), [aggregate, ...keys])),
      );
    }
  }
  if (!pivot.values) {
    const chosen = pivot.valuesQuery && bindQuery(pivot.valuesQuery, scope);
    const choice = chosen
      ? [computed(Role.conditional, "in", [chosen.rows, ...flowsOf(chosen.columns)])]
      : [];
    columns.push(unknownColumns(computed(Role.copy, "pivot", [...aggregates, ...keys, ...choice])));
    script.report(dynamicColumns("this PIVOT", pivot));
  }
  const key = kept.map((column) => column.flow.hash);
  return new Relation(columns, rowsAfter("group", [relation.rows, ...groupKeys]), [key], relation.origins);
}

function valueText(value: Expression, keepQuotes: boolean): string {
  if (value.kind === "literal") return keepQuotes && value.type === "string" ? `'${value.text}'` : value.text;
  if (value.kind === "column") return value.parts.at(-1)?.text ?? "";
  if (value.kind === "cast") return valueText(value.value, keepQuotes);
  const parts = value.kind === "operation" || value.kind === "call" ? value.args : [];
  return parts.map((part) => valueText(part, keepQuotes)).join("_");
}

function pivotLabel(
  value: SelectItem,
  aggregate: SelectItem | undefined,
  several: boolean,
  scope: Scope,
): Label {
  const { script } = scope;
  const { pivotKeepsQuotes, pivotAggregateFirst, columnCase } = script.semantics;
  const text = valueText(value.value, pivotKeepsQuotes);
  const name = value.alias
    ? script.label(value.alias).name
    : columnCase === "insensitive"
      ? text.toLowerCase()
      : text;
  const shown = aggregate?.alias && (several || !script.semantics.pivotHidesLoneAlias);
  if (!shown || !aggregate?.alias)
    return labelOf(/^\d/.test(name) && pivotAggregateFirst ? `_${name}` : name);
  const alias = script.label(aggregate.alias).name;
  return labelOf(pivotAggregateFirst ? `${alias}_${name}` : `${name}_${alias}`);
}

export function bindUnpivot(unpivot: UnpivotSource, scope: Scope): Relation {
  const { script } = scope;
  const { inner, relation } = bindApart(unpivot.source, scope);
  const site = script.locate(unpivot);
  let groups: Flow[][] = [];
  let takesAll = false;
  const rest = columnsLeftBy(relation, inner, () => {
    groups = unpivot.groups.flatMap((group) => {
      const [first] = group;
      if (first?.kind !== "star") return [bindAll(group, inner)];
      const columns = expandStar(first, inner);
      takesAll = true;
      for (const column of columns) inner.usedColumns?.push(column);
      return columns.map((column) => [column.flow]);
    });
  });
  const values = unpivot.valueColumns.map((name, position) => {
    const flows = groups.map((group) => group[position] ?? constant("null"));
    return new Column(script.label(name), carried(Role.copy, "unpivot", flows).at(site));
  });
  const names = new Column(
    script.label(unpivot.nameColumn),
    computed(Role.copy, "unpivot names", [constant(String(anyOf(groups.flat()).hash))]),
  );
  const nulls = unpivot.includeNulls
    ? []
    : values.map((column) => influence(Role.filter, column.flow).at(site));
  const kept = takesAll ? rest.filter((column) => !column.open) : rest;
  const rows = rowsAfter(`unpivot ${groups.length}`, [relation.rows, ...nulls]);
  const columns = script.semantics.unpivotNameFirst
    ? [...kept, names, ...values]
    : [...kept, ...values, names];
  return new Relation(columns, rows, NO_KEYS, relation.origins);
}
