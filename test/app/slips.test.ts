import { expect, test } from "vitest";
import { scanned, scratchFolder, writeInto } from "../support/workspace.js";

const MODELS = {
  "models/sales.sql": "select id, amount from raw.orders",
  "models/doubled.sql": "select amount * 2 as twice from sales",
};

test("a bare SELECT that is named after a table that others read is a blind spot", async () => {
  const { knockon } = await scanned(MODELS);
  const { gaps } = await knockon.impact("raw.orders.amount", { change: "drop" });
  expect(gaps).toMatchObject([
    { message: expect.stringMatching(/^models\/sales.sql may be what makes .*sales,/) },
  ]);
});

test.each([
  ["it is said to define it", { "knockon.yml": "sources: [{ path: ., select_defines_table: true }]" }],
  ["the table has a definition", { "ddl.sql": "create table sales (amount int)" }],
  ["it reads that table", { "models/sales.sql": "select o.amount from raw.orders o, sales" }],
])("it is none where %s", async (_, files) => {
  const { knockon } = await scanned({ ...MODELS, ...files });
  expect((await knockon.impact("raw.orders.amount", { change: "drop" })).gaps).toEqual([]);
});

test.each([
  ["marts.*", true],
  ["mart.*", false],
  ["reader:svc_*", false],
])("scan, health and check say whether the rule for %s is idle", async (match, isIdle) => {
  const files = {
    "marts/revenue.sql": "create table mart.revenue as select amount from raw.orders",
    "knockon.yml": `dialect: postgres\nassets: [{ match: "${match}", tier: critical }]`,
  };
  const { knockon, folder } = await scanned({});
  writeInto(folder, files);
  const told = [
    (await knockon.scan()).notices,
    (await knockon.health()).gaps.map(({ message }) => message),
    (await knockon.check({ base: scratchFolder(files) })).notices,
  ];
  expect(told.map((each) => /matches no dataset/.test(each.join()))).toEqual([isIdle, isIdle, isIdle]);
});
