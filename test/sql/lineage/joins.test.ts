import { testLineage } from "./describe.js";

const onlyLeftRows = { "(rows)": "t rows" };
const bothRows = { "(rows)": "t rows, t.id join, u rows, u.id join" };

testLineage([
  {
    name: "join keys decide rows",
    sql: "select a, x from t join u on t.id = u.id",
    edges: { a: "t.a", x: "u.x", ...bothRows },
  },
  {
    name: "the optional side's columns depend on the match",
    sql: "select a, x from t left join u on t.id = u.id",
    edges: { a: "t.a", x: "t.id join, u rows, u.id join, u.x", ...bothRows },
  },
  {
    name: "USING gives one column",
    sql: "select * from u join v using (id)",
    values: { id: "u.id", x: "u.x", y: "u.y", p: "v.p" },
    reads: "u.id, v.id",
  },
  {
    name: "a RIGHT JOIN's USING column is the right one",
    sql: "select id from u right join v using (id)",
    values: { id: "v.id" },
  },
  {
    name: "a FULL JOIN's USING column is either",
    sql: "select id from u full join v using (id) full join t using (id)",
    values: { id: "t.id, u.id, v.id" },
  },
  {
    name: "USING columns come first",
    sql: "insert into out select * from (select p, id from v) l join (select id from u) r using (id)",
    values: { "out.m": "v.id", "out.n": "v.p" },
  },
  {
    name: "DuckDB leaves USING columns in place",
    dialect: "duckdb",
    sql: "insert into out select * from (select p, id from v) l join (select id from u) r using (id)",
    values: { "out.m": "v.p", "out.n": "v.id" },
  },
  { name: "NATURAL names nothing", sql: "select a from t natural join u", edges: bothRows, reads: "t.a" },
  {
    name: "a semi join gives only the left columns",
    dialect: "spark",
    sql: "select * from v left semi join u on v.id = u.id",
    values: { id: "v.id", p: "v.p" },
  },
  {
    name: "an ASOF join",
    dialect: "snowflake",
    sql: "select x from t asof join u match_condition (a >= y) on t.id = u.id",
    reads: "t.a, t.id, u.id, u.x, u.y",
  },
  {
    name: "a join in parentheses with an alias",
    sql: "select j.p, j.x from (u join v using (id)) j",
    values: { p: "v.p", x: "u.x" },
  },

  {
    name: "a side grouped by its keys cannot change the rows",
    sql: "select a, s from t left join (select id, sum(x) s from u group by id) g on g.id = t.id",
    edges: { ...onlyLeftRows, a: "t.a", s: "t.id join, u rows, u.id group_by, u.id join, u.x aggregate" },
  },
  {
    name: "nor can a DISTINCT side",
    sql: "with d as (select distinct id from u) select d.id from t left join d using (id)",
    edges: onlyLeftRows,
  },
  {
    name: "nor can a primary key",
    sql: "create table k (id int primary key, z int); select z from t left join k on k.id = t.a",
    edges: onlyLeftRows,
  },
  {
    name: "nor can the first row of each partition",
    sql: "with r as (select *, row_number() over (partition by id order by y) n from u) select x from t left join (select * from r where n = 1) f on f.id = t.id",
    edges: onlyLeftRows,
  },
  {
    name: "nor can a key completed by a constant",
    sql: "select y from t left join (select id, x, max(y) y from u group by 1, 2) g on g.id = t.id and g.x = 1",
    edges: onlyLeftRows,
  },
  {
    name: "nor can a lateral LIMIT 1",
    sql: "select x from t left join lateral (select x from u where u.id = t.id limit 1) l on true",
    edges: onlyLeftRows,
  },
  {
    name: "nor can a total",
    sql: "select a, s from t cross join (select sum(x) s from u) g",
    edges: onlyLeftRows,
  },
  {
    name: "a table joined for nothing is still needed",
    sql: "select a from t left join (select distinct id from u) d on d.id = t.id",
    edges: { "(rows)": "t rows, u rows inert" },
  },
  {
    name: "a row number is no key once a join repeats its rows",
    sql: "select a from t left join (select r.id from (select id, row_number() over (partition by id) n from u) r, v where n = 1) f on f.id = t.id",
    edges: { "(rows)": "t rows, t.id join, u rows, u.id filter, u.id join, v rows" },
  },
  {
    name: "a count is no constant",
    sql: "select a from t left join (select id, x from u group by id, x having x = count(*)) g on g.id = t.id",
    edges: {
      "(rows)": "t rows, t.id join, u rows, u.id filter, u.id group_by, u.id join, u.x filter, u.x group_by",
    },
  },
  {
    name: "QUALIFY leaves one row of each partition",
    dialect: "snowflake",
    sql: "select x from t left join (select * from u qualify row_number() over (partition by id order by y) = 1) f using (id)",
    edges: onlyLeftRows,
  },
  {
    name: "half a key is no key",
    sql: "select a from t left join (select distinct id, x from u) d on d.id = t.id",
    edges: { "(rows)": "t rows, t.id join, u rows, u.id group_by, u.id join, u.x group_by" },
  },
  {
    name: "an OR pins nothing",
    sql: "select a from t left join (select distinct id from u) d on d.id = t.id or d.id = t.a",
    edges: { "(rows)": "t rows, t.a join, t.id join, u rows, u.id group_by, u.id join" },
  },
  {
    name: "nor does ANY",
    sql: "select a from t left join (select distinct id from u) d on d.id = any(t.b)",
    edges: { "(rows)": "t rows, t.b join, u rows, u.id group_by, u.id join" },
  },
  {
    name: "nor does a comparison within the side",
    sql: "create table k (id int primary key, z int); select a from t left join k on k.id = k.z",
    edges: { "(rows)": "k rows, k.id join, k.z join, t rows" },
  },
  {
    name: "a key is lost in a join that repeats rows",
    sql: "create table k (id int primary key); select a from t left join (select k.id from k, v) j on j.id = t.id",
    edges: { "(rows)": "k rows, k.id join, t rows, t.id join, v rows" },
  },
  {
    name: "one use of a table does not lend its key to another",
    sql: "create table k (id int primary key, z int); select a from t left join (select two.id from k one join k two on two.id = one.z) j on j.id = t.id",
    edges: { "(rows)": "k rows, k.id join, k.z join, t rows, t.id join" },
  },
  {
    name: "filtering on the optional side brings its rows back",
    sql: "select a from t left join (select distinct id from u) d on d.id = t.id where d.id is null",
    edges: { "(rows)": "t rows, t.id filter, u rows, u.id filter" },
  },
]);
