import { render, type Sql, wordsOf } from "./sql.js";

export type Dialect = "postgres" | "duckdb";
export type Row = readonly (number | null)[];

/** Every column is an integer, so any two can be joined, compared or put in a UNION. */
export interface Table {
  readonly name: string;
  readonly columns: readonly string[];
  /** No two rows agree on these, so they give a total order. */
  readonly key?: readonly string[];
  /** Unique but for nulls. */
  readonly unique?: string;
}

/** One file of SQL, which makes one table, view or routine. */
export interface Step {
  readonly name: string;
  readonly kind: "table" | "view" | "function" | "macro" | "macro table";
  /** A separate file that creates the table which the job fills. */
  readonly ddl?: Sql;
  readonly job: Sql;
}

export interface Pipeline {
  readonly dialect: Dialect;
  readonly sources: readonly Table[];
  /** In the order in which they run. */
  readonly steps: readonly Step[];
}

/** The rows of each source. */
export type Data = Readonly<Record<string, readonly Row[]>>;

export interface Change {
  readonly kind: "values" | "rows" | "drop" | "rename";
  readonly table: string;
  readonly column?: string;
}

export const holdsData = ({ kind }: Step) => kind === "table" || kind === "view";
export const assetOf = ({ table, column }: Change) => (column ? `${table}.${column}` : table);

export function createTable({ name, columns, key, unique }: Table) {
  const parts = columns.map((column) => `${column} bigint${column === unique ? " unique" : ""}`);
  if (key) parts.push(`primary key (${key.join(", ")})`);
  return `create table ${name} (${parts.join(", ")});`;
}

export function insertRows(name: string, rows: readonly (readonly unknown[])[]) {
  const tuples = rows.map((row) => `(${row.map(String).join(", ")})`);
  return rows.length > 0 ? `insert into ${name} values ${tuples.join(", ")};` : "";
}

export function filesOf({ sources, steps }: Pipeline, { sourceDdl = true } = {}): [string, string][] {
  return [
    ...(sourceDdl ? sources : []).map((source) => [`${source.name}.sql`, createTable(source)]),
    ...steps.flatMap(({ name, ddl, job }) => [
      ...(ddl ? [[`${name}_ddl.sql`, render(ddl)]] : []),
      [`${name}.sql`, render(job)],
    ]),
  ];
}

/** Table lineage, from the text alone: the tables whose jobs lead back to this one. */
export function downstreamOf({ steps }: Pipeline, table: string): string[] {
  const reached = [table];
  for (const { name, job } of steps) {
    const words = wordsOf(render(job));
    if (name !== table && reached.some((other) => words.has(other))) reached.push(name);
  }
  return steps.filter((step) => holdsData(step) && reached.indexOf(step.name) > 0).map(({ name }) => name);
}
