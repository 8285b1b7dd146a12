import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { effectsOf, scanned } from "./scanned.js";
import { folderOf, write } from "./support.js";

const SQL = {
  "a.sql":
    "create table raw.orders (id int, amount int); create table mart.sales as select amount as total from raw.orders",
};
const BOARD = "consumers: [{ name: board, reads: mart.sales.total }]";

test.each([
  { name: "a consumer of a dotted column", config: BOARD, effects: { board: "changes" } },
  {
    name: "a consumer in a project with an environment",
    config: `environment: dev\n${BOARD}`,
    effects: { board: "changes" },
  },
  {
    name: "a consumer of a source with an environment",
    config: `sources: [{ path: ., environment: dev }]\n${BOARD}`,
    effects: { board: "changes" },
  },
  {
    name: "a consumer in another letter case",
    config: `dialect: snowflake\n${BOARD}`,
    effects: { board: "changes" },
  },
  {
    name: "an edge to a dataset that nothing else knows",
    config: "edges: [{ from: sales.total, to: { dataset: crm.totals, columns: sum } }]",
    effects: { totals: "changes" },
  },
  {
    name: "a table named after its file",
    config: "select_defines_table: true\ndefault_schema: mart",
    files: {
      "doubled.sql": "select total * 2 as twice from sales",
      "later.sql": "select twice from mart.doubled",
    },
    effects: { doubled: "changes", later: "changes" },
  },
  {
    name: "an alias",
    config: "aliases: [[mart.sales, old.sales_v1]]",
    files: { "b.sql": "create view v as select total from old.sales_v1" },
    effects: { v: "changes" },
  },
])("a change reaches $name", async ({ config, files, effects }) => {
  const knockon = await scanned(folderOf({ ...SQL, ...files, "knockon.yml": config }));
  const found = JSON.parse(JSON.stringify(await effectsOf(knockon, "orders.amount", "values")).toLowerCase());
  expect(found).toEqual({ sales: "changes", ...effects });
});

test("checkouts of a named project replace each other, and other projects stay", async () => {
  const checkout = (files) =>
    folderOf({ "knockon.yml": "project: shop\ndialect: postgres", ...SQL, ...files });
  const other = folderOf({
    "knockon.yml": "dialect: postgres",
    "b.sql": "create view theirs as select id from raw.orders",
  });
  const knockon = await scanned(
    checkout({ "b.sql": "create view ours as select id from raw.orders" }),
    other,
  );
  await knockon.scan(checkout({}));
  expect(await effectsOf(knockon, "orders.id")).toEqual({ theirs: "breaks" });
});

test("a file scanned alone, with no dialect, stays in its project's graph", async () => {
  const root = folderOf({ ...SQL, "b.sql": "create view v as select id from raw.orders" });
  const knockon = await scanned();
  await knockon.scan(root, { dialect: "snowflake" });
  write(root, { "b.sql": "create view w as select id from raw.orders" });
  await knockon.scan(join(root, "b.sql"));
  expect(await effectsOf(knockon, "orders.id")).toEqual({ W: "breaks" });
  rmSync(join(root, "b.sql"));
  await knockon.scan(root);
  expect(await effectsOf(knockon, "orders.id")).toEqual({});
});
