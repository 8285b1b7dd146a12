import { expect, test } from "vitest";
import { PLATFORMS } from "../../../src/model/platform.js";
import { catalogOf } from "../../../src/sql/given-schema.js";
import { parseScript } from "../../../src/sql/index.js";
import { SCHEMA, testLineage } from "./describe.js";

/** What a script's jobs need in order to run: the columns that they name, and the stars that must line up. */
function needsOf(sql, dialect = "postgres") {
  const { outputs } = parseScript(sql, dialect).analyse({ catalog: catalogOf(SCHEMA, PLATFORMS[dialect]) });
  const name = (ref) => `${ref.dataset}.${ref.column}${ref.certainty === "possible" ? "?" : ""}`;
  return outputs.flatMap(({ reads, alignments }) => [
    ...reads.filter((read) => !read.written).map(name),
    ...alignments.map(({ sides }) => sides.map((side) => side.map(name).join(" ")).join(" = ")),
  ]);
}

test.each([
  ["select * from v union all select id, x from u", ["u.id", "u.x", "v.id v.p = "]],
  ["create temp table s as select * from v; update s set id = p", ["v.p", "v.id"]],
  ["insert into out select * from v", ["v.id v.p = "]],
  ["create table w as select * from v; insert into w select * from v", ["v.id v.p = v.id v.p"]],
  ["create table w (like v); insert into w values (1, 2)", [" = v.id v.p"]],
  ["create temp table s (like v); insert into v select * from s", ["v.id v.p = v.id v.p"]],
  ["select 1 from t where (a, b) in (select * from v)", ["t.a", "t.b", "v.id v.p = "]],
  ["select *, count(*) from v group by 1, 2", ["v.id v.p = "]],
  ["create table w as select * from v; alter table w add primary key (id)", ["v.id"]],
  ["with s as (select x from u), r as (select x from s) select a from t", ["u.x", "t.a"]],
])("%s", (sql, needs) => {
  expect(needsOf(sql)).toEqual(needs);
});

test("DuckDB does not check a CTE that nothing reads", () => {
  const ctes = "with s as (select x from u), r as (select x from s)";
  expect(needsOf(`${ctes} select a from t`, "duckdb")).toEqual(["u.x?", "t.a"]);
  expect(needsOf(`${ctes} select x from r`, "duckdb")).toEqual(["u.x"]);
});

testLineage([
  {
    name: "a table keeps no order",
    sql: "create table w as select a from t order by b",
    edges: { "w.(rows)": "t rows, t.b sort inert" },
  },
  {
    name: "but a limit makes the order count",
    sql: "create table w as select a from t order by b limit 3",
    edges: { "w.(rows)": "t rows, t.b sort" },
  },
  {
    name: "a value put in an unknown position of a temporary table could be any column",
    schema: {},
    sql: "create temp table s as select * from w; insert into s select h from z; select k from s",
    values: { k: "w.k, z.h?" },
    gaps: ["unknown-target-columns"],
  },
  {
    name: "NATURAL proves no uniqueness",
    sql: "create table k (id int primary key); select a from t natural left join k",
    edges: { "(rows)": "k rows, k.id join, t rows, t.id join" },
  },
  {
    name: "an inner ON does not see the outer join's tables",
    sql: "select 1 from u o left join (t join u on y = a) on true",
    reads: "t.a, u.y",
  },
  {
    name: "an upsert compares with the stored key",
    sql: "insert into out select a, b from t on conflict (m) do nothing",
    edges: { "out.(rows)": "out.m join, t rows, t.a join" },
  },
  {
    name: "FOUND depends on the last query",
    sql: "do $$ begin perform 1 from u where x = 1; if found then insert into out values (1, 2); end if; end $$",
    edges: { "out.(rows)": "u rows, u.x conditional" },
  },
  {
    name: "so does @@rowcount",
    dialect: "tsql",
    sql: "update t set a = 1 where b = 2 if @@rowcount = 0 insert out values (1, 2)",
    edges: { "out.(rows)": "t.b conditional" },
  },
  {
    name: "a counter does not make constant SQL dynamic",
    sql: "do $$ declare n int := 1; begin for r in select a from t loop n := n + r.a; execute 'delete from u where x = 1'; end loop; end $$",
    outputs: "u",
  },
  {
    name: "a short alias list leaves unknown columns",
    schema: {},
    sql: "select b from w q(k)",
    values: { b: "w.b" },
  },
  {
    name: "unknown columns paired by position could be any",
    schema: {},
    sql: "select * from w union all select * from z",
    edges: { "*": "w.*, z.* opaque?, z.*?" },
    gaps: ["unexpanded-star"],
  },
  {
    name: "DuckDB spreads an unnested struct",
    dialect: "duckdb",
    sql: "select unnest(s) from (select {'m': a, 'n': b} s from t)",
    values: { m: "t.a", n: "t.b" },
  },
  {
    name: "a repeated name is numbered",
    dialect: "duckdb",
    sql: "create table w as select u.id, v.id from u, v",
    values: { "w.id": "u.id", "w.id_1": "v.id" },
  },
]);
