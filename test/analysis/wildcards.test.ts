import { expect, test } from "vitest";
import { scanned } from "../support/workspace.js";

test("a shard's impact names the wildcard tables that read it, and no others", async () => {
  const sql = `
    create table p.ga.events_20250101 as select a from p.raw.hits;
    create table p.mart.all_days as select a from \`p.ga.events_*\`;
    create table p.mart.this_year as select a from \`ga.events_2025*\`;
    create table p.mart.last_year as select a from \`p.ga.events_2024*\`;
    create table p.mart.elsewhere as select a from \`p.other.events_*\`;`;
  const { knockon } = await scanned({ "a.sql": sql }, "bigquery");
  for (const asset of ["hits.a", "events_20250101.a"]) {
    const { gaps } = await knockon.impact(asset, { change: "drop" });
    expect(gaps.map(({ message }) => /also read as (\S+),/.exec(message)?.[1])).toEqual([
      "ga.events_2025*",
      "p.ga.events_*",
    ]);
  }
  expect((await knockon.impact("p.ga.events_*.a", { change: "drop" })).affected).toMatchObject([
    { dataset: "p.mart.all_days", effect: "breaks" },
  ]);
});
