import { KEYS, type Table } from "./schema.js";

export type OnConflict = "ignore" | "replace";

/** `source` gives the rows, as VALUES or a query. */
export function insertStatement(
  table: Table,
  columns: readonly string[],
  source: string,
  on: OnConflict,
): string {
  const key: readonly string[] = KEYS[table];
  const updates = columns
    .filter((column) => !key.includes(column))
    .map((each) => `${each} = excluded.${each}`);
  const action = on === "replace" && updates.length > 0 ? `update set ${updates.join(", ")}` : "nothing";
  return `insert into ${table} (${columns.join(", ")}) ${source} on conflict (${key.join(", ")}) do ${action}`;
}
