import { describe, expect, test } from "vitest";
import { resolveAsset } from "../../src/analysis/asset/resolve.js";
import { impactOf } from "../../src/analysis/impact/impact.js";
import { openProject } from "../../src/app/project.js";
import { ask } from "../../src/app/questions.js";
import { copying, runEvent, scanned, WAREHOUSE, writeInto } from "../support/workspace.js";

const short = (name) => name.split(".").at(-1);

function describeImpact({ affected }) {
  return affected
    .map(({ dataset, effect, wouldBe, columns, rows }) => {
      const what = [...columns, ...(rows ? ["(rows)"] : [])].join(" ");
      return `${short(dataset)} ${effect}${wouldBe ? `/${wouldBe}` : ""}${what && `: ${what}`}`;
    })
    .sort();
}

/** Each model is a file of its own that makes one table. `src` has the columns id, x and y, unless it is unknown. */
function pipeline(models, { known = true } = {}) {
  const files = Object.entries(models).map(([name, sql]) => [
    `${name}.sql`,
    /^\(?(select|with)/.test(sql) ? `create table ${name} as ${sql}` : sql,
  ]);
  if (known) files.push(["src.sql", "create table src (id int, x int, y int)"]);
  return Object.fromEntries(files);
}

// biome-ignore format: rows
const cases = [
  { name: "a job that names the column breaks, and all behind it are blocked", question: "drop src.x",
    models: { a: "select id, x from src", b: "select x + 1 as z from a", c: "select id from a", d: "select y from src" },
    expected: ["a breaks: x", "b blocked: z", "c blocked"] },
  { name: "a drop passes through stars to the first job that names it", question: "drop src.x",
    models: { a: "select * from src", b: "select * from a", c: "select x from b", d: "select y from b" },
    expected: ["a changes: x", "b changes: x", "c breaks: x"] },
  { name: "the same with unknown schemas", question: "drop src.x", known: false,
    models: { a: "select * from src", b: "select * from a", c: "select x from b", d: "select y from b" },
    expected: ["a changes: x", "b changes: x", "c breaks: x"] },
  { name: "a star's exception stops it", question: "values src.x", known: false, dialect: "duckdb",
    models: { a: "select * exclude (x) from src", b: "select * from src" },
    expected: ["b changes: x"] },
  { name: "a broken job keeps its old output, so a later reader is only blocked", question: "drop src.x",
    models: { a: "select * from src where x > 0", b: "select x from a" },
    expected: ["a breaks: x (rows)", "b blocked: x (rows)"] },
  { name: "a column that is named and not used still breaks", question: "drop src.x",
    models: { a: "with unused as (select id, x from src) select id from unused" },
    expected: ["a breaks"] },
  { name: "its values, though, go nowhere", question: "values src.x",
    models: { a: "with unused as (select id, x from src) select id from unused" },
    expected: [] },
  { name: "a UNION breaks when one side loses a column", question: "drop src.x",
    models: { a: "select * from src union all select 1, 2, 3" },
    expected: ["a breaks: x"] },
  { name: "a UNION whose sides both lose it lines up, however long each way is", question: "drop src.x",
    models: { a: "select * from src", b: "select * from a", u: "select * from src union all select * from b", v: "select x from u" },
    expected: ["a changes: x", "b changes: x", "u changes: x", "v breaks: x"] },
  { name: "unless the job on one side breaks", question: "drop src.x",
    models: { a: "select * from src order by x", u: "select * from src union all select * from a" },
    effects: ["a breaks", "u breaks"] },
  { name: "values reach a UNION through its later sides, where unknown columns could land anywhere", question: "values src.x", known: false,
    models: { u: "select * from other union all select * from src", v: "select x from u", w: "select y from u" },
    expected: ["u possible/changes: * x (rows)", "v possible/changes: x (rows)", "w possible/changes: y (rows)"] },
  { name: "a procedure fails as a whole when a table that it reads is dropped", question: "drop src",
    models: { p: "create procedure p() language sql as $$ insert into a select x from src; insert into b select z from other $$" },
    effects: ["a breaks", "b breaks"] },
  ...["insert into a (x) select 1", "update a set x = 1", "update a set y = 1 where x > 0", "delete from a where x > 0"].map((later) => (
  { name: `a script that goes on to ${later} passes no loss on`, question: "drop src.x",
    models: { a: `create table a as select * from src; ${later}`, b: "select x from a" },
    effects: ["a breaks", "b blocked"] })),
  { name: "a rename keeps positions", question: "rename src.x",
    models: { a: "select 1 as p, 2 as q, 3 as r union all select * from src" },
    expected: [] },
  { name: "an INSERT no longer lines up", question: "drop src.x",
    models: { t: "create table t (p int, q int, r int)", fill: "insert into t (p, q, r) select * from src" },
    effects: ["t breaks"] },
  { name: "a drop changes the rows of DISTINCT *", question: "drop src.x",
    models: { a: "select distinct * from src", b: "select count(*) as n from a" },
    expected: ["a changes: x (rows)", "b changes: n (rows)"] },
  { name: "a rename does not", question: "rename src.x",
    models: { a: "select distinct * from src", b: "select count(*) as n from a" },
    expected: ["a changes: x"] },
  { name: "a whole-row value changes with a rename", question: "rename src.x",
    models: { a: "select to_json(s) as doc from src s" },
    expected: ["a changes: doc"] },
  { name: "and so do the rows that are chosen by one", question: "rename src.x",
    models: { a: "select distinct describe(s) as doc from src s", b: "select 1 as one from src s order by to_json(s) ->> 'x' limit 1" },
    expected: ["a changes: doc (rows)", "b changes: (rows)"] },
  { name: "EXCEPT pairs by position, so a rename leaves its rows alone", question: "rename src.x",
    models: { a: "select 1 as p, 2 as q, 3 as r except select * from src" },
    expected: [] },
  { name: "a filter's column changes rows, and rows change aggregates", question: "values src.x",
    models: { a: "select id, y from src where x > 0", b: "select y from a", c: "select sum(y) as total from b" },
    expected: ["a changes: (rows)", "b changes: (rows)", "c changes: total (rows)"] },
  { name: "rows leave copied columns alone", question: "rows src",
    models: { a: "select x from src" },
    expected: ["a changes: (rows)"] },
  { name: "a whole dataset is all of its columns and rows", question: "values src",
    models: { a: "select x, 1 as one from src" },
    expected: ["a changes: x (rows)"] },
  { name: "also behind a star that cannot be expanded", question: "values src", known: false,
    models: { a: "select *, 1 as one from src", b: "select max(x) as m from a" },
    expected: ["a changes: * (rows)", "b changes: m (rows)"] },
  { name: "data does not cross an unused CTE", question: "values src",
    models: { a: "with unused as (select * from src) select 1 as one" },
    expected: [] },
  { name: "lateness does", question: "late src",
    models: { a: "with unused as (select * from src) select 1 as one", b: "select one from a" },
    expected: ["a blocked", "b blocked"] },
  { name: "a dropped dataset breaks every reader", question: "drop src",
    models: { a: "select count(*) as n from src", b: "select * from src", c: "select y from b" },
    effects: ["a breaks", "b breaks", "c blocked"] },
  { name: "a type is like values", question: "type src.x",
    models: { a: "select x, y from src" },
    expected: ["a changes: x"] },
  { name: "a name that two unknown tables could hold is possible", question: "drop src.x", known: false,
    models: { a: "select x from src, other", b: "select x from a" },
    expected: ["a possible/breaks: x", "b possible/blocked: x"] },
  { name: "a certain path beats a shorter doubtful one", question: "values src.x", known: false,
    models: { a: "select x as p from src", b: "select p as q from a", c: "select x + b.q as z from src, other, b" },
    expected: ["a changes: p", "b changes: q", "c changes: z"] },
  { name: "a cycle ends, and the asset is not its own consumer", question: "values src.x",
    models: { a: "select x from src", back: "insert into src (x) select x from a" },
    expected: ["a changes: x"] },
  { name: "unless another of its columns changes", question: "values src.x",
    models: { copy: "update src set y = x" },
    expected: ["src changes: y"] },
  { name: "or its own job breaks", question: "drop src.x",
    models: { copy: "update src set y = x" },
    effects: ["src breaks"] },
  { name: "a field reaches its parent's readers and not its siblings'", question: "values src.s.p", known: false, dialect: "bigquery",
    models: { a: "select t.s from src t", p: "select a.s.p as v from a", q: "select a.s.q as v from a" },
    expected: ["a changes: s", "p changes: v"] },
  { name: "a dropped field breaks only those who name it", question: "drop src.s.p", known: false, dialect: "bigquery",
    models: { a: "select t.s from src t", p: "select a.s.p as v from a", q: "select a.s.q as v from a" },
    expected: ["a changes: s", "p breaks: v"] },
  { name: "a dropped parent breaks those who name a field", question: "drop src.s", known: false, dialect: "bigquery",
    models: { p: "select t.s.p as v from src t" },
    expected: ["p breaks: v"] },
  { name: "names of Object's own are ordinary", question: "drop src.__proto__", known: false,
    models: { constructor: "select __proto__ from src" },
    expected: ["constructor breaks: __proto__"] },
];

test.each(cases)("$name", async ({ models, known, dialect, question, expected, effects }) => {
  const { knockon } = await scanned(pipeline(models, { known }), dialect);
  const [change, asset] = question.split(" ");
  const impact = await knockon.impact(asset, { change });
  const described = describeImpact(impact);
  expect(effects ? described.map((line) => line.split(":")[0]) : described).toEqual(effects ?? expected);
  for (const { dataset, path } of impact.affected) {
    const ends = [impact.changes[0].dataset, ...path.map(({ to }) => to.dataset)];
    expect([...path.map(({ from }) => from.dataset), dataset]).toEqual(ends);
  }
});

test("a break cites the line that names the column", async () => {
  const { knockon } = await scanned(pipeline({ a: "select id\nfrom src\nwhere\n  x > 0" }));
  const [broken] = (await knockon.impact("src.x", { change: "drop" })).affected;
  expect(broken).toMatchObject({ reason: "names x", at: { file: "a.sql", line: 4, column: 3 } });
});

test.each([
  ["drop", "src.x", ["named.sql", "placed.sql"]],
  ["rename", "src.x", ["named.sql"]],
  ["drop", "src", ["named.sql", "other.sql", "placed.sql"]],
])("on a %s of %s, jobs that only write to it are listed apart", async (change, asset, files) => {
  const { knockon } = await scanned(
    pipeline({
      named: "insert into src (id, x) select 1, 2",
      placed: "insert into src select p, q, r from ext",
      other: "insert into src (y) select r from ext",
    }),
  );
  const { affected, writers } = await knockon.impact(asset, { change });
  expect([affected, writers.map(({ at }) => at.file)]).toEqual([[], files]);
});

test("changes that are made together are judged together", async () => {
  const { folder } = await scanned(
    pipeline({ twin: "select 1 as id, 2 as x, 3 as y", u: "select * from src union all select * from twin" }),
  );
  const project = await openProject({ cwd: folder, db: ".knockon/lineage.db" });
  const dropping = (...assets) =>
    ask(project, {}, async (context) => {
      const changes = [];
      for (const asset of assets) changes.push({ ...(await resolveAsset(context, asset)), kind: "drop" });
      return describeImpact(await impactOf(context, changes));
    });
  expect([await dropping("src.x"), await dropping("src.x", "twin.x")]).toEqual([
    ["u breaks: x"],
    ["u changes: x"],
  ]);
  await project.store.close();
});

test("a run that reports a star's columns by name does not make them break", async () => {
  const { knockon, folder } = await scanned({});
  writeInto(folder, {
    "knockon.yml": `dialect: postgres\nnamespace: ${WAREHOUSE}\n`,
    "a.sql": "create table d.s.src (x int); create table d.s.a as select * from d.s.src",
  });
  await knockon.scan();
  await knockon.ingest(runEvent("stage", ["d.s.src"], [copying("d.s.a", { x: "d.s.src.x" })]));
  expect(describeImpact(await knockon.impact("src.x", { change: "drop" }))).toEqual(["a changes: x"]);
});

test("a long chain is walked to its end", async () => {
  const steps = Array.from({ length: 3000 }, (_, n) =>
    runEvent(`j${n}`, [`d.s.t${n}`], [`d.s.t${n + 1}`], { run: n }),
  );
  const { knockon } = await scanned({});
  await knockon.ingest(steps);
  const { summary, affected, hidden } = await knockon.impact("t0", { change: "late", offset: 2999 });
  expect([summary.possible, hidden.byPaging, affected[0].depth]).toEqual([3000, 2999, 3000]);
});

describe("lineage from runs", () => {
  const events = [
    runEvent("stage", ["d.s.src"], [copying("d.s.a", { p: "d.s.src.x", q: "d.s.src.y" })], { run: 1 }),
    runEvent("publish", ["d.s.a"], ["d.s.b"], { run: 2 }),
    runEvent("send", ["d.s.b"], [copying("d.s.c", { v: "d.s.b.w" })], { run: 3 }),
  ];
  test.each([
    ["drop", "src.x", ["a breaks: p", "b possible/blocked: * (rows)", "c possible/blocked: v (rows)"]],
    ["values", "src.x", ["a changes: p", "b possible/changes: * (rows)", "c possible/changes: v (rows)"]],
    ["drop", "a.p", ["b possible/breaks: * (rows)", "c possible/blocked: v (rows)"]],
    ["drop", "a", ["b possible/breaks: * (rows)", "c possible/blocked: v (rows)"]],
    ["late", "a", ["b possible/blocked", "c possible/blocked"]],
  ])("%s of %s", async (change, asset, expected) => {
    const { knockon } = await scanned({});
    await knockon.ingest(events);
    expect(describeImpact(await knockon.impact(asset, { change }))).toEqual(expected);
  });
});

describe("dbt", () => {
  function manifest(models) {
    const node = (name, { sql, type = "model", ...config }) => ({
      unique_id: `${type}.shop.${name}`,
      resource_type: type,
      package_name: "shop",
      name,
      alias: name,
      database: "d",
      schema: "s",
      relation_name: config.materialized === "ephemeral" ? null : `"d"."s"."${name}"`,
      original_file_path: `models/${name}.sql`,
      compiled_code: sql,
      config: { materialized: "table", ...config },
      depends_on: {
        nodes: Object.keys(models).flatMap((other) =>
          new RegExp(`(d\\.s\\.|cte__)${other}\\b`).test(sql.replace(/^with .*\)/, ""))
            ? `model.shop.${other}`
            : [],
        ),
      },
    });
    const nodes = Object.entries(models).map(([name, model]) => node(name, model));
    return JSON.stringify({
      metadata: {
        dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json",
        adapter_type: "postgres",
        project_name: "shop",
      },
      nodes: Object.fromEntries(nodes.map((one) => [one.unique_id, one])),
    });
  }
  const src = { sql: "select 1 as id, 2 as x" };
  const all = "select * from d.s.src";
  const contract = { enforced: true };

  // biome-ignore format: rows
  test.each([
    { name: "an ephemeral model's break passes to those who inline it", change: "drop",
      models: { e: { sql: "select id, x from d.s.src", materialized: "ephemeral" },
        a: { sql: "with __dbt__cte__e as (select id, x from d.s.src) select id from __dbt__cte__e" }, b: { sql: "select id from d.s.a" } },
      expected: ["a breaks", "b blocked", "e breaks: x"] },
    { name: "an incremental model cannot lose a column", change: "drop",
      models: { a: { sql: all, materialized: "incremental" } }, expected: ["a breaks: x"] },
    { name: "unless it syncs its columns", change: "drop",
      models: { a: { sql: all, materialized: "incremental", on_schema_change: "sync_all_columns" } }, expected: ["a changes: x"] },
    { name: "one that names the lost column in its own table breaks all the same", change: "drop",
      models: { a: { sql: `${all} where id > (select max(x) from d.s.a)`, materialized: "incremental", on_schema_change: "sync_all_columns" }, b: { sql: "select x from d.s.a" } },
      expected: ["a breaks: x (rows)", "b blocked: x (rows)"] },
    { name: "a contract breaks on a type, unless a cast fixes it", change: "type",
      models: { a: { sql: "select x from d.s.src" }, b: { sql: "select x from d.s.a", contract }, c: { sql: "select cast(x as text) as x from d.s.a", contract } },
      expected: ["a changes: x", "b breaks: x", "c changes: x"] },
  ])("$name", async ({ models, change, expected }) => {
    const { knockon } = await scanned({ "manifest.json": manifest({ src, ...models }) });
    expect(describeImpact(await knockon.impact("src.x", { change }))).toEqual(expected);
  });

  test("tests have a list of their own", async () => {
    const check = { sql: "select x from d.s.src where x is null", type: "test", materialized: "test" };
    const { knockon } = await scanned({ "manifest.json": manifest({ src, not_null_x: check }) });
    const { affected, tests } = await knockon.impact("src.x", { change: "drop" });
    expect([affected, tests.map(({ effect, kind }) => [effect, kind])]).toEqual([[], [["breaks", "test"]]]);
  });
});
