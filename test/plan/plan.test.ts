import { expect, test } from "vitest";
import { quietestWindow } from "../../src/analysis/plan/window.js";
import { command } from "../support/command.js";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { at, deliver, FILES, past, run, shop } from "./shop.js";

const stepsOf = (steps) =>
  steps.map(
    ({ action, datasets }) => `${action} ${datasets.map(({ dataset }) => dataset.slice(5)).join(" ")}`,
  );

test("a plan holds consumers by tier, with their owners and their state", async () => {
  const { knockon } = await shop();
  const good = run("mart.revenue", -1, { hour: 20, test: true });
  await knockon.ingest([...past(3), good, run("mart.revenue", -1, { hour: 21, fails: "" })]);
  const plan = await knockon.plan("raw.orders.discount", { change: "drop" });
  expect(
    plan.consumers.map(({ tier, dataset, effect, owners }) => `${tier} ${dataset} ${effect} ${owners}`),
  ).toEqual([
    "critical shop.mart.revenue breaks finance",
    "important shop.mart.digest blocked marketing",
    "informational shop.stg.orders changes ",
  ]);
  expect(plan.consumers[0].status).toMatchObject({
    lastSuccess: { id: good.run.runId },
    quality: { result: "pass" },
  });
  expect(plan.changes).toMatchObject([{ column: "discount", change: "drop", status: { schemaVersion: 1 } }]);
  expect(plan.notify[0]).toMatchObject({ owner: "finance", contacts: { email: "finance@example.com" } });
  expect(plan.unaffected).toMatchObject([{ dataset: "shop.mart.cities" }]);
  expect(plan.checklist.join("\n")).toMatch(/mend shop.mart.revenue[\s\S]*revenue is already in trouble/);
  expect(await knockon.savedPlan()).toEqual(plan);
  await expect(knockon.verify("nothing")).rejects.toMatchObject({ code: "unknown-plan" });
});

test.each([
  ["values", "apply"],
  ["backfill", "backfill"],
  ["rollback", "restore"],
])("for %s, each dataset is rebuilt after all that it reads", async (change, action) => {
  const { knockon } = await shop();
  const { rebuild, rollback } = await knockon.plan("raw.orders", { change });
  const downstream = ["rebuild mart.cities stg.orders", "rebuild mart.revenue", "rebuild mart.digest"];
  expect(stepsOf(rebuild)).toEqual([`${action} raw.orders`, ...downstream]);
  expect(stepsOf(rollback)).toEqual([
    "pause mart.digest mart.revenue stg.orders mart.cities",
    "restore raw.orders",
    ...downstream,
  ]);
});

test("a cycle is ordered from the change", async () => {
  const { knockon } = await shop({
    "back.sql": "insert into raw.orders select 1, saved, 'x' from mart.digest",
  });
  const { rebuild } = await knockon.plan("stg.orders", { change: "backfill" });
  expect(stepsOf(rebuild).join()).toBe(
    "backfill stg.orders,rebuild mart.revenue,rebuild mart.digest,rebuild raw.orders,rebuild mart.cities",
  );
});

test("the window allows for reads of the plan's datasets, and not for other runs", async () => {
  const { knockon } = await shop();
  const daily = (make) => Array.from({ length: 8 }, (_, index) => make(-1 - index));
  await knockon.ingest([
    ...past(8),
    ...daily((day) => run("export", day, { reads: ["mart.digest"], writes: false, hour: 9 })),
    ...daily((day) => run("mart.people", day, { hour: 11 })),
  ]);
  const { window } = await knockon.plan("raw.orders");
  expect(window).toMatchObject({ known: true, startHour: 10, runs: 0, observed: { days: 8, runs: 48 } });
});

/** From Monday 3 March 2025, a run of `length` hours at each hour that `when` accepts. */
function timetable(days, when, length = 0) {
  const time = (hour) => new Date(Date.UTC(2025, 2, 3, hour)).toISOString();
  return Array.from({ length: days * 24 }, (_, hour) => hour)
    .filter((hour) => when(hour % 24, Math.floor(hour / 24) % 7))
    .map((hour) => ({ createdAt: time(hour), updatedAt: time(hour + length) }));
}

test.each([
  ["no runs", [], { known: false, reason: expect.stringMatching(/Too little history.*no run/) }],
  ["six busy days", timetable(6, () => true), { known: false, reason: expect.stringMatching(/only 6/) }],
  ["a nightly run", timetable(7, (hour) => hour === 2), { startHour: 3, next: "2025-04-02T03:00:00.000Z" }],
  ["a long run over midnight", timetable(7, (hour) => hour === 20, 9), { startHour: 6, runs: 0 }],
  ["the longer of two lulls", timetable(7, (hour) => hour === 2 || hour === 8), { startHour: 9 }],
  ["no lull", timetable(7, () => true), { known: true, runs: 14 }],
  [
    "hourly runs on working days",
    timetable(21, (_, day) => day < 5),
    { weekday: "Saturday", startHour: 0, runs: 0, next: "2025-04-05T00:00:00.000Z" },
  ],
])("the quietest window with %s", (_, runs, expected) => {
  expect(quietestWindow(runs, [], 0, "2025-04-01T12:30:00.000Z")).toMatchObject(expected);
});

/** Four weeks of a query log, with this many reads in each hour. */
function logged(reads) {
  const byHour = Array.from({ length: 168 }, (_, hour) => reads(hour % 24, Math.floor(hour / 24)));
  return [{ byHour, window: { from: "2025-03-03T00:00:00.000Z", to: "2025-03-31T00:00:00.000Z", days: 28 } }];
}

test.each([
  ["office hours alone", [], (hour) => (hour >= 8 && hour < 18 ? 50 : 0), { startHour: 18, reads: 0 }],
  ["reads all day but Sunday", [], (_, day) => (day === 6 ? 0 : 9), { weekday: "Sunday", startHour: 0 }],
  [
    "a nightly run that thousands of reads do not drown",
    timetable(7, (hour) => hour === 2),
    (hour) => ({ 2: 0, 3: 0, 21: 100, 22: 100 })[hour] ?? 1000,
    { startHour: 21, runs: 0, reads: 1400 },
  ],
])("the quietest window with %s", (_, runs, reads, expected) => {
  expect(quietestWindow(runs, logged(reads), 0, "2025-04-01T12:30:00.000Z")).toMatchObject(expected);
});

test("from the command line: plan, list, verify, defects", async () => {
  const { knockon, folder } = await shop();
  const title = "Tidy | <b>up</b> @all";
  const args = ["plan", "orders.city", "--change", "drop", "--title", title, "--format", "markdown"];
  expect(await command(folder, args)).toMatchObject({ code: 2, stderr: expect.stringMatching(/raw.orders/) });
  const planned = await command(folder, args.with(1, "raw.orders.discount"));
  expect(planned.stdout).toContain("| critical | breaks | `shop.mart.revenue` | finance |");
  expect(planned.stdout).toContain("Too little history");
  expect(planned.stdout).not.toMatch(/<b>|@all/);
  const [{ id }] = JSON.parse((await command(folder, ["plans", "--json"])).stdout).items;
  expect((await command(folder, ["plans", id])).stdout).toMatch(/CRITICAL\n {2}breaks +shop.mart.revenue/);
  expect(await command(folder, ["verify"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("waiting"),
  });

  await deliver(knockon, [run("ops.audit", 0, { reads: ["raw.orders"], fails: "no discount" })]);
  const verified = await command(folder, ["verify", id, "--applied-at", at(0, 0)]);
  expect(verified).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/not predicted.*\n {2}shop.ops.audit/),
  });
  expect((await command(folder, ["defects"])).stdout).toContain("shop.ops.audit depends on shop.raw.orders");
});

test("a plan from a base needs no earlier scan, and is verified as any other", async () => {
  const [base, folder] = [scratchFolder(FILES), scratchFolder(FILES)];
  const plan = (...more) => command(folder, ["plan", "--base", base, "--dialect", "postgres", ...more]);
  expect(await plan()).toMatchObject({ code: 2, stderr: expect.stringContaining("Nothing has changed") });
  expect(await plan("--change", "drop")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--change"),
  });
  writeInto(folder, { "stg.sql": `${FILES["stg.sql"]} where city <> 'Test'` });
  const { changes, rebuild, digest } = JSON.parse((await plan("--json")).stdout);
  expect([changes, digest]).toMatchObject([
    [{ dataset: "shop.stg.orders", change: "rows" }],
    expect.any(String),
  ]);
  expect(stepsOf(rebuild)).toEqual(["apply stg.orders", "rebuild mart.revenue", "rebuild mart.digest"]);

  const after = ["stg.orders", "mart.revenue", "mart.digest"].map((name) => run(name, 0, { rows: 400 }));
  writeInto(folder, { "runs.json": JSON.stringify([...past(5), ...after]) });
  await command(folder, ["scan", "runs.json"]);
  expect(JSON.parse((await command(folder, ["verify", "--json"])).stdout)).toMatchObject({
    verdict: "verified",
  });
});
