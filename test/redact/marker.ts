import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { connectTo } from "../../src/store/database/connect.js";
import { readPages } from "../../src/store/database/pages.js";
import { TABLES } from "../../src/store/database/schema.js";

/** Where each marker was planted, so that a failure names the position that leaked. */
const places: string[] = [];

/** Puts a marker of its own in place of each `§`, in a text or anywhere in JSON. */
export function plant<Value>(value: Value, label: string): Value {
  const planted = JSON.stringify(value).replace(/§/g, (_, at, json) => {
    places.push(`${label}: ${json.slice(Math.max(0, at - 60), at + 20)}`);
    return `zqsecret${places.length - 1}x`;
  });
  return JSON.parse(planted);
}

/** One line for each marker in the text. Names are folded in places, and the index for search cuts off the digits. */
export function findMarkers(where: string, text: string): string[] {
  const found = new Map(Array.from(text.matchAll(/zqsecret(\d*)/gi), (match) => [match[1], match.index]));
  return [...found].map(
    ([id, at]) => `${where} holds ${places[id] ?? text.slice(Math.max(0, at - 80), at + 20)}`,
  );
}

function filesIn(folder: string): string[] {
  return readdirSync(folder).map((name) => join(folder, name));
}

/** The files of a PostgreSQL database, with all that the server has in memory written to them. */
async function databaseFiles(url: string): Promise<string[]> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query("checkpoint");
  // Its catalogs are left out: their old statistics are beyond the reach of a user who only owns the tables.
  const { rows } = await client.query(
    `select current_setting('data_directory') || '/' || pg_relation_filepath(oid) as file
     from pg_class where oid >= 16384 and relfilenode > 0`,
  );
  await client.end();
  return rows.map(({ file }) => file);
}

/** Searches the bytes of a store's files, with their free pages and SQLite's log. */
export async function findInBytes(location: string): Promise<string[]> {
  const files = location.includes("://") ? await databaseFiles(location) : filesIn(join(location, ".."));
  return files
    .filter((file) => existsSync(file) && statSync(file).isFile())
    .flatMap((file) => findMarkers("a file of the store", readFileSync(file, "latin1")));
}

/** Searches the rows too, since compression may have split a marker. */
export async function findInStore(location: string, { bytes = true } = {}): Promise<string[]> {
  const database = await connectTo(location, false);
  const found = [];
  await database.read(async (session) => {
    for (const table of TABLES)
      for await (const rows of readPages(session, table))
        found.push(...findMarkers(table, JSON.stringify(rows)));
  });
  await database.close();
  return found.length > 0 || !bytes ? found : findInBytes(location);
}
