import type pg from "pg";
import { matchesNothing, type Parameter, type Row, type Session } from "./database.js";
import { KEYS, type Table } from "./schema.js";
import { insertStatement, type OnConflict } from "./statements.js";

const ROWS_PER_STATEMENT = 2000;
const MOST_IN_FLIGHT = 8;

/**
 * Statements are pipelined: one that gives no rows is sent without waiting for its reply. If it fails, the next
 * one that is waited for throws its error, and the commit is always waited for.
 */
export class PostgresSession implements Session {
  private failure?: { readonly error: unknown };
  private inFlight = 0;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly explained: (error: unknown) => unknown,
  ) {}

  async all<Result>(sql: string, ...parameters: Parameter[]): Promise<Result[]> {
    return matchesNothing(parameters) ? [] : this.ask(numbered(sql), parameters);
  }

  async run(sql: string, ...parameters: Parameter[]): Promise<void> {
    if (!matchesNothing(parameters)) await this.tell(numbered(sql), parameters);
  }

  insert(table: Table, rows: readonly Row[]): Promise<void> {
    return this.put(table, rows, "ignore");
  }

  upsert(table: Table, rows: readonly Row[]): Promise<void> {
    return this.put(table, rows, "replace");
  }

  async insertNew(table: Table, rows: readonly Row[]): Promise<Set<string>> {
    const columns = Object.keys(rows[0] ?? {});
    const ids = new Set<string>();
    for (const { source, values } of chunks(rows, columns)) {
      const sql = `${insertStatement(table, columns, source, "ignore")} returning id`;
      for (const { id } of await this.ask<{ id: string }>(sql, values)) ids.add(id);
    }
    return ids;
  }

  async remove(table: Table, keys: readonly Row[]): Promise<void> {
    const columns = KEYS[table];
    const match = columns.map((column) => `${table}.${column} = doomed.${column}`).join(" and ");
    for (const { source, values } of chunks(keys, columns)) {
      await this.tell(
        `delete from ${table} using (${source}) as doomed (${columns.join()}) where ${match}`,
        values,
      );
    }
  }

  private async put(table: Table, rows: readonly Row[], on: OnConflict): Promise<void> {
    const columns = Object.keys(rows[0] ?? {});
    for (const { source, values } of chunks(rows, columns))
      await this.tell(insertStatement(table, columns, source, on), values);
  }

  private async ask<Result>(sql: string, values: unknown[]): Promise<Result[]> {
    const result = await this.send(sql, values);
    // PostgreSQL answers the commit of a failed transaction with a rollback, and no error.
    if (this.failure) throw this.explained(this.failure.error);
    return result?.rows ?? [];
  }

  private async tell(sql: string, values: unknown[]): Promise<void> {
    if (this.failure || this.inFlight >= MOST_IN_FLIGHT) await this.ask(sql, values);
    else void this.send(sql, values);
  }

  private async send(sql: string, values: unknown[]): Promise<pg.QueryResult | undefined> {
    if (this.failure) return undefined;
    this.inFlight++;
    try {
      return await this.client.query(sql, values);
    } catch (error) {
      this.failure ??= { error };
      return undefined;
    } finally {
      this.inFlight--;
    }
  }
}

function numbered(sql: string): string {
  let count = 0;
  return sql.replace(/ in \?|\?/g, (mark) => (mark === "?" ? `$${++count}` : ` = any($${++count})`));
}

/** Rows go as VALUES, because arrays would have every quote in their JSON escaped and parsed again. */
function* chunks(
  rows: readonly Row[],
  columns: readonly string[],
): Iterable<{ source: string; values: unknown[] }> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    const values: unknown[] = [];
    const mark = (value: unknown): string =>
      `$${values.push(value)}${typeof value === "number" ? "::bigint" : ""}`;
    const tuples = rows
      .slice(start, start + ROWS_PER_STATEMENT)
      .map((row) => `(${columns.map((column) => mark(row[column])).join()})`);
    yield { source: `values ${tuples.join()}`, values };
  }
}
