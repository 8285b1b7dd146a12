import type { EdgeSubtype } from "../../../model/lineage.js";
import { anythingIn, doubted, type Input, usedAs } from "../../bi/flow.js";
import {
  derived,
  EMPTY_TABLE,
  itemsIn,
  pairsIn,
  sourcesOf,
  type Table,
  textIn,
  textsIn,
  type Value,
  withColumns,
} from "./values.js";

export interface StepContext {
  table(value: Value | undefined): Table;
  /** Also notes that the query names the column, and so fails without it. */
  column(table: Table, name: string): readonly Input[];
  /** What a function's result depends on, when it is given this. */
  apply(callback: Value | undefined, argument: Value): Input[];
}

/** Gives nothing where it cannot tell what the step does. */
export type Step = (table: Table, args: readonly Value[], context: StepContext) => Table | undefined;

/** Names that are all written out. Others are worked out when the query runs. */
export function literalNames(value: Value | undefined): string[] | undefined {
  const names = textsIn(value);
  return names.length === itemsIn(value).length ? names : undefined;
}

export function rowsBy(table: Table, role: EdgeSubtype, inputs: readonly Input[]): Table {
  return derived(table, { rows: [...table.rows, ...usedAs(role, inputs)] });
}

export function columnsOf(table: Table, names: readonly string[], context: StepContext): Input[] {
  return names.flatMap((name) => context.column(table, name));
}

export function transformed(
  table: Table,
  names: readonly string[],
  context: StepContext,
  more: readonly Input[] = [],
): Table {
  return withColumns(
    table,
    new Map(names.map((name) => [name, usedAs("TRANSFORMATION", [...context.column(table, name), ...more])])),
  );
}

export const unchanged: Step = (table) => table;
export const filtered: Step = (table, [test], context) => rowsBy(table, "FILTER", context.apply(test, table));
export const filteredByColumns: Step = (table, [names], context) => {
  const wanted = names ? textsIn(names) : [...table.named];
  const unknown = !names && table.open ? sourcesOf(table).map(anythingIn) : [];
  return rowsBy(table, "FILTER", [...columnsOf(table, wanted, context), ...unknown]);
};
export const changedInPlace: Step = (table, [names], context) => transformed(table, textsIn(names), context);
export const retyped: Step = (table, [pairs], context) => {
  // A conversion keeps the value, so the column stays a copy.
  const names = pairsIn(pairs).map(({ name }) => name);
  return withColumns(table, new Map(names.map((name) => [name, context.column(table, name)])));
};

export const expanded: Step = (table, [column, fields, newNames], context) => {
  const [name, wanted] = [textIn(column), literalNames(fields)];
  if (name === undefined || !wanted) return undefined;
  const inner = table.nested.get(name);
  const given = textsIn(newNames);
  const inputsOf = (field: string): readonly Input[] =>
    inner ? context.column(inner, field) : usedAs("TRANSFORMATION", context.column(table, name));
  return withColumns(table, new Map(wanted.map((field, index) => [given[index] ?? field, inputsOf(field)])), [
    name,
  ]);
};

export function joined(
  left: Table,
  [leftKeys, other, rightKeys]: readonly Value[],
  context: StepContext,
): [Table, Table] {
  const right = context.table(other);
  const keys = [
    ...columnsOf(left, textsIn(leftKeys), context),
    ...columnsOf(right, textsIn(rightKeys), context),
  ];
  return [derived(left, { rows: [...left.rows, ...right.rows, ...usedAs("JOIN", keys)] }), right];
}

export const nestedJoin: Step = (table, args, context) => {
  const [left, right] = joined(table, args, context);
  const name = textIn(args[3]) ?? "";
  return derived(withColumns(left, new Map([[name, []]])), {
    nested: new Map([...left.nested, [name, right]]),
  });
};

export function combined(tables: readonly Table[]): Table {
  return derived(EMPTY_TABLE, {
    // A column that a step has named on one side only need not be on the other.
    column: (name) =>
      tables.flatMap((table) =>
        table.named.has(name) || !tables.some(({ named }) => named.has(name))
          ? table.column(name)
          : doubted(table.column(name)),
      ),
    named: new Set(tables.flatMap(({ named }) => [...named])),
    open: tables.some(({ open }) => open),
    rows: tables.flatMap(({ rows }) => rows),
    nested: new Map(tables.flatMap(({ nested }) => [...nested])),
  });
}

export function unpivoted(
  table: Table,
  names: readonly string[],
  values: readonly Input[],
  [attribute, value]: readonly Value[],
): Table {
  const columns = new Map([
    [textIn(attribute) ?? "", []],
    [textIn(value) ?? "", usedAs("TRANSFORMATION", values)],
  ]);
  return withColumns(table, columns, names);
}
