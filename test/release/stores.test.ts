import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { restore } from "../../src/store/backup.js";
import { MIGRATIONS } from "../../src/store/migrations/versions.js";
import { onBothStores } from "../store/support.js";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { contentsOf, FILES, STORES } from "./stores.js";

const versions = readdirSync(STORES).flatMap((name) => /^(\d+)\.json$/.exec(name)?.[1] ?? []);

function released(version) {
  const cwd = scratchFolder({
    "old.db": brotliDecompressSync(readFileSync(join(STORES, `${version}.db.br`))),
  });
  return { cwd, contents: JSON.parse(readFileSync(join(STORES, `${version}.json`), "utf8")) };
}

async function opened(cwd, db) {
  const knockon = await open({ cwd, db, create: false });
  onTestFinished(() => knockon.close());
  return knockon;
}

test("a store of today's version is kept (`npx tsx test/release/keep-store.ts` makes it)", () => {
  expect(versions).toContain(String(MIGRATIONS.length));
});

test.each(versions)("a store of version %s opens whole, and takes a new scan", async (version) => {
  const { cwd, contents } = released(version);
  const knockon = await opened(cwd, "old.db");
  expect(await contentsOf(knockon)).toMatchObject(contents);
  writeInto(cwd, { ...FILES, "new.sql": "create table mart.new as select total from mart.revenue" });
  await knockon.scan(".", { dialect: "postgres" });
  const { affected } = await knockon.impact("raw.orders.amount");
  expect(affected.map(({ dataset }) => dataset)).toContain("mart.new");
});

onBothStores((newLocation) => {
  test.each(versions)("a backup of version %s is restored whole", async (version) => {
    const { cwd, contents } = released(version);
    const db = await newLocation();
    await restore(join(cwd, "old.db"), db);
    expect(await contentsOf(await opened(cwd, db))).toMatchObject(contents);
  });
});
