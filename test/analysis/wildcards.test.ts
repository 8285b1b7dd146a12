import { expect, test } from "vitest";
import { impactOf } from "../../src/analysis/impact/impact.js";
import { ask } from "../../src/app/questions.js";
import { isInRanges } from "../../src/model/knowledge/wildcards.js";
import { parseScript } from "../../src/sql/index.js";
import { openStore } from "../../src/store/open.js";
import { runEvent, scanned, scratchFolder, writeInto } from "../support/workspace.js";

const SHARDS = ["2024", "2025", "2026"]
  .map((year) => `create table p.ga.hits_${year} as select page, ms, email from p.raw.hits;`)
  .join("\n");
const READERS = `
  create table p.mart.everything as select * from \`p.ga.hits_*\`;
  create table p.mart.recent as select ms from \`ga.hits_*\` where _table_suffix >= '2025';
  create table p.mart.old as select ms from \`p.ga.hits_20*\` where _table_suffix = '24';
  create table p.mart.stacked as select * from \`p.ga.hits_*\` union all select 'a', 1, 'b';
  create table p.mart.elsewhere as select ms from \`p.other.hits_*\`;`;

const effects = ({ affected }) =>
  affected.map(({ dataset, effect }) => `${dataset.split(".").at(-1)} ${effect}`).sort();

test.each([
  ["_table_suffix between '2' and '3'", "2 3"],
  ["'2' < _table_suffix and a = 1", "3 4"],
  ["h._table_suffix in ('1', '4') or _table_suffix like '3%'", "1 3 4"],
  ["_table_suffix between '2' and format_date('%Y', current_date())", "2 3 4"],
  ["_table_suffix <= '3' and _table_suffix >= '3'", "3"],
  ["_table_suffix = '1' or a = 1", "1 2 3 4"],
  ["not _table_suffix = '1'", "1 2 3 4"],
  ["_table_suffix not in ('1')", "1 2 3 4"],
  ["_table_suffix = '{{ ds }}'", "1 2 3 4"],
  ["_table_suffix = '1' and a in (select a from `d.t_*`)", "1 2 3 4"],
])("where %s reads the shards %s", (condition, wanted) => {
  const [output] = parseScript(`select a from \`d.t_*\` h where ${condition}`, "bigquery").analyse().outputs;
  const read = ["1", "2", "3", "4"].filter((suffix) => isInRanges(suffix, output.suffixes?.[0]?.[1]));
  expect(read.join(" ")).toBe(wanted);
});

test.each([
  ["in one file", [{ "a.sql": READERS + SHARDS }]],
  ["the shards first", [{ "a.sql": SHARDS }, { "b.sql": READERS }]],
  ["the readers first", [{ "b.sql": READERS }, { "a.sql": SHARDS }]],
])("a wildcard reads its shards: %s", async (_, [first, later]) => {
  const { knockon, folder } = await scanned(first, "bigquery");
  if (later) {
    writeInto(folder, later);
    await knockon.scan(["."], { dialect: "bigquery" });
  }
  const impact = async (asset, change) => effects(await knockon.impact(asset, { change }));
  expect(await impact("hits_2024.ms", "values")).toEqual([
    "everything changes",
    "old changes",
    "stacked changes",
  ]);
  expect(await impact("hits_2026.ms", "values")).toEqual([
    "everything changes",
    "recent changes",
    "stacked changes",
  ]);
  // The newest shard gives the wildcard its columns, whatever the bound.
  expect(await impact("hits_2026.ms", "drop")).toEqual([
    "everything changes",
    "old possible",
    "recent breaks",
    "stacked breaks",
  ]);
  expect(await impact("hits_2025", "drop")).toEqual([
    "everything changes",
    "recent changes",
    "stacked changes",
  ]);
  expect((await knockon.impact("raw.hits.email")).gaps).toEqual([]);
  expect((await knockon.show("everything")).columns.map(({ name }) => name)).toEqual(["page", "ms", "email"]);
  const sources = JSON.stringify(await knockon.upstream("recent.ms"));
  expect(sources).toContain("p.raw.hits");
  expect(sources).not.toContain("hits_2024");
  const { copies } = await knockon.privacy("raw.hits.email");
  expect(copies).toContainEqual(
    expect.objectContaining({ dataset: "p.mart.everything", exposure: "readable" }),
  );
});

test("a server's memory follows shards that events add and drop", async () => {
  const { knockon, folder } = await scanned({ "b.sql": READERS }, "bigquery");
  const store = await openStore(`${folder}/.knockon/lineage.db`);
  const table = (name, facets = {}) => ({ namespace: "bigquery", name, facets });
  const reached = () =>
    ask({ store, cwd: folder }, {}, async (context) => {
      const [{ id }] = context.graph.datasetsEndingIn("feed");
      return effects(await impactOf(context, [{ dataset: id, column: null, kind: "late" }]));
    });
  try {
    await store.keepInMemory((error) => expect.fail(String(error)));
    await knockon.ingest([runEvent("load", [table("p.raw.feed")], [table("p.ga.hits_2027")])]);
    expect((await reached()).map((each) => each.split(" ")[0])).toEqual([
      "everything",
      "hits_2027",
      "recent",
      "stacked",
    ]);
    const dropped = table("p.ga.hits_2027", { lifecycleStateChange: { lifecycleStateChange: "DROP" } });
    await knockon.ingest([
      runEvent("keep", [table("p.raw.feed")], [table("p.ga.kept")], { run: 3 }),
      runEvent("expire", [], [dropped], { run: 2, time: "2024-06-01T06:00:00Z" }),
    ]);
    expect((await reached()).map((each) => each.split(" ")[0])).toEqual(["kept"]);
  } finally {
    await store.close();
  }
});

test("a check of a shard's columns reaches those who read the wildcard", async () => {
  const base = scratchFolder({ "a.sql": SHARDS, "b.sql": READERS });
  const edited = SHARDS.replace("hits_2026 as select page, ms,", "hits_2026 as select page,");
  const { knockon } = await scanned({ "a.sql": edited, "b.sql": READERS }, "bigquery");
  expect(effects(await knockon.check({ base, dialect: "bigquery" }))).toContain("recent breaks");
});

test.each([
  ["goes", SHARDS.replace(/.*hits_2025.*/, "")],
  ["comes", `${SHARDS} create table p.ga.hits_2027 as select page, ms, email from p.raw.others;`],
])("a shard that %s changes the rows of its wildcard's readers, and fails none", async (_, edited) => {
  const readers = `${READERS} create table p.mart.total as select sum(ms) ms from p.mart.recent;`;
  const base = scratchFolder({ "a.sql": SHARDS, "b.sql": readers });
  const { knockon } = await scanned({ "a.sql": edited, "b.sql": readers }, "bigquery");
  const found = effects(await knockon.check({ base, dialect: "bigquery" }));
  expect(found).toContain("total changes");
  expect(found.filter((each) => !each.endsWith("changes"))).toEqual([]);
});
