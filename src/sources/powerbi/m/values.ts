import type { QualifiedName } from "../../../model/dataset.js";
import { ensure, uniqueBy } from "../../../model/knowledge/collections.js";
import type { Address } from "../../bi/connection.js";
import { copyOf, distinct, type Input, rowsOf } from "../../bi/flow.js";

/** A table, by where each of its columns comes from. A source's columns are unknown, so any name is one of them. */
export interface Table {
  readonly kind: "table";
  column(name: string): readonly Input[];
  /** The names that steps have given or chosen. */
  readonly named: ReadonlySet<string>;
  /** It may have other columns than those named. */
  readonly open: boolean;
  readonly rows: readonly Input[];
  /** Columns that hold a table in each row. */
  readonly nested: ReadonlyMap<string, Table>;
}

/** What an M expression is known to be, without running it. */
export type Value =
  | Table
  | { readonly kind: "text"; readonly value: string }
  | { readonly kind: "list"; readonly items: readonly Value[] }
  | { readonly kind: "record"; readonly names: readonly string[]; field(name: string): Value | undefined }
  | { readonly kind: "function"; call(args: readonly Value[]): Value }
  | { readonly kind: "library"; readonly name: string }
  /** A server, and the way that navigation steps have gone into it. */
  | { readonly kind: "database"; readonly address: Address; readonly path: readonly string[] }
  | { readonly kind: "file"; readonly location: string }
  /** What a connector that we do not know gives. */
  | { readonly kind: "foreign"; readonly connector: string }
  | { readonly kind: "data"; readonly inputs: readonly Input[]; readonly holds?: boolean };

export const CONSTANT: Value = { kind: "data", inputs: [] };
export const EMPTY_TABLE: Table = {
  kind: "table",
  column: () => [],
  named: new Set(),
  open: true,
  rows: [],
  nested: new Map(),
};

/** Long chains of steps ask for the same column many times. */
export function derived(from: Table, changes: Partial<Table>): Table {
  const known = new Map<string, readonly Input[]>();
  const { column = from.column, rows = from.rows } = changes;
  return {
    ...from,
    ...changes,
    rows: distinct(rows),
    column: (name) => ensure(known, name, () => distinct(column(name))),
  };
}

export function storedTable(table: QualifiedName): Table {
  return { ...EMPTY_TABLE, column: (name) => [copyOf(table, name)], rows: [rowsOf(table)] };
}

/** The table with these columns added or replaced, and those removed. */
export function withColumns(
  table: Table,
  columns: ReadonlyMap<string, readonly Input[]>,
  removed: readonly string[] = [],
): Table {
  return derived(table, {
    column: (name) => columns.get(name) ?? (removed.includes(name) ? [] : table.column(name)),
    named: new Set([...[...table.named].filter((name) => !removed.includes(name)), ...columns.keys()]),
  });
}

export function onlyColumns(table: Table, columns: ReadonlyMap<string, readonly Input[]>): Table {
  return derived(table, {
    column: (name) => columns.get(name) ?? [],
    named: new Set(columns.keys()),
    open: false,
  });
}

export function sourcesOf({ rows }: Table): QualifiedName[] {
  return uniqueBy(
    rows.map(({ table }) => table),
    (table) => JSON.stringify(table),
  );
}

export function itemsIn(value: Value | undefined): readonly Value[] {
  if (value === undefined) return [];
  return value.kind === "list" ? value.items : [value];
}

export function textIn(value: Value | undefined): string | undefined {
  return value?.kind === "text" ? value.value : undefined;
}

export function textsIn(value: Value | undefined): string[] {
  return itemsIn(value).flatMap((item) => textIn(item) ?? []);
}

/** `{{"a", x}, {"b", y}}`, or just `{"a", x}`. */
export function pairsIn(value: Value | undefined): { name: string; rest: readonly Value[] }[] {
  const items = itemsIn(value);
  const isOnePair = items[0]?.kind === "text" && items[1]?.kind !== "list";
  return (isOnePair ? [items] : items.map(itemsIn)).flatMap(([first, ...rest]) => {
    const name = textIn(first);
    return name === undefined ? [] : [{ name, rest }];
  });
}

export function optionIn(value: Value | undefined, name: string): string | undefined {
  return value?.kind === "record" ? textIn(value.field(name)) : undefined;
}
