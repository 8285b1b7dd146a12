/**
 * A check that analyses only what a change can reach gives the answer of one that analyses everything.
 *
 *   SCOPE_RUNS=500 SCOPE_SEED=7 npx vitest run test/gate/scope
 */

import { expect, onTestFinished, test, vi } from "vitest";
import { check } from "../../src/app/gate/check.js";
import { Activity } from "../../src/app/gate/scope/activity.js";
import { Scope } from "../../src/app/gate/scope/scope.js";
import { withSides } from "../../src/app/gate/sides.js";
import { localCall } from "../../src/app/local.js";
import { open } from "../../src/index.js";
import { openStore } from "../../src/store/open.js";
import { runEvent, scratchFolder, writeInto } from "../support/workspace.js";
import { Random } from "../truth/random.js";
import { DBT, SQL } from "./projects.js";
import { editProject, generateProject } from "./scope-projects.js";
import { type Edits, edited, type Files, repository } from "./support.js";

const RUNS = Number(process.env.SCOPE_RUNS || 15);
const SEED = Number(process.env.SCOPE_SEED || 1);

async function expectSameAnswer(before: Files, after: Files) {
  const [base, cwd] = [scratchFolder(before), scratchFolder(after)];
  const store = await openStore(":memory:");
  const call = localCall({ store, cwd });
  const [narrowed, whole] = [await check(call, cwd, { base }, 0), await check(call, cwd, { base }, Infinity)];
  await store.close();
  expect(narrowed).toEqual(whole);
}

test.each(Array.from({ length: RUNS }, (_, run) => SEED + run))("generated project %i", (seed) => {
  const random = new Random(seed);
  const project = generateProject(random);
  return expectSameAnswer(project.files, editProject(random, project));
});

const TYPO = "create table mart.typo as select missing from raw.leads;";

const table = (name: string) => ({ namespace: "postgres", name });
const symlinked = {
  ...table("mart.notes"),
  facets: { symlinks: { identifiers: [{ ...table("raw.leads"), type: "TABLE" }] } },
};
const SYMLINK = JSON.stringify(runEvent("export", [symlinked], [table("out.notes")]));

// biome-ignore format: one case to a row
const CASES: [name: string, files: Files, edits: Edits][] = [
  ["a column that other code of the base also misses", { ...SQL, "mart/typo.sql": TYPO }, { "stg/prospects.sql": ["email", "email, missing"] }],
  ["a table that an event knows by another name too", { ...SQL, "events.jsonl": SYMLINK, "l.sql": "create table l as select id from raw.leads;" }, { "mart/notes.sql": ["from o;", "from o where id > 0;"] }],
  ["a table that only a new INSERT names", SQL, { "new.sql": "insert into other.log (id) select id from raw.leads;" }],
  ["a dbt macro", DBT, { "macros/net.sql": ["{{ amount }} -", "{{ amount }} +"] }],
  ["a dbt column with a test", DBT, { "models/stg_customers.sql": [", email", ""] }],
  ["a dbt seed", DBT, { "seeds/rates.csv": ["0.9", "0.8"] }],
  ["a Jinja comment", DBT, { "models/mailing.sql": ["select", "{# Why. #}select"] }],
  ["a dbt setting that no lineage shows", DBT, { "dbt_project.yml": ["vars:", "models:\n  shop:\n    contacts: { +sql_header: set timezone to utc }\nvars:"] }],
];
test.each(CASES)("%s", (_, files, edits) => expectSameAnswer(files, edited(files, edits)));

const EVERYTHING = "everything";
const CHAINS = {
  "knockon.yml": "dialect: postgres\nassets: [{ match: b2, tier: critical }]",
  "raw.sql": "create table a0 (id int);\ncreate table b0 (id int);",
  "a1.sql": "create table a1 as select id from a0;",
  "a2.sql": "create table a2 as with b1 as (select id from a1) select id from b1;",
  "a3.sql": "create table a3 as select id from a1;",
  "b1.sql": "create table b1 as select id from b0;",
  "b2.sql": "create table b2 as select id from b1;",
  "dynamic.sql": "do $$ begin execute current_user; end $$;",
};

// biome-ignore format: one case to a row
const ANALYSED: [name: string, edits: Edits, files: string][] = [
  ["a leaf needs only its ancestors", { "a2.sql": ["from a1", "from a1 where id > 0"] }, "a1 a2 raw"],
  ["one table of many in a file", { "raw.sql": ["b0 (id int", "b0 (id bigint"] }, "b1 b2 raw"],
  ["a file of another language", { "job.py": 'run("delete from b2")' }, "b1 b2 raw"],
  ["prose", { "README.md": "b2" }, ""],
  ["a routine may be called anywhere", { "f.sql": "create function f() returns int as $$ select 1 $$ language sql;" }, EVERYTHING],
  ["a rule may match anything", { "knockon.yml": ["critical", "important"] }, EVERYTHING],
];
test.each(ANALYSED)("%s", async (_, edits, files) => {
  const analysed = await withSides(
    scratchFolder(edited(CHAINS, edits)),
    { base: scratchFolder(CHAINS) },
    async (sides) => {
      const scope = await Scope.choose(sides, 0);
      const names = scope.narrow(sides.after).flatMap(({ path }) => /(\w+)\.sql$/.exec(path)?.[1] ?? []);
      return scope.omittedCount === 0 ? EVERYTHING : names.join(" ");
    },
  );
  expect(analysed).toBe(files);
});

test("events that the store has taken in are not read again, and tell the same", async () => {
  const event = (output: string) =>
    JSON.stringify(runEvent(output, [table("a2")], [output], { run: output.length }));
  const files = { ...CHAINS, "events.jsonl": event("export") };
  const cwd = repository(files);
  const knockon = await open({ cwd, db: ".knockon/lineage.db" });
  onTestFinished(() => knockon.close());
  await knockon.scan();
  writeInto(cwd, { "a2.sql": "create table a2 as select id from a1 where id > 0;" });
  const read = vi.spyOn(Activity, "read");
  const consumers = async () =>
    (await knockon.check({ base: "main" })).affected.map(({ dataset }) => dataset);
  expect([await consumers(), read.mock.calls.length]).toEqual([["export"], 0]);
  writeInto(cwd, { "events.jsonl": `${event("export")}\n${event("feed")}` });
  expect([await consumers(), read.mock.calls.length]).toEqual([["export", "feed"], 1]);
});
