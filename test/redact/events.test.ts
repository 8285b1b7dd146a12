import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ingest } from "../../src/app/ingest.js";
import { redactEvent } from "../../src/redact/event.js";
import { redactMessage } from "../../src/redact/messages.js";
import { redactRefusal } from "../../src/redact/refusal.js";
import { onBothStores, open, picture } from "../store/support.js";
import { runEvent, runId, scanned } from "../support/workspace.js";
import { markedEvents } from "./marked-events.js";
import { findInStore, plant } from "./marker.js";

const withSql = (query, namespace = "postgres://db") => ({
  ...runEvent("j", [], [{ namespace, name: "b" }]),
  job: { namespace: "n", name: "j", facets: { sql: { query } } },
});

test("an event that is cleaned twice is the same, and one with nothing to hide is untouched", () => {
  for (const raw of [...markedEvents(1, "twice"), withSql("insert into b values (10)")]) {
    const once = redactEvent(raw);
    expect(redactEvent(JSON.parse(JSON.stringify(once.event)))).toEqual(once);
  }
  const plain = runEvent("j", ["a"], ["b"], { facets: { ours: { team: "sales", token_count: 3 } } });
  expect(redactEvent(plain).event).toBe(plain);
});

test("of a job's environment, only what tells the task stays", () => {
  const { run } = redactEvent(markedEvents(1, "environment")[0]).event;
  expect(run.facets.airflow).toEqual({ dag: { dag_id: "shop" }, task: { task_id: "load" } });
  expect(run.facets.spark_properties).toEqual({ properties: { "spark.app.name": "load" } });
  expect(run.facets.environmentVariables).toBeUndefined();
});

test("a column that is named as a secret keeps its type and its lineage", async () => {
  const { knockon } = await scanned({});
  await knockon.ingest(markedEvents(1, "columns")[0]);
  const { columns } = await knockon.show("mart.loaded");
  expect(columns).toContainEqual(expect.objectContaining({ name: "password", type: "struct<token:string>" }));
  expect((await knockon.impact("raw.orders.amount")).affected[0].columns).toContain("password");
});

test.each([
  [
    `select "Id" from a where x = 'v' and n > 42`,
    "postgres://db",
    `select "Id" from a where x = '?' and n > 9`,
  ],
  ['select id from a where x = "v"', "bigquery", "select id from a where x = '?'"],
  ["select id from a where x = 'cut of", "postgres://db", "select id from a where x = '"],
])("the SQL %s is masked in its own dialect", (query, namespace, expected) => {
  expect(redactEvent(withSql(query, namespace)).event.job.facets.sql.query).toBe(expected);
});

test.each([
  "Unknown column 'amount' in 'field list'",
  'column "amount" does not exist',
  "KeyError: 'amount'",
  "Object 'SHOP.RAW.ORDERS' does not exist or not authorized.",
  "Got 78 results, configured to fail if != 0",
])("an error keeps the names that explain it: %s", (message) => {
  expect(redactMessage(message)).toBe(message);
});

test("text that is not an event keeps only its outline", () => {
  const text = '{"job": {"namespace": "etl", "name": "load", "facets": {"a": ["b", 7, "cut of';
  expect(redactRefusal("It is cut off.", text).text).toBe(
    '{"job": {"namespace": "etl", "name": "load", "facets": {"a": ["…", "…", … (7 characters withheld)',
  );
});

test("spellings that differ only in their secret are one dataset, from events and from SQL", async () => {
  const { knockon } = await scanned({
    "a.sql": "copy raw.a from 'https://shop.example.com/a.csv?sv=1&sig=first'",
    "b.sql": "copy raw.b from 'https://etl:pass/word@shop.example.com/a.csv'",
  });
  const file = (name) => ({ namespace: "https://shop.example.com", name });
  const events = ["a.csv?sig=second", "a.csv?se=2&sig=third"].map((name) =>
    runEvent("j", [file(name)], ["c"]),
  );
  expect(await knockon.ingest(events)).toMatchObject({ accepted: 2, duplicates: 1 });
  const { affected } = await knockon.impact("https://shop.example.com::a.csv");
  expect(affected.map(({ dataset }) => dataset).sort()).toEqual(["c", "raw.a", "raw.b"]);
});

test("an event's SQL still names the tables that the event lists", async () => {
  const { knockon } = await scanned({});
  const inputs = [{ namespace: "postgres://db", name: "s.b__dbt_tmp1234" }];
  await knockon.ingest([{ ...withSql("insert into b (x) select x from s.b__dbt_tmp1234"), inputs }]);
  const { edges } = await knockon.export();
  expect(new Set(edges.map(({ from }) => `${from.dataset}.${from.column}`))).toEqual(
    new Set(["s.b__dbt_tmp1234.x", "s.b__dbt_tmp1234.null"]),
  );
});

test.skipIf(process.platform === "win32")("only its owner can read a new store", async () => {
  const { folder } = await scanned({ "a.sql": "create table a (id int)" });
  const modes = ["", "lineage.db", "lineage.db-wal", "lineage.db-shm"].map((name) =>
    (statSync(join(folder, ".knockon", name)).mode & 0o777).toString(8),
  );
  expect(modes).toEqual(["700", "600", "600", "600"]);
});

const PROMPT = { namespace: "prompt://support", name: "answer", facets: { ours: { text: "yes" } } };
const START = runEvent("chat", [PROMPT], ["answers"], { type: "START" });
const runOf = (store) => store.read({}, (_, history) => history.run(runId(1)));

onBothStores((newLocation) => {
  test("a run's unmarked FAIL keeps no text, whichever event comes first", async () => {
    const facets = { errorMessage: { message: "cannot answer §" }, ours: { reply: "§" } };
    const fail = plant(
      runEvent("chat", [], [], { type: "FAIL", time: "2024-05-01T07:00:00Z", facets }),
      "a FAIL",
    );
    const outcomes = [];
    for (const batches of [[[START], [fail]], [[fail], [START]], [[fail, START]]]) {
      const location = await newLocation();
      const store = await open(location);
      await store.write((writer) => writer.session.insert("salts", [{ id: "prompts", body: '"one salt"' }]));
      for (const batch of batches) await ingest(store, batch);
      expect(await ingest(store, [fail, START])).toMatchObject({ duplicates: 2 });
      const { items } = await store.read({}, (_, history) => history.events({}));
      outcomes.push([await runOf(store), (await picture(store)).edges, items.map(({ event }) => event)]);
      await store.close();
      // PostgreSQL keeps the old version of a row until its own vacuum.
      expect(await findInStore(location, { bytes: !location.includes("://") })).toEqual([]);
    }
    expect(outcomes[0][0]).toMatchObject({
      state: "FAIL",
      error: { message: expect.stringMatching(/^sha256:/) },
    });
    expect(outcomes.slice(1)).toEqual([outcomes[0], outcomes[0]]);
  });
});

test("one prompt has one hash in a store, and another in the next", async () => {
  const [first, second] = [await open(), await open()];
  const again = { ...START, run: { runId: runId(2) } };
  await Promise.all([ingest(first, [START]), ingest(second, [START])]);
  await ingest(first, [redactEvent(again).event]);
  const { items } = await first.read({}, (_, history) => history.runs({}));
  const versions = [...items, await runOf(second)].map(({ inputs }) => inputs[0].version);
  expect(versions[0]).toBe(versions[1]);
  expect(versions[2]).not.toBe(versions[0]);
});
