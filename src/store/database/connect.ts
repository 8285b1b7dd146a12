import { resolve } from "node:path";
import { KnockonError } from "../../model/errors.js";
import { MIGRATIONS } from "../migrations/versions.js";
import type { Database } from "./database.js";
import { migrate } from "./migrate.js";
import { isReadOnly, ReadOnlyStore } from "./read-only.js";
import { IN_MEMORY, openSqlite } from "./sqlite.js";

/** Opens a database that holds a store of the current version. */
export async function connectTo(location: string, create: boolean): Promise<Database> {
  const mayCreate = create || location === IN_MEMORY;
  const database = await openEither(location, mayCreate);
  try {
    await migrate(database, mayCreate);
    return database;
  } catch (error) {
    const version = mayNotWrite(error) ? await readVersion(database) : undefined;
    // Only the vacuum after an upgrade was still due, and that can wait for someone who may write.
    if (version === MIGRATIONS.length) return database;
    await database.close();
    if (version === undefined) throw error;
    throw new KnockonError(
      "older-store",
      `The store at ${database.location} was written by an older knockon, and is read-only here, so it cannot be upgraded.`,
      "Open it once on the primary, as its owner. After that it answers read-only users too.",
      { cause: error },
    );
  }
}

/** PostgreSQL's codes for a read-only transaction, as on a replica, and for a missing privilege. */
function mayNotWrite(error: unknown): boolean {
  const cause = error instanceof KnockonError ? error.cause : undefined;
  return cause instanceof Error && "code" in cause && (cause.code === "25006" || cause.code === "42501");
}

async function readVersion(database: Database): Promise<number | undefined> {
  const asking = database.read((session) => session.all<{ version: number }>("select version from state"));
  return (await asking.catch(() => []))[0]?.version;
}

async function openEither(location: string, create: boolean): Promise<Database> {
  const scheme = /^([a-z][a-z0-9+]+):\/\//i.exec(location)?.[1]?.toLowerCase();
  if (scheme === undefined) {
    const isLocked = location !== IN_MEMORY && isReadOnly(resolve(location));
    return isLocked ? new ReadOnlyStore(location, resolve(location)) : openSqlite(location, create);
  }
  if (scheme === "postgres" || scheme === "postgresql")
    return (await import("./postgres.js")).openPostgres(location);
  throw new KnockonError(
    "bad-store-url",
    `A store cannot be kept at a ${scheme}:// address.`,
    "Give --db the path of a file, or a postgres:// URL.",
  );
}
