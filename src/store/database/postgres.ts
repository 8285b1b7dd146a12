import pg from "pg";
import { KnockonError } from "../../model/errors.js";
import { type Database, type Session, Turns } from "./database.js";
import { storeBusy, storeReadOnly, storeUnavailable } from "./errors.js";
import { PostgresSession } from "./postgres-session.js";
import { TABLES } from "./schema.js";

/** Every writer holds this advisory lock until it commits, so revisions are numbered in commit order. */
const WRITER_LOCK = 0x6b6e6f636b;
/** Our queries are index look-ups. Compiling only slows them, and they must not wait for statistics. */
const SETTINGS = "set local search_path = knockon; set local jit = off; set local enable_seqscan = off";
/** A writer whose machine vanishes sends no goodbye. By default PostgreSQL would keep its lock for two hours. */
const WATCH_PEER =
  "set local tcp_keepalives_idle = 10; set local tcp_keepalives_interval = 5; " +
  "set local tcp_keepalives_count = 3; set local tcp_user_timeout = 25000";
const LOCK_NOT_AVAILABLE = "55P03";
const READ_ONLY_TRANSACTION = "25006";
/** Connection, authorisation, unknown database, resources, shutdown, I/O, no rights. */
const UNAVAILABLE = /^(08|28|3D|53|57|58|42501)/;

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
        ...{ connectionTimeoutMillis: 4000, allowExitOnIdle: true, pipeline: true },
        ...{ keepAlive: true, keepAliveInitialDelayMillis: 10_000 },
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
        `begin isolation level read committed; ${SETTINGS}; ${WATCH_PEER}; ${wait}; ${lock}`,
        change,
      );
    });
  }

  /** A plain VACUUM would leave the bytes of old rows in place. The statistics hold samples of them too. */
  vacuum(): Promise<void> {
    return this.turns.take(async () => {
      const tables = TABLES.map((table) => `knockon.${table}`);
      await this.writer.query(`vacuum (full, analyze) ${tables.join(", ")}`).catch((error) => {
        throw this.explained(error);
      });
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
    const client = await pool.connect().catch((error) => {
      throw this.explained(error);
    });
    const session = new PostgresSession(client, (error) => this.explained(error));
    let broken = false;
    try {
      await session.run(begin);
      const result = await work(session);
      await session.all("commit");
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
      if (error.code === READ_ONLY_TRANSACTION)
        return storeReadOnly(this.location, "Connect to the primary as a user who may write", error);
      if (!UNAVAILABLE.test(error.code ?? "")) return error;
    }
    const fix = "Check that PostgreSQL is running, that the database exists, and that this user may use it.";
    return storeUnavailable(this.location, error, fix);
  }
}
