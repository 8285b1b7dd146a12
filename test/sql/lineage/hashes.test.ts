import { expect, test } from "vitest";
import { PLATFORMS } from "../../../src/model/platform.js";
import { catalogOf } from "../../../src/sql/given-schema.js";
import { parseScript } from "../../../src/sql/index.js";
import { SCHEMA } from "./describe.js";

function hashes(sql) {
  const [{ hashes }] = parseScript(sql, "duckdb").analyse({
    catalog: catalogOf(SCHEMA, PLATFORMS.duckdb),
  }).outputs;
  return { "(rows)": hashes.rows, ...Object.fromEntries(hashes.columns) };
}

test.each([
  ["layout, case and comments", "select a+b r from t", "SELECT (A + B) AS r -- sum\nFROM T", []],
  [
    "table aliases",
    "select z.a from t z join u w on z.id = w.id",
    "select t.a from t join u on u.id = t.id",
    [],
  ],
  [
    "a CTE extracted",
    "select a + 1 r, sum(x) s from t join u on t.id = u.id where b > 0 and y > 0 group by 1",
    "with f as (select id, a + 1 k from t where b > 0) select k r, sum(x) s from f join u using (id) where y > 0 group by k",
    [],
  ],
  ["a star spelled out", "select * from v", "with w as (select * from v) select id, p from w", []],
  [
    "a temporary table",
    "select a from t where b > 0",
    "create temp table s as select a from t where b > 0; select a from s",
    [],
  ],
  [
    "the order of conditions",
    "select a from t where b > 0 and c > 0",
    "select a from t where c > 0 and b > 0",
    [],
  ],
  ["one expression", "select a + 1 r, b from t", "select a + 2 r, b from t", ["r"]],
  ["the order of operands", "select a - b r from t", "select b - a r from t", ["r"]],
  ["a string's case", "select a from t where b = 'x'", "select a from t where b = 'X'", ["(rows)"]],
  ["a cast's type", "select a::int r from t", "select a::decimal r from t", ["r"]],
  [
    "a join's type",
    "select a from t join u using (id)",
    "select a from t left join u using (id)",
    ["(rows)"],
  ],
  [
    "a filter moved across an outer join",
    "select a from t left join u on t.id = u.id and x > 0",
    "select a from t left join u on t.id = u.id where x > 0",
    ["(rows)"],
  ],
  [
    "a filter moved across a limit",
    "select a from (from t limit 5) where a > 0",
    "select a from t where a > 0 limit 5",
    ["(rows)"],
  ],
  ["a type's name", "select a::int r from t", "select cast(a as INTEGER) r from t", []],
  [
    "the order that DISTINCT ON goes by",
    "create table o as select distinct on (a) a, b from t order by a, c",
    "create table o as select distinct on (a) a, b from t order by a, c desc",
    ["(rows)"],
  ],
  ["DISTINCT", "select a from t", "select distinct a from t", ["(rows)"]],
  [
    "which side of a self join",
    "select e.a from t e join t m on e.b = m.id",
    "select m.a from t e join t m on e.b = m.id",
    ["a"],
  ],
  [
    "inner or outer query",
    "select a from t o where exists (from t i where i.b > o.b)",
    "select a from t o where exists (from t i where o.b > i.b)",
    ["(rows)"],
  ],
  [
    "a window's direction",
    "select a, rank() over (order by b) r from t",
    "select a, rank() over (order by b desc) r from t",
    ["r"],
  ],
  [
    "a window's frame",
    "select sum(a) over (order by b) r from t",
    "select sum(a) over (order by b rows 1 preceding) r from t",
    ["r"],
  ],
  [
    "a lookup's condition",
    "select a, s from t left join (select id, sum(x) s from u group by id) g on g.id = t.id",
    "select a, s from t left join (select id, sum(x) s from u group by id) g on g.id = t.b",
    ["s"],
  ],
  [
    "UNION to UNION ALL",
    "select a from t union select x from u",
    "select a from t union all select x from u",
    ["(rows)"],
  ],
])("hashes after a change to %s", (_, before, after, changed) => {
  const [old, fresh] = [hashes(before), hashes(after)];
  expect(Object.keys(fresh)).toEqual(Object.keys(old));
  expect(Object.keys(old).filter((name) => old[name] !== fresh[name])).toEqual(changed);
});
