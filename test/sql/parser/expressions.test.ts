import { describe } from "vitest";
import { checkExpressions } from "./show.js";

describe("operators", () => {
  checkExpressions([
    ["ansi", "a + b * c - d", "(+ - a (* b c) d)"],
    ["ansi", "(a or b) or not c and d != 1", "(or a b (and (not c) (<> d 1)))"],
    [
      "ansi",
      "a not between 1 and 2 and b is not distinct from c",
      "(and (not between a 1 2) (is not distinct from b c))",
    ],
    [
      "ansi",
      "a not in (1, b), a in (select 1), a = any (b)",
      "(not in a 1 b), (in a subquery{use=value query=select{items=[1]}}), (= any a b)",
    ],
    [
      "postgres",
      "a ->> 'k' || b, a::int[], a[1:n], (f(x)).y, a at time zone z",
      "(->> || a 'k' b), cast{value=a type=int[]}, subscript{base=a indexes=[1, n]}, field{base=f(x) name=y}, (at time zone a z)",
    ],
    [
      "tsql",
      "a<@b, name 'alias', total = a % 2",
      '(< a @b), {value=name alias="alias"}, {value=(% a 2) alias=total}',
    ],
    ["ansi", "case a when 1 then b else c end", "case{operand=a branches=[{when=1 result=b}] otherwise=c}"],
    [
      "clickhouse",
      "a ? b : c, (a + 1 as b) * 2, quantile(0.5)(x)",
      "if(a, b, c), (* aliased{value=(+ a 1) alias=b} 2), quantile(0.5, x)",
    ],
  ]);
});

describe("literals", () => {
  checkExpressions([
    [
      "postgres",
      "'it''s', e'a\\'b', $x$it's$x$, 1.5e3, date '2020-01-01', interval '1' day",
      "'it's', 'a'b', 'it's', 1.5e3, cast{value='2020-01-01' type=date}, (interval day '1')",
    ],
    [
      "mysql",
      '"text", `name`, 1st, x + interval a + 1 day',
      "'text', \"name\", 1st, (+ x (interval day (+ a 1)))",
    ],
    [
      "bigquery",
      "r'\\d', '''a'b''', [1, a], struct<x int64>(a), a[safe_offset(0)]",
      "'\\d', 'a'b', (array 1 a), struct{fields=[{name=x value=a}]}, subscript{base=a indexes=[(safe_offset 0)]}",
    ],
    ["oracle", "q'[it's]', a(+), sysdate", "'it's', a{outerJoin}, <sysdate>"],
    [
      "duckdb",
      "{'k': a}, [x + 1 for x in l if x > 0], total: a",
      'struct{fields=[{name="k" value=a}]}, list_transform(list_filter(l, lambda{parameters=[x] body=(> x 0)}), lambda{parameters=[x] body=(+ x 1)}), {value=a alias=total}',
    ],
    ["ansi", "interval, current_date, user", "interval, <current_date>, user"],
  ]);
});

describe("calls", () => {
  checkExpressions([
    [
      "ansi",
      "count(distinct a) filter (where b) over (partition by c order by d desc rows 1 preceding)",
      "count(a){distinct filter=b over={partitionBy=[c] orderBy=[{value=d direction=desc}] frame=rows 1 preceding}}",
    ],
    [
      "ansi",
      "extract(year from d), trim(leading 'x' from a), substring(a from 1 for n), position(a in b)",
      "extract(<year>, d), trim(<leading>, 'x', a), substring(a, 1, n), position(a, b)",
    ],
    [
      "bigquery",
      "array_agg(a ignore nulls order by b limit 1), safe.f(x => 1), safe_cast(a as string)",
      "array_agg(a){orderBy=[b] modifiers=ignore nulls limit 1}, f(1){qualifier=[safe] argNames=[x]}, cast{value=a type=string modifiers=try}",
    ],
    [
      "oracle",
      "listagg(a, ',') within group (order by b), max(a) keep (dense_rank first order by b)",
      "listagg(a, ','){orderBy=[b] withinGroup}, max(a){orderBy=[b] modifiers=keep first}",
    ],
    [
      "tsql",
      "convert(varchar(10), d, 120), x.value('.', 'int'), @x.query('.')",
      "cast{value=d type=varchar(10) modifiers=, 120}, value('.', 'int'){qualifier=[x]}, query(@x, '.')",
    ],
    [
      "mysql",
      "convert(a, char), group_concat(a separator '|')",
      "cast{value=a type=char}, group_concat(a){modifiers=separator '|'}",
    ],
  ]);
});

describe("date parts are not columns, and columns are not date parts", () => {
  checkExpressions([
    ["snowflake", "trunc(d, month), trunc(x, n), trunc(day)", "trunc(d, <month>), trunc(x, n), trunc(day)"],
    ["snowflake", "extract(month, day)", "extract(<month>, day)"],
    ["postgres", "trunc(x, month)", "trunc(x, month)"],
    ["tsql", "dateadd(day, 1, day), datepart(mm, d)", "dateadd(<day>, 1, day), datepart(<mm>, d)"],
    [
      "snowflake",
      "date_trunc(month, day), last_day(d, week)",
      "date_trunc(<month>, day), last_day(d, <week>)",
    ],
    [
      "bigquery",
      "date_trunc(day, week(monday)), date_diff(month, day, day)",
      "date_trunc(day, <week(monday)>), date_diff(month, day, <day>)",
    ],
    [
      "mysql",
      "datediff(day, month), timestampdiff(day, a, b)",
      "datediff(day, month), timestampdiff(<day>, a, b)",
    ],
    [
      "postgres",
      "date_trunc('month', day), date_part(year, d)",
      "date_trunc('month', day), date_part(year, d)",
    ],
    [
      "ansi",
      "date_trunc('month', day), date_trunc(d, month), date_trunc(month, d)",
      "date_trunc('month', day), date_trunc(d, <month>), date_trunc(<month>, d)",
    ],
    ["spark", "date_add(day, 1), dateadd(day, 1, d)", "date_add(day, 1), dateadd(<day>, 1, d)"],
  ]);
});

describe("an arrow is a lambda or a path", () => {
  checkExpressions([
    ["spark", "transform(a, (x, i) -> x + i)", "transform(a, lambda{parameters=[x i] body=(+ x i)})"],
    ["postgres", "f(a -> 'k', a -> b)", "f((-> a 'k'), (-> a b))"],
    [
      "duckdb",
      "f(a -> 'k'), list_transform(l, x -> 1)",
      "f((-> a 'k')), list_transform(l, lambda{parameters=[x] body=1})",
    ],
    [
      "snowflake",
      "filter(a, x int -> x > 1), v:a.b[0]::string",
      "filter(a, lambda{parameters=[x] body=(> x 1)}), cast{value=subscript{base=field{base=field{base=v name=a json} name=b json} indexes=[0]} type=string}",
    ],
  ]);
});

describe("stars", () => {
  checkExpressions([
    [
      "bigquery",
      "t.* except (a) replace (b + 1 as b)",
      "*{qualifier=[t] except=[[a]] replace=[{value=(+ b 1) name=b}]}",
    ],
    ["snowflake", "* ilike '%a%' rename a as b", "*{pattern=%a%{syntax=like} rename=[{from=a to=b}]}"],
    ["duckdb", "min(columns('a.*'))", "min(*{pattern=a.*{syntax=regex} repeats})"],
  ]);
});

describe("placeholders", () => {
  checkExpressions([
    [
      "postgres",
      "{{ ds }}, ${x}, :name, %(name)s, %s, $1, ?, &v, {name}, a % s",
      "<{{ ds }}>, <${x}>, :name, <%(name)s>, <%s>, $1, <?>, <&v>, <{name}>, (% a s)",
    ],
  ]);
});

describe("dashes", () => {
  checkExpressions([["mysql", "5--1, a -- note", "(- 5 (- 1)), a"]]);
});
