import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { gapsOf, storeOf } from "../bi/support.js";

const HEADER = [
  "TABLE_CATALOG",
  "TABLE_SCHEMA",
  "TABLE_NAME",
  "COLUMN_NAME",
  "ORDINAL_POSITION",
  "DATA_TYPE",
  "COMMENT",
];
const ROWS = [
  ["SHOP", "RAW", "ORDERS", "NONE", "10", "TIMESTAMP_NTZ", ""],
  ["SHOP", "INFORMATION_SCHEMA", "VIEWS", "X", "1", "TEXT", ""],
  ["SHOP", "RAW", "ORDERS", "ID", "2", "NUMBER", "The key"],
];
const delimited = (mark, rows = ROWS) => [HEADER, ...rows].map((row) => row.join(mark)).join("\r\n");
const objects = ROWS.map((row) =>
  Object.fromEntries(HEADER.map((key, index) => [key.toLowerCase(), row[index]])),
);
const COPY = {
  "sql/copy.sql": "create table mart.copy as select * from raw.orders",
  "sql/knockon.yml": "dialect: snowflake",
};

test.each([
  ["a.csv", delimited(",")],
  ["b.csv", Buffer.from(`\uFEFFColumns, exported on Monday\r\n\r\n${delimited(";")}`, "utf16le")],
  ["c.tsv.gz", gzipSync(delimited("\t"))],
  ["d.json", JSON.stringify(objects, null, 2)],
  ["e.jsonl", objects.map((row) => JSON.stringify(row)).join("\n")],
])("%s gives a star its columns, in either order", async (name, content) => {
  for (const order of [
    [name, "sql"],
    ["sql", name],
  ]) {
    const { knockon } = await storeOf({ [name]: content, ...COPY }, order);
    const { datasets } = await knockon.export();
    expect(
      datasets.map(({ namespace, name, columns }) => [
        namespace,
        name,
        ...columns.map((column) => column.name),
      ]),
    ).toEqual([
      ["snowflake", "MART.COPY", "ID", "NONE"],
      ["snowflake", "SHOP.RAW.ORDERS", "ID", "NONE"],
    ]);
    expect(datasets[1].columns[0]).toEqual({ name: "ID", type: "NUMBER", description: "The key" });
  }
});

test("a bad row is reported with its line, and no table is then taken to be whole", async () => {
  const { knockon } = await storeOf({ "a.csv": delimited(",", [...ROWS, ["SHOP", "RAW"]]) });
  const { datasets, gaps } = await knockon.export();
  expect(datasets).toMatchObject([{ name: "SHOP.RAW.ORDERS", partial: true }]);
  expect(gaps).toMatchObject([{ code: "bad-row", at: { line: 5 } }]);
  expect(await gapsOf(knockon)).toEqual([expect.stringContaining("(1 of 1)")]);
});

test("a list of key columns is not taken for a list of all columns", async () => {
  const keys = "constraint_name,table_schema,table_name,column_name,ordinal_position\npk,raw,orders,id,1";
  await expect(storeOf({ "keys.csv": keys }, ["keys.csv"])).rejects.toMatchObject({ code: "unknown-format" });
});
