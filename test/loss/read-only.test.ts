import { once } from "node:events";
import { readdirSync, readFileSync, watch, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { startServer } from "../../src/server/server.js";
import { backUp } from "../../src/store/backup.js";
import { spawnCommand } from "../support/command.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { runEvent, scratchFolder } from "../support/workspace.js";
import { denyAccess, tablesIn } from "./support.js";

const load = (input, run = 1) => runEvent(input, [input], ["mart.out"], { run });

async function opened(db) {
  const knockon = await open({ db, cwd: scratchFolder() });
  onTestFinished(() => knockon.close());
  return knockon;
}

async function expectOnlyAnswers(db) {
  const knockon = await opened(db);
  expect((await knockon.impact("raw.a")).affected).toHaveLength(1);
  for (const question of ["upstream", "show", "why", "search"]) await knockon[question]("mart.out");
  for (const question of ["health", "unused", "privacy"]) await knockon[question]();
  await expect(knockon.ingest([load("raw.c", 3)])).rejects.toMatchObject({ code: "store-unavailable" });
  const backup = join(scratchFolder(), "backup.db");
  await backUp(db, backup);
  expect(await tablesIn(await opened(backup))).toEqual(await tablesIn(knockon));

  const server = await startServer({
    db,
    cwd: scratchFolder(),
    host: "127.0.0.1",
    port: 0,
    logLevel: "silent",
  });
  expect((await fetch(`${server.url}/healthz`).finally(server.close)).status).toBe(503);
  return knockon;
}

test.each([
  { name: "file", pick: (db) => db },
  { name: "folder", pick: dirname },
])("a read-only $name answers, follows its owner's writes, and can be backed up", async ({ pick }) => {
  const db = join(scratchFolder(), "lineage.db");
  const owner = await opened(db);
  await owner.ingest([load("raw.a")]);
  denyAccess(pick(db));
  const reader = await expectOnlyAnswers(db);
  await owner.ingest([load("raw.b", 2)]);
  expect(await tablesIn(reader)).toHaveLength(2);
});

test("a read-only store of the first release answers, and stays as it is", async () => {
  const released = brotliDecompressSync(readFileSync(join(import.meta.dirname, "../release/stores/1.db.br")));
  const db = join(scratchFolder({ "lineage.db": released }), "lineage.db");
  denyAccess(db);
  expect((await tablesIn(await opened(db))).length).toBeGreaterThan(0);
  expect([readdirSync(dirname(db)), readFileSync(db).equals(released)]).toEqual([["lineage.db"], true]);
});

test.skipIf(!hasPostgres)(
  "so does PostgreSQL for a role that only reads, and in read-only transactions",
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const db = await postgres.createDatabase();
    await (await opened(db)).ingest([load("raw.a")]);
    const client = new pg.Client(db);
    await client.connect();
    await client.query(`create role reader login in role pg_read_all_data;
    create role standby login superuser; alter role standby set default_transaction_read_only = on`);
    const as = (role) => db.replace("postgres@", `${role}@`);
    for (const role of ["reader", "standby"]) await expectOnlyAnswers(as(role));
    await client.query("update knockon.state set version = 1").finally(() => client.end());
    await expect(opened(as("standby"))).rejects.toMatchObject({ code: "older-store" });
  },
);

test("an interrupted backup leaves nothing, and the next one clears up after a killed one", async () => {
  const [db, folder] = [join(scratchFolder(), "lineage.db"), scratchFolder()];
  await (await opened(db)).ingest([load("raw.a")]);
  new Sqlite(db)
    .exec(`with recursive n(i) as (select 1 union all select i + 1 from n where i < 60000)
      insert into pruned_events select i from n`)
    .close();
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    const watcher = watch(folder);
    const child = spawnCommand(folder, ["backup", "night.db", "--db", db]);
    await once(watcher, "change").finally(() => watcher.close());
    child.kill(signal);
    expect((await once(child, "exit"))[1]).toBe(signal);
    expect(readdirSync(folder).length > 0).toBe(signal === "SIGKILL");
  }
  writeFileSync(join(folder, "download.partial"), "");
  await backUp(db, join(folder, "next.db"));
  expect(readdirSync(folder).sort()).toEqual(["download.partial", "next.db"]);
});
