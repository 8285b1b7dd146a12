import { describe } from "vitest";
import { checkStatements } from "./show.js";

describe("what carries no lineage leaves no node", () => {
  checkStatements([
    [
      "postgres",
      "grant select, update on t to u; comment on table t is 'x'; begin; vacuum t; explain select 1; create sequence s; commit",
      "",
    ],
    ["oracle", "set serveroutput on\nprompt it's\n@other.sql\nshow errors", ""],
    ["mysql", "/*!40101 set names utf8 */; lock tables t write; show create table t", ""],
  ]);
});

describe("skipping loses no query", () => {
  checkStatements([
    [
      "postgres",
      "create policy p on t using (a in (select a from u))",
      "evaluate{values=[subquery{use=value query=select{items=[a] from=u}}]}",
    ],
    ["postgres", "explain analyze delete from t", "delete{targets=[t]}"],
    ["postgres", "grant all on t to u\nselect a from v", "select{items=[a] from=v}"],
    [
      "tsql",
      "begin tran update t set a = 1 commit drop table u",
      "update{target=t set=[{targets=[[a]] value=1}]}; drop{tables=[[u]]}",
    ],
    [
      "mysql",
      "/*!50001 create view v as select 1 */",
      "create{object=view name=[v] query=select{items=[1]}}",
    ],
    ["databricks", "optimize t\n-- COMMAND ----------\nselect 1", "select{items=[1]}"],
  ]);
});

describe("what is unread costs only itself", () => {
  checkStatements([
    [
      "ansi",
      "with c as (select 1) insert into x select a b c from c, t join s.u on extract(day from d); select 1",
      "unread{code=syntax tables=[[t], [s u]] targets=[[x]]}; select{items=[1]}",
    ],
    ["ansi", "select (a from t; select 1", "unread{code=syntax tables=[[t]]}; select{items=[1]}"],
    [
      "ansi",
      "select 'a from t;\nselect 'b' from u",
      "unread{code=syntax tables=[[t]]}; select{items=['b'] from=u}",
    ],
    [
      "tsql",
      "insert into x (a b c)\nselect a from t\ndelete u",
      "unread{code=syntax tables=[[t]] targets=[[x]]}; delete{targets=[u]}",
    ],
    [
      "postgres",
      "do $$ begin if a b c then delete from t; end if; update u; delete from v; end $$",
      "block{body=[block{body=[branch{arms=[{body=[unread{code=syntax}, delete{targets=[t]}]}]}, unread{code=syntax targets=[[u]]}, delete{targets=[v]}]}]}",
    ],
    [
      "mysql",
      "create procedure p() begin delete from t;",
      "routine{object=procedure name=[p] body=[block{body=[delete{targets=[t]}, unread{code=syntax}]}]}",
    ],
    ["ansi", "select 1; /* from t", "select{items=[1]}; unread{code=syntax tables=[[t]]}"],
  ]);
});

describe("prose is unread", () => {
  checkStatements([
    ["ansi", "Show me the money", "unread{code=syntax}"],
    ["ansi", "Create a table for our users", "unread{code=syntax}"],
    ["ansi", "Set the table", "unread{code=syntax}"],
    ["ansi", "Close it down.", "unread{code=syntax}"],
    ["postgres", "comment on the plan", "unread{code=syntax}"],
  ]);
});

describe("backslashes are read the way that closes every quote", () => {
  checkStatements([
    ["postgres", "select 'it\\'s' from t", "select{items=['it's'] from=t}"],
    ["redshift", "select a like b escape '\\' from t", "select{items=[(like a b '\\')] from=t}"],
  ]);
});
