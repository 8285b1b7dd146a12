import { KnockonError } from "../model/errors.js";
import { connectTo } from "./database/connect.js";
import type { Session } from "./database/database.js";
import { readPages } from "./database/pages.js";
import { TABLES } from "./database/schema.js";

const PATIENCE_MS = 60_000;

/** Copies one snapshot of a store, history included, into an empty one. Either all of it arrives, or none. */
export async function copyStore(from: string, to: string): Promise<{ readonly rows: number }> {
  const source = await connectTo(from, false);
  try {
    const target = await connectTo(to, true);
    const copy = async (writing: Session): Promise<{ rows: number }> => {
      if (await holdsAnything(writing)) {
        throw new KnockonError(
          "store-not-empty",
          `The store at ${target.location} is not empty.`,
          "Name a new database or file.",
        );
      }
      return source.read(async (reading) => {
        let rows = 0;
        for (const table of TABLES) {
          for await (const page of readPages(reading, table)) {
            await writing.upsert(table, page);
            rows += page.length;
          }
        }
        return { rows };
      });
    };
    return await target.write(PATIENCE_MS, copy).finally(() => target.close());
  } finally {
    await source.close();
  }
}

/** Tokens, plans and incidents count too, though they make no revision. */
async function holdsAnything(session: Session): Promise<boolean> {
  for (const table of TABLES) {
    const where = table === "state" ? "where revision > 0" : "";
    if ((await session.all(`select 1 from ${table} ${where} limit 1`)).length > 0) return true;
  }
  return false;
}
