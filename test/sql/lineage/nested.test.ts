import { testLineage } from "./describe.js";

const events = {
  e: {
    id: "INT64",
    who: "STRUCT<name STRING, home STRUCT<city STRING, zip STRING>>",
    items: "ARRAY<STRUCT<sku STRING, qty INT64>>",
  },
};
const bigquery = { dialect: "bigquery", schema: events };

testLineage([
  ...[
    "select stack(2, 'a', a, id, 'b', b, c) as (k, m, n) from t",
    "select k, m, n from t lateral view stack(2, 'a', a, id, 'b', b, c) s as k, m, n",
  ].map((sql) => ({ name: sql, sql, dialect: "spark", values: { m: "t.a, t.b", n: "t.c, t.id" } })),
  {
    name: "a stored struct's fields are apart",
    ...bigquery,
    sql: "select who.name, e.who.home.city from e",
    values: { name: "e.who.name", city: "e.who.home.city" },
    reads: "e.who.home.city, e.who.name",
  },
  {
    name: "a struct's star follows its type",
    ...bigquery,
    sql: "select who.home.* from e",
    values: { city: "e.who.home.city", zip: "e.who.home.zip" },
  },
  {
    name: "a built struct's fields are apart",
    dialect: "bigquery",
    sql: "with s as (select struct(a as m, b + c as n) r from t) select r.m, r from s",
    values: { m: "t.a", "r.m": "t.a", "r.n": "t.b, t.c" },
  },
  {
    name: "fields survive CASE, arrays and UNNEST",
    dialect: "bigquery",
    sql: "select i.m from (select array_agg(if(c > 0, struct(a as m, b as n), null)) l from t), unnest(l) i",
    values: { m: "t.a" },
  },
  {
    name: "an unnested struct's fields",
    ...bigquery,
    sql: "select i.sku, qty, n from e, unnest(items) i with offset n",
    values: { sku: "e.items.sku", qty: "e.items.qty", n: "e.items" },
    edges: { "(rows)": "e rows, e.items join" },
  },
  {
    name: "an array path in FROM",
    dialect: "bigquery",
    schema: {},
    sql: "select i.sku from d.e, e.items i",
    values: { sku: "d.e.items.sku" },
    inputs: "d.e",
  },
  {
    name: "UNNEST in a scalar subquery",
    dialect: "bigquery",
    schema: {},
    sql: "select (select value.text from unnest(params) where key = 'k') r from w",
    values: { r: "w.params.value.text" },
  },
  {
    name: "SELECT AS STRUCT",
    dialect: "bigquery",
    sql: "select array(select as struct x, y from u) l from t",
    values: { "l.x": "u.x", "l.y": "u.y" },
  },
  { name: "a whole row as JSON", sql: "select to_json(v) j from v", values: { j: "v.id, v.p" }, reads: "" },
  {
    name: "a whole row of an unknown table",
    schema: {},
    sql: "select row_to_json(w) j from w",
    values: { j: "w.*" },
    gaps: ["unexpanded-star"],
  },
  {
    name: "the latest row of an unknown table",
    dialect: "bigquery",
    schema: {},
    sql: "select a from (select r.* from (select array_agg(x order by b limit 1)[offset(0)] r from w x group by id))",
    values: { a: "w.a" },
    reads: "w.a, w.b, w.id",
  },
  {
    name: "a JSON path reads its column",
    dialect: "snowflake",
    sql: "select a:b.c[0]::int r, b['k'] s from t",
    edges: { r: "t.a transform", s: "t.b transform" },
  },
  {
    name: "a built object's keys are apart",
    sql: "select j ->> 'm' r, j from (select jsonb_build_object('m', a, 'n', b) j from t) s",
    values: { r: "t.a", j: "t.a, t.b" },
  },
  {
    name: "FLATTEN",
    dialect: "snowflake",
    schema: {},
    sql: "select id, f.value:name n, index from w, lateral flatten(input => w.items) f",
    values: { id: "w.id", n: "w.items", index: "w.items" },
  },
  {
    name: "LATERAL VIEW over a map",
    dialect: "hive",
    sql: "select k, w from t lateral view explode(a) m as k, w",
    values: { k: "t.a", w: "t.a" },
  },
  {
    name: "ARRAY JOIN",
    dialect: "clickhouse",
    sql: "select e, f, c from t array join a as e, b as f",
    values: { e: "t.a", f: "t.b", c: "t.c" },
  },
  {
    name: "UNNEST of two arrays",
    sql: "select m, n, o from t, unnest(a, b) with ordinality z(m, n, o)",
    values: { m: "t.a", n: "t.b", o: "t.a, t.b" },
  },
  {
    name: "a set function's alias is its column",
    sql: "select d, e.value, k from t, generate_series(a, b) d, jsonb_each(c) e, jsonb_object_keys(id) k",
    values: { d: "t.a, t.b", value: "t.c", k: "t.id" },
  },
  {
    name: "APPLY with OPENJSON",
    dialect: "tsql",
    sql: "select j.k from t cross apply openjson(t.a) with (k int '$.k') j",
    values: { k: "t.a" },
  },
  {
    name: "XML methods",
    dialect: "tsql",
    sql: "select n.e.value('@k', 'int') k, b.value('.', 'int') l from t cross apply t.a.nodes('/r') n(e)",
    values: { k: "t.a", l: "t.b" },
  },
  {
    name: "a lambda's parameter is not a column",
    dialect: "spark",
    schema: {},
    sql: "select transform(l, x -> x.sku || s) r, filter(l, x -> x > n) f from w",
    values: { r: "w.l.sku, w.s", f: "w.l" },
  },
  {
    name: "struct_pack and struct_extract",
    dialect: "duckdb",
    sql: "select struct_extract(struct_pack(m := a, n := b), 'n') r from t",
    values: { r: "t.b" },
  },
  {
    name: "a cast names a row's fields",
    dialect: "trino",
    sql: "select cast(row(a, b + 1) as row(m int, n int)).m r from t",
    values: { r: "t.a" },
  },
  {
    name: "a dictionary is a table",
    dialect: "clickhouse",
    sql: "select dictGet('u', 'x', a) r from t",
    edges: { r: "t.a join, u rows, u.x" },
  },
  {
    name: "named_struct",
    dialect: "spark",
    sql: "select s.m from (select named_struct('m', a, 'n', b) s from t)",
    values: { m: "t.a" },
  },
]);
