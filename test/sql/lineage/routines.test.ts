import { testLineage } from "./describe.js";

const tsql = (body) => ({ dialect: "tsql", sql: `create procedure p @k int as begin ${body} end` });
const plpgsql = (declarations, body) => ({
  sql: `create procedure p(k int) language plpgsql as $$ declare ${declarations} begin ${body} end $$`,
});

testLineage([
  {
    name: "values pass through variables",
    ...tsql(
      "declare @m int, @n int select @m = a from t where id = @k set @n = @m + (select max(x) from u) insert out values (@m, @n)",
    ),
    values: { "out.m": "t.a", "out.n": "t.a, u.x" },
  },
  {
    name: "a variable forgets what it held",
    ...tsql(
      "declare @m int = (select max(a) from t) set @m = (select max(x) from u) insert out (m) values (@m)",
    ),
    values: { "out.m": "u.x" },
  },
  {
    name: "each branch counts, and none sees another",
    ...tsql(
      "declare @m int = (select max(c) from t) if @k = 1 set @m = (select max(a) from t) else begin insert out (n) values (@m) set @m = (select max(x) from u) end insert out (m) values (@m)",
    ),
    values: { "out.m": "t.a, u.x", "out.n": "t.c" },
  },
  {
    name: "a loop carries values backwards",
    ...tsql(
      "declare @m int, @n int, @o int while @k > 0 begin insert out (m) values (@m) set @m = @n set @n = @o select @o = a from t end",
    ),
    values: { "out.m": "t.a" },
  },
  {
    name: "a condition decides the rows written under it",
    ...tsql("if exists (select 1 from u where x > 0) insert out (m) values (1)"),
    edges: { "out.(rows)": "u rows, u.x conditional" },
  },
  {
    name: "an early return decides what follows",
    ...tsql("if (select max(x) from u) > 0 return insert out (m) values (1)"),
    edges: { "out.(rows)": "u rows, u.x conditional" },
  },
  {
    name: "table variables and TRY",
    ...tsql(
      "declare @s table (k int) begin try insert @s select a from t with (nolock) end try begin catch insert @s select x from u end catch done: insert out (m) select k from @s",
    ),
    values: { "out.m": "t.a, u.x" },
  },
  {
    name: "a temporary table made in either branch",
    ...tsql(
      "if @k = 1 select a into #s from t else select x a into #s from u insert out (m) select a from #s",
    ),
    values: { "out.m": "t.a, u.x" },
  },
  {
    name: "a cursor",
    ...tsql(
      "declare @m int, @n int declare c cursor for select a, b from t where c > 0 open c fetch next from c into @m, @n while @@fetch_status = 0 begin insert out values (@n, @m) fetch next from c into @m, @n end close c",
    ),
    values: { "out.m": "t.b", "out.n": "t.a" },
    edges: { "out.(rows)": "t rows, t.c filter" },
  },
  {
    name: "independent writes stay apart",
    ...tsql("insert out (m) select a from t insert v (p) select x from u"),
    edges: { "out.(rows)": "t rows", "v.(rows)": "u rows" },
  },
  {
    name: "a call passes values in and out",
    dialect: "tsql",
    sql: "create proc q @i int, @o int output as set @o = @i + (select max(x) from u)\ngo\ndeclare @a int = (select max(a) from t), @r int exec q @o = @r output, @i = @a insert out (m) values (@r)",
    values: { "out.m": "t.a, u.x" },
  },
  {
    name: "INSERT EXEC takes the result set",
    dialect: "tsql",
    sql: "create proc q as select x, y from u\ngo\ninsert out exec q",
    edges: { "out.m": "u.x", "out.n": "u.y" },
  },
  {
    name: "a callee fills its caller's temporary table",
    dialect: "tsql",
    sql: "create proc p as create table #s (k int) exec q insert out (m) select k from #s\ngo\ncreate proc q as insert #s (k) select a from t",
    edges: { "out.m": "t.a" },
  },
  {
    name: "a procedure may call itself",
    ...tsql("insert out (m) select a from t exec p 1"),
    values: { "out.m": "t.a" },
  },
  {
    name: "an unknown procedure is a gap",
    dialect: "tsql",
    sql: "exec dbo.elsewhere exec sp_addextendedproperty 'a', 'b'",
    outputs: "",
    gaps: ["unknown-routine"],
  },
  {
    name: "dynamic SQL made of constants is read",
    ...tsql(
      "declare @s nvarchar(max) = N'insert out (m) select ' if @k = 1 set @s += 'a' else set @s = @s + quotename('b') exec (@s + ' from t')",
    ),
    values: { "out.m": "t.a, t.b" },
  },
  {
    name: "sp_executesql passes parameters",
    ...tsql(
      "declare @a int = (select max(a) from t) exec sp_executesql N'insert out (m) values (@z)', N'@z int', @z = @a",
    ),
    values: { "out.m": "t.a" },
  },
  {
    name: "other dynamic SQL is a gap that keeps its tables",
    ...tsql("exec ('insert out select a, ' + @k + ' from t')"),
    edges: { "out.*": "t.* opaque?" },
    gaps: ["dynamic-sql"],
  },
  {
    name: "SQL that a loop builds is a gap",
    ...tsql("declare @s varchar(99) = 'select a' while @k > 0 set @s = @s + ', b' exec (@s + ' from t')"),
    inputs: "t",
    gaps: ["dynamic-sql"],
  },
  {
    name: "an unread statement costs only itself",
    ...tsql("select from from; insert out (m) select a from t"),
    edges: { "out.m": "t.a" },
    gaps: ["syntax"],
  },
  {
    name: "a trigger",
    dialect: "tsql",
    sql: "create trigger g on t after insert as insert out select a, b from inserted",
    values: { "out.m": "t.a", "out.n": "t.b" },
    inputs: "t",
  },
  {
    name: "a table as a parameter",
    dialect: "tsql",
    sql: "create proc q @rows dbo.pairs readonly as insert out (m) select k from @rows\ngo\ndeclare @s table (k int, l int) insert @s select a, b from t exec q @s",
    values: { "out.m": "t.a" },
    inputs: "t",
  },
  {
    name: "BULK COLLECT and FORALL",
    dialect: "oracle",
    sql: "declare type rows_t is table of t%rowtype; l rows_t; begin select * bulk collect into l from t; forall i in 1..l.count insert into out (m) values (l(i).a); end;",
    values: { "out.m": "t.a" },
    reads: "t.a",
  },
  {
    name: "a table whose name a variable holds",
    dialect: "snowflake",
    sql: "set source = 't'; select a from identifier($source)",
    values: { a: "t.a" },
  },
  {
    name: "MySQL assigns and returns at once",
    dialect: "mysql",
    sql: "select @n := @n + 1 as n, a from t",
    values: { a: "t.a" },
  },
  {
    name: "a table function",
    dialect: "tsql",
    sql: "create function f(@k int) returns @r table (z int) as begin insert @r select x + @k from u return end\ngo\nselect z into w from t cross apply dbo.f(a)",
    edges: { "w.z": "t.a transform, u.x transform" },
  },

  {
    name: "a record in a FOR loop",
    ...plpgsql(
      "r record;",
      "for r in select a, b from t loop insert into out values (r.b, r.a + k); end loop;",
    ),
    values: { "out.m": "t.b", "out.n": "t.a" },
    edges: { "out.(rows)": "t rows" },
  },
  {
    name: "a record with one field",
    ...plpgsql(
      "r record; s int;",
      "select a into r from t; select b into s from t; insert into out values (r.a, s);",
    ),
    values: { "out.m": "t.a", "out.n": "t.b" },
  },
  {
    name: "a record's field can be set",
    ...plpgsql("r t%rowtype;", "select * into r from t; r.a := r.c; insert into out values (r.a, r.b);"),
    values: { "out.m": "t.c", "out.n": "t.b" },
  },
  {
    name: "a variable is not a column of an unknown table",
    schema: {},
    ...plpgsql("lim int := 3;", "insert into o (m) select a from w where b > lim and c = k;"),
    reads: "w.a, w.b, w.c",
  },
  {
    name: "EXECUTE format",
    ...plpgsql(
      "s int;",
      "execute format('select %I from %I where b = $1', 'a', 't') into s using k; insert into out (m) values (s);",
    ),
    values: { "out.m": "t.a" },
  },
  {
    name: "a SQL function is looked into",
    sql: "create function f(i int, j int) returns int language sql as 'select x + i from u'; create view w as select f(a, b) r from t",
    edges: { "w.r": "t.a transform, u rows, u.x transform" },
  },
  {
    name: "RETURN QUERY",
    sql: "create view w as select z from f(); create function f() returns table (z int) as $$ begin return query select a from t; end $$ language plpgsql",
    edges: { "w.z": "t.a" },
  },
  {
    name: "a macro",
    dialect: "duckdb",
    sql: "create macro first_of(i, j) as i; select first_of(a, b) r from t",
    values: { r: "t.a" },
  },
  {
    name: "a temporary function",
    dialect: "bigquery",
    sql: "create temp function f(s any type) as (s.m); select f(struct(a as m, b as n)) r from t",
    values: { r: "t.a" },
  },
  {
    name: "PL/SQL cursors and handlers",
    dialect: "oracle",
    sql: "create procedure p is cursor c(k number) is select a from t where b = k; z number; begin for r in c(1) loop z := r.a; end loop; insert into out (m) values (z); exception when others then insert into out (n) select x from u; end;",
    values: { "out.m": "t.a", "out.n": "u.x" },
  },
  {
    name: "a row trigger sets its own table",
    dialect: "oracle",
    sql: "create trigger g before insert on t for each row begin :new.a := :new.b; end;",
    values: { "t.a": "t.b" },
  },
  {
    name: "MySQL's variables hide columns",
    dialect: "mysql",
    sql: "delimiter //\ncreate procedure p() begin declare a int; select x into a from u; insert into out select a, t.a from t; end//",
    values: { "out.m": "u.x", "out.n": "t.a" },
  },
  {
    name: "MySQL's PREPARE",
    dialect: "mysql",
    sql: "set @s = concat('insert into out (m) select a from ', 't'); prepare q from @s; execute q",
    values: { "out.m": "t.a" },
  },
  {
    name: "an OUTPUT parameter of dynamic SQL, by name or by position",
    dialect: "tsql",
    sql: `declare @m int, @n int
      exec sp_executesql N'select @o = max(a) from t', N'@o int output', @o = @m output
      exec sp_executesql N'select @o = x + @p from u', N'@p int, @o int output', @m, @n out
      insert out values (@m, @n)`,
    values: { "out.m": "t.a", "out.n": "t.a, u.x" },
  },
  {
    name: "a parameter of dynamic SQL leaves the caller's variable of that name alone",
    dialect: "tsql",
    sql: `declare @m int = (select max(a) from t)
      exec sp_executesql N'print @m', N'@m int', @m = 1
      insert out (m) values (@m)`,
    values: { "out.m": "t.a" },
  },
  {
    name: "a text that no run can build is not a syntax gap",
    dialect: "tsql",
    sql: `create proc p @f bit as declare @s nvarchar(max) = 'insert out select a, b from t where '
      if @f = 1 set @s += '(b = 1 or '
      set @s += 'c = 1'
      if @f = 1 set @s += ')'
      exec (@s)`,
    values: { "out.m": "t.a", "out.n": "t.b" },
    gaps: ["dynamic-sql"],
  },
  ...["fetch next from theirs into @s; exec ('select a from sales_' + @s)", "exec (@s)"].map((code) => ({
    name: `a variable that is filled out of sight: ${code}`,
    dialect: "tsql",
    sql: `create proc p as declare @s nvarchar(max); ${code}`,
    inputs: "",
    gaps: ["dynamic-sql"],
  })),
  {
    name: "sp_executesql with its text named last",
    dialect: "tsql",
    sql: "exec sp_executesql @params = N'@z int', @z = 1, @stmt = N'insert out select a, @z from t'",
    values: { "out.m": "t.a" },
  },
  {
    name: "USING OUT",
    dialect: "oracle",
    sql: "declare z number; begin execute immediate 'begin select max(a) into :r from t; end;' using out z; insert into out (m) values (z); end;",
    values: { "out.m": "t.a" },
  },
  {
    name: "the values of a prepared statement",
    dialect: "mysql",
    sql: "select max(x) into @z from u; prepare s from 'insert into `out` select a, ? from t'; execute s using @z",
    values: { "out.m": "t.a", "out.n": "u.x" },
  },
  {
    name: "dynamic SQL shows a table whose database is unknown",
    dialect: "tsql",
    sql: "create proc p @db sysname as exec('insert out select a, b from ' + @db + '.dbo.t')",
    schema: {},
    inputs: "dbo.t",
    gaps: ["dynamic-sql"],
  },
  {
    name: "a record that is filled field by field is inserted by name",
    dialect: "oracle",
    sql: "create procedure p is r v%rowtype; begin for s in (select a, b from t) loop r.p := s.a; r.id := s.b; insert into v values r; end loop; end;",
    values: { "v.id": "t.b", "v.p": "t.a" },
  },
  {
    name: "an assigned field keeps its place in the record",
    sql: `create function f() returns trigger as $$ begin new.id := 1; insert into out values (new.*); end $$ language plpgsql;
      create trigger g before insert on v for each row execute function f()`,
    values: { "out.n": "v.p" },
  },
  {
    name: "a procedure that was not scanned may fill a variable",
    dialect: "oracle",
    sql: "create procedure p is s varchar2(9); begin other(s); execute immediate 'delete from sales_' || s; end;",
    outputs: "",
    gaps: ["dynamic-sql", "unknown-routine"],
  },
  {
    name: "a record is inserted by position",
    dialect: "oracle",
    sql: "create procedure p is begin for r in (select a, b from t) loop insert into out values r; end loop; end;",
    values: { "out.m": "t.a", "out.n": "t.b" },
  },
  {
    name: "BigQuery scripting",
    dialect: "bigquery",
    sql: "declare z int64 default (select max(x) from u); for r in (select a from t) do execute immediate 'insert into out values (?, ?)' using r.a, z; end for",
    values: { "out.m": "t.a", "out.n": "u.x" },
  },
  {
    name: "Snowflake scripting",
    dialect: "snowflake",
    sql: "create procedure p() returns int language sql as $$ begin let a int := (select max(x) from u); insert into out select :a, a from t; return 1; end $$",
    values: { "out.m": "u.x", "out.n": "t.a" },
  },
  {
    name: "a procedure in another language is a gap",
    dialect: "snowflake",
    sql: "create procedure p() returns int language javascript as 'return 1'",
    outputs: "",
    gaps: ["foreign-code"],
  },
]);
