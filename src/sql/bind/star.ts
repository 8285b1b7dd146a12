import { linearPattern, piecesMatcher } from "../../model/linear-pattern.js";
import { columnOf, knownFieldsOf, unknownColumns } from "../flow/fields.js";
import { computed, copyOf, type Flow, possibly, Role, SiteRank, Veil } from "../flow/flow.js";
import { Column, type Label, labelOf } from "../flow/relation.js";
import type { Expression, Identifier, Star } from "../tree/expression.js";
import { bindExpression } from "./expression.js";
import { bindName, findBinding } from "./names.js";
import { dynamicColumns } from "./problems.js";
import type { Binding, Scope } from "./scope.js";

/** The columns that a star stands for, after its modifiers. */
export function expandStar(star: Star, scope: Scope): Column[] {
  const site = scope.script.locate(star);
  let columns = starColumns(star, scope).map((column) =>
    // Deeper in, a column already has a place that says more than this one.
    column.flow.source ? column.withFlow(copyOf(column.flow).at(site, SiteRank.star)) : column,
  );
  if (star.pattern) columns = matching(columns, star.pattern, star, scope);

  for (const name of star.except ?? []) {
    const [first] = name;
    const last = name.at(-1);
    if (!first || !last) continue;
    if (name.length === 1) columns = edit(columns, first, scope, () => []);
    else columns = exceptQualified(columns, name, last, scope);
  }
  for (const { name, value } of star.replace ?? []) {
    const flow = copyOf(bindExpression(value, scope)).at(scope.script.locate(value));
    columns = edit(columns, name, scope, (column) => [new Column(column, flow)]);
  }
  for (const { from, to } of star.rename ?? []) {
    columns = edit(columns, from, scope, (column) => [new Column(scope.script.label(to), column.flow)]);
  }
  for (const name of star.apply ?? []) {
    columns = columns.map((column) => {
      const label = column.open ? column : labelOf(`${name}(${column.name})`);
      return new Column(label, computed(Role.transform, name, [column.flow]).behind(Veil.unknown));
    });
  }
  return columns;
}

function starColumns(star: Star, scope: Scope): Column[] {
  if (star.base) return fieldColumns(bindExpression(star.base, scope), scope);
  if (star.qualifier.length === 0) {
    for (const { naturalKeys } of scope.bindings) if (naturalKeys) scope.script.noteChosenByName(naturalKeys);
    return visibleColumns(scope);
  }

  const found = findBinding(star.qualifier, star.qualifier.length, scope);
  if (!found) return fieldColumns(bindName(star.qualifier, star, scope).flow, scope);
  const [owner, binding] = found;
  owner.noteUse(binding);
  const { element } = binding;
  const columns =
    element &&
    scope.script.semantics.unnestExposesFields &&
    binding.relation.columns[0]?.key === binding.name[0]
      ? fieldColumns(element, scope)
      : binding.relation.columns;
  return columns.map((column) => binding.take(column));
}

export function fieldColumns(value: Flow, scope: Scope): Column[] {
  return knownFieldsOf(value, (name) => scope.script.foldColumn(name)) ?? [unknownColumns(value)];
}

/** What a bare star gives. */
export function visibleColumns(scope: Scope, bindings: readonly Binding[] = scope.bindings): Column[] {
  const columns: Column[] = [];
  for (const binding of bindings) {
    if (binding.hidden) continue;
    scope.noteUse(binding);
    const { merged } = binding;
    for (const column of binding.relation.columns) {
      const replacement = merged?.get(column.key);
      if (replacement === null) continue;
      const taken = replacement ?? binding.take(column);
      columns.push(
        merged && column.open
          ? taken.without([...merged.keys()].map((key) => mergedLabel(key, scope)))
          : taken,
      );
    }
  }
  return columns;
}

function mergedLabel(key: string, scope: Scope): Label {
  return { name: scope.script.foldColumn(key), key };
}

/** Swaps the column that a modifier names. Naming it is a read: the modifier fails without it. */
function edit(
  columns: readonly Column[],
  name: Identifier,
  scope: Scope,
  change: (column: Column) => Column[],
): Column[] {
  const label = scope.script.label(name);
  const isKnown = columns.some((column) => column.key === label.key);
  const holders = isKnown ? [] : columns.filter((column) => column.mayHold(label));
  return columns.flatMap((column) => {
    if (column.key === label.key) {
      if (column.via) scope.script.noteRead(column.via, name, true);
      return change(column);
    }
    if (!holders.includes(column)) return [column];
    const named = columnOf(column, label);
    if (named.via) scope.script.noteRead(named.via, name, holders.length === 1);
    const changed = change(holders.length === 1 ? named : named.withFlow(possibly(named.flow)));
    return [column.without([label]), ...changed];
  });
}

/** `EXCEPT (t.a)` removes one table's column; `EXCEPT (s.a)` removes a field, which leaves the column. */
function exceptQualified(
  columns: Column[],
  name: readonly Identifier[],
  last: Identifier,
  scope: Scope,
): Column[] {
  const { flow } = bindName(name, last, scope);
  return columns.filter((column) => column.key !== last.key || column.flow.hash !== flow.hash);
}

function matching(
  columns: Column[],
  pattern: NonNullable<Star["pattern"]>,
  star: Star,
  scope: Scope,
): Column[] {
  const test = nameTest(pattern);
  if (!test) scope.script.report(dynamicColumns("this choice of columns", star));
  const matched = columns.flatMap((column) => {
    if (!test || column.open) return [column.withFlow(possibly(column.flow))];
    return test(column.name) ? [column] : [];
  });
  const known = matched.filter(({ open }) => !open);
  scope.script.noteChosenByName(known);
  // A pattern that matches nothing is an error, though a new name may match it too.
  if (matched.length === 1 && known[0]?.via) scope.script.noteRead(known[0].via, star, false);
  return matched;
}

function nameTest({ syntax, text }: NonNullable<Star["pattern"]>): ((name: string) => boolean) | undefined {
  if (syntax === "like") return piecesMatcher(text.split("%"), "i", "_");
  return syntax === "unknown" ? undefined : linearPattern(text, "i");
}

/** DuckDB's `unnest(struct)` is a star over the struct's fields. */
export function unnestedStruct(expression: Expression, scope: Scope): Column[] | undefined {
  const argument =
    expression.kind === "call" && expression.name === "unnest" ? expression.args[0] : undefined;
  if (expression.kind !== "call" || !argument) return undefined;
  const value = bindExpression(argument, scope);
  let core = value;
  while (core.role === Role.copy && core.parts[0]) core = core.parts[0];
  const isStruct = core.source ? /^struct.*\)$/is.test(core.source.type ?? "") : !core.keepsFields;
  if (!isStruct && !expression.argNames?.includes("recursive")) return undefined;
  const fields = knownFieldsOf(value, (name) => scope.script.foldColumn(name));
  if (fields && !isStruct) scope.rowMultipliers.push(value);
  return fields;
}
