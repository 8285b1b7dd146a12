import { chmodSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { onMigrationProgress } from "../../src/model/migration-progress.js";
import { redactFields } from "../../src/redact/fields.js";
import { restore } from "../../src/store/backup.js";
import { adapt } from "../../src/store/database/migrate.js";
import { openPostgres } from "../../src/store/database/postgres.js";
import { connect } from "../../src/store/database/sqlite-driver.js";
import { MIGRATIONS } from "../../src/store/migrations/versions.js";
import { onBothStores, open as openStore } from "../store/support.js";
import { scratchFolder } from "../support/workspace.js";
import { WAREHOUSE } from "./marked-events.js";
import { findInBytes, findInStore } from "./marker.js";
import { answersOf, VERSION_1 } from "./version-1.js";

const unpack = (ending: string) => brotliDecompressSync(readFileSync(VERSION_1 + ending));
const { events, past, answers } = JSON.parse(unpack(".json.br").toString());

function releasedFile(): string {
  const file = join(scratchFolder({ ".knockon/lineage.db": unpack(".db.br") }), ".knockon/lineage.db");
  chmodSync(file, 0o644);
  chmodSync(dirname(file), 0o755);
  return file;
}

/** The same rows in PostgreSQL, as the release would have written them. */
async function releasedDatabase(url: string): Promise<string> {
  const [file, database] = [connect(releasedFile()), openPostgres(url)];
  await database.write(1000, async (session) => {
    await session.all(`create schema knockon; ${adapt(MIGRATIONS[0][0], "postgres")}; delete from state`);
    for (const { name } of file.prepare("select name from sqlite_master where type = 'table'").all()) {
      for (const row of file.prepare(`select * from ${name}`).all()) {
        const values = Object.values(row);
        await session.run(`insert into ${name} values (${values.map(() => "?")})`, ...values);
      }
    }
  });
  file.close();
  await database.close();
  return url;
}

async function opened(db: string) {
  const knockon = await open({ db, create: false, checkFiles: false });
  onTestFinished(() => knockon.close());
  return knockon;
}

/** With its password gone, the namespace of `raw.orders` is that of `shop.raw.orders`, and they are one table. */
function distinct(lists) {
  const line = ({ inputs = [], ...rest }) =>
    JSON.stringify([rest, inputs.map((input) => JSON.stringify(input)).sort()]).replaceAll(
      "shop.raw.",
      "raw.",
    );
  return Object.entries(lists).map(([key, items]) => [key, [...new Set(items.map(line))].sort()]);
}

onBothStores((newLocation) => {
  test("a version 1 store loses its secrets, and nothing else", async () => {
    const empty = await newLocation();
    const db = empty.includes("://") ? await releasedDatabase(empty) : releasedFile();
    expect((await findInBytes(db)).length).toBeGreaterThan(200);

    const knockon = await opened(db);
    expect(await findInStore(db)).toEqual([]);
    expect(await findInBytes(db)).toEqual([]);
    expect(distinct(await answersOf(knockon, past))).toEqual(distinct(redactFields(answers)));

    // All of these are looked up by an id that came from a secret.
    const { accepted, duplicates } = await knockon.ingest(events);
    expect(duplicates).toBe(accepted);
    expect((await knockon.search("refunds")).matches[0].namespace).toBe("jdbc:postgresql://db/shop");
    expect((await knockon.runs({ job: "copy postgres://warehouse:5432" })).total).toBeGreaterThan(0);
    await (await openStore(db)).read({}, async (graph, history) => {
      expect(await history.jobFacets({ namespace: "scheduler", name: "declared" })).toHaveProperty(
        "sourceCode",
      );
      const found = await graph.datasetsEndingIn("loaded");
      const loaded = found.find(({ namespace }) => namespace === WAREHOUSE);
      expect((await history.qualityResults(loaded.id)).total).toBe(2);
    });
  }, 120_000);
});

test("a version 1 backup is cleaned as it is restored", async () => {
  const db = join(scratchFolder(), "lineage.db");
  await restore(releasedFile(), db);
  expect(await findInStore(db)).toEqual([]);
});

test("a migration that is cut short at any step is finished by the next, which makes the files private", async () => {
  const db = releasedFile();
  onTestFinished(() => onMigrationProgress(undefined));
  for (const last of ["removing secrets from runs", "erasing what was removed"]) {
    onMigrationProgress(({ step }) => {
      if (step === last) throw new Error("cut short");
    });
    await expect(opened(db)).rejects.toThrow("cut short");
  }
  onMigrationProgress(undefined);
  await opened(db);
  expect(await findInBytes(db)).toEqual([]);
  expect([db, `${db}-wal`, dirname(db)].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0]);
});
