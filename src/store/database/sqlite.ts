import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ensure } from "../../model/knowledge/collections.js";
import { COMPRESSED_TABLES, compress, decompressRows } from "./compression.js";
import {
  type Database,
  matchesNothing,
  type Parameter,
  type Row,
  type Session,
  Turns,
  type Value,
} from "./database.js";
import { noStore, notAStore, storeBusy, storeUnavailable } from "./errors.js";
import { KEYS, type Table } from "./schema.js";
import { type Connection, connect, resultCodeOf, type Statement } from "./sqlite-driver.js";
import { insertStatement, type OnConflict } from "./statements.js";

export const IN_MEMORY = ":memory:";
const IDLE_READERS = 4;
const [PRIVATE_FILE, PRIVATE_FOLDER] = [0o600, 0o700];
const FILE_FIX = "Check that its folder can be written to, and that the disk has room.";

/** It lies in a project's `.knockon` folder, and not wherever `--db` put it. */
export function isProjectStore(file: string): boolean {
  return basename(dirname(resolve(file))) === ".knockon";
}

export function openSqlite(location: string, create: boolean): Database {
  // Readers need connections of their own, and those cannot share a database in memory.
  const scratch = location === IN_MEMORY ? mkdtempSync(join(tmpdir(), "knockon-")) : undefined;
  const file = scratch ? join(scratch, "lineage.db") : resolve(location);
  if (existsSync(file)) {
    if (!statSync(file).isFile()) throw notAStore(location);
  } else if (!create) throw noStore(location);
  else {
    try {
      const folder = dirname(file);
      const isNew = mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER }) !== undefined;
      // A store holds SQL and people's names, and `git add .` would take it.
      if (isNew && isProjectStore(file)) writeFileSync(join(folder, ".gitignore"), "*\n");
      // SQLite would let every user read a file that it made. It gives the -wal and -shm files the mode of this one.
      writeFileSync(file, "", { flag: "a", mode: PRIVATE_FILE });
    } catch (error) {
      throw error instanceof Error ? storeUnavailable(location, error, FILE_FIX) : error;
    }
  }
  return new SqliteDatabase(location, file, scratch);
}

/** Opens `lineage.db` in a scratch folder, which goes when it is closed. Errors name `location`. */
export function openSqliteCopy(location: string, folder: string): Database {
  return new SqliteDatabase(location, join(folder, "lineage.db"), folder);
}

class SqliteDatabase implements Database {
  readonly engine = "sqlite";
  private readonly idle: SqliteSession[] = [];
  private readonly turns = new Turns();
  private writer?: SqliteSession;
  private closed = false;

  constructor(
    readonly location: string,
    private readonly file: string,
    private readonly scratch?: string,
  ) {}

  async read<T>(use: (session: Session) => Promise<T>): Promise<T> {
    let session = this.idle.pop();
    try {
      session ??= new SqliteSession(connect(this.file), "pragma busy_timeout = 5000");
      session.execute("begin");
      return await use(session);
    } catch (error) {
      throw this.explained(error);
    } finally {
      session?.rollBack();
      if (session && !this.closed && this.idle.length < IDLE_READERS) this.idle.push(session);
      else session?.connection.close();
    }
  }

  write<T>(patience: number, change: (session: Session) => Promise<T>): Promise<T> {
    const deadline = Date.now() + patience;
    return this.turns.take(async () => {
      try {
        const session = await this.begin(deadline);
        const result = await change(session);
        session.execute("commit");
        return result;
      } catch (error) {
        this.writer?.rollBack();
        throw this.explained(error);
      }
    });
  }

  vacuum(patience: number): Promise<void> {
    return this.turns.take(async () => {
      try {
        const session = await this.begin(Date.now() + patience);
        session.rollBack();
        // Neither can run in a transaction. The checkpoint overwrites the old pages, and then empties the log.
        session.connection.exec(`pragma busy_timeout = ${patience}; vacuum; pragma wal_checkpoint(truncate)`);
      } catch (error) {
        throw this.explained(error);
      } finally {
        this.writer?.connection.exec("pragma busy_timeout = 0");
      }
    });
  }

  makePrivate(): void {
    const modes = ["", "-wal", "-shm"].map((ending): [string, number] => [this.file + ending, PRIVATE_FILE]);
    // Any other folder may hold more than the store.
    if (isProjectStore(this.file)) modes.push([dirname(this.file), PRIVATE_FOLDER]);
    for (const [path, mode] of modes) {
      try {
        // Only others' rights are taken away, so what its owner made read-only stays so.
        chmodSync(path, statSync(path).mode & mode);
      } catch {
        // It is not there, or it belongs to another user, who has chosen to share it.
      }
    }
  }

  close(): Promise<void> {
    return this.turns.take(async () => {
      this.closed = true;
      for (const session of [...this.idle.splice(0), this.writer]) session?.connection.close();
      this.writer = undefined;
      if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
    });
  }

  /** Waits for the lock by polling, because SQLite's own wait would stop a server from answering. */
  private async begin(deadline: number): Promise<SqliteSession> {
    for (let pause = 2; ; pause = Math.min(pause * 2, 50)) {
      try {
        this.writer ??= new SqliteSession(
          connect(this.file),
          `pragma busy_timeout = 0; pragma journal_mode = wal; pragma wal_autocheckpoint = 8000;
           pragma synchronous = ${this.scratch ? "off" : "full"}; pragma journal_size_limit = 67108864;
           pragma cache_size = -65536; pragma secure_delete = ${this.scratch ? "off" : "on"}`,
        );
        this.writer.execute("begin immediate");
        return this.writer;
      } catch (error) {
        if (resultCodeOf(error) !== "BUSY" || Date.now() >= deadline) throw error;
        await sleep(pause);
      }
    }
  }

  private explained(error: unknown): unknown {
    const code = resultCodeOf(error) ?? "";
    if (code === "BUSY") return storeBusy(this.location);
    if (code === "NOTADB" || code === "CORRUPT") return notAStore(this.location, error);
    const isFileFault = ["FULL", "IOERR", "READONLY", "CANTOPEN", "PERM"].includes(code);
    return isFileFault && error instanceof Error ? storeUnavailable(this.location, error, FILE_FIX) : error;
  }
}

class SqliteSession implements Session {
  private readonly statements = new Map<string, Statement>();

  constructor(
    readonly connection: Connection,
    settings: string,
  ) {
    try {
      connection.exec(settings);
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  execute(sql: string): void {
    this.prepared(sql).run();
  }

  rollBack(): void {
    try {
      this.execute("rollback");
    } catch {
      // SQLite has rolled back by itself, or nothing had begun.
    }
  }

  async all<Result>(sql: string, ...parameters: Parameter[]): Promise<Result[]> {
    return this.allNow(sql, ...parameters);
  }

  allNow<Result>(sql: string, ...parameters: Parameter[]): Result[] {
    if (matchesNothing(parameters)) return [];
    return decompressRows(this.prepared(sql).all(...parameters.map(bound)) as Result[]);
  }

  async run(sql: string, ...parameters: Parameter[]): Promise<void> {
    if (!matchesNothing(parameters)) this.prepared(sql).run(...parameters.map(bound));
  }

  async insert(table: Table, rows: readonly Row[]): Promise<void> {
    this.put(table, rows, "ignore");
  }

  async insertNew(table: Table, rows: readonly Row[]): Promise<Set<string>> {
    return new Set(this.put(table, rows, "ignore").map(({ id }) => String(id)));
  }

  async upsert(table: Table, rows: readonly Row[]): Promise<void> {
    this.put(table, rows, "replace");
  }

  async remove(table: Table, keys: readonly Row[]): Promise<void> {
    if (keys.length === 0) return;
    const columns = KEYS[table];
    const statement = this.prepared(`delete from ${table} where ${columns.join(" = ? and ")} = ?`);
    for (const key of keys) statement.run(...columns.map((column) => key[column] ?? ""));
  }

  /** Gives the rows that were written. */
  private put(table: Table, rows: readonly Row[], on: OnConflict): Row[] {
    if (!rows[0]) return [];
    const columns = Object.keys(rows[0]);
    const values = `values (${columns.map(() => "?").join(", ")})`;
    const statement = this.prepared(insertStatement(table, columns, values, on));
    const compressed = COMPRESSED_TABLES.includes(table) ? "body" : undefined;
    const stored = (row: Row, column: string): Value | Uint8Array =>
      column === compressed ? compress(row[column] ?? "") : (row[column] ?? "");
    return rows.filter((row) => statement.run(...columns.map((column) => stored(row, column))).changes > 0);
  }

  private prepared(sql: string): Statement {
    return ensure(this.statements, sql, () =>
      this.connection.prepare(sql.replaceAll(" in ?", " in (select value from json_each(?))")),
    );
  }
}

function bound(parameter: Parameter): Value {
  return typeof parameter === "object" ? JSON.stringify(parameter) : parameter;
}
