import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { ingest } from "../../src/app/ingest.js";
import { backUp, restore } from "../../src/store/backup.js";
import { connectTo } from "../../src/store/database/connect.js";
import { TABLES } from "../../src/store/database/schema.js";
import { complete, day } from "../store/events.js";
import { onBothStores, open, picture, scanTexts, scratchFolder } from "../store/support.js";
import { command, serveCommand } from "../support/command.js";
import { load } from "./load.js";

const COLUMNS = {
  sqlite: `select t.name as owner, c.name, c.type from sqlite_master t, pragma_table_info(t.name) c
    where t.type = 'table' and t.name not like 'sqlite%'`,
  postgres: `select table_name as owner, column_name as name, data_type as type
    from information_schema.columns where table_schema = 'knockon'`,
};

/** The tables come from the database's own catalog, so that one which the backup does not know is noticed. */
async function withTables(location, use) {
  const database = await connectTo(location, true);
  const work = async (session) => {
    const columns = await session.all(COLUMNS[database.engine]);
    const names = [...new Set(columns.map(({ owner }) => owner))].sort();
    return use(session, names, columns);
  };
  return database.write(60_000, work).finally(() => database.close());
}

const dump = (location) =>
  withTables(location, async (session, names) => {
    const rowsOf = async (name) =>
      (await session.all(`select * from ${name}`)).map((row) => JSON.stringify(row));
    return Object.fromEntries(
      await Promise.all(names.map(async (name) => [name, (await rowsOf(name)).sort()])),
    );
  });

async function smallBackup() {
  const folder = scratchFolder();
  const [from, file] = [join(folder, "lineage.db"), join(folder, "backup.db")];
  await scanTexts(await open(from), { "a.sql": "create table a as select x from b" });
  await backUp(from, file);
  return { folder, from, file };
}

onBothStores((newLocation) => {
  test("every row of every table comes back", async () => {
    const [from, to, file] = [
      await newLocation(),
      await newLocation(),
      join(scratchFolder(), "new", "backup.db"),
    ];
    await withTables(from, async (session, names, columns) => {
      expect(names).toEqual(TABLES.toSorted());
      for (const table of names.filter((name) => name !== "state")) {
        const cell = ({ name, type }, row) => [
          name,
          /int/i.test(type) ? 2 ** 52 + row : `${row} "é𝄞'\\${name}`,
        ];
        const own = columns.filter(({ owner }) => owner === table);
        const length = table === "sightings" ? 1001 : 3;
        const rows = Array.from({ length }, (_, row) =>
          Object.fromEntries(own.map((each) => cell(each, row))),
        );
        await session.insert(table, rows);
      }
    });
    const original = await dump(from);
    expect(await backUp(from, file)).toEqual({ rows: Object.values(original).flat().length });
    expect([readdirSync(dirname(file)), statSync(file).mode & 0o777]).toEqual([["backup.db"], 0o600]);
    const bytes = readFileSync(file);
    await restore(file, to, { keepTokens: true });
    expect(await dump(to)).toEqual(original);
    expect(readFileSync(file).equals(bytes)).toBe(true);
    await expect(restore(file, to, { keepTokens: true })).rejects.toMatchObject({ code: "store-not-empty" });
  });

  test("a restore revives no token and no login", async () => {
    const [from, to, file] = [await newLocation(), await newLocation(), join(scratchFolder(), "night.db")];
    const { access } = await open(from);
    await access.saveToken("hash", {
      id: "t",
      name: "airflow",
      role: "ingest",
      createdAt: day(1),
      createdBy: "x",
    });
    await access.addLogin("hash", { id: "l", subject: "s", groups: [], expiresAt: "2999-01-01T00:00:00Z" });
    await backUp(from, file);
    expect((await restore(file, to)).revokedTokens).toEqual(["airflow"]);
    const restored = (await open(to)).access;
    expect([(await restored.token("hash")).revokedAt, await restored.login("hash")]).toEqual([
      expect.any(String),
      undefined,
    ]);
  });

  test("a backup made while a server writes is one moment, and the restored store goes on from it", async () => {
    const [folder, from, to] = [scratchFolder(), await newLocation(), await newLocation()];
    const sending = load([(await serveCommand(folder, ["--db", from])).url]);
    await sending.more(100);
    const promised = [...sending.acknowledged];
    expect(await command(folder, ["backup", "night.db", "--db", from])).toMatchObject({ code: 0 });
    await sending.stop();
    expect(sending.failures).toEqual([]);
    expect((await command(folder, ["restore", "night.db", "--db", to])).stdout).toMatch(
      /^Restored [\d,]+ rows/,
    );

    const tables = await dump(to);
    const idsIn = (table, column) => [...new Set(tables[table].map((row) => JSON.parse(row)[column]))].sort();
    const runs = idsIn("runs", "id");
    expect([idsIn("events", "run_id"), idsIn("sightings", "witness")]).toEqual([runs, runs]);
    expect(idsIn("changes", "revision")).toHaveLength(idsIn("state", "revision")[0]);
    expect(promised.filter((id) => !runs.includes(id))).toEqual([]);
    expect(runs.length).toBeLessThan(sending.acknowledged.length);

    const [source, restored] = [await open(from), await open(to)];
    for (const store of [source, restored])
      await ingest(store, [complete("mill", day(1), ["grain"], ["flour"])]);
    expect(await picture(restored)).toEqual(await picture(source));
  });
});

test("a backup replaces no file, and leaves none when it fails", async () => {
  const { folder, from, file } = await smallBackup();
  const files = readdirSync(folder);
  await expect(backUp(from, file)).rejects.toMatchObject({ code: "file-exists" });
  await expect(backUp(from, from)).rejects.toMatchObject({ code: "file-exists" });
  await expect(backUp(from, join(file, "below"))).rejects.toMatchObject({ code: "file-unusable" });
  await expect(backUp(join(folder, "no.db"), join(folder, "b.db"))).rejects.toMatchObject({
    code: "no-store",
  });
  await expect(restore(join(folder, "no.db"), ":memory:")).rejects.toThrow(/There is no backup at .*no\.db/);
  await expect(restore(from, ":memory:")).rejects.toThrow(/store in use/);
  expect(readdirSync(folder)).toEqual(files);
});

test.each([
  ["empty", () => ""],
  ["cut short", (bytes) => bytes.subarray(0, bytes.length - 8192)],
  ["missing a page", (bytes) => bytes.fill(0, 40_960, 45_056)],
  ["compressed", gzipSync],
  ["of another program", () => new Sqlite().exec("create table t (a)").serialize()],
])("a backup that is %s is refused before a store is made", async (_, damage) => {
  const { folder, file } = await smallBackup();
  writeFileSync(file, damage(readFileSync(file)));
  await expect(restore(file, join(folder, "new.db"))).rejects.toMatchObject({ code: "not-a-backup" });
  expect(readdirSync(folder)).not.toContain("new.db");
});
