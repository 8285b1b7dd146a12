import { expect, test } from "vitest";
import { storeOf } from "../bi/support.js";
import { complete, day, table, WAREHOUSE } from "./events.js";

async function ingested(...events) {
  const { knockon } = await storeOf({}, []);
  await knockon.ingest(events);
  return knockon;
}

function by(integration, event) {
  return { ...event, job: { ...event.job, facets: { ...event.job.facets, jobType: { integration } } } };
}

const reached = async (knockon, asset) =>
  (await knockon.impact(asset, { change: "values" })).affected.map(({ dataset, columns, rows }) => [
    dataset,
    columns,
    rows,
  ]);

test("Trino's lists of touched columns remove none, and its scanned columns are not all filters", async () => {
  const sales = table("mart.sales", { columns: "id total", from: { id: "raw.o.id", total: "raw.o.amount" } });
  sales.facets.columnLineage.dataset = ["id", "amount", "status"].map((field) => ({
    namespace: WAREHOUSE,
    name: "raw.o",
    field,
  }));
  const query = (number, sql, inputs, outputs) =>
    by("TRINO", complete(`query ${number}`, day(number), inputs, outputs, { sql }));
  const knockon = await ingested(
    query(1, "-- x\ncreate table raw.o (id int)", [], [table("raw.o", { columns: "id amount status note" })]),
    query(
      2,
      "insert into mart.sales (id, total) select id, amount from raw.o where status = 'x' and id > 0",
      [table("raw.o", { columns: "id amount status" })],
      [sales],
    ),
    query(3, "select id, late from raw.o", [table("raw.o", { columns: "id late" })], []),
  );
  const { columns, schemaVersions } = await knockon.show("raw.o");
  expect(columns.map(({ name }) => name)).toEqual(["id", "amount", "status", "note", "late"]);
  expect(schemaVersions.items.flatMap(({ differences }) => differences)).toEqual([
    { column: "late", change: "added" },
  ]);
  expect(await reached(knockon, "raw.o.amount")).toEqual([["mart.sales", ["total"], false]]);
  expect(await reached(knockon, "raw.o.id")).toEqual([["mart.sales", ["id"], true]]);
  expect(await reached(knockon, "raw.o.status")).toEqual([["mart.sales", [], true]]);
});

test("the SQL supplies the output columns that an event's column lineage leaves out", async () => {
  const output = table("mart.sales", { columns: "id", from: { id: "raw.o.id" } });
  const sql = "select id, amount * 2 as total from raw.o";
  const knockon = await ingested(by("DBT", complete("sales", day(1), ["raw.o"], [output], { sql })));
  expect(await reached(knockon, "raw.o.amount")).toEqual([["mart.sales", ["total"], false]]);
});

test("a topic is one, in whatever order its brokers are listed", async () => {
  const topic = (brokers) => table("clicks", { namespace: `kafka://${brokers}` });
  const knockon = await ingested(
    complete("in", day(1), ["raw.o"], [topic("a:9092,b:9092")]),
    complete("out", day(1), [topic("b:9092,a:9092")], ["mart.clicks"]),
  );
  expect((await reached(knockon, "raw.o")).map(([name]) => name).sort()).toEqual(["clicks", "mart.clicks"]);
});

const SUM = "select sum(amount) as total from raw.orders";
const lineage = (fields) => [{ name: "sales", facets: { columnLineage: { fields } } }];

test.each([
  [
    "a schema as the namespace",
    {
      inputs: [{ namespace: "raw", name: "orders" }],
      outputs: lineage({ total: ["raw.orders.amount"] }),
    },
  ],
  ["a list of fields", { outputs: lineage([{ name: "total", inputFields: ["raw.orders.amount"] }]) }],
  ["Marquez's keys", { outputs: lineage({ total: [{ dataset: "raw.orders", field: "amount" }] }) }],
  ["only SQL", { job: { name: "j", facets: { sql: { query: `insert into sales (total) ${SUM}` } } } }],
  ["SQL as text, and no lists", { job: { name: "j", sql: SUM }, inputs: "raw.orders", outputs: "sales" }],
])("typed events with %s", async (_, typed) => {
  const { knockon } = await storeOf({ "e.json": JSON.stringify({ job: "j", ...typed }) }, ["e.json"]);
  expect(await reached(knockon, "orders.amount")).toEqual([["sales", ["total"], false]]);
  expect((await knockon.export()).datasets).toHaveLength(2);
});
