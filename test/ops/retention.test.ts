import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { ingest } from "../../src/app/ingest.js";
import { horizonOf } from "../../src/app/upkeep/upkeep.js";
import { open as openKnockon } from "../../src/index.js";
import { startServer } from "../../src/server/server.js";
import { complete, datasetEvent, day, event, jobEvent, table } from "../store/events.js";
import { onBothStores, open, picture, SEARCH, scanTexts } from "../store/support.js";
import { command } from "../support/command.js";
import { scratchFolder } from "../support/workspace.js";

const before = (number) => ({ before: Date.parse(day(number)) });
const runIds = (store) =>
  store.read({}, async (_, history) => (await history.runs()).items.map(({ id }) => id));
const daily = (days) =>
  days.flatMap((number) => [
    event("START", "mill", day(number), ["grain"]),
    complete("mill", day(number, "09:00"), [], ["flour"]),
  ]);

/** The graph now and in the past, with its evidence, and each dataset's status. */
async function answers(store) {
  const details = await store.read({}, async (graph, history) => {
    const ids = (await graph.allDatasets()).map(({ id }) => id);
    return { derivations: ids.flatMap((id) => graph.writers(id)), statuses: await history.statusOf(ids) };
  });
  const views = [{}, { confirmedOnly: true }, { asOf: day(4) }];
  return { details, pictures: await Promise.all(views.map((view) => picture(store, view))) };
}

const name = fc.constantFrom("a", "b", "c");
const output = fc.record(
  {
    columns: fc.constantFrom("x", "x y"),
    lifecycle: fc.constantFrom("OVERWRITE", "DROP"),
    from: fc.constant({ x: "a.y" }),
  },
  { requiredKeys: [] },
);
/** A few ways of working, each repeated on several days, since only what repeats can be pruned. */
const habit = fc.record({
  job: fc.constantFrom("one", "two"),
  inputs: fc.uniqueArray(name, { maxLength: 2 }),
  outputs: fc.array(fc.tuple(name, output), { maxLength: 2 }),
  sql: fc.constantFrom(
    undefined,
    undefined,
    "insert into c select x from b",
    "insert into c select y from b",
  ),
  parent: fc.constantFrom(undefined, "app"),
  ends: fc.constantFrom("COMPLETE", "COMPLETE", "COMPLETE", "FAIL", "RUNNING", "job event", "dataset event"),
  days: fc.uniqueArray(fc.integer({ min: 1, max: 8 }), { minLength: 1, maxLength: 4 }),
});

function eventsOf({ job, inputs, outputs, sql, parent, ends, days }, index) {
  const written = outputs.map((each) => table(...each));
  return days.flatMap((number) => {
    const options = { run: `${job} ${index} ${number}`, sql, parent };
    if (ends === "job event") return jobEvent(job, day(number), inputs, written);
    if (ends === "dataset event") return written.map((each) => datasetEvent(day(number), each));
    return [
      event("START", job, day(number), inputs.slice(0, 1), written, options),
      event(ends, job, day(number, `09:0${index}`), inputs.slice(1), written, options),
    ];
  });
}

onBothStores((newLocation) => {
  test("pruning changes no lineage or status, and nor do replayed events or later ones differ", async () => {
    const habits = fc.array(habit, { minLength: 1, maxLength: 4 });
    const histories = fc
      .tuple(habits, habit, fc.integer({ min: 3, max: 10 }))
      .chain(([old, next, horizon]) => {
        const events = old.flatMap(eventsOf);
        return fc.tuple(
          fc.constant({ events, later: eventsOf(next, 9), horizon }),
          fc.shuffledSubarray(events),
        );
      });
    let removed = 0;
    const property = fc.asyncProperty(histories, async ([{ events, later, horizon }, replayed]) => {
      const [store, whole] = [await open(await newLocation()), await open()];
      for (const each of [store, whole]) {
        await scanTexts(each, { "v.sql": "create view v as select * from c" });
        await ingest(each, events);
      }
      const expected = await answers(store);
      const foretold = await store.prune({ ...before(horizon), dryRun: true });
      expect(await store.prune(before(horizon))).toEqual(foretold);
      removed += foretold.events;
      const left = await runIds(store);
      expect(await answers(store)).toEqual(expected);

      expect(await ingest(store, replayed)).toMatchObject({ duplicates: replayed.length });
      expect([await answers(store), await runIds(store)]).toEqual([expected, left]);
      expect(await store.prune(before(horizon))).toEqual({ runs: 0, events: 0, measurements: 0 });

      for (const each of [store, whole]) await ingest(each, later);
      expect(await picture(store)).toEqual(await picture(whole));
      await Promise.all([store.close(), whole.close()]);
    });
    await fc.assert(property, process.env.PROPERTY_RUNS ? SEARCH : { ...SEARCH, numRuns: 12 });
    expect(removed).toBeGreaterThan(10);
  }, 900_000);

  test("a job's last run, its last success, an unfinished run and recent runs stay", async () => {
    const store = await open(await newLocation());
    await ingest(store, [
      ...[1, 2, 12, 13].map((number) => complete("bake", day(number), ["flour"], ["bread"])),
      ...[1, 2].map((number) => complete("mill", day(number), ["grain"], ["flour"])),
      ...[3, 4].map((number) => event("FAIL", "mill", day(number), ["grain"], ["flour"])),
      ...[1, 2].map((number) => event("START", "stream", day(number), ["grain"], ["sacks"])),
    ]);
    expect(await store.prune(before(10))).toEqual({ runs: 4, events: 4, measurements: 0 });
    expect((await runIds(store)).map((id) => id.replace("2025-03-", "")).sort()).toEqual([
      ...["bake 12", "bake 13", "mill 02", "mill 04", "stream 01", "stream 02"],
    ]);
  });

  test("appends under one parent still stand together, when the run of one is pruned", async () => {
    const store = await open(await newLocation());
    const append = (column, time) =>
      complete("app.insert", day(1, time), ["a"], ["c"], {
        ...{ run: column, parent: "app" },
        sql: `insert into c (${column}) select ${column} from a`,
      });
    await ingest(store, [append("x", "08:00"), append("y", "09:00")]);
    expect(await store.prune(before(10))).toMatchObject({ runs: 1 });
    expect((await picture(store)).direct).toEqual(["a.x -> c.x", "a.y -> c.y"]);
  });

  test("many runs go in several transactions, and a dataset keeps the measurements of its status", async () => {
    const store = await open(await newLocation());
    const counted = (rowCount) => table("flour", { inputFacets: { dataQualityMetrics: { rowCount } } });
    const runs = Array.from({ length: 1100 }, (_, index) =>
      complete("count", new Date(index * 1000).toISOString(), [counted(index)], [], { run: `run ${index}` }),
    );
    await ingest(store, runs);
    expect(await store.prune(before(1))).toEqual({ runs: 1099, events: 1099, measurements: 600 });
    expect(await runIds(store)).toEqual(["run 1099"]);
  });
});

test("the command prunes, and an answer that needs the pruned runs says so", async () => {
  const cwd = scratchFolder();
  const knockon = await openKnockon({ cwd, db: "lineage.db" });
  onTestFinished(() => knockon.close());
  await knockon.ingest([...daily([1, 2, 3]), complete("sow", day(1, "07:00"), ["seed"], ["grain"])]);
  const gaps = async () => [
    (await knockon.reruns({ run: "sow 2025-03-01" })).gaps.some(({ code }) => code === "pruned-history"),
    (await knockon.why("flour", { at: day(2) })).gaps.some(({ code }) => code === "pruned-history"),
    (await knockon.why("flour", { at: day(20) })).gaps.some(({ code }) => code === "pruned-history"),
  ];
  expect(await gaps()).toEqual([false, false, false]);
  const { stdout } = await command(cwd, ["prune", "--before", "2025-03-10", "--db", "lineage.db"]);
  expect(stdout).toContain("Removed 2 runs, 4 raw events and 0 measurements from before 2025-03-10");
  expect(await gaps()).toEqual([true, true, false]);
});

test("a server with a retention prunes by itself", async () => {
  const db = `${scratchFolder()}/lineage.db`;
  const store = await open(db);
  await ingest(store, daily([1, 2, 3]));
  const server = await startServer({ db, host: "127.0.0.1", port: 0, logLevel: "error", retain: "30d" });
  onTestFinished(() => server.close());
  await expect.poll(() => runIds(store), { timeout: 60_000 }).toEqual(["mill 2025-03-03"]);
});

test.each(["6m", "90", "soon", "2999-01-01", ""])('"%s" is no time to prune before', (text) => {
  expect(() => horizonOf(text)).toThrow(/like 90d/);
});
