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
