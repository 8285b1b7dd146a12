import { KnockonError } from "../../model/errors.js";
import type { Database, Session } from "./database.js";
import { noStore, notAStore } from "./errors.js";
import { MIGRATIONS } from "./schema.js";

const PATIENCE_MS = 60_000;

const LIST_TABLES = {
  sqlite: "select name from sqlite_master where type = 'table'",
  postgres: "select tablename as name from pg_tables where schemaname = 'knockon'",
};

/** Brings the store up to date, once, however many processes open it together. */
export async function migrate(database: Database, create: boolean): Promise<void> {
  const version = await database.read((session) => versionOf(database, session));
  if (version === MIGRATIONS.length) return;
  if (version === 0 && !create) throw noStore(database.location);
  await database.write(PATIENCE_MS, async (session) => {
    const due = MIGRATIONS.slice(await versionOf(database, session));
    if (database.engine === "postgres") {
      // Creating it needs a right that the owner of an existing one may lack.
      const schemas = await session.all("select 1 from pg_namespace where nspname = 'knockon'");
      if (schemas.length === 0) await session.run("create schema knockon");
    }
    for (const statement of due.flatMap((migration) => migration.split(";"))) {
      if (statement.trim()) await session.run(adapt(statement, database.engine));
    }
    if (database.engine === "postgres") await compressQuickly(session);
    await session.run("update state set version = ?", MIGRATIONS.length);
  });
}

/** PostgreSQL's default compression takes longer than all else that storing an event costs. */
async function compressQuickly(session: Session): Promise<void> {
  const offered = await session.all(
    "select 1 from pg_settings where name = 'default_toast_compression' and 'lz4' = any(enumvals)",
  );
  for (const table of offered.length > 0 ? ["events", "edges", "facts", "derivations"] : []) {
    await session.run(`alter table ${table} alter column body set compression lz4`);
  }
}

function adapt(statement: string, engine: Database["engine"]): string {
  if (engine === "sqlite") return statement;
  return statement
    .replace(" without rowid", "")
    .replace(/ int\b/g, " bigint")
    .replace(/ text\b/g, ' text collate "C"');
}

async function versionOf({ engine, location }: Database, session: Session): Promise<number> {
  const tables = (await session.all<{ name: string }>(LIST_TABLES[engine])).map(({ name }) => name);
  if (tables.length === 0) return 0;
  if (!tables.includes("state") || !tables.includes("sightings")) throw notAStore(location);
  const [state] = await session.all<{ version?: number }>("select * from state");
  if (!state?.version) throw notAStore(location);
  if (state.version <= MIGRATIONS.length) return state.version;
  throw new KnockonError(
    "newer-store",
    `The store at ${location} was written by a newer knockon: it has version ${state.version}, and this one reads up to ${MIGRATIONS.length}.`,
    "Upgrade knockon, or name another store with --db.",
  );
}
