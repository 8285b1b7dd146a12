import pg from "pg";
import { KnockonError } from "../../model/errors.js";
import { type Database, matchesNothing, type Parameter, type Row, type Session, Turns } from "./database.js";
import { storeBusy, storeUnavailable } from "./errors.js";
import { KEYS, type Table } from "./schema.js";
import { insertStatement, type OnConflict } from "./statements.js";

/** Every writer holds this advisory lock until it commits, so revisions are numbered in commit order. */
const WRITER_LOCK = 0x6b6e6f636b;
/** Our queries are index look-ups, which compiling only slows. */
const SETTINGS = "set local search_path = knockon; set local jit = off";
const LOCK_NOT_AVAILABLE = "55P03";
/** Connection, authorisation, unknown database, resources, shutdown, I/O, a read-only standby, no rights. */
const UNAVAILABLE = /^(08|28|3D|53|57|58|25006|42501)/;
const ROWS_PER_STATEMENT = 2000;

export function openPostgres(url: string): Database {
  return new PostgresDatabase(url);
}

function withoutPassword(url: string): string {
  if (!URL.canParse(url.replace(/@\//, "@localhost/"))) {
    throw new KnockonError(
      "bad-store-url",
      "The PostgreSQL address is not a valid URL.",
      "Write it as postgres://user:password@host:5432/database, with special characters percent-encoded.",
    );
  }
  return url.replace(/\?.*/s, "").replace(/^([^:]+:\/\/[^:/]*):.*@/s, "$1@");
}

class PostgresDatabase implements Database {
  readonly engine = "postgres";
  readonly location: string;
  private readonly readers: pg.Pool;
  /** Apart from the readers, so that slow questions cannot hold up intake. */
  private readonly writer: pg.Pool;
  private readonly turns = new Turns();

  constructor(url: string) {
    this.location = withoutPassword(url);
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    const pool = (max: number): pg.Pool =>
      new pg.Pool({
        ...{ connectionString: url, fallback_application_name: "knockon", types, max },
        ...{ connectionTimeoutMillis: 4000, keepAlive: true, allowExitOnIdle: true },
      })
        // A lost connection fails its next query, and the pool then makes another.
        .on("error", () => undefined)
        .on("connect", (client) => client.on("error", () => undefined));
    this.readers = pool(8);
    this.writer = pool(1);
  }

  read<T>(use: (session: Session) => Promise<T>): Promise<T> {
    return this.transact(this.readers, `begin isolation level repeatable read read only; ${SETTINGS}`, use);
  }

  write<T>(patience: number, change: (session: Session) => Promise<T>): Promise<T> {
    const deadline = Date.now() + patience;
    return this.turns.take(() => {
      const wait = `set local lock_timeout = ${Math.max(100, deadline - Date.now())}`;
      const lock = `select pg_advisory_xact_lock(${WRITER_LOCK})`;
      return this.transact(
        this.writer,
        `begin isolation level read committed; ${SETTINGS}; ${wait}; ${lock}`,
        change,
      );
    });
  }

  close(): Promise<void> {
    return this.turns.take(async () => {
      await Promise.all([this.readers.end(), this.writer.end()]);
    });
  }

  private async transact<T>(
    pool: pg.Pool,
    begin: string,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    const explain = (error: unknown): never => {
      throw this.explained(error);
    };
    const client = await pool.connect().catch(explain);
    const send: Send = (text, values) => client.query(text, values).catch(explain);
    let broken = false;
    try {
      await send(begin);
      const result = await work(new PostgresSession(send));
      await send("commit");
      return result;
    } catch (error) {
      await client.query("rollback").catch(() => {
        broken = true;
      });
      throw error;
    } finally {
      client.release(broken);
    }
  }

  /** An error from the driver that is not the server's answer to a statement is one of the connection. */
  private explained(error: unknown): unknown {
    if (!(error instanceof Error)) return error;
    if (error instanceof pg.DatabaseError) {
      if (error.code === LOCK_NOT_AVAILABLE) return storeBusy(this.location);
      if (!UNAVAILABLE.test(error.code ?? "")) return error;
    }
    const fix = "Check that PostgreSQL is running, that the database exists, and that this user may use it.";
    return storeUnavailable(this.location, error, fix);
  }
}

type Send = (text: string, values?: unknown[]) => Promise<pg.QueryResult>;

class PostgresSession implements Session {
  private readonly turns = new Turns();

  constructor(private readonly send: Send) {}

  async all<Result>(sql: string, ...parameters: Parameter[]): Promise<Result[]> {
    if (matchesNothing(parameters)) return [];
    let count = 0;
    const text = sql.replace(/ in \?|\?/g, (mark) => (mark === "?" ? `$${++count}` : ` = any($${++count})`));
    return (await this.turns.take(() => this.send(text, parameters))).rows;
  }

  async run(sql: string, ...parameters: Parameter[]): Promise<void> {
    await this.all(sql, ...parameters);
  }

  async insert(table: Table, rows: readonly Row[]): Promise<void> {
    await this.put(table, rows, "ignore", "");
  }

  async insertNew(table: Table, rows: readonly Row[]): Promise<Set<string>> {
    return new Set((await this.put(table, rows, "ignore", " returning id")).map(({ id }) => id));
  }

  async upsert(table: Table, rows: readonly Row[]): Promise<void> {
    await this.put(table, rows, "replace", "");
  }

  async remove(table: Table, keys: readonly Row[]): Promise<void> {
    const columns = KEYS[table];
    const match = columns.map((column) => `${table}.${column} = doomed.${column}`).join(" and ");
    await this.inChunks(keys, columns, (values) => {
      return `delete from ${table} using (${values}) as doomed (${columns.join(", ")}) where ${match}`;
    });
  }

  private put(
    table: Table,
    rows: readonly Row[],
    on: OnConflict,
    returning: string,
  ): Promise<{ id: string }[]> {
    const columns = Object.keys(rows[0] ?? {});
    return this.inChunks(rows, columns, (values) => insertStatement(table, columns, values, on) + returning);
  }

  /** Rows go as VALUES, because arrays would have every quote in their JSON escaped and parsed again. */
  private async inChunks(
    rows: readonly Row[],
    columns: readonly string[],
    statement: (values: string) => string,
  ): Promise<{ id: string }[]> {
    const results: { id: string }[] = [];
    for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
      const chunk = rows.slice(start, start + ROWS_PER_STATEMENT);
      let count = 0;
      const mark = (row: Row, column: string): string =>
        `$${++count}${typeof row[column] === "number" ? "::bigint" : ""}`;
      const tuples = chunk.map((row) => `(${columns.map((column) => mark(row, column)).join()})`);
      const values = chunk.flatMap((row) => columns.map((column) => row[column]));
      const result = await this.turns.take(() => this.send(statement(`values ${tuples.join()}`), values));
      results.push(...result.rows);
    }
    return results;
  }
}
