import { expect, test } from "vitest";
import { covers, overlap } from "../../src/analysis/cause/partitions.js";
import { onBothStores } from "../store/support.js";
import { days, part, project, ran } from "./support.js";

const order = ({ runs }) =>
  runs.map(({ step, runId, certainty }) => `${step} ${runId}${certainty === "exact" ? "" : "?"}`);
const version = (name, datasetVersion) => ({ name, facets: { version: { datasetVersion } } });

onBothStores((newLocation) => {
  test("a bad run reaches the runs before the next load, and a diamond is rerun in order", async () => {
    const events = days(3, (day) => [
      ran("load", day, "01:00", [], ["raw"]),
      ran("left", day, "02:00", ["raw"], ["l"]),
      ran("right", day, "02:30", ["l"], ["r"]),
      ran("join", day, "03:00", ["raw", "r"], ["mart"]),
      day === 1 && ran("monthly", day, "04:00", ["raw"], ["report"]),
    ]);
    const { knockon } = await project({ events, db: await newLocation() });
    const result = await knockon.reruns({ run: "load 2" });
    expect(order(result)).toEqual(["1 left 2", "2 right 2", "3 join 2"]);
    expect(result.runs.every(({ replaced }) => replaced)).toBe(true);
    expect(result.affected.map(({ dataset }) => dataset).sort()).toEqual(["l", "mart", "r"]);
    expect(result.gaps.map(({ code }) => code)).toContain("assumed-overwrite");
    expect((await knockon.reruns({ run: "load 3" })).runs.some(({ replaced }) => replaced)).toBe(false);
  });
});

test("a partition reaches those that read it, whenever they ran", async () => {
  const range = {
    type: "compare",
    comparison: "GREATER_EQUAL_THAN",
    left: { field: "day" },
    right: { value: "2024-05-02" },
  };
  const events = [
    ...days(3, (day) => [
      ran("load", day, "01:00", [], [part("raw", day)]),
      ran("stage", day, "02:00", [part("raw", day)], [part("staged", day)]),
    ]),
    ran("backfill", 9, "01:00", [part("staged", 2)], [part("mart", 2)]),
    ran(
      "window",
      4,
      "01:00",
      [{ name: "staged", inputFacets: { subset: { inputCondition: range } } }],
      ["recent"],
    ),
    ran("whole", 4, "01:00", ["staged"], ["all"]),
  ];
  const { knockon } = await project({ events });
  for (const partition of ["day=2024-05-02", "2024-05-02"])
    expect(order(await knockon.reruns({ asset: "raw", partition }))).toEqual([
      "1 stage 2",
      "2 whole 4?",
      "2 window 4",
      "2 backfill 9",
    ]);
  expect(order(await knockon.reruns({ asset: "raw", partition: "day=2024-05-01" }))).toEqual([
    "1 stage 1",
    "2 whole 4?",
  ]);
  await expect(knockon.reruns({ asset: "raw", partition: "day=2023-01-01" })).rejects.toThrow(
    /latest are: day=2024-05-01/,
  );
});

test("a version that a run names outranks the time at which it ran", async () => {
  const events = [
    ...days(3, (day) => ran("load", day, "01:00", [], [version("raw", `v${day}`)])),
    ran("pinned", 2, "05:00", [version("raw", "v1")], ["a"]),
    ran("travel", 9, "05:00", [version("raw", "v2")], ["b"]),
    ran("current", 3, "05:00", [version("raw", "v3")], ["c"]),
  ];
  const { knockon } = await project({ events });
  expect(order(await knockon.reruns({ asset: "raw", datasetVersion: "v2" }))).toEqual(["1 travel 9"]);
  expect(order(await knockon.reruns({ run: "load 2" }))).toEqual(["1 travel 9"]);
});

test("bad rows that were appended stay until the table is replaced", async () => {
  const code = { sql: { query: "insert into db.raw select 1 as a" } };
  const truncated = {
    name: "db.raw",
    facets: { lifecycleStateChange: { lifecycleStateChange: "OVERWRITE" } },
  };
  const events = days(4, (day, last) => [
    last ? ran("reload", day, "01:00", [], [truncated]) : ran("load", day, "01:00", [], ["db.raw"], { code }),
    ran("build", day, "02:00", ["db.raw"], ["db.mart"]),
  ]);
  expect(order(await (await project({ events })).knockon.reruns({ run: "load 2" }))).toEqual([
    "1 build 2",
    "1 build 3",
  ]);
});

test("a scheduler's run stands for its tasks, a failed reader spreads nothing, and a silent consumer is possible", async () => {
  const facets = { parent: { run: { runId: "dag 1" }, job: { namespace: "scheduler", name: "dag" } } };
  const events = [
    ran("dag", 1, "01:30", [], []),
    ran("load", 1, "01:00", [], ["db.raw"], { facets }),
    ran("stage", 1, "02:00", ["db.raw"], ["db.staged"], { type: "FAIL" }),
    ran("build", 1, "03:00", ["db.staged"], ["db.mart"]),
  ];
  const files = { "knockon.yml": "consumers: [{ name: board, reads: db.raw }]" };
  const result = await (await project({ events, files })).knockon.reruns({ run: "dag 1" });
  expect(order(result)).toEqual(["1 stage 1"]);
  expect(result.affected.map(({ dataset, effect }) => `${dataset} ${effect}`).sort()).toEqual([
    "board possible",
    "db.staged blocked",
  ]);
});

test("what is asked must be clear and known", async () => {
  const { knockon } = await project({
    events: [ran("load", 1, "01:00", [], ["raw"]), ran("read", 1, "02:00", ["raw"], [])],
  });
  await expect(knockon.reruns({ partition: "x" })).rejects.toThrow(/not clear which data/);
  await expect(knockon.reruns({ run: "nope" })).rejects.toThrow(/no run "nope"/);
  await expect(knockon.reruns({ run: "read 1" })).rejects.toThrow(/did not write any dataset/);
  await expect(knockon.reruns({ asset: "raw", datasetVersion: "7" })).rejects.toThrow(/report none/);
});

test.each([
  ["day=2024-05-01", "day=2024-05-01/shop=7", "yes"],
  ["day=2024-05-01/shop=1", "shop=7/day=2024-05-01", "no"],
  ["day=2024-05-01", "s3://lake/orders/day=2024-05-01/", "yes"],
  ["day=2024-05-01", "day>=2024-04-01 AND day<2024-05-01", "no"],
  ["hour=9", "hour<10", "yes"],
  ["day=2024-05-01", "region=eu", "unknown"],
  ["p20240501", "p20240502", "no"],
])("%s and %s overlap: %s", (a, b, expected) => {
  expect([overlap([a], [b]), overlap([b], [a])]).toEqual([expected, expected]);
});

test("a day replaces an hour of it, and an hour does not replace the day", () => {
  expect([covers("day=1", "day=1/hour=2"), covers("day=1/hour=2", "day=1")]).toEqual([true, false]);
});
