import { expect, test } from "vitest";
import { ingest, refuse } from "../../src/app/ingest.js";
import { retire } from "../../src/app/retire.js";
import { REFUSALS_KEPT } from "../../src/store/write/refusals.js";
import { complete, datasetEvent, day, event, table, WAREHOUSE } from "./events.js";
import { historyOf, onBothStores, open, picture, scanTexts } from "./support.js";

const job = (name) => ({ namespace: "jobs", name });

onBothStores((newLocation) => {
  async function load(events) {
    const store = await open(await newLocation());
    for (const each of events) expect((await ingest(store, [each])).refused).toEqual([]);
    return store;
  }

  test("a run starts at its first START, and was running until it ended", async () => {
    const store = await load([
      complete(
        "mill",
        day(1, "08:10"),
        ["grain"],
        [table("flour", { outputFacets: { outputStatistics: { rowCount: 7 } } })],
      ),
      event("START", "mill", day(1, "08:04")),
      event("START", "mill", day(1, "08:00"), [], [], { parent: "dag" }),
    ]);
    const runs = (view, filter) => store.read(view, async (_, history) => (await history.runs(filter)).items);
    expect(await runs({}, { parentRunId: "dag run" })).toMatchObject([
      {
        state: "COMPLETE",
        startedAt: day(1),
        endedAt: day(1, "08:10"),
        outputs: [{ name: "flour", rows: 7 }],
      },
    ]);
    expect(await runs({ asOf: day(1, "08:05") }, { state: "RUNNING" })).toMatchObject([{ state: "RUNNING" }]);
    expect(await runs({ asOf: day(1, "07:00") })).toEqual([]);
    expect(await runs({ since: day(2) })).toEqual([]);
  });

  test("a duplicate is counted, and changes nothing", async () => {
    const events = [
      event("START", "mill", day(1), ["grain"]),
      complete("mill", day(1, "09:00"), [], ["flour"]),
    ];
    const store = await load(events);
    const revision = await store.revision();
    expect(await ingest(store, events)).toEqual({ received: 2, accepted: 2, duplicates: 2, refused: [] });
    expect(await store.revision()).toBe(revision);
    expect((await picture(store)).edges).toHaveLength(1);
    expect(await store.read({}, async (_, history) => (await history.events()).total)).toBe(2);
  });

  test("views keep only lineage that is recent, or confirmed", async () => {
    const store = await load([
      complete("sort", day(1), ["inbox"], ["letters", "parcels"]),
      complete("sort", day(2), ["inbox"], ["letters"]),
      event("FAIL", "burn", day(3), ["inbox"], ["ash"]),
    ]);
    const code = {
      "a.sql": "create table letters as select a from inbox; create table unrun as select a from inbox",
    };
    expect((await picture(store, { since: day(2) })).tables).toEqual(["inbox -> ash", "inbox -> letters"]);
    await scanTexts(store, code, { namespace: WAREHOUSE });
    expect(await picture(store, { confirmedOnly: true })).toMatchObject({
      tables: ["inbox -> letters", "inbox -> parcels"],
      direct: ["inbox.a -> letters.a"],
    });
    const [parcels] = await store.read({}, async (graph) =>
      graph.datasetsEndingIn("parcels").flatMap(({ id }) => graph.writers(id)),
    );
    expect(parcels).toMatchObject({ firstSeen: day(1), lastSeen: day(1), confirmed: true });
  });

  test("a retired job leaves the graph, keeps its past, and returns when it runs", async () => {
    const store = await load([
      complete("smelt", day(1), ["ore"], ["ingots"]),
      complete("roll", day(1), ["ingots"], ["sheets"]),
    ]);
    const jobs = (filter) => store.read({}, async (_, history) => (await history.jobs(filter)).items);
    await retire(store, { job: job("roll") }, day(2));
    expect((await picture(store)).tables).toEqual(["ore -> ingots"]);
    expect((await picture(store, { asOf: day(1, "12:00") })).tables).toHaveLength(2);
    expect(await jobs()).toMatchObject([
      { name: "smelt", origins: ["run"], latestRun: { state: "COMPLETE" } },
    ]);
    expect(await jobs({ containing: "OL", includeRetired: true })).toMatchObject([
      { name: "roll", retiredAt: day(2) },
    ]);
    await ingest(store, [complete("roll", day(3), ["ingots"], ["sheets"])]);
    expect((await picture(store)).tables).toHaveLength(2);
  });

  test("a retired dataset goes with its edges, and a rescan does not bring it back", async () => {
    const store = await load([]);
    const code = {
      "b.sql": "create table b as select x from a",
      "c.sql": "create table c as select x from b",
    };
    await scanTexts(store, code);
    await retire(store, { dataset: (await picture(store)).records[1] });
    await scanTexts(store, code);
    expect(await picture(store)).toMatchObject({ datasets: ["a", "c"], tables: [] });
  });

  test("schemas have versions with their differences, whenever the events came", async () => {
    const run = (number, columns) => complete("load", day(number), [], [table("t", { columns })]);
    const store = await load([run(4, "a:int"), run(1, "a:int"), run(3, "a:text b:int"), run(2, "a:int")]);
    const schemas = await historyOf(store, "t", (history, id) => history.schemaVersions(id));
    expect(
      schemas.items.map(({ version, since, differences }) => [
        version,
        since,
        differences.map((d) => `${d.column} ${d.change}`),
      ]),
    ).toEqual([
      [3, day(4), ["a retyped", "b removed"]],
      [2, day(3), ["a retyped", "b added"]],
      [1, day(1), []],
    ]);
    const versions = await historyOf(store, "t", (history, id) =>
      history.datasetVersions(id, { limit: 2, offset: 1 }),
    );
    expect(versions.total).toBe(4);
    expect(versions.items.map(({ createdAt, columns }) => [createdAt, columns.length])).toEqual([
      [day(3), 2],
      [day(2), 1],
    ]);
    const jobVersions = await store.read({}, (_, history) => history.jobVersions(job("load")));
    expect(jobVersions.items.map(({ createdAt }) => createdAt)).toEqual([day(3), day(1)]);
  });

  test("a dataset's status has its last run, last success and each test's latest result", async () => {
    const tested = (success) =>
      table("t", {
        inputFacets: {
          dataQualityAssertions: { assertions: [{ assertion: "unique", column: "id", success }] },
        },
      });
    const store = await load([
      complete("load", day(1), ["s"], [table("t", { columns: "id" })]),
      event("FAIL", "load", day(2), ["s"], ["t"], { facets: { errorMessage: { message: "disk full" } } }),
      complete("test", day(3), [tested(true)]),
      complete("test", day(4), [tested(false)]),
    ]);
    expect(await historyOf(store, "t", (history, id) => history.statusOf([id]))).toMatchObject([
      {
        lastRun: { state: "FAIL", error: { message: "disk full" } },
        lastSuccess: { endedAt: day(1) },
        quality: [{ name: "unique", status: "fail", at: day(4) }],
        schemaVersion: 1,
      },
    ]);
    const totals = await historyOf(store, "t", async (history, id) => [
      (await history.qualityResults(id)).total,
      (await history.runs({ reading: id })).total,
      (await history.runs({ writing: id, state: "FAIL" })).total,
    ]);
    expect(totals).toEqual([2, 2, 1]);
  });

  test("facets that we do not know are kept, replaced whole and deleted", async () => {
    const store = await load([
      datasetEvent(day(3), table("t", { facets: { mine: { b: 2 }, old: { _deleted: true } } })),
      complete("load", day(1), [], [table("t", { facets: { mine: { a: 1 }, old: {}, kept: {} } })], {
        facets: { ours: { c: 3 } },
        sql: "select 1",
      }),
    ]);
    expect(await historyOf(store, "t", (history, id) => history.datasetFacets(id))).toEqual({
      mine: { b: 2 },
      kept: {},
    });
    await store.read({}, async (_, history) => {
      expect((await history.runFacets("load 2025-03-01")).run).toEqual({ ours: { c: 3 } });
      expect(await history.jobFacets(job("load"))).toEqual({ sql: { query: "select 1" } });
      expect((await history.namespaces()).map(({ name }) => name)).toEqual(["jobs", WAREHOUSE]);
      expect((await history.events({ before: day(3) })).items).toMatchObject([
        { time: day(1), event: { eventType: "COMPLETE" } },
      ]);
    });
  });

  test("a bad event spoils no other, and only so many are kept", async () => {
    const store = await load([]);
    const result = await ingest(store, [{ eventTime: "soon" }, complete("a", day(1), ["x"], ["y"])]);
    expect(result).toMatchObject({ accepted: 1, refused: [{ index: 0 }] });
    await refuse(store, { reason: "not JSON", raw: JSON.stringify({ job: "x".repeat(100_000) }) });
    const refused = () => store.read({}, (_, history) => history.refusedEvents());
    expect((await refused()).items.map(({ text }) => text.length).sort()).toEqual([16_000, 20]);
    await ingest(
      store,
      Array.from({ length: REFUSALS_KEPT + 5 }, (_, index) => ({ index })),
    );
    expect((await refused()).total).toBe(REFUSALS_KEPT);
  });

  const noise = Array.from({ length: 3000 }, (_, index) => ((index * 7919) % 1296).toString(36)).join("");
  test.each([
    ["NUL", "a\0b"],
    ["half a surrogate pair", "a\ud800"],
    ["great length", noise],
    ["a word of JavaScript's", "__proto__"],
    ["SQL's own marks", "a'?%_\\ in ? @at"],
  ])("a name with %s is an ordinary name", async (_, name) => {
    const outputs = [table(name, { columns: "x" }), `${name}2`, table("n", { namespace: name })];
    const store = await load([complete(name, day(1), ["source"], outputs, { run: name })]);
    expect((await picture(store)).tables).toEqual(
      [`source -> ${name}`, `source -> ${name}2`, "source -> n"].sort(),
    );
    await store.read({}, async (graph, history) => {
      expect(await graph.datasetsEndingIn(name)).toMatchObject([{ name }]);
      expect(await history.run(name)).toMatchObject({ id: name, job: { name } });
      expect((await history.jobs({ name })).items).toMatchObject([{ name }]);
    });
  });
});
