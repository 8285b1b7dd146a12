import { describe, expect, test } from "vitest";
import { uniqueBy } from "../../src/model/knowledge/collections.js";
import type { Read } from "../../src/model/lineage.js";
import { DIALECT_NAMES, type DialectName } from "../../src/model/platform.js";
import { redactFormula, redactProse, redactSql } from "../../src/redact/sql.js";
import { parseScript } from "../../src/sql/index.js";
import { SQL_POSITIONS } from "./sql-positions.js";

const MARKER = "Zq7marker";

/** With every place, less what quotes the text or hashes it. Of INSERTs that repeat, only the first is a place. */
function lineageIn(sql: string, dialect: DialectName): string {
  return JSON.stringify(parseScript(sql, dialect).analyse(), (key, value) => {
    if (key === "reads")
      return uniqueBy(value, (read: Read) => (read.written ? read.column : JSON.stringify(read)));
    return ["expression", "text", "hashes"].includes(key) ? undefined : value;
  });
}

describe("a secret or a row", () => {
  const cases = SQL_POSITIONS.map(({ dialect, sql }) => [dialect, sql(MARKER)] as const);

  test.each(cases)("%s: %s", (dialect, sql) => {
    const redacted = redactSql(sql, dialect);
    expect(redacted).not.toContain("marker");
    expect(redactSql(sql, dialect, () => 1)).not.toContain("marker");
    expect(redactSql(redacted, dialect)).toBe(redacted);
    expect(redacted.split("\n")).toHaveLength(sql.split("\n").length);
  });

  test("has a position in every dialect", () => {
    expect(new Set(cases.map(([dialect]) => dialect))).toEqual(new Set(DIALECT_NAMES));
  });

  test("leaves the code after it on its line and in its column", () => {
    for (const [dialect, sql] of cases.filter(
      ([, sql]) => !/broker|cut off|stray|password '\w+$/.test(sql),
    )) {
      const script = `${sql}${/^(--|#|\\|:|!|connect|define)/.test(sql) ? "\n" : "; "}create table mart.copy as select id from raw.source`;
      // These name a dataset, and that name loses its secret.
      if (/sig=|Signature=|PROGRAM|id:\w+@/i.test(sql)) continue;
      const lineage = lineageIn(script, dialect);
      expect(lineage).toContain('"line":');
      expect(lineageIn(redactSql(script, dialect), dialect), script).toBe(lineage);
    }
  });
});

describe("what is left as it is", () => {
  test.each<[DialectName, string]>([
    ["postgres", "select id from t where key = 'colour' and status = 'paid' and token_count = 100000"],
    ["postgres", "select id from t join u on t.token = \"Token\" where password is null and kind = 'a'"],
    ["postgres", "select case kind when 'password' then 'reset' end from t where kind in ('token', 'login')"],
    ["postgres", "create table credentials (password text not null, kind text default 'basic')"],
    ["postgres", "copy secret to '/tmp/secret.csv'"],
    ["postgres", "select md5(coalesce(cast(a as text), '_null_') || '-' || to_char(d, 'YYYY')) from t"],
    ["postgres", "select pgp_sym_encrypt(doc->>'ssn', current_setting('app.key')) from t"],
    ["postgres", "select encrypt_table('orders')"],
    ["postgres", "select id from t where url like '%token=%'"],
    ["postgres", "do $$ begin update t set token = u.token from u where t.password = u.password; end $$"],
    ["postgres", "do $$ begin execute 'select a from t, u where ' || 't.token = u.token'; end $$"],
    ["postgres", "do $$ begin execute format('alter role %I password ''%s''', a, b); end $$"],
    ["postgres", "insert into t values (nextval('ids'), (select id from u where name = 'admin'))"],
    ["postgres", "insert into t select id, 'web' from u join (values ('a', 1)) as m (k, v) using (k)"],
    ["postgres", "insert into log values (refresh('orders')), (refresh('items'))"],
    ["oracle", "begin execute immediate 'insert into t values (:1), (:2)' using a, b; end"],
    ["oracle", "select decode(kind, 'a', 'first', 'other'), decode(kind, 1, 'one') from t"],
    ["spark", "select encode(name, 'ISO-8859-1'), decode(raw, 'UTF-16LE') from t"],
    ["oracle", "connect etl/&password@shop"],
    ["postgres", "copy t from stdin;\ncreate view v as select a from t;"],
    ["mysql", "select token 'Token', secret as 'Secret' from t"],
    ["mysql", "insert into t select a from u on duplicate key update a = values(a), b = 'x'"],
    ["tsql", "declare @pass nvarchar(max) = 'insert into t select a from u' exec(@pass)"],
    ["tsql", "declare @key sysname = 'order_id' exec('select ' + @key + ' from orders')"],
    ["tsql", "create table t ([password] [varchar](20), [token] [int])"],
    ["snowflake", "merge into t using u on t.id = u.id when not matched then insert values (u.id, 'new')"],
    ["clickhouse", "select id from s3('https://b/o.csv', 'CSVWithNames', 'id UInt64', 'gzip')"],
    ["clickhouse", "select id from remote('db:9000', 'shop', 'orders')"],
  ])("%s: %s", (dialect, sql) => {
    expect(redactSql(sql, dialect)).toBe(sql);
  });
});

describe("what is kept", () => {
  test.each<[name: string, DialectName, sql: string, kept: string]>([
    [
      "nothing of a statement about access",
      "postgres",
      "create role etl\n  password 'pw';\nselect a from t;",
      "\n;\nselect a from t;",
    ],
    [
      "a statement after one about access, where T-SQL has no semicolon",
      "tsql",
      "create login etl with password = 'pw'\nselect a, 'b' from t",
      "create login etl with password = '**'\nselect a, 'b' from t",
    ],
    [
      "one row of many",
      "mysql",
      "INSERT INTO `t` VALUES (1,'a\\'b',2.5),(2,NULL,3.5),\n(3,'c',-1);\nselect 1;",
      "INSERT INTO `t` VALUES (0,'****',0.0)\n;\nselect 1;",
    ],
    [
      "one statement for each table of many that take turns",
      "postgres",
      "insert into a values (1);\ninsert into b values (2);\ninsert into a values (3);\ninsert into b values (4);",
      "insert into a values (0);\ninsert into b values (0);\n\n",
    ],
    [
      "a row that calls another function, or has another width",
      "postgres",
      "insert into t values (1), (f(2)), (f(3)), (4, 5);",
      "insert into t values (0), (f(0))        , (0, 0);",
    ],
    [
      "a statement whose twin is commented out",
      "postgres",
      "-- insert into t values (1);\ninsert into t values (2);",
      "-- insert into t values (0);\ninsert into t values (0);",
    ],
    [
      "a statement with another rule for conflicts",
      "postgres",
      "insert into t values (1);\ninsert into t values (2) on conflict do nothing;",
      "insert into t values (0);\ninsert into t values (0) on conflict do nothing;",
    ],
    [
      "the variables of dynamic SQL",
      "tsql",
      "exec('\ninsert into t values (''' + @a + '''), (''' + @b + ''')')",
      "exec('\ninsert into t values (''' + @a + '''), (''' + @b + ''')')",
    ],
    [
      "the lines of a COPY",
      "postgres",
      "copy t from stdin;\n1\ta\n2\tb\n\\.\n",
      "copy t from stdin;\n\n\n\\.\n",
    ],
    [
      "no rows of a dump that is cut off",
      "postgres",
      "COPY t (a) FROM stdin;\n1\ta\n2\t",
      "COPY t (a) FROM stdin;",
    ],
    [
      "the placeholders of a format",
      "postgres",
      "select format('insert into t values (''ab%s''); drop table %I', a, b)",
      "select format('insert into t values (''**%s''); drop table %I', a, b)",
    ],
    ["the end of a comment", "postgres", "/* pwd=abc*/ select 1", "/* pwd=xxx*/ select 1"],
    [
      "no new comment",
      "postgres",
      "/* sqlplus 'etl/pw@db' jdbc:oracle:thin:a/bc@d */",
      "/* sqlplus 'etl/pw@db' jdbc:oracle:thin:a/x*@d */",
    ],
  ])("%s", (_, dialect, sql, kept) => {
    expect(redactSql(sql, dialect)).toBe(kept);
  });
});

test("a formula's strings are in double quotes", () => {
  const formula = 'Web.Contents("https://a/b?sig=abc", [Headers = [Authorization = "pw"]]) & [Token]';
  expect(redactFormula(formula)).toBe(
    'Web.Contents("https://a/b?sig=***", [Headers = [Authorization = "**"]]) & [Token]',
  );
});

test("a message may quote SQL that it cuts short", () => {
  expect(redactProse("The hook alter user etl password 'abc")).toBe("The hook alter user etl password 'xxx");
});
