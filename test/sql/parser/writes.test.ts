import { describe } from "vitest";
import { checkStatements } from "./show.js";

describe("inserts", () => {
  checkStatements([
    ["ansi", "insert into t (a) (select 1)", "insert{table=[t] columns=[a] source=select{items=[1]}}"],
    [
      "hive",
      "insert overwrite table t partition (a = 1, b) values (2)",
      "insert{table=[t] overwrite partition=[{column=a value=1}, {column=b}] source=values{rows=[[2]]}}",
    ],
    [
      "postgres",
      "insert into t as x values (1) on conflict (a) do update set b = excluded.b returning a",
      "insert{table=[t] alias=x returning=[{items=[a]}] source=values{rows=[[1]]} conflict={keys=[a] set=[{targets=[[b]] value=excluded.b}]}}",
    ],
    [
      "mysql",
      "insert t set a = 1 on duplicate key update a = values(a)",
      "insert{table=[t] columns=[a] source=values{rows=[[1]]} conflict={set=[{targets=[[a]] value=values(a)}]}}",
    ],
    [
      "oracle",
      "insert first when a then into x values (a) else into y select a from t",
      "multiInsert{first targets=[{table=[x] values=[a] when=a}, {table=[y] isElse}] source=select{items=[a] from=t}}",
    ],
    [
      "hive",
      "from t insert into table x select a insert into y select b where c",
      "block{body=[insert{table=[x] source=select{items=[a] from=t}}, insert{table=[y] source=select{items=[b] from=t where=c}}]}",
    ],
    [
      "tsql",
      "insert t output inserted.a into @log exec p 1",
      "insert{table=[t] returning=[{items=[inserted.a] into=@log{temporary}}] source=callStatement{call=p(1)}}",
    ],
  ]);
});

describe("changes", () => {
  checkStatements([
    [
      "tsql",
      "update x set a += 1, @v = b = 2 from t x",
      "update{target=x set=[{targets=[[a]] value=(+ a 1)}, {targets=[[@v]] value=2}, {targets=[[b]] value=2}] from=t{alias={name=x}}}",
    ],
    [
      "postgres",
      "update t set (a, b) = (1, 2), c[1] = d from u where e",
      "update{target=t set=[{targets=[[a], [b]] value=(tuple 1 2)}, {targets=[[c]] value=(set element c d 1)}] from=u where=e}",
    ],
    [
      "mysql",
      "delete a from a join b on c",
      "delete{targets=[a] from=joined{first=a joins=[{type=inner source=b on=c}]}}",
    ],
    [
      "oracle",
      "merge into t using s on (a) when matched then update set b = 1 where c delete where d",
      "merge{target=t source=s actions=[{when=matched condition=c action=update set=[{targets=[[b]] value=1}]}, {when=matched condition=d action=delete}] on=a}",
    ],
    [
      "databricks",
      "merge into t using s on a when not matched then insert * when not matched by source then delete",
      "merge{target=t source=s actions=[{when=notMatched action=copyByName}, {when=notMatchedBySource action=delete}] on=a}",
    ],
  ]);
});

describe("transfers", () => {
  checkStatements([
    [
      "postgres",
      "copy t (a) from stdin;\nit's\n\\.\n\\copy t to out.csv\nselect 1",
      "transfer{from=files to=t{columns=[a]}}; transfer{from=select{items=[*] from=t} to=file{location=out.csv} overwrite}; select{items=[1]}",
    ],
    [
      "snowflake",
      "copy into t from (select $1 from @s) on_error = continue",
      "transfer{from=select{items=[$1] from=file{location=@s}} to=t}",
    ],
    [
      "redshift",
      "unload ('select a from t where b = ''x''') to 's3://b' iam_role default",
      "transfer{from=select{items=[a] from=t where=(= b 'x')} to=file{location=s3://b} overwrite}",
    ],
    [
      "bigquery",
      "export data options (uri = 'gs://b') as select 1; load data overwrite t from files (uris = ['gs://c'])",
      "transfer{from=select{items=[1]} to=file{location=gs://b} overwrite}; transfer{from=files{locations=[gs://c]} to=t overwrite}",
    ],
    [
      "mysql",
      "load data infile 'a.csv' into table t fields terminated by ',' (a, b)",
      "transfer{from=files{locations=[a.csv]} to=t{columns=[a b]}}",
    ],
  ]);
});

describe("conflicts", () => {
  checkStatements([
    [
      "sqlite",
      "insert or ignore into t values (1); replace into t values (1); insert or abort into t values (1)",
      "insert{table=[t] source=values{rows=[[1]]} conflict={}}; insert{table=[t] source=values{rows=[[1]]} conflict={}}; insert{table=[t] source=values{rows=[[1]]}}",
    ],
  ]);
});
