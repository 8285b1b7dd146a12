import { KnockonError } from "../../model/errors.js";
import type { Database } from "./database.js";
import { migrate } from "./migrate.js";
import { IN_MEMORY, openSqlite } from "./sqlite.js";

/** Opens a database that holds a store of the current version. */
export async function connectTo(location: string, create: boolean): Promise<Database> {
  const mayCreate = create || location === IN_MEMORY;
  const database = await openEither(location, mayCreate);
  try {
    await migrate(database, mayCreate);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}

async function openEither(location: string, create: boolean): Promise<Database> {
  const scheme = /^([a-z][a-z0-9+]+):\/\//i.exec(location)?.[1]?.toLowerCase();
  if (scheme === undefined) return openSqlite(location, create);
  if (scheme === "postgres" || scheme === "postgresql")
    return (await import("./postgres.js")).openPostgres(location);
  throw new KnockonError(
    "bad-store-url",
    `A store cannot be kept at a ${scheme}:// address.`,
    "Give --db the path of a file, or a postgres:// URL.",
  );
}
