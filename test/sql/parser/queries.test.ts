import { describe } from "vitest";
import { checkStatements } from "./show.js";

describe("clauses", () => {
  checkStatements([
    [
      "ansi",
      "select distinct a from t where b group by a having c qualify d order by a desc limit 1 offset 2",
      "select{items=[a] distinct from=t where=b groupBy={keys=[a]} having=c qualify=d}{orderBy=[{value=a direction=desc}] limit=[1, (offset 2)]}",
    ],
    [
      "tsql",
      "select top 1 a into #t from t with (nolock) order by a",
      "select{items=[a] from=t into=#t{temporary}}{orderBy=[a] limit=[1]}",
    ],
    [
      "ansi",
      "select 1 from t group by a, rollup (b, (c, d))",
      "select{items=[1] from=t groupBy={keys=[a, b, c, d] sets=_,rollup(_,(_,_))}}",
    ],
    [
      "oracle",
      "select a from t start with b = 1 connect by prior a = b",
      "select{items=[a] from=t connectBy=[(= b 1), (= (prior a) b)]}",
    ],
    [
      "postgres",
      "with recursive c(a) as (delete from t returning a) table c",
      "select{items=[*] from=c}{with={recursive tables=[{name=c columns=[a] body=delete{targets=[t] returning=[{items=[a]}]}}]}}",
    ],
    ["tsql", "select a from t for xml path('')", "select{items=[a] from=t shape=document}"],
  ]);
});

describe("set operations", () => {
  checkStatements([
    [
      "ansi",
      "select 1 union select 2 intersect select 3",
      "setOperation{first=select{items=[1]} rest=[{operator=union body=setOperation{first=select{items=[2]} rest=[{operator=intersect body=select{items=[3]}}]}}]}",
    ],
    [
      "oracle",
      "select 1 minus select 2 intersect select 3",
      "setOperation{first=select{items=[1]} rest=[{operator=except body=select{items=[2]}}, {operator=intersect body=select{items=[3]}}]}",
    ],
    [
      "duckdb",
      "((select 1) union all by name (select 2 limit 1)) union select 3 order by 1",
      "setOperation{first=select{items=[1]} rest=[{operator=union all byName body=select{items=[2]}{limit=[1]}}, {operator=union body=select{items=[3]}}]}{orderBy=[1]}",
    ],
    [
      "ansi",
      "select ((select 1) + 1), ((select 1) union select 2)",
      "select{items=[(+ subquery{use=value query=select{items=[1]}} 1), subquery{use=value query=setOperation{first=select{items=[1]} rest=[{operator=union body=select{items=[2]}}]}}]}",
    ],
  ]);
});

describe("sources", () => {
  checkStatements([
    [
      "ansi",
      "from ((a join b using (x)) left join c on y), d model join e on z",
      "select{items=[*] from=joined{first=a joins=[{type=inner source=b using=[x]}, {type=left source=c on=y}, {type=cross source=d{alias={name=model}}}, {type=inner source=e on=z}]}}",
    ],
    [
      "ansi",
      "from a join b join c on x on y",
      "select{items=[*] from=joined{first=a joins=[{type=inner source=joined{first=b joins=[{type=inner source=c on=x}]} on=y}]}}",
    ],
    [
      "bigquery",
      "from my-project-1.d.t_*, `p.d.u` x, unnest(x.a) y with offset o",
      'select{items=[*] from=joined{first=my-project-1.d.t_* joins=[{type=cross source="p"."d"."u"{alias={name=x}}}, {type=cross source=function{call=unnest(x.a) alias={name=y} offset=o}}]}}',
    ],
    [
      "tsql",
      "from d..t cross apply openjson(j) with (a int '$.a') o",
      "select{items=[*] from=joined{first=d..t joins=[{type=cross source=function{call=openjson(j) alias={name=o} columns=[{name=a type=int}]}}]}}",
    ],
    [
      "hive",
      "from t lateral view outer explode(m) e as k, v left semi join u on a",
      "select{items=[*] from=joined{first=t joins=[{type=left source=function{call=explode(m) alias={name=e columns=[k v]}}}, {type=semi source=u on=a}]}}",
    ],
    [
      "snowflake",
      "from @s/p (pattern => 'a'), table(flatten(input => v)) f, identifier('a.b') at (offset => -1)",
      "select{items=[*] from=joined{first=file{location=@s/p} joins=[{type=cross source=function{call=flatten(v){argNames=[input]} alias={name=f}}}, {type=cross source=a.b{modifiers=at ( offset => - 1 )}}]}}",
    ],
    [
      "clickhouse",
      "from t final array join a as x, b",
      "select{items=[*] from=joined{first=t{modifiers=final} joins=[{type=cross source=function{call=arrayjoin(a) alias={name=x columns=[x]}}}, {type=cross source=function{call=arrayjoin(b) alias={name=b columns=[b]}}}]}}",
    ],
    [
      "spark",
      "from parquet.`/a/b`, t@v1, values (1) v(a)",
      "select{items=[*] from=joined{first=file{location=/a/b} joins=[{type=cross source=t{modifiers=@v1}}, {type=cross source=derived{query=values{rows=[[1]]} alias={name=v columns=[a]}}}]}}",
    ],
    ["oracle", "from s.t@far.example.com x", "select{items=[*] from=s.t@far.example.com{alias={name=x}}}"],
    [
      "postgres",
      "from {{ params.schema }}.t_{{ ds_nodash }}, {{ ref('a') }}, {{ source('b', 'c') }} x",
      "select{items=[*] from=joined{first={{ params.schema }}.t_{{ ds_nodash }} joins=[{type=cross source=a}, {type=cross source=b.c{alias={name=x}}}]}}",
    ],
    [
      "postgres",
      "{{ config(a={'b': {'c': 1}}) }} {# note #} from t {% if x %} where a {% endif %}",
      "select{items=[*] from=t where=a}",
    ],
  ]);
});

describe("reshaping", () => {
  checkStatements([
    [
      "tsql",
      "from t pivot (sum(a) for b in ([x], [y])) p",
      "select{items=[*] from=pivot{source=t aggregates=[sum(a)] keys=[b] values=[{value='x' alias=\"x\"}, {value='y' alias=\"y\"}] alias={name=p}}}",
    ],
    [
      "bigquery",
      "from t unpivot include nulls (v for n in (a as 'x', b))",
      "select{items=[*] from=unpivot{source=t valueColumns=[v] nameColumn=n groups=[[a], [b]] includeNulls}}",
    ],
    [
      "duckdb",
      "pivot t on b using sum(a) group by c",
      "select{items=[*] from=pivot{source=t aggregates=[sum(a)] keys=[b] groupBy=[c]}}",
    ],
    [
      "oracle",
      "from t match_recognize (order by a measures last(u.a) as z pattern (u+) define u as a > 1)",
      "select{items=[*] from=match{source=t orderBy=[a] measures=[{value=last(u.a) alias=z}] variables=[u] definitions=[(> a 1)] pattern=pattern ( u + )}}",
    ],
    [
      "oracle",
      "select s from t model dimension by (y) measures (a s) rules (s[1] = s[0])",
      "select{items=[s] from=derived{query=select{items=[y, {value=(model y a) alias=s}] from=t}}}",
    ],
    [
      "bigquery",
      "from t |> where a |> aggregate sum(b) as s group by c",
      "select{items=[c, {value=sum(b) alias=s}] from=derived{query=select{items=[*] from=t where=a keepsAliases}} groupBy={keys=[c]}}",
    ],
  ]);
});

describe("each way through a Jinja conditional is read", () => {
  checkStatements([
    [
      "postgres",
      "select 1; select a from {% if x %} t {% else %} {% if y %} u {% elif z %} v {% endif %} {% endif %}",
      "select{items=[1]}; select{items=[a] from=t}; select{items=[a] from=u}; select{items=[a] from=v}",
    ],
  ]);
});

describe("a template may stand for a clause, a query or a statement", () => {
  checkStatements([
    [
      "ansi",
      "{{ header }}\nwith c as ({{ q }}) select a from c {{ joins }} where b",
      "execute{sql=<{{ header }}>}; select{items=[a] from=c where=(and <{{ joins }}> b)}{with={tables=[{name=c body=select{items=[*] from={{ q }}}}]}}",
    ],
    ["ansi", "insert into t {{ q }}", "insert{table=[t] source=select{items=[*] from={{ q }}}}"],
  ]);
});
