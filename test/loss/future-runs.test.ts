import { expect, test, vi } from "vitest";
import { ingest } from "../../src/app/ingest.js";
import { connectTo } from "../../src/store/database/connect.js";
import { redateFutureRuns } from "../../src/store/migrations/redate-future-runs.js";
import { complete, day, event, table } from "../store/events.js";
import { historyOf, onBothStores, open, picture } from "../store/support.js";
import { scanned } from "../support/workspace.js";

const HOUR = 3_600_000;
const FAR = "2262-12-01T00:00:00.000Z";
const fromNow = (milliseconds) => new Date(Date.now() + milliseconds).toISOString();
const run = (input, time, type = "COMPLETE") => event(type, "load", time, [input], ["out"], { run: input });

async function storeWith(events) {
  const store = await open();
  for (const each of events) await ingest(store, [each]);
  return store;
}
const statusIn = async (store) => (await historyOf(store, "out", (history, id) => history.statusOf([id])))[0];

test.each([
  { name: "years ahead", time: () => FAR },
  { name: "a time zone ahead", time: () => fromNow(9 * HOUR) },
])("a real run replaces an earlier one that is dated $name, in either order", async ({ time }) => {
  const events = [run("wrong", time()), run("real", fromNow(60_000))];
  for (const order of [events, events.toReversed()]) {
    const store = await storeWith(order);
    expect(await picture(store)).toMatchObject({ tables: ["real -> out"], gaps: [] });
    expect(await statusIn(store)).toMatchObject({ lastRun: { id: "real" }, lastSuccess: { id: "real" } });
    expect(await ingest(store, events)).toMatchObject({ duplicates: 2 });
  }
});

test("a run with no believable time adds its lineage with a gap, and hides no failure", async () => {
  const events = [run("wrong", FAR), run("real", day(1)), run("failed", day(2), "FAIL")];
  for (const order of [events, events.toReversed()]) {
    const store = await storeWith(order);
    const { tables, gaps } = await picture(store);
    expect([tables, gaps]).toEqual([["failed -> out", "real -> out", "wrong -> out"], ["future-time"]]);
    expect(await statusIn(store)).toMatchObject({ lastRun: { state: "FAIL" }, lastSuccess: { id: "real" } });
  }
});

test("a run that only ends in the future is dated by its other events", async () => {
  const start = event("START", "load", day(1), ["old"], [], { run: "r" });
  const events = [start, complete("load", FAR, [], ["out"], { run: "r" }), run("new", day(2))];
  for (const order of [events, events.toReversed()])
    expect((await picture(await storeWith(order))).tables).toEqual(["new -> out"]);
});

onBothStores((newLocation) => {
  test("the upgrade corrects a run that an older store believed", async () => {
    const [location, time] = [await newLocation(), Date.now()];
    const store = await open(location);
    // With the clock that far ahead, the event is believed, as every one used to be.
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.parse(FAR));
    const assertions = { dataQualityAssertions: { assertions: [{ assertion: "unique", success: false }] } };
    const tested = table("wrong", { inputFacets: assertions });
    await ingest(store, [complete("load", FAR, [tested], ["out"], { run: "wrong" })]);
    clock.mockRestore();
    const database = await connectTo(location, false);
    const measured = await database.write(1000, async (session) => {
      await session.run("update events set received_at = ?", time);
      await redateFutureRuns(session, () => {});
      return session.all("select at from measurements");
    });
    await database.close();
    await ingest(store, [run("real", fromNow(1000))]);
    expect([measured, (await picture(store)).tables]).toEqual([[{ at: 0 }], ["real -> out"]]);
    expect(await statusIn(store)).toMatchObject({ lastRun: { id: "real" }, lastSuccess: { id: "real" } });
  });
});

test("a log's row from the future replaces no lineage, and is not the last use", async () => {
  const rows = [
    ["2025-03-01 08:00:00", "select v from raw.new"],
    ["2262-03-01 08:00:00", "select v from raw.new"],
    ["2262-03-01 09:00:00", "create table mart.o as select v from raw.old"],
    ["2025-03-02 08:00:00", "create table mart.o as select v from raw.new"],
  ];
  const log = ["start_time,query_text", ...rows.map((row) => row.join())].join("\n");
  const { knockon } = await scanned({ "history.csv": log });
  expect((await knockon.impact("raw.new")).affected.map(({ dataset }) => dataset)).toContain("mart.o");
  expect(JSON.stringify(await knockon.show("raw.new"))).not.toContain("2262");
  const again = await knockon.scan(["."], { dialect: "postgres" });
  expect(again.queries.duplicates).toBe(4);
  expect(again.notices.join()).toMatch(/history.csv:3: This row and 1 more are dated in the future/);
});
