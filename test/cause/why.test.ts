import { describe, expect, test } from "vitest";
import { whyMarkdown } from "../../src/report/cause-markdown.js";
import { onBothStores } from "../store/support.js";
import { copying, WAREHOUSE, writeInto } from "../support/workspace.js";
import { at, days, part, project, ran, rows } from "./support.js";

const schema = (name, types) => ({
  name,
  facets: { schema: { fields: Object.entries(types).map(([field, type]) => ({ name: field, type })) } },
});
const nulls = (name, counts, rowCount = 1000) => ({
  name,
  inputFacets: {
    dataQualityMetrics: {
      rowCount,
      columnMetrics: Object.fromEntries(
        Object.entries(counts).map(([column, nullCount]) => [column, { nullCount }]),
      ),
    },
  },
});
const tested = (name, success, column = "id") => ({
  name,
  inputFacets: { dataQualityAssertions: { assertions: [{ assertion: "unique", column, success }] } },
});
const failure = (message) => ({ type: "FAIL", facets: { errorMessage: { message } } });

/** raw → staged → mart ← side, for five days. `change` gives other events in place of a job's. */
function chain(change, count = 5) {
  return days(count, (day, last) => {
    const usual = {
      load: ran("load", day, "01:00", [], [rows("raw", 1000 + day)]),
      side: ran("side", day, "01:05", [], [rows("side", 500)]),
      stage: ran("stage", day, "02:00", ["raw"], [rows("staged", 990 + day)]),
      build: ran("build", day, "03:00", ["staged", "side"], [rows("mart", 980 + day)]),
    };
    return Object.values({ ...usual, ...change(day, last) }).flat();
  });
}

const cases = [
  {
    name: "a drop in volume that everything downstream inherits",
    change: (day) =>
      day >= 4 && {
        load: ran("load", day, "01:00", [], [rows("raw", 100)]),
        stage: ran("stage", day, "02:00", ["raw"], [rows("staged", 99)]),
        build: ran("build", day, "03:00", ["staged", "side"], [rows("mart", 98)]),
      },
    expected: ["raw", "load 4", /fell to 100/],
  },
  {
    name: "a drop that begins in the middle",
    change: (day, last) =>
      last && {
        stage: ran("stage", day, "02:00", ["raw"], [rows("staged", 0)]),
        build: ran("build", day, "03:00", ["staged", "side"], [rows("mart", 0)]),
      },
    expected: ["staged", "stage 5", /fell to 0/],
  },
  {
    name: "a failure that lists no datasets",
    change: (day, last) => last && { load: ran("load", day, "01:00", [], [], failure("no such host")) },
    expected: ["raw", "load 5", /no such host/],
  },
  {
    name: "a failure that makes the next job fail",
    change: (day) =>
      day >= 4 && {
        load: ran("load", day, "01:00", [], ["raw"], failure("timeout")),
        stage: ran("stage", day, "02:00", ["raw"], ["staged"], failure("empty")),
      },
    expected: ["raw", "load 4", /2 times in a row/],
  },
  {
    name: "a run that never came",
    change: (_, last) => last && { load: [] },
    expected: ["raw", undefined, /missed its run|nothing new/],
  },
  {
    name: "a run that never came, which held up all after it",
    change: (_, last) => last && { load: [], stage: [], build: [] },
    at: at(5, "09:00"),
    expected: ["raw", undefined, /missed its run/],
  },
  {
    name: "a run that came after its consumer",
    change: (day, last) => last && { load: ran("load", day, "06:00", [], [rows("raw", 1005)]) },
    expected: ["raw", "load 5", /5 hours late/],
  },
  {
    name: "a late run that made the others late",
    change: (day, last) =>
      last && {
        load: ran("load", day, "07:00", [], ["raw"]),
        stage: ran("stage", day, "08:00", ["raw"], ["staged"]),
        build: ran("build", day, "09:00", ["staged", "side"], ["mart"]),
      },
    expected: ["raw", "load 5", /6 hours late/],
  },
  {
    name: "a run that never ends",
    change: (day, last) => last && { load: ran("load", day, "01:00", [], ["raw"], { type: "START" }) },
    expected: ["raw", "load 5", /not finished/],
  },
  {
    name: "a column that goes, and fails the next job",
    change: (day, last) => ({
      load: ran(
        "load",
        day,
        "01:00",
        [],
        [schema("raw", last ? { id: "int", ccy: "text" } : { id: "int", currency: "text" })],
      ),
      ...(last && { stage: ran("stage", day, "02:00", ["raw"], ["staged"], failure("no column currency")) }),
    }),
    expected: ["raw", "load 5", /currency was removed, and ccy was added/],
  },
  {
    name: "a change of type, with no other sign",
    change: (day) => ({
      load: ran("load", day, "01:00", [], [schema("raw", { amount: day > 3 ? "text" : "numeric" })]),
    }),
    expected: ["raw", "load 4", /numeric to text/],
  },
  {
    name: "new SQL, whose effect shows only further down",
    change: (day, last) => ({
      stage: ran("stage", day, "02:00", ["raw"], ["staged"], {
        code: {
          sql: {
            query: `insert into staged select * from raw where day = '2024-05-0${day}' ${last ? "and paid" : ""}`,
          },
        },
      }),
      ...(last && { build: ran("build", day, "03:00", ["staged", "side"], [rows("mart", 200)]) }),
    }),
    expected: ["staged", "stage 5", /SQL of stage changed/],
  },
  {
    name: "new Python",
    change: (day, last) => ({
      stage: ran("stage", day, "02:00", ["raw"], ["staged"], {
        code: { sourceCode: { language: "python", sourceCode: `run(${last})` } },
      }),
    }),
    expected: ["staged", "stage 5", /code of stage changed/],
  },
  {
    name: "tests that run last, and in the wrong order",
    change: (day, last) => ({
      tests: ["mart", "staged", "raw"].map((name, index) =>
        ran(`test ${name}`, day, `04:0${index}`, [tested(name, !last)], []),
      ),
    }),
    expected: ["raw", "load 5", /unique on id failed/],
  },
  {
    name: "nulls that a profiler finds, despite a retried failure and a release elsewhere",
    change: (day, last) => ({
      side: [
        last && ran("side", day, "00:55", [], ["side"], { ...failure("reset"), id: "first try" }),
        ran("side", day, "01:05", [], [rows("side", 500)], {
          code: { sourceCodeLocation: { version: last ? "b" : "a" } },
        }),
      ],
      profile: ran(
        "profile",
        day,
        "05:00",
        ["raw", "staged", "mart"].map((name) => nulls(name, { currency: last ? 400 : day })),
        [],
      ),
    }),
    expected: ["raw", "load 5", /null rate of currency rose to 40%/],
  },
];

test.each(cases)("$name", async ({ change, at: time, expected: [dataset, runId, evidence] }) => {
  const { knockon } = await project({ events: chain(change) });
  const why = await knockon.why("mart", { at: time });
  expect([why.causes[0].dataset, why.causes[0].runId]).toEqual([dataset, runId]);
  expect(why.causes[0].evidence.join("\n")).toMatch(evidence);
  expect(why.causes[0].inheritedFrom).toBeUndefined();
  expect(why.causes.slice(1).filter((cause) => !cause.inheritedFrom && cause.dataset !== "side")).toEqual([]);
});

describe("no false alarm", () => {
  const weekday = (day) => day % 7 !== 4 && day % 7 !== 5;
  test.each([
    ["steady runs, long ago", chain(() => ({}))],
    [
      "a failure that was retried in time",
      chain(
        (day, last) =>
          last && { retry: ran("load", day, "00:50", [], ["raw"], { ...failure("reset"), id: "first try" }) },
      ),
    ],
    [
      "an old failure",
      chain((day) => day === 2 && { load: ran("load", day, "01:00", [], ["raw"], failure("reset")) }, 8),
    ],
    [
      "dates in SQL",
      chain((day) => ({
        stage: ran("stage", day, "02:00", ["raw"], ["staged"], {
          code: { sql: { query: `insert into staged select * from raw where day = '2024-05-0${day}'` } },
        }),
      })),
    ],
    [
      "quiet weekends",
      chain((day) => ({ load: ran("load", day, "01:00", [], [rows("raw", weekday(day) ? 1000 : 300)]) }), 18),
    ],
    ["a job that rests at weekends", chain((day) => !weekday(day) && { load: [] }, 19)],
    [
      "steady growth",
      chain(
        (day) => ({ load: ran("load", day, "01:00", [], [rows("raw", Math.round(1000 * 1.1 ** day))]) }),
        20,
      ),
    ],
    [
      "a rerun by hand",
      chain(
        (day, last) =>
          last && { again: ran("stage", day, "02:30", ["raw"], [rows("staged", 995)], { id: "again" }) },
      ),
    ],
  ])("%s", async (_, events) => {
    const why = await (await project({ events })).knockon.why("mart");
    expect(why).toMatchObject({ verdict: "nothing-unusual", causes: [], noEvidence: [] });
    expect(why.healthy.map(({ dataset }) => dataset)).toEqual(["mart", "side", "staged", "raw"]);
  });

  test("too little history is not enough evidence", async () => {
    const events = chain((day, last) => last && { load: ran("load", day, "01:00", [], [rows("raw", 3)]) }, 2);
    const why = await (await project({ events })).knockon.why("mart");
    expect(why).toMatchObject({ verdict: "not-enough-evidence", causes: [], healthy: [] });
    expect(why.gaps[0].message).toContain("not enough evidence");
  });
});

test("a column is traced by column, past louder trouble in columns that it does not use", async () => {
  const events = days(5, (day, last) => [
    ran(
      "profile",
      day,
      "01:00",
      [
        nulls("db.orders", { amount: last ? 200 : 0, note: 0 }),
        nulls("db.users", { name: 0, phone: last ? 1000 : 0 }),
      ],
      [],
    ),
    ran(
      "build",
      day,
      "02:00",
      ["db.orders", "db.users"],
      [copying("db.mart", { total: "db.orders.amount", name: "db.users.name", phone: "db.users.phone" })],
    ),
  ]);
  const { knockon } = await project({ events });
  const names = async (asset) =>
    (await knockon.why(asset)).causes.map(({ dataset, columns }) => `${dataset}.${columns}`);
  expect(await names("mart.total")).toEqual(["db.orders.amount"]);
  expect(await names("mart.phone")).toEqual(["db.users.phone"]);
  expect(await names("mart.name")).toEqual([]);
});

test("a partition that was read and never written", async () => {
  const events = days(3, (day, last) => [
    !last && ran("load", day, "01:00", [], [part("raw", day)]),
    ran("build", day, "02:00", [part("raw", day)], [part("mart", day)]),
  ]);
  const why = await (await project({ events })).knockon.why("mart");
  expect(why.timeline).toMatchObject([{ dataset: "raw", kind: "partition", partition: "day=2024-05-03" }]);
});

test.each([
  ["the same day", 0, [{ dataset: "raw", kind: "partition", partition: "day=2024-05-06" }]],
  ["the next day, which it never finds", 1, []],
])(
  "a hole in the partitions, under a job that names no input partition and writes %s",
  async (_, ahead, timeline) => {
    const events = days(6, (day, last) => [
      ran("load", day, "01:00", [], [part("raw", last ? day - 1 : day)]),
      ran("build", day, "02:00", ["raw"], [part("mart", day + ahead)]),
    ]);
    expect((await (await project({ events })).knockon.why("mart")).timeline).toMatchObject(timeline);
  },
);

test("a cycle ends, and blames where the trouble came in", async () => {
  const events = days(5, (day, last) => [
    ran("load", day, "01:00", [], [rows("raw", last ? 10 : 900)]),
    ran("a", day, "02:00", ["raw", "b", "a"], [rows("a", last ? 10 : 900)]),
    ran("b", day, "03:00", ["a"], [rows("b", last ? 10 : 900)]),
  ]);
  expect((await (await project({ events })).knockon.why("b")).causes[0].dataset).toBe("raw");
});

test("a scan that finds new logic is evidence for the columns that it changed", async () => {
  const sql = (factor) =>
    `create table raw (a int, b int); create table mart as select a * ${factor} as a, b from raw;`;
  const { knockon, folder } = await project({ files: { "mart.sql": sql(1) } });
  expect((await knockon.why("mart.a")).verdict).toBe("not-enough-evidence");
  writeInto(folder, { "mart.sql": sql(100) });
  await knockon.scan(["."], { dialect: "postgres" });
  expect((await knockon.why("mart.a")).causes[0].evidence[0]).toMatch(
    /mart.sql changed, and with it how a is/,
  );
  expect((await knockon.why("mart.b")).causes).toEqual([]);
});

test("a question about a time before the first scan follows the scanned code", async () => {
  const files = {
    "mart.sql": "create table db.mart as select a from db.raw",
    "knockon.yml": `namespace: ${WAREHOUSE}`,
  };
  const events = [
    ran("load", 1, "01:00", [], ["db.raw"], failure("full disk")),
    ran("load", 2, "01:00", [], ["db.raw"]),
  ];
  const why = await (await project({ files, events })).knockon.why("mart.a", { at: at(1, "12:00") });
  expect(why.causes[0].runId).toBe("load 1");
  expect(why.gaps.map(({ code }) => code)).toContain("later-lineage");
});

test("a pipeline that has just stopped is judged against the present", async () => {
  const ago = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
  const events = days(5, (day) => [
    { ...ran("load", day, "01:00", [], ["raw"]), eventTime: ago(31 + 24 * (5 - day)) },
    { ...ran("build", day, "02:00", ["raw"], ["mart"]), eventTime: ago(30 + 24 * (5 - day)) },
  ]);
  const why = await (await project({ events })).knockon.why("mart");
  expect(why.timeline.map(({ dataset, kind }) => `${dataset} ${kind}`)).toEqual([
    "raw missing",
    "mart missing",
  ]);
  expect(why.causes[0].dataset).toBe("raw");
});

test("odd metrics are passed over, and text from events stays text in Markdown", async () => {
  const metrics = [
    { columnMetrics: { a: null, b: 3, c: { nullCount: "x" } } },
    { rowCount: 0, columnMetrics: { a: { nullCount: 0, sum: 0 } } },
    { rowCount: -1, columnMetrics: "none" },
  ];
  const events = chain((day, last) => ({
    profile: ran(
      "profile",
      day,
      "05:00",
      [{ name: "raw", inputFacets: { dataQualityMetrics: metrics[day % 3] } }],
      [],
    ),
    ...(last && { load: ran("load", day, "01:00", [], ["raw"], failure("<img src=x>\n# [a](b) @all")) }),
  }));
  const markdown = [...whyMarkdown(await (await project({ events })).knockon.why("mart"))].join("");
  expect(markdown).toContain("&#60;img src=x&#62; # \\[a\\](b) @&#8203;all");
});

test("--since leaves out trouble that was over by then, and says so", async () => {
  const events = chain((day) => day === 4 && { load: ran("load", day, "01:00", [], [rows("raw", 7)]) });
  const { knockon } = await project({ events });
  const why = (since) => knockon.why("mart", { asOf: at(5, "01:45"), since });
  expect((await why(at(4, "12:00"))).causes[0]?.runId).toBe("load 4");
  const narrowed = await why(at(5, "01:40"));
  expect(narrowed.causes).toEqual([]);
  expect(narrowed.gaps.map(({ code }) => code)).toContain("narrowed-view");
});

onBothStores((newLocation) => {
  test("--at sees only what had happened by then", async () => {
    const events = chain((day) => day === 5 && { load: ran("load", day, "01:00", [], [rows("raw", 7)]) }, 9);
    const { knockon } = await project({ events, db: await newLocation() });
    const first = async (time) => (await knockon.why("mart", { at: time })).causes[0]?.runId;
    expect([await first(at(4, "12:00")), await first(at(5, "12:00")), await first(undefined)]).toEqual([
      undefined,
      "load 5",
      undefined,
    ]);
  });
});
