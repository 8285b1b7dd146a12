import { expect, test } from "vitest";
import { open, picture, scanTexts } from "../store/support.js";

const dataset = (name, more) => ({ type: "dataset", dataset: { namespace: "postgres", name }, ...more });
const columns = (text) => text.split(" ").map((name) => ({ name }));
const catalog = (name, text) => dataset(name, { schema: { columns: columns(text) } });

function declared(from, to) {
  const end = (name) => ({ dataset: name, column: "*" });
  const at = { file: "knockon.yml", line: 1, column: 1 };
  const edges = [
    { from: end(from), to: end(to), type: "INDIRECT", subtype: "OPAQUE", certainty: "exact", at },
  ];
  const stated = [
    { output: { namespace: "", name: to }, mode: "append", edges, reads: [], alignments: [], gaps: [] },
  ];
  return { type: "job", job: { namespace: "declared", name: to }, origin: "declared", stated };
}

const cases = [
  {
    name: "stars expand through files in any order",
    files: {
      a: "create view c as select * from b",
      b: "create view b as select * from a",
      c: "create table a (x int, y int)",
    },
    expected: { columns: { c: "x y" }, gaps: [] },
  },
  {
    name: "stars expand through statements in any order",
    files: {
      a: "create view c as select * from b; create view b as select * from a; create table a (x int)",
    },
    expected: { direct: ["a.x -> b.x", "b.x -> c.x"], gaps: [] },
  },
  {
    name: "files that need each other settle",
    files: {
      one: "create table a (x int); create view c as select * from b",
      two: "create view b as select * from a; create view d as select * from c",
    },
    expected: { columns: { d: "x" }, gaps: [] },
  },
  {
    name: "a routine in another file is traced through",
    files: {
      a: "create view v as select * from recent()",
      b: "create function recent() returns table (id int) language sql as $$ select id from orders $$",
    },
    expected: { direct: expect.arrayContaining(["orders.id -> v.id"]) },
  },
  {
    name: "a catalog gives the columns of a table that no SQL defines",
    files: { a: "create view v as select * from t", catalog: [catalog("t", "x y")] },
    expected: { columns: { t: "x y", v: "x y" } },
  },
  {
    name: "a stale catalog loses no column, whichever side has it",
    files: {
      a: "create table t as select a, added from s",
      b: "create view v as select added, gone from t",
      catalog: [catalog("t", "a gone")],
    },
    expected: {
      columns: { t: "a added gone" },
      direct: expect.arrayContaining(["t.added -> v.added", "t.gone -> v.gone"]),
    },
  },
  {
    name: "documented and used columns make a partial schema",
    files: {
      a: "create view v as select used from t",
      docs: [dataset("t", { documentedColumns: columns("told") })],
    },
    expected: { columns: { t: "told used …" } },
  },
  {
    name: "documentation adds no column to a whole schema",
    files: { a: "create table t (x int)", docs: [dataset("t", { documentedColumns: columns("outdated") })] },
    expected: { columns: { t: "x" } },
  },
  {
    name: "migrations apply in natural order",
    files: {
      "m/V1__a.sql": "create table t (a int, b int)",
      "m/V2__b.sql": "alter table t add column c int",
      "m/V10__c.sql": "alter table t rename column c to d; alter table t drop column a",
      "m/U2__b.sql": "alter table t drop column b",
      "a_view.sql": "create view v as select * from t",
    },
    expected: { columns: { t: "b d", v: "b d" } },
  },
  {
    name: "a later migration replaces a view",
    files: {
      "m/1.sql": "create view v as select x from a",
      "m/2.sql": "create or replace view v as select y from b",
    },
    expected: { tables: ["b -> v"], columns: { v: "y" } },
  },
  {
    name: "a later migration retires a table that nothing reads, and no other",
    files: {
      "m/1.sql": "create table unread as select x from a; create table used as select x from a",
      "m/2.sql": "drop table unread; drop table used; drop table if exists never",
      "v.sql": "create view v as select x from used",
    },
    expected: { datasets: ["a", "used", "v"], tables: ["a -> used", "used -> v"] },
  },
  {
    name: "a migration renames a table",
    files: {
      "m/1.sql": "create table old (x int)",
      "m/2.sql": "alter table old rename to new",
      "v.sql": "create view v as select * from new",
    },
    expected: {
      records: [{ name: "new" }, { name: "old", dropped: true }, { name: "v" }],
      direct: ["new.x -> v.x", "old.x -> new.x"],
    },
  },
  {
    name: "a clean-up script erases nothing",
    files: { "build.sql": "create table t as select x from a", "cleanup.sql": "drop table t" },
    expected: { tables: ["a -> t"] },
  },
  {
    name: "a GROUP BY gives a key only while nothing else writes to the table",
    files: {
      a: "create table sole as select k from s group by k; create table shared as select k from s group by k",
      b: "insert into shared select k from more",
      c: "create view u as select x from t left join sole on t.k = sole.k",
      d: "create view v as select x from t left join shared on t.k = shared.k",
    },
    expected: { joins: ["shared.k -> v", "t.k -> v"] },
  },
  {
    name: "a name stays as the SQL gives it",
    files: { a: "create table orders (id int)" },
    expected: { datasets: ["orders"] },
  },
  {
    name: "the default schema joins spellings",
    files: {
      a: "create table orders (id int); create table raw.orders (no int)",
      b: "create view v as select * from public.orders",
    },
    expected: { datasets: ["public.orders", "raw.orders", "v"], direct: ["public.orders.id -> v.id"] },
  },
  {
    name: "a schema that one database has joins it",
    files: { a: "create table shop.raw.orders (id int)", b: "create view v as select * from raw.orders" },
    expected: { direct: ["shop.raw.orders.id -> v.id"] },
  },
  {
    name: "a bare name joins the one defined table that ends in it",
    files: { a: "create table raw.orders (id int)", b: "create view v as select * from orders" },
    expected: { direct: ["raw.orders.id -> v.id"] },
  },
  {
    name: "a name that could be several gives possible edges and a gap",
    files: {
      a: "create table eu.orders (id int)",
      b: "create table us.orders (id int)",
      c: "create view v as select id from orders",
    },
    expected: { direct: ["eu.orders.id -> v.id ?", "us.orders.id -> v.id ?"], gaps: ["ambiguous-table"] },
  },
  {
    name: "a table is not its own source",
    files: { a: "create view mart.orders as select id from orders" },
    expected: { direct: ["orders.id -> mart.orders.id"] },
  },
  {
    name: "quoted names that differ in case stay apart",
    files: { a: 'create table "Orders" (a int); create table ORDERS (b int)' },
    expected: { columns: { Orders: "a", orders: "b" } },
  },
  {
    name: "environments stay apart",
    files: { a: "create table t (x int)", dev: [{ ...catalog("t", "y"), environment: "dev" }] },
    expected: { columns: { t: "x", "t@dev": "y" } },
  },
  {
    name: "an alias joins namespaces, and carries the schema across",
    files: {
      a: "create view v as select * from copy",
      catalog: [{ ...catalog("", "x"), dataset: { namespace: "mysql://app", name: "app.users" } }],
      config: [{ type: "alias", names: [{ name: "app.users" }, { namespace: "postgres", name: "copy" }] }],
    },
    expected: { datasets: ["app.users", "v"], direct: ["app.users.x -> v.x"] },
  },
  {
    name: "declared names are suffixes, labels or columns",
    files: {
      a: "create table raw.orders (amount int); create table mart.sums (total int); create table mart.t_1 (x int)",
      labels: [dataset("mart.t_1", { labels: ["nice"] })],
      config: [declared("ORDERS.Amount", "sums.total"), declared("sums", "nice")],
    },
    expected: {
      direct: ["raw.orders.amount -> mart.sums.total"],
      opaque: ["mart.sums.* -> mart.t_1.*"],
      gaps: [],
    },
  },
  {
    name: "a declared name that matches nothing, or several, gives a gap",
    files: { a: "create table eu.t (x int); create table us.t (x int)", config: [declared("t", "typo")] },
    expected: { gaps: ["ambiguous-table", "unknown-dataset"], tables: ["eu.t -> typo ?", "us.t -> typo ?"] },
  },
  {
    name: "a bare SELECT is a consumer named after its file",
    files: { "reports/orders.sql": "select id from orders" },
    expected: {
      records: [{ name: "orders" }, { name: "reports/orders.sql", kind: "query" }],
      reads: ["orders.id"],
    },
  },
  {
    name: "a URL gets OpenLineage's name",
    files: { a: "copy orders from 's3://Lake/in/Orders.csv'" },
    expected: {
      records: [{ name: "orders" }, { namespace: "s3://lake", name: "in/Orders.csv", kind: "file" }],
    },
  },
];

test.each(cases)("$name", async ({ files, expected }) => {
  const [together, apart] = [await open(), await open()];
  await scanTexts(together, files);
  for (const [path, content] of Object.entries(files).reverse()) await scanTexts(apart, { [path]: content });
  expect(await picture(together)).toMatchObject(expected);
  expect(await picture(apart)).toEqual(await picture(together));
});
