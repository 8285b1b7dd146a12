import { describe, expect, test } from "vitest";
import { onBothStores } from "../store/support.js";
import { writeInto } from "../support/workspace.js";
import { effects, gapsOf, sourcesOf, storeOf } from "./support.js";

const view = (table) =>
  `view: sales { sql_table_name: ${table} ;; measure: total { type: sum sql: \${TABLE}.amount ;; } }`;
const workbook = (connection, table) => `<workbook source-build='1'><datasources><datasource name='sales'>
  <connection ${connection}><relation name='t' table='${table}' type='table'/></connection>
  <column name='[total]'><calculation formula='SUM([amount])'/></column></datasource></datasources></workbook>`;
const sql = (dialect, text, more = "") => ({
  "sql/knockon.yml": `dialect: ${dialect}\n${more}`,
  "sql/tables.sql": text,
});
const ORDERS = "create table mart.orders (id int, amount int);";
const manifest = JSON.stringify({
  metadata: {
    dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json",
    adapter_type: "snowflake",
    project_name: "shop",
  },
  nodes: {
    "model.shop.orders": {
      ...{
        unique_id: "model.shop.orders",
        resource_type: "model",
        name: "orders",
        alias: "orders",
        database: "shop",
        schema: "mart",
      },
      ...{
        relation_name: "shop.mart.orders",
        original_file_path: "models/orders.sql",
        compiled_code: "select 1 as id, 2 as amount",
      },
    },
  },
});

const meeting = [
  {
    name: "LookML and SQL files",
    warehouse: sql("postgres", ORDERS),
    bi: { "bi/a.lkml": view("mart.orders") },
  },
  {
    name: "LookML and dbt on Snowflake",
    warehouse: { "sql/manifest.json": manifest },
    bi: { "bi/a.lkml": view("mart.orders") },
  },
  {
    name: "LookML with a fuller name",
    warehouse: sql("postgres", ORDERS),
    bi: { "bi/a.lkml": view('"SHOP"."MART"."ORDERS"') },
  },
  {
    name: "LookML with a schema from a user attribute",
    warehouse: sql("postgres", ORDERS),
    bi: { "bi/a.lkml": view("{{ _user_attributes['schema'] }}.orders") },
  },
  {
    name: "LookML and a configured namespace",
    warehouse: sql("bigquery", "create table mart.Orders (amount int64);", "namespace: warehouse"),
    bi: { "bi/a.lkml": view("mart.Orders") },
  },
  {
    name: "a derived table's star",
    warehouse: { "sql/manifest.json": manifest },
    bi: {
      "bi/a.lkml":
        "view: sales { derived_table: { sql: select * from mart.orders ;; } dimension: amount {} }",
    },
  },
  {
    name: "Tableau's host and dbt",
    warehouse: { "sql/manifest.json": manifest },
    bi: {
      "bi/a.twb": workbook(
        "class='snowflake' server='acme.snowflakecomputing.com' dbname='SHOP'",
        "[MART].[ORDERS]",
      ),
    },
  },
  {
    name: "Redshift through the PostgreSQL driver",
    warehouse: sql("redshift", ORDERS),
    bi: { "bi/a.twb": workbook("class='postgres' server='db' dbname='shop'", "[mart].[orders]") },
  },
];

describe.each(meeting)("$name", ({ warehouse, bi }) => {
  test("are one table, whichever is scanned first", async () => {
    const graphs = [];
    for (const order of [
      ["sql", "bi"],
      ["bi", "sql"],
    ]) {
      const { knockon } = await storeOf({ ...warehouse, ...bi }, order);
      const { affected, gaps } = await knockon.impact("mart.orders.amount", { change: "drop" });
      expect(
        affected.filter(({ dataset }) => /(view|source):sales$/.test(dataset)).map(({ effect }) => effect),
      ).toEqual(["breaks"]);
      expect(gaps).toEqual([]);
      graphs.push(JSON.stringify(await knockon.export()).replace(/knockon-test-\w+/g, ""));
    }
    expect(graphs[0]).toEqual(graphs[1]);
    const tables = JSON.parse(graphs[0]).datasets.filter(({ kind }) => kind === "table");
    expect(tables.map(({ namespace }) => namespace)).toEqual([expect.stringMatching(/^\w+$/)]);
  });
});

onBothStores((newLocation) => {
  test("a table that comes later is found by SQL that was analysed without it", async () => {
    const bi = {
      "bi/a.lkml": "view: both { derived_table: { sql: select amount from mart.orders, mart.other ;; } }",
    };
    const warehouse = sql("postgres", `${ORDERS} create table mart.other (x int);`);
    const { knockon } = await storeOf({ ...bi, ...warehouse }, ["bi"], await newLocation());
    expect(await sourcesOf(knockon, "derived_table:both", "amount")).toEqual([
      "mart.orders.amount?",
      "mart.other.amount?",
    ]);
    await knockon.scan(["sql"]);
    expect(await sourcesOf(knockon, "derived_table:both", "amount")).toEqual(["mart.orders.amount"]);
  });
});

test("a name that fits two tables reaches both as possible, with a gap", async () => {
  const warehouse = sql("postgres", `${ORDERS} create table raw.orders (amount int);`);
  const { knockon } = await storeOf({ ...warehouse, "bi/a.lkml": view("orders") });
  for (const table of ["mart.orders", "raw.orders"])
    expect(await effects(knockon, `${table}.amount`)).toEqual({ "view:sales": "possible" });
  expect(await gapsOf(knockon)).toEqual(["orders could be any of mart.orders, raw.orders."]);
});

test("a table of another platform is not borrowed", async () => {
  const bi = { "bi/a.twb": workbook("class='mysql' server='db' dbname='mart'", "[orders]") };
  const { knockon } = await storeOf({ ...sql("postgres", ORDERS), ...bi });
  expect(await effects(knockon, "postgres::mart.orders.amount")).toEqual({});
});

test.each([
  [
    "another schema",
    sql("postgres", "create table dbt_dev.orders (amount int);"),
    { "bi/a.lkml": view("mart.orders") },
    "dbt_dev.orders",
  ],
  [
    "another host",
    sql("postgres", ORDERS, "namespace: postgres://primary:5432"),
    { "bi/a.twb": workbook("class='postgres' server='replica'", "[mart].[orders]") },
    "postgres://primary:5432::mart.orders",
  ],
])("a namesake in %s is a blind spot, and its fix works", async (_, warehouse, bi, table) => {
  const { knockon, folder } = await storeOf({ ...warehouse, ...bi });
  expect(await gapsOf(knockon)).toEqual([
    expect.stringMatching(/reads mart.orders .* which no source defines/),
  ]);
  const { affected, gaps } = await knockon.impact(`${table}.amount`, { change: "drop" });
  expect(affected).toEqual([]);
  expect(gaps).toMatchObject([{ code: "split-identity" }]);

  writeInto(folder, { "knockon.yml": gaps[0].fix.slice(gaps[0].fix.indexOf("aliases:")) });
  await knockon.scan(["."]);
  expect(Object.values(await effects(knockon, `${table}.amount`))).toEqual(["breaks"]);
  expect(await gapsOf(knockon)).toEqual([]);
});
