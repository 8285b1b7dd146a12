import { expect, test } from "vitest";
import { DIALECT_NAMES } from "../../../src/model/platform.js";
import { SYNTAXES } from "../../../src/sql/dialects/syntaxes.js";
import { tokenize } from "../../../src/sql/lexer/lexer.js";
import { parse } from "../../../src/sql/parser/index.js";
import { forEachNode } from "../../../src/sql/tree/walk.js";
import { corpusJsonLines, hasCorpus } from "../../support/corpus.js";
import { tableKeys, unreadIn } from "./show.js";

/** For a longer run: `FUZZ_RUNS=1000000 FUZZ_SEED=2 npx vitest run test/sql/parser/fuzz`. */
const RUNS = Number(process.env.FUZZ_RUNS ?? 20_000);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

const SCRIPTS = [
  [
    "postgres",
    "create function f(a int) returns int as $$ declare x int; begin for r in select a from t1 loop if r.a then insert into t2 select b from t3; end if; end loop; return x; end $$ language plpgsql; grant select on t1 to u; copy t4 from stdin; select 1 from t5",
  ],
  [
    "tsql",
    "create proc p @a int as set nocount on\nbegin try\nbegin tran\ninsert t1 (a) select top 1 a from t2 with (nolock)\nif @a = 1 delete x from t3 x join t4 on 1 = 1 else exec q @a\ncommit\nend try begin catch\nprint 'a' end catch\nselect a from t5\ngo",
  ],
  [
    "oracle",
    "create package body k as cursor c is select a from t1; procedure p is begin merge into t2 using (select a from t3) s on (1 = 1) when matched then update set a = 1; exception when others then null; end; end;\n/\nselect a from t4",
  ],
  [
    "mysql",
    "delimiter $$\ncreate trigger g after insert on t1 for each row begin declare x int; set x = (select a from t2); while x do update t3 join t4 using (a) set b = 1; end while; end$$\ndelimiter ;\nalter table t5 add a int, drop b; select a from t6",
  ],
  [
    "snowflake",
    "create table t1 (a int comment 'x') cluster by (a) as select v:a::int from t2, lateral flatten(input => v); copy into t3 from (select $1 from @s); create task k as insert into t4 select a from t5; show tables; select a from t6",
  ],
  [
    "bigquery",
    "declare x default (select 1 from t1); create table d.t2 options (a = 1) as from t3 |> where a |> join t4 using (a); export data options (uri = 'a') as select * except (a) from t5 pivot (sum(a) for b in (1))",
  ],
].map(([dialect, sql]) => ({ dialect, sql }));

const NOISE =
  "( ) , ; ' \" ` [ ] { } . * = $$ /* */ -- \n @ : :: select from join as end begin set with on case {{ \\ é \0".split(
    " ",
  );

/** A small seeded generator of whole numbers below `limit`. */
function generator(seed: number) {
  let state = seed;
  return (limit: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

function mutated(sql: string, below): string {
  const pieces = sql.split(/(\s+|[(),;])/).filter(Boolean);
  for (let edits = 1 + below(2); edits > 0; edits--) {
    const at = below(pieces.length);
    const change = below(5);
    if (change === 0) pieces.splice(at, 1 + below(3));
    else if (change === 1) pieces.splice(at, 0, ` ${NOISE[below(NOISE.length)]} `);
    else if (change === 2) pieces.splice(at, 0, ` ${pieces[below(pieces.length)]} `);
    else if (change === 3) pieces.splice(at, 1, NOISE[below(NOISE.length)]);
    else pieces.length = at + 1;
  }
  return pieces.join("");
}

/** The words of `tables` that still stand alone after FROM or JOIN in a query, outside comments and strings. */
function stillNamed(sql: string, dialect, tables: Set<string>): string[] {
  const tags = tokenize(sql, SYNTAXES[dialect]).tokens.map(({ tag }) => tag);
  const isNamed = (tag: string, index: number) =>
    tables.has(tag) &&
    ["from", "join"].includes(tags[index - 1]) &&
    ![".", ":"].includes(tags[index - 2]) &&
    tags.slice(tags.lastIndexOf(";", index) + 1, index).includes("select") &&
    /^(?:[a-z]|[,;)]$|<end>)/.test(tags[index + 1]);
  return tags.filter(isNamed);
}

test("a mutated script never throws, and loses no table without an unread node", () => {
  const corpus = hasCorpus
    ? corpusJsonLines("sql/statements.jsonl.gz").filter(({ sql }) => sql.length < 1500)
    : SCRIPTS;
  const below = generator(SEED);
  const lost = [];
  let checked = 0;
  for (let run = 0; run < RUNS; run++) {
    const seeds = run % 2 ? corpus : SCRIPTS;
    const original = seeds[below(seeds.length)];
    const dialect = below(8) === 0 ? DIALECT_NAMES[below(DIALECT_NAMES.length)] : original.dialect;
    const sql = mutated(original.sql, below);
    const statements = parse(sql, dialect);
    const columns = new Set();
    forEachNode(statements, (node) => {
      if (!(node.start >= 0 && node.start <= node.end && node.end <= sql.length))
        lost.push({ dialect, sql, place: node.kind });
      // An edit may leave a name after a FROM that is not a clause, as in `trim(from t)`.
      if (node.kind === "column") columns.add(node.parts[0].key);
    });
    if (unreadIn(statements).length > 0) continue;
    const found = tableKeys(statements);
    const named = stillNamed(sql, dialect, tableKeys(parse(original.sql, dialect)));
    const missing = named.filter((name) => !found.has(name) && !columns.has(name));
    checked += named.length;
    if (missing.length > 0) lost.push({ dialect, sql, missing });
  }
  expect(lost.slice(0, 20).map((found) => JSON.stringify(found))).toEqual([]);
  expect(checked).toBeGreaterThan(RUNS / 20);
}, 600_000);
