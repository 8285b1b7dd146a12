import { compareText, ensure } from "../../../model/knowledge/collections.js";

/** A column of a table whose name is already spelled as SQL. */
export interface Source {
  readonly table: string;
  readonly column: string;
}

/** What a warehouse says that one query did. */
export interface StatedQuery {
  /** Each table that it read, with all the columns that it used. */
  readonly read: ReadonlyMap<string, readonly string[]>;
  readonly write?: {
    readonly table: string;
    readonly replaces: boolean;
    readonly columns: ReadonlyMap<string, readonly Source[]>;
  };
}

/**
 * SQL with the same lineage. So written, stated lineage is traced through scratch tables and swaps, and
 * counted as usage, as any query is. A column that was read and fed nothing is taken to have chosen rows.
 */
export function sqlOf({ read, write }: StatedQuery, quote: (name: string) => string): string {
  const sorted = <Value>(map: ReadonlyMap<string, Value>): [string, Value][] =>
    [...map].sort(([a], [b]) => compareText(a, b));
  const aliases = new Map<string, string>();
  const spell = ({ table, column }: Source): string =>
    `${ensure(aliases, table, () => `t${aliases.size}`)}.${quote(column)}`;
  for (const [table] of sorted(read)) spell({ table, column: "" });
  const used = sorted(read).flatMap(([table, columns]) =>
    columns.toSorted().map((column) => spell({ table, column })),
  );
  const feeding = new Set<string>();
  const items = [...(write?.columns ?? [])].map(([column, sources]) => {
    const spelled = sources.map(spell).sort();
    for (const each of spelled) feeding.add(each);
    return `${spelled.length > 0 ? `concat(${spelled.join(", ")})` : "null"} as ${quote(column)}`;
  });
  const tables = [...aliases].map(([table, alias]) => `${table} ${alias}`);
  const from = tables.length > 0 ? ` from ${tables.join(", ")}` : "";
  if (!write) return from && `select ${[...new Set(used)].join(", ") || "count(*)"}${from}`;

  const others = [...new Set(used)].filter((column) => !feeding.has(column));
  const where = others.length > 0 ? ` where concat(${others.join(", ")}) is not null` : "";
  if (items.length === 0) return from && `delete from ${write.table} where exists (select 1${from}${where})`;
  const select = `select ${items.join(", ")}${from}${where}`;
  if (write.replaces) return `create or replace table ${write.table} as ${select}`;
  return `insert into ${write.table} (${[...write.columns.keys()].map(quote).join(", ")}) ${select}`;
}
