import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { onBothStores } from "../store/support.js";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { at, deliver, FILES, past, run, setHour, shop } from "./shop.js";

const GONE = 'column "discount" does not exist';
const LEFT = "id:int city:text";
const dropped = () => [run("raw.orders", 0, { columns: LEFT }), run("stg.orders", 0, { columns: LEFT })];
const asPredicted = () => [
  ...dropped(),
  run("mart.revenue", 0, { fails: GONE }),
  run("mart.digest", 0),
  run("mart.cities", 0),
];
const ALL = "digest revenue stg";
const hidden = (day, options) => run("ops.audit", day, { reads: ["raw.orders"], ...options });
const rebuilt = (rows) =>
  ["raw.orders", "stg.orders", "mart.revenue", "mart.digest", "mart.cities"].map((name) =>
    run(name, 0, { rows }),
  );

const cases = [
  { name: "nothing has happened", after: [], expected: { verdict: "waiting", notSeen: ALL } },
  {
    name: "runs go on, and the column is still there",
    after: rebuilt(1050),
    expected: { verdict: "waiting", notSeen: ALL },
  },
  { name: "all goes as predicted", after: asPredicted(), expected: { verdict: "verified", seen: ALL } },
  {
    name: "the consumers have yet to run",
    after: dropped(),
    expected: { verdict: "waiting", seen: "stg", notSeen: "cities digest revenue" },
  },
  {
    name: "a run before its input was rebuilt shows nothing",
    after: [...dropped(), run("mart.revenue", 0, { hour: 1.5 }), run("mart.cities", 0)],
    expected: { verdict: "waiting", seen: "stg", notSeen: "digest revenue" },
  },
  {
    name: "a consumer was mended in time",
    after: [...dropped(), ...["mart.revenue", "mart.digest", "mart.cities"].map((name) => run(name, 0))],
    expected: { verdict: "verified", seen: "stg", spared: "digest revenue" },
  },
  {
    name: "a failure that lists no output belongs to its job's dataset",
    after: [
      ...dropped(),
      run("mart.revenue", 0, { fails: GONE, reads: [], writes: false }),
      ...asPredicted().slice(3),
    ],
    expected: { verdict: "verified", seen: ALL },
  },
  {
    name: "a predicted failure that has another cause is no evidence",
    after: [...dropped(), run("mart.revenue", 0, { fails: "Connection refused" }), ...asPredicted().slice(3)],
    expected: { verdict: "inconclusive", seen: "digest stg", unexplained: "revenue" },
  },
  {
    name: "nor is one that was there before",
    before: [run("mart.revenue", -1, { hour: 20, fails: "division by zero" })],
    after: [...dropped(), run("mart.revenue", 0, { fails: "division by zero" }), ...asPredicted().slice(3)],
    expected: { verdict: "inconclusive", seen: "digest stg", earlier: "revenue" },
  },
  {
    name: "a consumer that was to go on running fails",
    after: [dropped()[0], run("stg.orders", 0, { fails: GONE })],
    expected: { verdict: "differs", worse: "stg", notSeen: "cities digest revenue" },
  },
  {
    name: "what waits for it is seen to be held up once it is overdue",
    hour: 17,
    after: [dropped()[0], run("stg.orders", 0, { fails: GONE })],
    expected: { verdict: "differs", worse: "stg", seen: "digest", notSeen: "cities revenue" },
  },
  {
    name: "a reader that lineage did not know fails",
    after: [...asPredicted(), hidden(0, { fails: GONE })],
    expected: { verdict: "differs", seen: ALL, unpredicted: "audit" },
  },
  {
    name: "so does one that writes nothing",
    after: [...asPredicted(), hidden(0, { fails: "", writes: false })],
    expected: { verdict: "differs", seen: ALL, unpredicted: "audit" },
  },
  {
    name: "a job that declares no input names the table and the column",
    before: [hidden(-1, { reads: [] })],
    after: [...asPredicted(), hidden(0, { reads: [], fails: "column orders.discount does not exist" })],
    expected: { verdict: "differs", seen: ALL, unpredicted: "audit" },
  },
  {
    name: "what reads a missed consumer is missed too",
    after: [
      ...asPredicted(),
      hidden(0, { fails: GONE }),
      run("ops.summary", 0, { reads: ["ops.audit"], hour: 9, fails: GONE }),
    ],
    expected: { verdict: "differs", seen: ALL, unpredicted: "audit summary" },
  },
  {
    name: "a reader judged unaffected names the column",
    after: [...asPredicted().slice(0, 4), run("mart.cities", 0, { fails: GONE })],
    expected: { verdict: "differs", seen: ALL, unpredicted: "cities" },
  },
  {
    name: "the error comes before any schema shows the drop",
    after: [hidden(0, { fails: GONE })],
    expected: { verdict: "differs", notSeen: `cities ${ALL}`, unpredicted: "audit" },
  },
  {
    name: "a reader judged unaffected fails in other words",
    after: [...asPredicted().slice(0, 4), run("mart.cities", 0, { fails: "bad discounted_city" })],
    expected: { verdict: "inconclusive", seen: ALL, unexplained: "cities" },
  },
  {
    name: "a reader that was failing before is not blamed",
    before: [run("mart.cities", -1, { hour: 20, fails: "" })],
    after: [...asPredicted().slice(0, 4), run("mart.cities", 0, { fails: "" })],
    expected: { verdict: "verified", seen: ALL, earlier: "cities" },
  },
  {
    name: "nor one whose test was failing",
    before: [run("mart.cities", -1, { hour: 20, test: false })],
    after: [...asPredicted().slice(0, 4), run("mart.cities", 0, { test: false })],
    expected: { verdict: "verified", seen: ALL, earlier: "cities" },
  },
  {
    name: "nor one that ran well first",
    after: [...asPredicted(), hidden(0), hidden(3, { fails: "" })],
    expected: { verdict: "verified", seen: ALL },
  },
  {
    name: "nor one with no link, though its error has the column's name",
    after: [...asPredicted(), run("mart.people", 0, { fails: GONE })],
    expected: { verdict: "verified", seen: ALL },
  },
  {
    name: "new values show in row counts",
    plan: ["raw.orders", "rows"],
    after: rebuilt(400),
    expected: { verdict: "verified", seen: `cities ${ALL}` },
  },
  {
    name: "the usual growth shows nothing",
    plan: ["raw.orders", "rows"],
    after: rebuilt(1050),
    expected: { verdict: "waiting", notSeen: `cities ${ALL}` },
  },
  {
    name: "a backfill is not verified by the nightly runs alone",
    plan: ["raw.orders", "backfill"],
    after: rebuilt(1050),
    expected: { verdict: "inconclusive", seen: `cities ${ALL}` },
  },
  {
    name: "a backfill at a given time is, once all is rebuilt",
    plan: ["raw.orders", "backfill"],
    appliedAt: at(0, 1),
    after: rebuilt(1050),
    expected: { verdict: "verified", seen: `cities ${ALL}` },
  },
  {
    name: "a given time is no evidence by itself",
    plan: ["mart.people", "values"],
    appliedAt: at(0, 1),
    after: [],
    expected: { verdict: "inconclusive" },
  },
  {
    name: "an unknown reader's test begins to fail",
    plan: ["raw.orders", "rows"],
    before: [hidden(-1, { reads: [], test: true })],
    after: [...rebuilt(400), hidden(0, { test: false })],
    expected: { verdict: "differs", seen: `cities ${ALL}`, unpredicted: "audit" },
  },
  {
    name: "a consumer that reports no runs is not waited for",
    files: { "view.sql": "create view mart.saving as select saved from mart.revenue" },
    after: asPredicted(),
    expected: { verdict: "inconclusive", seen: ALL, unmeasured: "saving" },
  },
  {
    name: "nor one that ran after the change with nothing to compare",
    plan: ["raw.orders.discount", "values"],
    appliedAt: at(0, 1),
    after: rebuilt(1050),
    expected: { verdict: "inconclusive", unmeasured: ALL },
  },
  {
    name: "blind spots keep a plan from being verified",
    files: { "broken.sql": "do $$ begin execute 'select * from ' || current_user; end $$" },
    plan: ["mart.people", "rows"],
    after: [run("mart.people", 0, { rows: 1 })],
    expected: { verdict: "inconclusive" },
  },
];

test("a rescan of changed code is no evidence that the change was made", async () => {
  const { knockon, folder } = await shop();
  await knockon.plan("raw.orders.city", { change: "drop" });
  writeInto(folder, { "raw.sql": "create table raw.orders (id int, discount int)" });
  await knockon.scan(["."], { dialect: "postgres" });
  const { verdict, changes, seen } = await knockon.verify();
  expect([verdict, changes[0].appliedAt, seen]).toEqual(["waiting", undefined, []]);
});

test("a type changes between two events, and not between code and an event", async () => {
  const { knockon } = await shop();
  await knockon.plan("raw.orders.discount", { change: "type" });
  const typed = (day, type) => run("raw.orders", day, { columns: `id:int4 discount:${type} city:text` });
  await deliver(knockon, [typed(0, "int4"), typed(1, "numeric")]);
  expect((await knockon.verify()).changes[0]).toMatchObject({
    appliedAt: at(1, 1),
    evidence: [expect.stringContaining("discount went from int4 to numeric")],
  });
});

test("whoever runs queries is listed, and neither rebuilt nor waited for", async () => {
  const { knockon } = await shop();
  await knockon.ingest(past(5));
  const impact = await knockon.impact("raw.orders.discount", { change: "drop" });
  const reader = { ...impact.affected[0], kind: "query", dataset: "reader:analyst", path: [] };
  const changes = [
    { namespace: reader.namespace, dataset: "shop.raw.orders", column: "discount", change: "drop" },
  ];
  const plan = await knockon.planCheck({
    ...impact,
    affected: [...impact.affected, reader],
    changes,
    base: { name: "main" },
  });
  expect(JSON.stringify([plan.rebuild, plan.rollback])).not.toContain("reader:");
  await deliver(knockon, asPredicted());
  expect(await knockon.verify()).toMatchObject({
    verdict: "inconclusive",
    notSeen: [],
    unmeasured: [{ dataset: "reader:analyst" }],
  });
});

onBothStores((newLocation) => {
  test("a plan is kept, verified, and its defect recorded once", async () => {
    const knockon = await open({ cwd: scratchFolder(FILES), db: await newLocation() });
    onTestFinished(() => knockon.close());
    await knockon.scan(["."], { dialect: "postgres" });
    await knockon.ingest(past(7));
    const plan = await knockon.plan("raw.orders.discount", { change: "drop" });
    expect([await knockon.savedPlan(plan.id), plan.window.known]).toEqual([plan, true]);
    await deliver(knockon, [...asPredicted(), hidden(0, { fails: GONE })]);
    const { seen, unpredicted } = await knockon.verify();
    await knockon.verify();
    expect([seen.length, unpredicted.map(short)]).toEqual([3, ["audit"]]);
    expect((await knockon.defects({ plan: plan.id })).items).toEqual(unpredicted);
    expect((await knockon.defects({ incident: plan.id })).items).toEqual([]);
  });
});

const LISTS = ["seen", "notSeen", "unmeasured", "spared", "worse", "unpredicted", "unexplained", "earlier"];
const short = ({ dataset }) => (dataset.includes("stg") ? "stg" : dataset.split(".").at(-1));

test.each(cases)(
  "$name",
  async ({
    files,
    before = [],
    plan = ["raw.orders.discount", "drop"],
    after,
    appliedAt,
    hour = 12,
    expected,
  }) => {
    setHour(hour);
    const { knockon } = await shop(files);
    await deliver(knockon, [...past(5), ...before]);
    const { id } = await knockon.plan(plan[0], { change: plan[1] });
    await deliver(knockon, after);
    const result = await knockon.verify(id, { appliedAt });
    const lists = LISTS.map((list) => [list, result[list].map(short).sort().join(" ")]);
    expect({ verdict: result.verdict, ...Object.fromEntries(lists.filter(([, names]) => names)) }).toEqual(
      expected,
    );
    for (const list of LISTS) for (const { evidence } of result[list]) expect(evidence).not.toEqual([]);

    await knockon.verify(id, { appliedAt });
    const recorded = (await knockon.defects({ plan: id })).items;
    expect(recorded).toHaveLength(result.unpredicted.length);
    expect(recorded).toEqual(expect.arrayContaining(result.unpredicted));
  },
);
