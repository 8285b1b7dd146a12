// The least that a durable intake can do: parse each event, append it to the database, and only then reply.
// Arguments: the database, and "each" to commit events one by one or "grouped" to commit those waiting together.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import pg from "pg";

type Append = (texts: readonly string[]) => Promise<unknown>;

const [location = "", commits] = process.argv.slice(2);

async function connect(): Promise<Append> {
  if (location.startsWith("postgres://")) {
    const pool = new pg.Pool({ connectionString: location });
    await pool.query("create table events (id bigserial primary key, body text)");
    return (texts) =>
      pool.query(`insert into events (body) values ${texts.map((_, at) => `($${at + 1})`)}`, [...texts]);
  }
  const database = new Sqlite(location);
  database.exec("pragma journal_mode = wal; pragma synchronous = full; create table events (body text)");
  const insert = database.prepare("insert into events values (?)");
  const insertAll = database.transaction((texts: readonly string[]) => texts.map((text) => insert.run(text)));
  return async (texts) => insertAll(texts);
}

const append = await connect();
let lastCommit: Promise<unknown> = Promise.resolve();
let group: string[] | undefined;

function appendInGroup(text: string): Promise<unknown> {
  if (!group) {
    const texts: string[] = [];
    group = texts;
    lastCommit = lastCommit.then(async () => {
      await nextTurn();
      group = undefined;
      await append(texts);
    });
  }
  group.push(text);
  return lastCommit;
}

const server = createServer((request, response) => {
  const chunks: Buffer[] = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", async () => {
    const text = Buffer.concat(chunks).toString();
    JSON.parse(text);
    await (commits === "grouped" ? appendInGroup(text) : append([text]));
    response.writeHead(201).end();
  });
}).listen(0, "127.0.0.1", () => {
  console.log(JSON.stringify({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }));
});
