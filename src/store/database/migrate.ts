import { KnockonError } from "../../model/errors.js";
import { reportMigrationProgress } from "../../model/migration-progress.js";
import { MIGRATIONS } from "../migrations/versions.js";
import type { Database, Session } from "./database.js";
import { noStore, notAStore } from "./errors.js";

const PATIENCE_MS = 60_000;

const LIST_TABLES = {
  sqlite: "select name from sqlite_master where type = 'table'",
  postgres: "select tablename as name from pg_tables where schemaname = 'knockon'",
};

interface State {
  readonly version: number;
  /** A migration has been committed, but what it removed may still lie in the database's free pages. */
  readonly needs_vacuum?: number;
}

/**
 * Brings the store up to date, once, however many processes open it together. If the process is killed, the store is
 * either as it was or lacks only its vacuum, and the next one to open it does what is left.
 */
export async function migrate(database: Database, create: boolean, isCopy = false): Promise<void> {
  const { location } = database;
  const found = await database.read((session) => readState(database, session));
  if (found.version === MIGRATIONS.length && !found.needs_vacuum) return;
  if (found.version === 0 && !create) throw noStore(location);
  database.makePrivate?.();
  const state = await database.write(PATIENCE_MS, (session) => runDueSteps(database, session, isCopy));
  if (!state.needs_vacuum) return;
  reportMigrationProgress({ location, isCopy, step: "erasing what was removed", done: 0 });
  await database.vacuum(PATIENCE_MS);
  await database.write(PATIENCE_MS, (session) => session.run("update state set needs_vacuum = 0"));
  reportMigrationProgress({ location, done: 0 });
}

async function runDueSteps(database: Database, session: Session, isCopy: boolean): Promise<State> {
  const { engine, location } = database;
  const state = await readState(database, session);
  if (state.version === MIGRATIONS.length) return state;
  const isNew = state.version === 0;
  if (engine === "postgres") {
    // Creating it needs a right that the owner of an existing one may lack.
    const schemas = await session.all("select 1 from pg_namespace where nspname = 'knockon'");
    if (schemas.length === 0) await session.run("create schema knockon");
  }
  for (const step of MIGRATIONS.slice(state.version).flat()) {
    if (typeof step === "string") {
      for (const statement of step.split(";"))
        if (statement.trim()) await session.run(adapt(statement, engine));
    } else if (!isNew) {
      await step(session, (what, done) => reportMigrationProgress({ location, isCopy, step: what, done }));
    }
  }
  if (engine === "postgres") await compressQuickly(session);
  await session.run("update state set version = ?, needs_vacuum = ?", MIGRATIONS.length, Number(!isNew));
  return readState(database, session);
}

/** PostgreSQL's default compression takes longer than all else that storing an event costs. */
async function compressQuickly(session: Session): Promise<void> {
  const offered = await session.all(
    "select 1 from pg_settings where name = 'default_toast_compression' and 'lz4' = any(enumvals)",
  );
  for (const table of offered.length > 0 ? ["events", "facts", "derivations"] : []) {
    await session.run(`alter table ${table} alter column body set compression lz4`);
  }
}

export function adapt(statement: string, engine: Database["engine"]): string {
  if (engine === "sqlite") return statement;
  return statement
    .replaceAll(" without rowid", "")
    .replace(/ int\b/g, " bigint")
    .replace(/ text\b/g, ' text collate "C"');
}

async function readState({ engine, location }: Database, session: Session): Promise<State> {
  const tables = (await session.all<{ name: string }>(LIST_TABLES[engine])).map(({ name }) => name);
  if (tables.length === 0) return { version: 0 };
  if (!tables.includes("state") || !tables.includes("sightings")) throw notAStore(location);
  const [state] = await session.all<State>("select * from state");
  if (!state?.version) throw notAStore(location);
  if (state.version <= MIGRATIONS.length) return state;
  throw new KnockonError(
    "newer-store",
    `The store at ${location} was written by a newer knockon: it has version ${state.version}, and this one reads up to ${MIGRATIONS.length}.`,
    "Upgrade knockon, or name another store with --db.",
  );
}
