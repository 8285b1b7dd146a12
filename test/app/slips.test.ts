import { expect, test } from "vitest";
import { scanned } from "../support/workspace.js";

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
