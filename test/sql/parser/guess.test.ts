import { expect, test } from "vitest";
import { guessDialect } from "../../../src/sql/dialects/guess.js";

test.each([
  ["ansi", "select a from t"],
  ["ansi", "select 'dbo.t with (nolock)' from t -- varchar2"],
  ["postgres", "create table t (id serial, doc jsonb)"],
  ["redshift", "create table t distkey (a) as select getdate()"],
  ["snowflake", "select f.value:a::int from t, lateral flatten(input => v) f"],
  ["bigquery", "select safe_cast(a as int64) from `p.d.t`"],
  ["spark", "select v from t lateral view explode(a) e as v"],
  ["databricks", "optimize t zorder by (a)"],
  ["hive", "create table t (a int) partitioned by (d string) stored as orc"],
  ["trino", "select x from t cross join unnest(a) as u (x)"],
  ["athena", "create table t with (format = 'ORC', external_location = 's3://b') as select 1"],
  ["duckdb", "select * from read_parquet('a.parquet')"],
  ["mysql", "create table `t` (a int auto_increment) engine=InnoDB"],
  ["tsql", "select top 1 a from [dbo].[t]"],
  ["oracle", "select a from t, u where t.a = u.a(+)"],
  ["clickhouse", "create table t (a UInt8) engine = MergeTree order by a"],
  ["sqlite", "create table t (a integer primary key autoincrement)"],
])("%s: %s", (dialect, sql) => {
  expect(guessDialect(sql)).toBe(dialect);
});

test("a sign at the end of a long script is seen", () => {
  expect(guessDialect(`${"insert into t values (1);\n".repeat(400_000)}select 1 from dual`)).toBe("oracle");
});
