import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { impactOf } from "../../src/analysis/impact/impact.js";
import { search } from "../../src/analysis/search.js";
import { upstreamOf } from "../../src/analysis/upstream.js";
import { ingest } from "../../src/app/ingest.js";
import { localCall } from "../../src/app/local.js";
import { askGraph } from "../../src/app/questions.js";
import { openStore } from "../../src/store/open.js";
import { history, jsonLines, project, times } from "../logs/support.js";
import { complete, day } from "../store/events.js";
import { onBothStores, open, picture, SEARCH, scanTexts, scratchFolder } from "../store/support.js";
import { step, take } from "./histories.js";

function rethrow(error) {
  throw error;
}

/** What a store says of everything. Ids are left out, since they mean nothing outside one reading. */
function answers(store, cwd, isFromMemory) {
  return askGraph({ store, cwd }, {}, async (context) => {
    const { graph } = context.reader;
    expect(graph.lasting !== undefined).toBe(isFromMemory);
    const records = await graph.allDatasets();
    await context.reader.open(records.map(({ id }) => id));
    const said = {
      whole: await picture({ read: (_, use) => use(graph) }),
      search: await search(context, "a"),
    };
    for (const { id: dataset, namespace, name } of records) {
      const jobs = await graph.derivationsWriting([dataset]);
      const own = {
        jobs: jobs.map(({ id, output, inputs, alignments, hashes, ...rest }) => ({
          ...rest,
          inputs: inputs.length,
        })),
        upstream: await upstreamOf(context, { dataset, column: null, gaps: [] }, {}),
      };
      for (const [column, kind] of [
        [null, "values"],
        [null, "late"],
        ["x", "drop"],
        ["y", "values"],
      ])
        own[`${column} ${kind}`] = await impactOf(context, [{ dataset, column, kind }]);
      said[`${namespace} ${name} ${Object.keys(said).length}`] = own;
    }
    return said;
  });
}

onBothStores((newLocation) => {
  test("memory gives the store's answers after any history, whoever wrote it", async () => {
    const cwd = scratchFolder();
    const moment = fc.tuple(step, fc.boolean(), fc.boolean());
    const property = fc.asyncProperty(
      fc.array(moment, { minLength: 6, maxLength: 14 }),
      fc.nat(3),
      async (moments, early) => {
        const location = await newLocation();
        const [server, other] = [await openStore(location, { create: true }), await openStore(location)];
        try {
          for (const [index, [change, isOwn, isAsked]] of moments.entries()) {
            if (index === early) await server.keepInMemory(rethrow);
            await take(isOwn ? server : other, change);
            if (index < early || !(isAsked || index === moments.length - 1)) continue;
            expect(await answers(server, cwd, true)).toEqual(await answers(other, cwd, false));
          }
        } finally {
          await Promise.all([server.close(), other.close()]);
        }
      },
    );
    await fc.assert(property, process.env.PROPERTY_RUNS ? SEARCH : { ...SEARCH, numRuns: 8 });
  }, 3_600_000);
});

const CHAIN = {
  a: "create table a (x int, y int)",
  b: "create view b as select x, y from a",
  c: "create view c as select x from b",
};

test("a run, and an edit elsewhere, leave the other datasets' charts as they are", async () => {
  const store = await open();
  await scanTexts(store, { ...CHAIN, far: "create view far as select z from away" });
  await ingest(store, [complete("load", day(1), ["in"], ["out"])]);
  await store.keepInMemory(rethrow);
  const changed = () =>
    store.readGraph({}, async (graph) => {
      const records = await graph.datasets([...graph.lasting.changed]);
      graph.lasting.changed.clear();
      return records.map(({ name }) => name).sort();
    });
  await changed();
  await ingest(store, [complete("load", day(2), ["in"], ["out"])]);
  expect(await changed()).toEqual([]);
  await scanTexts(store, { c: "create view c as select y as x from b" });
  expect(await changed()).toEqual(["b", "c"]);
});

test.each([
  ["says that all has changed", (writer) => writer.touchAll()],
  [
    "has lost its place in the change log",
    async (writer) => {
      writer.touch([]);
      await writer.session.run("delete from changes");
    },
  ],
])("it reads everything again when the store %s", async (_, confuse) => {
  const store = await open();
  await scanTexts(store, CHAIN);
  await store.keepInMemory(rethrow);
  const call = localCall({ store, cwd: scratchFolder() });
  expect((await call("impact", { asset: "a.x" })).summary.total).toBe(2);
  await store.write(async (writer) => {
    await writer.session.run("delete from derivations where output like '%\"c\"%'");
    await confuse(writer);
  });
  expect((await call("impact", { asset: "a.x" })).summary.total).toBe(1);
});

test("usage and frequent readers follow new query logs", async () => {
  const { scan, db, folder } = await project();
  const [server, other] = [await open(db), await open(db)];
  await server.keepInMemory(rethrow);
  const queries = [
    "create table b as select x from a",
    ...times(6, ["select x from b", { USER_NAME: "ANALYST" }]),
  ];
  for (const round of [0, 1]) {
    await scan({ [`log${round}.jsonl`]: jsonLines(history(queries, round * 10)) });
    const impact = (store) => localCall({ store, cwd: folder })("impact", { asset: "a.x" });
    const fromMemory = await impact(server);
    expect(fromMemory.affected.find(({ reader }) => reader).reader.runs).toBe(6 * (round + 1));
    expect(fromMemory).toEqual(await impact(other));
  }
});

test("the store answers about the past, and while another question holds the index", async () => {
  const store = await open();
  await scanTexts(store, CHAIN);
  await store.keepInMemory(rethrow);
  const isFromMemory = (view) => store.readGraph(view, async ({ lasting }) => lasting !== undefined);
  expect(await isFromMemory({ asOf: day(1) })).toBe(false);
  expect(await store.readGraph({}, () => isFromMemory({}))).toBe(false);
  expect(await isFromMemory({})).toBe(true);
});

/** Asks the same of a server's memory and of the store itself. */
async function servedProject(files) {
  const { knockon, scan, db, folder } = await project();
  await scan(files);
  const server = await open(db);
  await server.keepInMemory(rethrow);
  const impact = async (asset, change) => {
    const answer = await localCall({ store: server, cwd: folder })("impact", { asset, change });
    expect(answer).toEqual(await knockon.impact(asset, { change }));
    return {
      effects: answer.affected.map(({ effect }) => effect),
      gaps: answer.gaps.map(({ code }) => code),
    };
  };
  return { knockon, impact, scan };
}

test("a chart follows reviews that come and go", async () => {
  const { knockon, impact } = await servedProject({
    "a.sql": "create table mixed as select rate from rates r join fees f on r.id = f.id",
    "knockon.yml": "dialect: postgres\nassets: [{ match: mixed, owner: finance }]",
  });
  const review = (decision) =>
    knockon.review("fees.rate", "mixed.rate", { decision, owner: "finance", reason: "seen" });
  expect((await impact("fees.rate")).effects).toEqual(["possible"]);
  await review("reject");
  for (const _ of [1, 2])
    expect(await impact("fees.rate")).toMatchObject({ effects: [], gaps: ["rejected-edge"] });
  await review("confirm");
  expect((await impact("fees.rate")).effects).toEqual(["changes"]);
  await review("reset");
  expect((await impact("fees.rate")).effects).toEqual(["possible"]);
});

test("a source that goes stale after its chart was drawn is warned of, until it is scanned again", async () => {
  const files = {
    "models/a.sql": Object.values(CHAIN).join(";"),
    "knockon.yml": "dialect: postgres\nhealth: { sources: [{ files: models, freshness: 1d }] }",
  };
  const { impact, scan } = await servedProject(files);
  expect((await impact("a.x")).gaps).toEqual([]);
  vi.setSystemTime(Date.now() + 2 * 86_400_000);
  onTestFinished(() => vi.useRealTimers());
  expect((await impact("a.x")).gaps).toEqual(["stale-source"]);
  await scan(files);
  expect((await impact("a.x")).gaps).toEqual([]);
});
