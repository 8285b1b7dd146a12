import { expect, onTestFinished, test } from "vitest";
import { checking } from "../../src/app/knockon.js";
import { localCall } from "../../src/app/local.js";
import { openProject } from "../../src/app/project.js";
import { open } from "../../src/index.js";
import { spanOf } from "../../web/ui/sql-span.js";
import { onBothStores } from "../store/support.js";
import { copying, runEvent, scratchFolder } from "../support/workspace.js";

const FILES = {
  "a.sql": "create table a (x int, y int, z int)",
  "b.sql": "create table b as\r\nselect x + 1 as v, z from a\r\nwhere y > 0",
  "c.sql":
    "create table c as select v from b; create table d as select z from b; create table e as select v from c",
  "knockon.yml": "assets:\n  - { match: d, tier: critical }\n",
};

onBothStores((newStore) => {
  async function holding(files) {
    const options = { cwd: scratchFolder(files), db: await newStore() };
    const knockon = await open(options);
    await knockon.scan(["."], { dialect: "postgres" });
    const project = await openProject(options);
    onTestFinished(() => Promise.all([knockon.close(), project.store.close()]));
    return { knockon, call: checking(localCall(project)) };
  }

  test("lineage gives both sides, only a column's own path, and says when it is cut", async () => {
    const { call } = await holding(FILES);
    const drawn = async (input) => {
      const { datasets, links, cut } = await call("lineage", input);
      const names = links.map(
        ({ from, to, type }) =>
          datasets[from].dataset + (type === "DIRECT" ? ">" : "~") + datasets[to].dataset,
      );
      return names.sort().join(" ") + (cut ? " cut" : "");
    };
    expect(await drawn({ asset: "b" })).toBe("a>b b>c b>d c>e");
    expect(await drawn({ asset: "b.v" })).toBe("a>b b>c c>e");
    expect(await drawn({ asset: "a.y" })).toBe("a~b b~c b~d c~e");
    expect(await drawn({ asset: "a.y", direct: true })).toBe("");
    expect(await drawn({ asset: "b", depth: 1 })).toBe("a>b b>c b>d cut");
    expect(await drawn({ asset: "b", limit: 1 })).toBe("a>b b>d cut");
    expect((await call("lineage", { asset: "b", limit: 0 })).datasets).toMatchObject([
      { sources: 1, consumers: 2 },
    ]);
    expect(await call("overview", {})).toMatchObject({
      datasets: 5,
      columns: 8,
      critical: 1,
      watched: { 0: { dataset: "d" } },
    });
  });

  test("each edge's expression is found in its job's SQL, even far into a long script", async () => {
    const long = `${"-- x + 1\n".repeat(3000)}create table f as select x + 1 as w from a`;
    const { call } = await holding({ ...FILES, "long.sql": long });
    for (const [asset, cut] of [
      ["b", false],
      ["f", true],
    ]) {
      const edge = (await call("edges", { from: "a", asset })).find(({ from }) => from.column === "x");
      expect(edge).toMatchObject({ origins: ["code"], confirmed: false, lastSeen: expect.any(String) });
      const [code] = await call("code", { asset, line: edge.at.line });
      const [start, end] = spanOf(code, edge);
      expect([code.cut, code.text.slice(start - 7, end)]).toEqual([cut, "select x + 1"]);
    }
  });

  test("runs give a series, oldest first, and their SQL", async () => {
    const { knockon, call } = await holding(FILES);
    const events = [2, 1].map((run) => {
      const output = {
        ...copying("d.s.q", { v: "d.s.p.w" }),
        outputFacets: { outputStatistics: { rowCount: run * 10 } },
      };
      const event = runEvent("load", ["d.s.p"], [output], { run, time: `2024-05-0${run}T06:00:00Z` });
      return {
        ...event,
        job: { ...event.job, facets: { sql: { query: "insert into d.s.q select w from d.s.p" } } },
      };
    });
    await knockon.ingest(events);
    expect((await call("series", { asset: "q" })).versions.map(({ rows }) => rows)).toEqual([10, 20]);
    expect(await call("code", { asset: "q" })).toMatchObject([
      { job: { name: "load" }, text: expect.stringContaining("insert") },
    ]);
  });

  test("an impact's digest follows its effects, and not its page or filters", async () => {
    const { knockon } = await holding(FILES);
    const digest = async (options) => (await knockon.impact("a.z", options)).digest;
    expect(await digest({ limit: 1, tier: "critical" })).toBe(await digest({}));
    expect(await digest({ change: "drop" })).not.toBe(await digest({}));
  });
});
