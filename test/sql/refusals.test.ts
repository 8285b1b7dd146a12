import { expect, test } from "vitest";
import { checkQuery } from "../../src/sql/index.js";

// test/dbt-judged has what PostgreSQL refuses. These are the valid queries that look most like it.
const TABLES = { a: ["id", "x"], b: ["id", "y"] };

// biome-ignore format: one case to a row
test.each([
  ["postgres", "select id, x, y from a join b using (id)"],
  ["postgres", "select * from a join b using (id) join (select id from a) c using (id)"],
  ["trino", "select id, a.*, b.* from a join b using (id)"],
  ["postgres", "select * from a natural join b"],
  ["postgres", "select a.x from a join b join b c on c.id = b.id on a.id = b.id"],
  ["postgres", "select x as k, count(*) from a group by k"],
  ["postgres", "select a.x, sum(id) over (), current_user from a"],
  ["postgres", "select x from a group by rollup (x) having exists (select 1 from b where y = max(a.id))"],
  ["postgres", "select a.x, l.n from a, lateral (select a.id, count(*) as n from b) l"],
  ["postgres", "select x + 1 as x from a where x > (select max(y) from b)"],
  ["postgres", "select x, id as \"X\", 'a, from `b`' as c from a"],
  ["postgres", "select x, count(*) filter (where id > 1) as n from a group by 1"],
  ["snowflake", "select x, sum(id) as s, s as t, from a where s > 0 group by all qualify row_number() over () = 1"],
  ["bigquery", "select * except (x), 1 as x from `a` left join a.items"],
  ["bigquery", "select s.f, count(*) from c group by s"],
  ["duckdb", "select x, x from a"],
  ["mysql", "select x, count(*) from a join b"],
  ["tsql", "select x from a outer apply (select y from b) c"],
  ["spark", "select id from a left semi join b on a.id = b.id"],
] as const)("%s allows %s", (dialect, sql) => {
  const columnsOf = ([name]) => TABLES[name] && { names: TABLES[name], isWhole: true };
  expect(checkQuery(sql, dialect, columnsOf).refusals).toEqual([]);
});
