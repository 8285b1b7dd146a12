import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { admit, ingest } from "../../src/app/ingest.js";
import { IntakeQueue } from "../../src/app/ingest-queue.js";
import { scanDiscovered } from "../../src/app/scan.js";
import { copyStore } from "../../src/store/copy.js";
import { connectTo } from "../../src/store/database/connect.js";
import { openStore } from "../../src/store/open.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { complete, day, event, table } from "./events.js";
import { onBothStores, open, picture, scanTexts, scratchFolder } from "./support.js";

const run = (number) => complete("mill", day(1), ["grain"], ["flour"], { run: `run ${number}` });
const runCount = (store) => store.read({}, async (_, history) => (await history.runs()).total);

async function query(location, sql) {
  const database = await connectTo(location, false);
  const ask = (session) => (sql.startsWith("select") ? session.all(sql) : session.run(sql));
  return database.write(1000, ask).finally(() => database.close());
}

onBothStores((newLocation) => {
  test("a question does not make a store", async () => {
    const location = await newLocation();
    for (const _ of ["first", "again"])
      await expect(openStore(location)).rejects.toMatchObject({ code: "no-store" });
    expect(existsSync(location)).toBe(false);
  });

  test("a store from a newer version is refused", async () => {
    const location = await newLocation();
    await open(location);
    await query(location, "update state set version = version + 1");
    await expect(open(location)).rejects.toMatchObject({ code: "newer-store" });
  });

  test("several can make and write one store at once, and commits are numbered without holes", async () => {
    const location = await newLocation();
    const stores = await Promise.all([open(location), open(location), open(location)]);
    const events = [event("START", "a", day(1), ["x"]), complete("a", day(1, "09:00"), [], ["y"])];
    await Promise.all([
      ingest(stores[0], [events[0]]),
      ingest(stores[1], [events[1]]),
      scanTexts(stores[2], { "z.sql": "create table z as select a from w" }),
    ]);
    for (const store of stores) expect((await picture(store)).tables).toEqual(["w -> z", "x -> y"]);
    expect(await query(location, "select revision from changes order by 1")).toEqual(
      [1, 2, 3].map((revision) => ({ revision })),
    );
  });

  test("a read keeps its snapshot while a write goes on", async () => {
    const store = await open(await newLocation());
    await store.read({}, async (graph) => {
      await graph.looseGaps();
      await ingest(store, [run(1)]);
      expect(await graph.allDatasets()).toEqual([]);
    });
    expect(await runCount(store)).toBe(1);
  });

  test("a statement that fails is never acknowledged, though nothing waited for it", async () => {
    const location = await newLocation();
    const store = await open(location);
    await query(location, "insert into changes values (1, 0, 'in the way')");
    await expect(ingest(store, [run(1)])).rejects.toThrow(/unique/i);
    expect(await runCount(store)).toBe(0);
  });

  test("a scan that fails on bad input leaves the store as it was", async () => {
    const store = await open(await newLocation());
    await scanTexts(store, { "a.sql": "create table a as select x from b" });
    const before = await picture(store);
    const eventFiles = [
      { file: "cut.json", format: "events", read: () => Promise.reject(new Error("cut off")) },
    ];
    await expect(
      scanDiscovered(store, { documents: [], eventFiles, scopes: [""], notices: [] }),
    ).rejects.toThrow("cut off");
    expect(await picture(store)).toEqual(before);
    expect(await store.documents()).toHaveLength(1);
  });

  test("a scan that is killed halfway leaves the store as it was", async () => {
    const location = await newLocation();
    const store = await open(location);
    await scanTexts(store, { "a.sql": "create table a as select x from b" });
    const before = await picture(store);
    const child = spawn(
      process.execPath,
      ["--import", "tsx", join(import.meta.dirname, "stalled-scan.ts"), location],
      {
        stdio: ["ignore", "pipe", "inherit"],
      },
    );
    onTestFinished(() => child.kill("SIGKILL"));
    await once(child.stdout, "data");
    await expect(store.write(async () => {}, { patience: 100 })).rejects.toMatchObject({
      code: "overloaded",
    });
    child.kill("SIGKILL");
    await once(child, "exit");
    expect(await picture(store)).toEqual(before);
    expect(await ingest(store, [run(1)])).toMatchObject({ accepted: 1 });
  });

  test("a thousand repeats of a run add no edges, and no derivations", async () => {
    const location = await newLocation();
    const store = await open(location);
    const repeat = (number) => {
      const date = new Date(number * 86_400_000).toISOString();
      const options = {
        run: `run ${number}`,
        sql: `insert into flour select kg from grain where day = '${date}'`,
      };
      const output = table("flour", { outputFacets: { outputStatistics: { rowCount: number } } });
      return [
        event("START", "mill", date, ["grain"], [], options),
        complete("mill", date, [], [output], options),
      ];
    };
    const sizes = () =>
      Promise.all(
        ["edge_sets", "derivations", "mentions"].map((name) =>
          query(location, `select count(*) as n from ${name}`),
        ),
      );
    await ingest(store, repeat(0));
    const before = await sizes();
    await Promise.all(Array.from({ length: 1000 }, (_, index) => ingest(store, repeat(index + 1))));
    expect(await sizes()).toEqual(before);
    expect(await runCount(store)).toBe(1001);
    expect(await store.revision()).toBeLessThan(10);
  });

  test("a full queue turns events away, and closing waits for those it took", async () => {
    const location = await newLocation();
    const store = await open(location);
    const queue = new IntakeQueue(store, { waiting: 6000, group: 3000, patience: 1000 });
    const outcomes = Promise.allSettled([1, 2, 3].map((number) => queue.submit([admit(run(number))], [])));
    await store.close();
    expect(await outcomes).toMatchObject([{ value: 1 }, { value: 1 }, { reason: { code: "overloaded" } }]);
    expect(await runCount(await open(location))).toBe(2);
  });

  test("a SQLite store is copied whole, and only into an empty one", async () => {
    const [from, to] = [join(scratchFolder(), "old.db"), await newLocation()];
    const source = await open(from);
    const files = { "a.sql": "create table a as select x from b" };
    await scanTexts(source, files);
    await ingest(
      source,
      Array.from({ length: 600 }, (_, index) => run(index)),
    );
    await copyStore(from, to);
    const target = await open(to);
    expect(await picture(target)).toEqual(await picture(source));
    expect(await runCount(target)).toBe(600);
    expect(await scanTexts(target, files)).toMatchObject({ analysed: 0, documents: { unchanged: 1 } });
    await expect(copyStore(from, to)).rejects.toMatchObject({ code: "store-not-empty" });
  });
});

test.each([
  ["text", (file) => writeFileSync(file, "select 1;\n".repeat(200))],
  ["another program's database", (file) => new Sqlite(file).exec("create table state (id)").close()],
])("a file of %s is refused, and left as it is", async (_, make) => {
  const file = join(scratchFolder(), "other.db");
  make(file);
  const bytes = readFileSync(file);
  await expect(open(file)).rejects.toMatchObject({ code: "not-a-store" });
  expect(readFileSync(file).equals(bytes)).toBe(true);
});

test.skipIf(!hasPostgres)(
  "a lost database is said to be lost, and is used again when it returns",
  { timeout: 120_000 },
  async () => {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    const store = await open((await server.createDatabase()).replace("postgres@", "postgres:sesame@"));
    await ingest(store, [run(1)]);
    await server.halt();
    for (const attempt of [() => ingest(store, [run(2)]), () => store.revision()]) {
      const error = await attempt().catch((caught) => caught);
      expect(error.code).toBe("store-unavailable");
      expect(error.message).not.toContain("sesame");
    }
    await server.resume();
    await ingest(store, [run(2)]);
    expect(await runCount(store)).toBe(2);
  },
);
