import { expect, test } from "vitest";
import { scanned, writeInto } from "../support/workspace.js";

const broken = async (knockon, column) =>
  (await knockon.impact(column, { change: "drop", effect: ["breaks"] })).affected
    .map(({ dataset }) => dataset)
    .sort();

const CONCEPTS = {
  "ddl.sql": "create table hosp.stays (id int, ward text); create table old.stays (id int, ward text)",
  "steps/first.sql": "drop table if exists first; create table first as select id, ward from stays",
  "steps/second.sql": "drop table if exists second; create table second as select id from derived.first",
};
const STEPS = "\\i steps/first.sql\n\\ir 'steps/second.sql'\n";
const SETTING = 'SET search_path TO "$user", Derived, hosp;\n';

test.each([
  {
    name: "an included file has the search path of the script that runs it",
    files: { ...CONCEPTS, "make.sql": SETTING + STEPS },
    drops: { "hosp.stays.ward": ["derived.first"], "old.stays.ward": [], "first.id": ["derived.second"] },
  },
  {
    name: "the search path passes out of an include and into a nested one",
    files: {
      ...CONCEPTS,
      "make.sql": "\\i path.sql\n\\i all.sql\n",
      "path.sql": SETTING,
      "all.sql": `${STEPS}\\i all.sql\n`,
    },
    drops: { "first.id": ["derived.second"] },
  },
  {
    name: "a search path finds a table that was created with no schema",
    files: {
      "ddl.sql": "create table stays (id int, ward text)",
      "a.sql": "set search_path to derived, hosp; create table a as select * from stays",
      "b.sql": "set search_path to derived; create table b as select ward from a join stays using (id, ward)",
    },
    drops: { "stays.id": ["derived.b"] },
  },
  {
    name: "a source table whose DDL has no schema is the one that is read with one",
    files: {
      "ddl.sql": "create table events (id int, kind text); create table events_1 () inherits (events)",
      "load.sql": "\\copy events from 'events.csv' csv",
      "a.sql": "create table a as select * from icu.events; create table b as select kind from a",
    },
    drops: { "events.kind": ["b"] },
  },
  {
    name: "a table that is made from others is not its namesake upstream",
    files: {
      "ddl.sql": "create table orders (id int)",
      "a.sql": "create table staged as select id from raw.orders; insert into orders select id from staged",
      "b.sql": "create table report as select id from orders",
    },
    drops: { "raw.orders.id": ["staged"] },
  },
  {
    name: "an index's expressions and condition, and an unused window, name their columns",
    files: {
      "ddl.sql": "create table t (w text, x int, y int, z int)",
      "a.sql": "create table a as select * from t; create index on a (lower(w)) where x > 0",
      "b.sql": "create table b as select 1 as one from t window unused as (order by y)",
    },
    drops: { "t.w": ["a"], "t.x": ["a"], "t.y": ["b"], "t.z": [] },
  },
  {
    name: "partitions and children lose what their parent loses",
    files: {
      "ddl.sql": `create table events (id int, kind text) partition by list (id);
        create table events_1 partition of events for values in (1);
        create table notes (body text); create table memos (sent date) inherits (notes)`,
      "a.sql": "create table a as select kind from events_1; create table b as select body from memos",
    },
    drops: { "events.kind": ["a"], "notes.body": ["b"], "memos.sent": [] },
  },
])("$name", async ({ files, drops }) => {
  const { knockon } = await scanned(files);
  for (const [column, tables] of Object.entries(drops))
    expect(await broken(knockon, column), column).toEqual(tables);
  expect((await knockon.export()).gaps).toEqual([]);
});

test("an included file that is scanned alone keeps its search path", async () => {
  const { knockon } = await scanned({ ...CONCEPTS, "make.sql": SETTING + STEPS });
  const { documents } = await knockon.scan(["steps/first.sql"], { dialect: "postgres" });
  expect(documents).toMatchObject({ unchanged: 1, changed: 0 });
});

test("a damaged BI file beside SQL is a gap, unless it is named", async () => {
  const sql = { "a.sql": "create table t (x int); create table u as select x from t" };
  const { knockon, folder } = await scanned({ ...sql, "old/a.twb": "<workbook", "old/b.lkml": "view: {" });
  const { affected, gaps } = await knockon.impact("t.x", { change: "drop" });
  expect(affected).toMatchObject([{ dataset: "u", effect: "breaks" }]);
  expect(gaps.map(({ code }) => code)).toEqual(["unreadable-file", "unreadable-file"]);

  writeInto(folder, { "new.twb": "<workbook" });
  await expect(knockon.scan(["a.sql", "new.twb"])).rejects.toThrow("not valid XML");
});
