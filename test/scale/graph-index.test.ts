import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { impactOf } from "../../src/analysis/impact/impact.js";
import { search } from "../../src/analysis/search.js";
import { upstreamOf } from "../../src/analysis/upstream.js";
import { ingest } from "../../src/app/ingest.js";
import { localCall } from "../../src/app/local.js";
import { ask } from "../../src/app/questions.js";
import { connectTo } from "../../src/store/database/connect.js";
import { updateIndex } from "../../src/store/index/update.js";
import { openStore } from "../../src/store/open.js";
import { contentsOf } from "../../src/store/read/contents.js";
import { Snapshot } from "../../src/store/read/snapshot.js";
import { listDocuments } from "../../src/store/write/documents.js";
import { history, jsonLines, project, times } from "../logs/support.js";
import { complete, day } from "../store/events.js";
import { onBothStores, open, picture, SEARCH, scanTexts, scratchFolder } from "../store/support.js";
import { step, take } from "./histories.js";

function rethrow(error) {
  throw error;
}

/** A view that leaves nothing out, and yet is resolved from nothing, as any view but the current one is. */
const FROM_NOTHING = { since: "1970-01-01" };

/** What a store says of everything. Ids are left out, since they mean nothing outside one reading. */
function answers(store, cwd, view = {}) {
  return ask({ store, cwd }, view, async (context) => {
    const { graph } = context;
    const records = graph.allDatasets();
    const said = {
      whole: await picture({ read: (_, use) => use(graph) }),
      search: await search(context, "a"),
    };
    for (const { id: dataset, namespace, name } of records) {
      const jobs = graph.writers(dataset);
      const own = {
        jobs: jobs.map(({ id, output, inputs, alignments, ...rest }) => ({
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

/** The stored index once it is up to date, and then as it is when built from nothing. Nothing is kept of either. */
async function indexAndRebuild(location) {
  const database = await connectTo(location, false);
  const found = [];
  const undo = new Error("undo");
  const work = database.write(10_000, async (session) => {
    for (const _ of ["step by step", "from nothing"]) {
      await updateIndex(session);
      found.push({
        rows: await session.all(
          "select key, record, wiring, jobs from graph_rows where record <> '' order by key",
        ),
        terms: await session.all("select * from graph_terms order by term, key"),
      });
      // A scan's report takes a shortcut through the index, as long as that is up to date.
      const paths = (await listDocuments(session)).map(({ path }) => path);
      const reported = await contentsOf(new Snapshot(session, {}), paths, []);
      await session.run("update state set index_version = 0");
      expect(reported).toEqual(await contentsOf(new Snapshot(session, {}), paths, []));
    }
    throw undo;
  });
  await expect(work.finally(() => database.close())).rejects.toBe(undo);
  return found;
}

onBothStores((newLocation) => {
  test("the index, in the store and in memory, equals a rebuild after any history, whoever wrote it", async () => {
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
            if (!(isAsked || index === moments.length - 1)) continue;
            const rebuilt = await answers(other, cwd, FROM_NOTHING);
            expect(await answers(server, cwd)).toEqual(rebuilt);
            const oneShot = await openStore(location);
            expect(await answers(oneShot, cwd).finally(() => oneShot.close())).toEqual(rebuilt);
            const [kept, fresh] = await indexAndRebuild(location);
            expect(kept).toEqual(fresh);
          }
        } finally {
          await Promise.all([server.close(), other.close()]);
        }
      },
    );
    await fc.assert(
      property,
      process.env.PROPERTY_RUNS ? SEARCH : { ...SEARCH, numRuns: 8, endOnFailure: true },
    );
  }, 240_000);

  test("a question keeps its snapshot while the store moves on, and one that comes later sees the change", async () => {
    const store = await open(await newLocation());
    await scanTexts(store, CHAIN);
    await store.keepInMemory(rethrow);
    const readersOfB = (graph) => graph.readers(graph.datasetsEndingIn("b")[0].id).length;
    await store.read({}, async (earlier) => {
      await scanTexts(store, { d: "create view d as select y from b" });
      expect([await store.read({}, readersOfB), readersOfB(earlier)]).toEqual([2, 1]);
    });
    expect(await store.read({}, readersOfB)).toBe(2);
  });
});

const CHAIN = {
  a: "create table a (x int, y int)",
  b: "create view b as select x, y from a",
  c: "create view c as select x from b",
};

test("a repeated run is seen at once, is indexed later, and an edit rewrites only its own dataset's row", async () => {
  const location = `${scratchFolder()}/lineage.db`;
  const store = await open(location);
  const database = await connectTo(location, false);
  onTestFinished(() => database.close());
  const latestRows = async () => {
    const sql = "select record from graph_rows where revision = (select revision from state)";
    return (await database.read((session) => session.all(sql))).map(({ record }) => JSON.parse(record).name);
  };
  await scanTexts(store, CHAIN);
  await ingest(store, [complete("load", day(1), ["in"], ["out"])]);
  await ingest(store, [complete("load", day(2), ["in"], ["out"])]);
  const lastSeen = (graph) => graph.writers(graph.datasetsEndingIn("out")[0].id)[0].lastSeen;
  expect(await (await open(location)).read({}, lastSeen)).toBe(new Date(day(2)).toISOString());
  await expect.poll(latestRows, { timeout: 20_000 }).toEqual(["out"]);
  await scanTexts(store, { c: "create view c as select y as x from b" });
  expect(await latestRows()).toEqual(["c"]);
});

test.each([
  ["is of another version", "update state set index_version = 0"],
  ["is further behind than the change log goes", "update state set indexed = -5"],
])("an index that %s is not used, and is built anew", async (_, confuse) => {
  const location = `${scratchFolder()}/lineage.db`;
  await scanTexts(await open(location), CHAIN);
  const database = await connectTo(location, false);
  onTestFinished(() => database.close());
  await database.write(1000, async (session) => {
    await session.run("delete from graph_rows");
    await session.run(confuse);
  });
  const store = await open(location);
  const call = localCall({ store, cwd: scratchFolder() });
  expect((await call("impact", { asset: "a.x" })).summary.total).toBe(2);
  await scanTexts(store, { d: "create view d as select x from c" });
  expect((await call("impact", { asset: "a.x" })).summary.total).toBe(3);
  expect(await database.read((session) => session.all("select key from graph_rows"))).toHaveLength(4);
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

test("a graph in memory follows reviews that come and go", async () => {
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

test("a source that goes stale after the graph was loaded is warned of, until it is scanned again", async () => {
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
