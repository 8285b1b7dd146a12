import { bindWith } from "../bind/common-tables.js";
import { bindCondition } from "../bind/condition.js";
import { bindFrom } from "../bind/from.js";
import { columnOn } from "../bind/join.js";
import { type Binding, Scope } from "../bind/scope.js";
import { visibleColumns } from "../bind/star.js";
import { computed, copyOf, type Flow, influenced, NOTHING, Role, rowsFrom, SiteRank } from "../flow/flow.js";
import { type Column, Relation } from "../flow/relation.js";
import type { Merge, MergeAction } from "../tree/statement.js";
import { valueColumns } from "./insert.js";
import { assignedColumns, returnChanged } from "./modify.js";
import type { Table } from "./table.js";
import { Targets } from "./targets.js";
import { noteNamesNeeded, pairByName, pairByPosition, targetLabels, write } from "./write.js";

export function runMerge(merge: Merge, parent: Scope): Relation | undefined {
  const { script } = parent;
  const scope = new Scope(script, bindWith(merge.with, parent));
  const targets = new Targets([merge.target], undefined, scope);
  const targetBindings = [...scope.bindings];
  const source = bindFrom(merge.source, scope);
  const sourceBindings = scope.bindings.slice(targetBindings.length);

  const keys = (merge.using ?? []).map((name) => {
    const sides = [targetBindings, sourceBindings].map(
      (side) => columnOn(side, script.label(name), name, scope).flow,
    );
    return computed(Role.join, "=", sides).at(script.locate(name));
  });
  const on = merge.on ? bindCondition(Role.join, merge.on, scope).terms : [];
  const match = rowsFrom([targets.rows, source.rows, ...keys, ...on]);

  script.noteRows(match);
  const columns: Column[] = [];
  const rowParts: Flow[] = [];
  // The first clause whose condition holds is taken, so each depends on the conditions before it.
  const conditions = new Map<MergeAction["when"], Flow[]>();
  for (const action of merge.actions) {
    // A row that matches nothing has only one side's columns.
    for (const binding of targetBindings) binding.hidden = action.when === "notMatched";
    for (const binding of sourceBindings) binding.hidden = action.when === "notMatchedBySource";
    const own = action.condition ? bindCondition(Role.filter, action.condition, scope).terms : [];
    const deciding = [...(conditions.get(action.when) ?? []), ...own];
    conditions.set(action.when, deciding);
    const chosen = rowsFrom([match, ...deciding]);

    const values = actionColumns(action, targets.first.table, sourceBindings, scope);
    if (action.when === "notMatched" || action.action === "delete") {
      if (action.action !== "nothing") rowParts.push(chosen);
      columns.push(...values);
    } else {
      columns.push(...values.map((column) => column.withFlow(influenced(column.flow, chosen))));
    }
  }
  for (const binding of scope.bindings) binding.hidden = false;
  write(
    targets.first.table,
    { columns, rows: rowParts.length > 0 ? rowsFrom(rowParts) : undefined, span: merge },
    script,
  );
  return merge.returning && returnChanged(merge.returning, targets.first, columns, match, merge, scope);
}

function actionColumns(
  action: MergeAction,
  table: Table,
  source: readonly Binding[],
  scope: Scope,
): Column[] {
  const { script } = scope;
  const wholeSource = (): Column[] =>
    visibleColumns(scope, source).map((column) =>
      column.withFlow(copyOf(column.flow).at(script.locate(action), SiteRank.star)),
    );
  switch (action.action) {
    case "update":
      return assignedColumns(action.set, table, scope).map(({ column }) => column);
    case "insert": {
      const labels = action.columns && targetLabels(table, action.columns, script);
      return pairByPosition(table, labels, valueColumns(action.values, scope), action, script);
    }
    case "copyByPosition":
      return pairByPosition(table, undefined, wholeSource(), action, script);
    case "copyByName": {
      const except = new Set(action.except?.map((name) => name.at(-1)?.key));
      const values = new Relation(wholeSource(), NOTHING);
      const columns = pairByName(table, values, script).filter((column) => !except.has(column.key));
      noteNamesNeeded(columns, values, action, script);
      return columns;
    }
    case "delete":
    case "nothing":
      return [];
  }
}
