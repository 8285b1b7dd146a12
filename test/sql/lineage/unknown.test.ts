import { testLineage } from "./describe.js";

testLineage(
  [
    { name: "one unknown table has every name", sql: "select a + b r from w", values: { r: "w.a, w.b" } },
    {
      name: "a star stays a star",
      sql: "select * from w",
      values: { "*": "w.*" },
      gaps: ["unexpanded-star"],
    },
    {
      name: "a name is traced through stars",
      sql: "with s as (select * from w), r as (select *, a + 1 b from s) select b, c from r",
      values: { b: "w.a", c: "w.c" },
      reads: "w.a, w.c",
    },
    {
      name: "two unknown tables may each have a name",
      sql: "select a from w join z on w.id = z.id",
      values: { a: "w.a?, z.a?" },
      gaps: ["ambiguous-column"],
    },
    { name: "a qualified use settles it", sql: "select a from w join z on w.a = z.id", values: { a: "w.a" } },
    {
      name: "a known table settles it",
      schema: { w: ["a"] },
      sql: "select a, b from w, z",
      values: { a: "w.a", b: "z.b" },
    },
    {
      name: "USING settles it",
      sql: "select id from w join z using (id)",
      values: { id: "w.id" },
      reads: "w.id, z.id",
    },
    {
      name: "a subquery's own table comes first",
      sql: "select (select max(x) from z) r from w",
      values: { r: "z.x" },
    },
    {
      name: "a correlation may reach outside",
      sql: "select 1 from w where exists (select 1 from z where z.id = k)",
      reads: "w.k, z.id, z.k",
      gaps: ["ambiguous-column"],
    },
    {
      name: "a lateral alias comes before an unknown column",
      dialect: "snowflake",
      sql: "select a + 1 b, b * 2 c, trim(d) d, upper(d) e from w",
      values: { b: "w.a", c: "w.a", d: "w.d", e: "w.d" },
    },
    {
      name: "PostgreSQL has no lateral aliases",
      sql: "select a b, b c from w",
      values: { b: "w.a", c: "w.b" },
    },
    {
      name: "a stale schema loses no read",
      schema: { w: ["a"] },
      sql: "with s as (select * from w) select fresh from s",
      values: { fresh: "w.fresh" },
      gaps: ["unknown-column"],
    },
    {
      name: "an unknown star in a UNION may fill any position",
      sql: "select a, b from w union all select * from z",
      values: { a: "w.a, z.*?", b: "w.b, z.*?" },
      gaps: ["unexpanded-star"],
    },
    {
      name: "two unknown stars probably line up by name",
      sql: "select a from (select * from w union all select * from z) s",
      values: { a: "w.a, z.a?" },
    },
    {
      name: "columns beside an unknown star keep their positions",
      schema: { o: ["l", "m", "n"] },
      sql: "insert into o select a, z.*, b from z",
      values: { "o.l": "z.a", "o.m": "z.*?", "o.n": "z.b" },
      gaps: ["unexpanded-star"],
    },
    {
      name: "an unknown target takes the query's names",
      sql: "insert into o select a from w",
      values: { "o.a": "w.a" },
      gaps: ["unknown-target-columns"],
    },
    {
      name: "REPLACE on an unknown star",
      dialect: "bigquery",
      sql: "select a, b from (select * replace (c as a) from w)",
      values: { a: "w.c", b: "w.b" },
    },
    {
      name: "a column may share its table's name",
      sql: "with source as (select * from w) select source from source",
      values: { source: "w.source" },
    },
    {
      name: "unread SQL keeps its tables, and spares its neighbours",
      sql: "create table o as select a from w where ) 1; create table p as select b from z",
      edges: { "o.*": "w.* opaque?", "p.b": "z.b" },
      gaps: ["syntax"],
    },
    {
      name: "unread SQL taints a temporary table",
      sql: "create temp table s (a int); insert into s select ) from w; create table o as select a from s",
      edges: { "o.*": "w.* opaque?" },
      gaps: ["syntax"],
    },
    {
      name: "names that objects inherit are ordinary",
      sql: "select constructor, __proto__ p from toString",
      reads: "tostring.__proto__, tostring.constructor",
    },
  ].map((row) => ({ schema: {}, ...row })),
);
