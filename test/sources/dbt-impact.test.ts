import { expect, test } from "vitest";
import { effectsOf, scanned } from "./scanned.js";
import { catalogOf, describeEdge, folderOf, manifestOf, node } from "./support.js";

const ORDERS = '"db"."raw"."orders"';
const parents = ["source.raw.orders"];
const copy = (id, config) => node(id, { sql: `select * from ${ORDERS}`, parents, config });
const filter = (template) => ({ where_filters: [{ where_sql_template: template }] });
const metric = (name, type_params, fields) => node(`metric.${name}`, { type_params, ...fields });

const ephemeral = [
  node("model.live", {
    sql: `select id as key, amount from ${ORDERS}`,
    parents,
    config: { materialized: "ephemeral" },
  }),
  node("model.keys", {
    sql: `with __dbt__cte__live as (select id as key, amount from ${ORDERS}) select key from __dbt__cte__live`,
    parents: ["model.live"],
  }),
];
const snapshot = copy("snapshot.history", { strategy: "check", unique_key: "id", check_cols: ["status"] });
const semantics = [
  node("semantic_model.sales", {
    parents,
    defaults: { agg_time_dimension: "day" },
    entities: [
      { name: "sale", type: "primary", expr: "id" },
      { name: "customer", type: "foreign", expr: "customer_id" },
    ],
    dimensions: [{ name: "day", expr: "date_trunc('day', ordered_at)" }, { name: "status" }],
    measures: [
      { name: "total", agg: "sum", expr: "amount" },
      { name: "sales", agg: "sum", expr: 1 },
    ],
  }),
  node("semantic_model.people", {
    parents: ["source.raw.customers"],
    entities: [{ name: "customer", type: "primary", expr: "id" }],
    dimensions: [{ name: "region", expr: "upper(country)" }],
  }),
  metric("revenue", { measure: { name: "total" } }),
  metric(
    "eu_sales",
    { measure: { name: "sales" } },
    { filter: filter("{{ Dimension('customer__region') }} = 'EU'") },
  ),
  metric("paid_share", {
    numerator: { name: "revenue", filter: filter("{{ Dimension('sale__status') }} = 'paid'") },
    denominator: { name: "revenue" },
  }),
  node("saved_query.by_region", {
    query_params: { metrics: ["revenue"], group_by: ["Dimension('customer__region')"] },
  }),
];
const broken = (...names) => Object.fromEntries(names.map((name) => [name, "breaks"]));

test.each([
  {
    name: "a model that inlines a broken ephemeral one",
    nodes: ephemeral,
    drop: "orders.amount",
    effects: broken("live", "keys"),
  },
  {
    name: "incremental models behind a star",
    nodes: [
      copy("model.strict", { materialized: "incremental" }),
      copy("model.loose", {
        materialized: "incremental",
        on_schema_change: "sync_all_columns",
        unique_key: "id",
      }),
    ],
    drop: "orders.amount",
    effects: { strict: "breaks", loose: "changes" },
  },
  {
    name: "an incremental model's key",
    nodes: [
      copy("model.loose", {
        materialized: "incremental",
        on_schema_change: "sync_all_columns",
        unique_key: "id",
      }),
    ],
    drop: "orders.id",
    effects: broken("loose"),
  },
  {
    name: "a snapshot's checked column",
    nodes: [snapshot],
    drop: "orders.status",
    effects: broken("history"),
  },
  {
    name: "a snapshot's other column",
    nodes: [snapshot],
    drop: "orders.amount",
    effects: { history: "changes" },
  },
  {
    name: "a snapshot's own column",
    nodes: [
      snapshot,
      node("model.now", {
        sql: 'select id from "db"."mart"."history" where dbt_valid_to is null',
        parents: ["snapshot.history"],
      }),
    ],
    drop: "history.dbt_valid_to",
    effects: broken("now"),
  },
  {
    name: "tests, compiled or not",
    nodes: [
      node("test.compiled", { sql: `select id from ${ORDERS} where id is null`, parents }),
      node("test.declared", { parents, column_name: "id", test_metadata: { name: "unique" } }),
      node("test.other", { parents, column_name: "status", test_metadata: { name: "not_null" } }),
    ],
    drop: "orders.id",
    effects: broken("test:compiled", "test:declared"),
  },
  {
    name: "an exposure",
    nodes: [node("exposure.board", { parents, type: "dashboard" })],
    drop: "orders.id",
    effects: { board: "possible" },
  },
  {
    name: "a measure",
    nodes: semantics,
    drop: "orders.amount",
    effects: broken("semantic_model:sales", "revenue", "paid_share", "saved_query:by_region"),
  },
  {
    name: "a joined dimension",
    nodes: semantics,
    drop: "customers.country",
    effects: broken("semantic_model:people", "eu_sales", "saved_query:by_region"),
  },
  {
    name: "a join's key",
    nodes: semantics,
    drop: "orders.customer_id",
    effects: broken("semantic_model:sales", "eu_sales", "saved_query:by_region"),
  },
  {
    name: "an input metric's filter",
    nodes: semantics,
    drop: "orders.status",
    effects: broken("semantic_model:sales", "paid_share"),
  },
  {
    name: "an old-style metric's filter",
    nodes: [
      node("metric.paid", {
        parents,
        calculation_method: "sum",
        expression: "amount",
        timestamp: "ordered_at",
        filters: [{ field: "status", operator: "=", value: "'paid'" }],
      }),
      node("metric.all_sales", { parents, type: "count", expression: "*", timestamp: "ordered_at" }),
      node("metric.doubled", {
        parents: ["metric.paid"],
        calculation_method: "derived",
        expression: "paid * 2",
      }),
    ],
    drop: "orders.status",
    effects: broken("paid", "doubled"),
  },
  {
    name: "a catalog older than the models",
    nodes: [
      copy("model.stale"),
      node("model.next", { sql: 'select * from "db"."mart"."stale"' }),
      node("model.last", { sql: 'select amount from "db"."mart"."next"' }),
    ],
    drop: "orders.amount",
    effects: { stale: "changes", next: "changes", last: "breaks" },
  },
])("a drop and $name", async ({ nodes, drop, effects }) => {
  const knockon = await scanned(
    folderOf({
      "manifest.json": manifestOf([node("source.raw.orders"), node("source.raw.customers"), ...nodes]),
      "catalog.json": catalogOf({
        "source.raw.orders": ["id", "customer_id", "amount", "status", "ordered_at"],
        "source.raw.customers": ["id", "country"],
        "model.stale": ["id"],
      }),
    }),
  );
  expect((await knockon.export()).gaps).toEqual([]);
  expect(await effectsOf(knockon, drop)).toEqual(effects);
});

test.each([
  { name: "pasted in, on Snowflake", adapter: "snowflake", pasted: true },
  { name: "named but not yet pasted in", adapter: "postgres", pasted: false },
])("one ephemeral model is traced through another that is $name", async ({ adapter, pasted }) => {
  const first = "select amount as gross from db.raw.orders";
  const second = "select gross as total from __dbt__cte__first";
  const config = { materialized: "ephemeral" };
  const last = `with __dbt__cte__first as (${first}), __dbt__cte__second as (${second})
    select * from (select total from __dbt__cte__second)`;
  const nodes = [
    node("source.raw.orders", { relation_name: "db.raw.orders" }),
    node("model.first", { sql: first, parents, config }),
    node("model.second", {
      sql: pasted ? `with __dbt__cte__first as (${first}) ${second}` : second,
      parents: ["model.first"],
      config,
    }),
    node("model.last", { sql: last, parents: ["model.second"], relation_name: "db.mart.last" }),
  ];
  const { edges } = await (await scanned(folderOf({ "manifest.json": manifestOf(nodes, adapter) }))).export();
  expect(
    edges
      .filter(({ subtype }) => subtype !== "ROWS")
      .map((edge) => describeEdge(edge).toLowerCase())
      .sort(),
  ).toEqual([
    "gross <- db.raw.orders.amount identity",
    "total <- db.mart.first.gross identity",
    "total <- db.mart.second.total identity",
  ]);
});
