import fc from "fast-check";
import { expect, test } from "vitest";
import { ingest } from "../../src/app/ingest.js";
import { complete, datasetEvent, day, event, jobEvent, table, WAREHOUSE } from "./events.js";
import { onBothStores, open, picture, SEARCH, scanTexts } from "./support.js";

const overwritten = (name) => table(name, { lifecycle: "OVERWRITE" });
const snowflake = (name, more) => table(name, { namespace: "snowflake://acme-x", ...more });
const crates = table("/crates", { namespace: "s3://yard" });
const hiveCrates = { namespace: "hive://hub", name: "ops.crates" };
const partition = { outputCondition: { type: "partition", partitions: [{ dimensions: { day: "1" } }] } };

const cases = [
  {
    name: "a late symlink joins old facts",
    events: [
      complete("pack", day(1), ["planks"], [crates]),
      complete("ship", day(2), [hiveCrates], ["ops.manifest"]),
      datasetEvent(day(3), table("/crates", { namespace: "s3://yard", symlink: hiveCrates })),
    ],
    expected: { tables: ["ops.crates -> ops.manifest", "planks -> ops.crates"] },
    past: [day(2, "09:00"), { tables: ["ops.crates -> ops.manifest", "planks -> ops.crates"] }],
  },
  {
    name: "a warehouse folds the case of names and columns",
    events: [
      complete("lay", day(1), [], [snowflake("FARM.RAW.EGGS", { columns: "SIZE" })]),
      complete(
        "tray",
        day(2),
        [snowflake("farm.raw.eggs")],
        [snowflake("farm.mart.trays", { from: { n: "farm.raw.eggs.size" } })],
      ),
    ],
    expected: {
      datasets: ["FARM.RAW.EGGS", "farm.mart.trays"],
      direct: ["FARM.RAW.EGGS.SIZE -> farm.mart.trays.n"],
    },
  },
  {
    name: "files and topics keep their case",
    events: ["s3://barn", "kafka://barn:9092"].map((namespace) =>
      complete(
        namespace,
        day(1),
        [table(`${namespace[0]}.Eggs`, { namespace })],
        [table(`${namespace[0]}.eggs`, { namespace })],
      ),
    ),
    expected: { tables: ["k.Eggs -> k.eggs", "s.Eggs -> s.eggs"] },
  },
  {
    name: "spellings of one address are one namespace, and other hosts are not",
    events: [
      complete("a", day(1), ["x"], ["y"]),
      complete("b", day(1), [table("y", { namespace: "postgresql://DB" })], ["z"]),
      complete("c", day(1), [table("z", { namespace: "postgres://test:5432" })], []),
    ],
    expected: { records: [{ name: "x" }, { name: "y", aliases: [{}] }, { name: "z" }, { name: "z" }] },
  },
  {
    name: "an empty terminal event removes nothing",
    events: [
      event("START", "chart", day(1), ["ticks"], ["candles"]),
      event("FAIL", "chart", day(1, "09:00")),
    ],
    expected: { tables: ["ticks -> candles"] },
  },
  {
    name: "streams count before they finish",
    events: [
      event("START", "a", day(1), ["clicks"], ["sessions"]),
      event("RUNNING", "b", day(1), ["sessions"], ["funnels"]),
    ],
    expected: { tables: ["clicks -> sessions", "sessions -> funnels"] },
  },
  {
    name: "a run's datasets accumulate",
    events: [event("START", "churn", day(1), ["milk"]), complete("churn", day(1, "09:00"), [], ["cheese"])],
    expected: { opaque: ["milk.* -> cheese.*"] },
  },
  {
    name: "an output that a later run skips keeps its lineage",
    events: [
      complete("sort", day(1), ["inbox"], ["letters", "parcels"]),
      complete("sort", day(2), ["inbox"], ["letters"]),
    ],
    expected: { tables: ["inbox -> letters", "inbox -> parcels"] },
  },
  {
    name: "an overwrite supersedes earlier writers, and later appenders stay",
    events: [
      complete("old_bake", day(1), ["rye"], [overwritten("loaves")]),
      complete("new_bake", day(2), ["wheat"], [overwritten("loaves")]),
      complete("top_up", day(3), ["spelt"], ["loaves"]),
    ],
    expected: { tables: ["spelt -> loaves", "wheat -> loaves"] },
    past: [day(1, "12:00"), { tables: ["rye -> loaves"], datasets: ["loaves", "rye"] }],
  },
  {
    name: "appenders stay",
    events: [complete("a", day(1), ["rye"], ["loaves"]), complete("b", day(2), ["wheat"], ["loaves"])],
    expected: { tables: ["rye -> loaves", "wheat -> loaves"] },
  },
  {
    name: "overwriting one partition supersedes nobody",
    events: [
      complete("a", day(1), ["rye"], ["loaves"]),
      complete(
        "b",
        day(2),
        ["wheat"],
        [table("loaves", { lifecycle: "OVERWRITE", outputFacets: { subset: partition } })],
      ),
    ],
    expected: { tables: ["rye -> loaves", "wheat -> loaves"] },
  },
  {
    name: "a job's success replaces its earlier lineage, and may return to it",
    events: ["rye", "wheat", "rye"].map((grain, index) =>
      complete("bake", day(index + 1), [grain], ["loaves"]),
    ),
    expected: { tables: ["rye -> loaves"] },
    past: [day(2, "12:00"), { tables: ["wheat -> loaves"] }],
  },
  {
    name: "one application's appends under one job name all stay",
    events: [
      complete("insert", day(1), ["barley"], ["loaves"], { parent: "old app" }),
      complete("insert", day(2), ["rye"], ["loaves"], { parent: "app" }),
      complete("insert", day(3), ["wheat"], ["loaves"], { parent: "app" }),
    ],
    expected: { tables: ["rye -> loaves", "wheat -> loaves"] },
  },
  {
    name: "a failed run erases neither lineage nor columns, and drops nothing",
    events: [
      complete("bake", day(1), ["rye"], [table("loaves", { columns: "id weight" })]),
      event("FAIL", "bake", day(2), ["wheat"], [table("loaves", { columns: "id", lifecycle: "OVERWRITE" })]),
      event("FAIL", "clean", day(3), [], [table("loaves", { lifecycle: "DROP" })]),
    ],
    expected: { tables: ["rye -> loaves", "wheat -> loaves"], columns: { loaves: "id weight" } },
  },
  {
    name: "a run that names no inputs erases none",
    events: [
      complete("insert", day(1), ["rye"], ["loaves"]),
      complete("insert", day(2), [], ["loaves"]),
      complete("create", day(3), [], [table("loaves", { lifecycle: "CREATE" })]),
    ],
    expected: { tables: ["rye -> loaves"] },
  },
  {
    name: "a run whose columns could not be traced keeps those of the run before",
    events: [
      complete("a", day(1), ["x"], [table("y", { from: { b: "x.a" } })]),
      complete("a", day(2), ["x"], ["y"]),
    ],
    expected: { direct: ["x.a -> y.b"], opaque: [] },
  },
  {
    name: "a dropped dataset goes, unless something still reads it",
    events: [
      complete("stage", day(1), ["raw"], ["scratch", "spare"]),
      complete("load", day(2), ["scratch"], ["mart"]),
      complete(
        "clean",
        day(3),
        [],
        ["scratch", "spare"].map((name) => table(name, { lifecycle: "DROP" })),
      ),
    ],
    expected: { datasets: ["mart", "raw", "scratch"], tables: ["raw -> scratch", "scratch -> mart"] },
    past: [day(2), { datasets: ["mart", "raw", "scratch", "spare"] }],
  },
  {
    name: "a dataset made again after a drop has only its new lineage",
    events: [
      complete("old", day(1), ["a"], ["t"]),
      complete("clean", day(2), [], [table("t", { lifecycle: "DROP" })]),
      complete("new", day(3), ["b"], ["t"]),
    ],
    expected: { tables: ["b -> t"] },
  },
  {
    name: "a renamed dataset keeps its lineage under its new name",
    events: [
      complete("load", day(1), ["raw"], ["aardvark"]),
      complete(
        "rename",
        day(2),
        [],
        [
          table("zebra", {
            facets: {
              lifecycleStateChange: {
                lifecycleStateChange: "RENAME",
                previousIdentifier: { namespace: WAREHOUSE, name: "aardvark" },
              },
            },
          }),
        ],
      ),
    ],
    expected: { tables: ["raw -> zebra"] },
    past: [day(1), { tables: ["raw -> aardvark"] }],
  },
  {
    name: "a later job event replaces an earlier one",
    events: [jobEvent("plan", day(1), ["a"], ["t"]), jobEvent("plan", day(2), ["b"], ["t"])],
    expected: { tables: ["b -> t"], jobs: ["plan -> t (declared)"] },
  },
  {
    name: "SQL gives the column lineage, with a schema that comes later",
    events: [
      complete("copy", day(1), ["shop.raw.a"], ["shop.mart.b"], {
        sql: "create table mart.b as select * from raw.a",
      }),
      datasetEvent(day(2), table("shop.raw.a", { columns: "x y" })),
    ],
    expected: {
      direct: ["shop.raw.a.x -> shop.mart.b.x", "shop.raw.a.y -> shop.mart.b.y"],
      opaque: [],
      gaps: [],
    },
  },
  {
    name: "SQL follows a schema that changes back",
    events: [
      complete("copy", day(1), ["a"], ["b"], { sql: "select * from a" }),
      ...["x", "x y", "x"].map((columns, index) =>
        complete("load", day(index + 2), [], [table("a", { columns })]),
      ),
    ],
    expected: { direct: ["a.x -> b.x"] },
  },
  {
    name: "SQL follows a schema that a new run's START brings back",
    events: [
      complete("copy", day(1), ["a"], ["b"], { sql: "select * from a" }),
      event("START", "read", day(2), [table("a", { columns: "x" })]),
      complete("read", day(2, "09:00"), [table("a", { columns: "y" })]),
      event("START", "read", day(3), [table("a", { columns: "x" })]),
    ],
    expected: { direct: ["a.x -> b.x"] },
  },
  {
    name: "SQL's schemas pass from job to job, and do not hide a stated one",
    events: [
      datasetEvent(day(1), table("c", { columns: "z" })),
      complete("one", day(2), ["a"], ["b"], { sql: "create table b as select x from a" }),
      complete("two", day(3), ["b", "more"], ["c"], { sql: "create table c as select * from b, more" }),
    ],
    expected: { columns: { b: "x", c: "z" } },
  },
  {
    name: "SQL adds the filters that column lineage leaves out",
    events: [
      complete("a", day(1), ["x"], [table("y", { from: { b: "x.a" } })], {
        sql: "insert into y select a as b from x where live",
      }),
    ],
    expected: { direct: ["x.a -> y.b"], reads: ["x.a", "x.live"] },
  },
  {
    name: "unreadable SQL leaves table lineage and a gap",
    events: [complete("a", day(1), ["x"], ["y"], { sql: "insert into y selec ((" })],
    expected: { opaque: ["x.* -> y.*"], gaps: ["syntax"] },
  },
  {
    name: "a parent's summary adds no edges to its children's",
    events: [
      complete("child1", day(1), ["a"], [table("x", { from: { c: "a.c" } })], { parent: "wrapper" }),
      complete("child2", day(1), ["b"], ["y"], { parent: "wrapper" }),
      complete("wrapper", day(1, "09:00"), ["a", "b"], [overwritten("x"), overwritten("y")]),
    ],
    expected: { tables: ["a -> x", "b -> y"], opaque: ["b.* -> y.*"] },
  },
  {
    name: "an orchestrator's table lineage is evidence for the code's, and raises no alarm of its own",
    code: { "oil.sql": "create table oil as select kg as litres from olives" },
    events: [complete("press", day(1), ["olives"], ["oil"])],
    expected: {
      direct: ["olives.kg -> oil.litres"],
      opaque: [],
      jobs: ["oil.sql -> oil (code,run)", "press -> oil (run)"],
    },
  },
  {
    name: "another writer keeps its table lineage",
    code: { "oil.sql": "create table oil as select kg as litres from olives" },
    events: [complete("blend", day(1), ["olives", "seeds"], ["oil"])],
    expected: { direct: ["olives.kg -> oil.litres"], opaque: ["olives.* -> oil.*", "seeds.* -> oil.*"] },
  },
];

onBothStores((newLocation) => {
  async function load(steps, location?) {
    const store = await open(location ?? (await newLocation()));
    for (const step of steps) {
      if (Array.isArray(step)) expect((await ingest(store, step)).refused).toEqual([]);
      else await scanTexts(store, step, { namespace: WAREHOUSE });
    }
    return store;
  }

  test.each(cases)("$name", async ({ events, code = {}, expected, past }) => {
    const forwards = await load([code, ...events.map((each) => [each])], ":memory:");
    const backwards = await load([...events.toReversed().map((each) => [each]), events, code]);
    expect(await picture(forwards)).toMatchObject(expected);
    expect(await picture(backwards)).toEqual(await picture(forwards));
    if (past) expect(await picture(backwards, { asOf: past[0] })).toMatchObject(past[1]);
  });

  const name = fc.constantFrom("a", "b", "A", "public.b", "c");
  const options = (record) => fc.record(record, { requiredKeys: [] });
  const described = {
    columns: fc.constantFrom("x", "x y", "y z"),
    symlink: fc.constantFrom(undefined, undefined, { namespace: WAREHOUSE, name: "c" }, hiveCrates),
  };
  const input = fc.tuple(name, options(described)).map((each) => table(...each));
  const output = fc
    .tuple(
      name,
      options({
        ...described,
        lifecycle: fc.constantFrom("OVERWRITE", "DROP", "ALTER"),
        from: fc.constant({ x: "a.y" }),
      }),
    )
    .map((each) => table(...each));
  const time = fc.integer({ min: 1, max: 5 }).map((number) => day(number));
  const runEvent = fc
    .tuple(
      fc.constantFrom("START", "RUNNING", "COMPLETE", "COMPLETE", "FAIL", "OTHER"),
      fc.constantFrom("one 1", "one 2", "two 1", "two 2"),
      time,
      fc.array(input, { maxLength: 2 }),
      fc.array(output, { maxLength: 2 }),
      fc.constantFrom(undefined, "select * from a", "create table c as select * from b where x > 1"),
    )
    .map(([type, run, at, inputs, outputs, sql]) =>
      event(type, run.slice(0, 3), at, inputs, outputs, { run, sql }),
    );
  const anyEvent = fc.oneof(
    { arbitrary: runEvent, weight: 5 },
    { arbitrary: fc.tuple(time, input).map((each) => datasetEvent(...each)), weight: 1 },
  );
  const deliveries = fc.array(anyEvent, { minLength: 2, maxLength: 8 }).chain((events) => {
    const twice = [...events, ...events];
    return fc.tuple(fc.constant(events), fc.shuffledSubarray(twice, { minLength: twice.length }));
  });

  test("any order and repetition of events give the same graph and runs", async () => {
    const stateOf = async (steps, location?) => {
      const store = await load([{ "v.sql": "create view v as select * from b" }, ...steps], location);
      const runs = await store.read({}, (_, history) => history.runs());
      const state = { runs, now: await picture(store), past: (await picture(store, { asOf: day(3) })).edges };
      await store.close();
      return state;
    };
    const property = fc.asyncProperty(deliveries, async ([events, shuffled]) => {
      expect(await stateOf(shuffled.map((each) => [each]))).toEqual(await stateOf([events], ":memory:"));
    });
    await fc.assert(property, SEARCH);
  });
});
