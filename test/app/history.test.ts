import { expect, test } from "vitest";
import { copying, runEvent, runId, scanned } from "../support/workspace.js";

const names = ({ affected }) => affected.map(({ dataset }) => dataset).sort();
const checks = {
  dataQualityAssertions: { assertions: [{ assertion: "not_null", column: "p", success: false }] },
};

async function week() {
  const { knockon } = await scanned({});
  const stage = (sources, options) =>
    runEvent("daily.stage", ["d.s.src"], [copying("d.s.a", sources)], options);
  const { refused } = await knockon.ingest([
    stage({ p: "d.s.src.x" }, { run: 1, time: "2024-05-01T06:00:00Z" }),
    runEvent("daily.publish", ["d.s.a"], ["d.s.b"], { run: 2, time: "2024-05-02T06:00:00Z" }),
    stage({ p: "d.s.src.x", q: "d.s.src.y" }, { run: 3, time: "2024-05-03T06:00:00Z" }),
    runEvent("daily.check", [{ name: "d.s.a", facets: checks }], [], {
      run: 4,
      time: "2024-05-04T06:00:00Z",
    }),
    runEvent("trial", ["d.s.src"], ["d.s.c"], { run: 5, type: "FAIL", time: "2024-05-05T06:00:00Z" }),
  ]);
  expect(refused).toEqual([]);
  return knockon;
}

test.each([
  [{}, ["d.s.a", "d.s.b", "d.s.c"], 0],
  [{ asOf: "2024-05-01T08:00+01" }, ["d.s.a"], 0],
  [{ asOf: new Date("2024-05-03") }, ["d.s.a", "d.s.b"], 0],
  [{ since: "2024-05-03" }, ["d.s.a", "d.s.c"], 1],
  [{ confirmedOnly: true }, ["d.s.a", "d.s.b"], 1],
])("impact with %j", async (view, expected, warnings) => {
  const impact = await (await week()).impact("src", { change: "late", ...view });
  expect(names(impact)).toEqual(expected);
  expect(impact.gaps.filter(({ code }) => code === "narrowed-view")).toHaveLength(warnings);
});

test("impact and show give the last success, the quality and the schema's version", async () => {
  const knockon = await week();
  const status = {
    lastSuccess: { id: runId(3), at: "2024-05-03T06:00:00.000Z" },
    quality: { result: "fail", passed: 0, total: 1 },
    schemaVersion: 2,
  };
  const { affected } = await knockon.impact("src.x");
  expect(affected.find(({ dataset }) => dataset === "d.s.a").status).toMatchObject(status);
  const shown = await knockon.show("a");
  expect(shown.status).toMatchObject(status);
  expect(shown.schemaVersions.items[0].differences).toMatchObject([{ column: "q", change: "added" }]);
});

test.each([
  [{ job: "stage" }, [3, 1]],
  [{ asset: "b" }, [2]],
  [{ state: "fail" }, [5]],
  [{ run: runId(4) }, [4]],
  [{ since: "2024-05-02", asOf: "2024-05-04" }, [3, 2]],
  [{ limit: 2, offset: 1 }, [4, 3]],
])("runs with %j", async (options, expected) => {
  const { items } = await (await week()).runs(options);
  expect(items.map(({ id }) => id)).toEqual(expected.map(runId));
});

test.each([{ job: "publish" }, { dataset: "s.b" }])("retiring %j keeps its past", async (target) => {
  const knockon = await week();
  await knockon.retire(target);
  expect(names(await knockon.impact("a"))).toEqual([]);
  expect(names(await knockon.impact("a", { asOf: "2024-06-01" }))).toEqual(["d.s.b"]);
});

test.each([
  [
    (knockon) => knockon.impact("a", { change: "delete" }),
    /"delete" is not a valid change\. Use one of: values, drop/,
  ],
  [(knockon) => knockon.impact("a", { chnage: "drop" }), /Unknown option "chnage"/],
  [(knockon) => knockon.impact("a", { asOf: "2024-02-30" }), /not a valid as-of/],
  [(knockon) => knockon.impact("a", { depth: -1 }), /whole number/],
  [(knockon) => knockon.impact(), /No asset was given/],
  [(knockon) => knockon.runs({ job: "daily.stag" }), /Did you mean daily\.stage\?/],
  [(knockon) => knockon.retire({}), /one job or one dataset/],
  [(knockon) => knockon.retire({ dataset: "a.p" }), /is a column/],
])("a wrong call is told how to mend it: %#", async (call, message) => {
  await expect(call(await week())).rejects.toThrow(message);
});
