import { createTable, type Step } from "../pipeline.js";
import { list, optional, sql } from "../sql.js";
import { COMMON_NAMES, type Context, choose, column, type Forms, flat, type Query } from "./context.js";
import { aggregate } from "./expressions.js";
import { aliasedTable } from "./from.js";
import { block } from "./procedural.js";
import { query, queryOfWidth } from "./queries.js";
import { oneRowPerKey, write } from "./writes.js";

/** A step, and what later steps need to know of its output. */
export type Planned = Step & Omit<Query, "sql">;

const statements = (parts) => list(parts, "\n");
const writes = (c: Context, table, least: number, most: number) =>
  c.random.times(least, most, () => write(c, table));

/** A table with its own DDL, in the job's file or apart, and a first load. */
function declared(c: Context, name: string, { keyed = false }, rest) {
  const columns = c.random.some(COMMON_NAMES, 3, 4);
  const table = { name, columns, key: keyed ? columns.slice(0, 1) : undefined };
  const load = keyed
    ? sql`insert into ${name} (${columns.slice(0, 2)}) ${oneRowPerKey(c).sql};`
    : sql`insert into ${name} ${queryOfWidth(c, columns.length).sql};`;
  const apart = c.random.chance(0.5);
  const start = apart
    ? optional(c.random.pick([`truncate ${name};`, `delete from ${name};`]))
    : createTable(table);
  return {
    ...table,
    ddl: apart ? createTable(table) : undefined,
    sql: statements([start, load, ...rest(table)]),
  };
}

const JOBS: Forms = {
  "create table as": {
    weight: 8,
    make(c, name) {
      const made = query(c);
      const drop = c.random.chance(0.3) ? optional(`drop table if exists ${name};\n`) : "";
      return { ...made, sql: sql`${drop}create table ${name} as ${made.sql};` };
    },
  },
  view: {
    weight: 4,
    make(c, name) {
      const made = query(c);
      const columns = c.random.chance(0.1) ? made.columns.map(() => c.fresh("x")) : undefined;
      const text = sql`create view ${name}${columns && sql` (${columns})`} as ${made.sql};`;
      return { ...(columns ? { columns } : made), kind: "view", sql: text };
    },
  },
  "temporary table": {
    weight: 3,
    make(c, name) {
      const { sql: text, columns } = query({ ...c, depth: 1 });
      // Every job calls its own by the same name.
      const scratch = { name: "scratch", columns };
      const kind = c.random.pick(["table", "table", "view"]);
      const changes = kind === "table" ? writes(c, scratch, 0, 2) : [];
      const made = query({ ...c, depth: 1, tables: [...c.tables, scratch, scratch] });
      const create = sql`create temp ${kind} scratch as ${text};`;
      return { ...made, sql: statements([create, ...changes, sql`create table ${name} as ${made.sql};`]) };
    },
  },
  "create and change": {
    weight: 2,
    make(c, name) {
      const { sql: text, columns } = query({ ...c, depth: 1 });
      return {
        columns,
        sql: statements([sql`create table ${name} as ${text};`, ...writes(c, { name, columns }, 1, 2)]),
      };
    },
  },
  load: { weight: 3, make: (c, name) => declared(c, name, {}, (table) => writes(c, table, 0, 2)) },
  "keyed load": {
    weight: 2,
    make: (c, name) => declared(c, name, { keyed: true }, (table) => writes(c, table, 1, 2)),
  },
  procedure: {
    only: "postgres",
    make: (c, name) =>
      declared(flat(c), name, {}, (table) => [
        sql`create or replace procedure fill_${name}() language plpgsql as ${block(c, table)};\ncall fill_${name}();`,
      ]),
  },
  "build and swap": {
    make(c, name) {
      const made = query(c);
      const next = `${name}_next`;
      return {
        ...made,
        sql: sql`create table ${next} as ${made.sql};\ndrop table if exists ${name};\nalter table ${next} rename to ${name};`,
      };
    },
  },
  block: {
    only: "postgres",
    weight: 3,
    make: (c, name) => declared(flat(c), name, {}, (table) => [sql`do ${block(c, table)};`]),
  },
};

/** The parts of a routine's body that read a table, given its first parameter. */
function lookUp(c: Context) {
  const s = aliasedTable(c);
  const rest = sql`from ${s.sql} where ${column(c, s)} <= p1`;
  const columns = [c.fresh("x"), c.fresh("x")];
  return {
    columns,
    scalar: c.random.pick([sql`select ${aggregate(flat(c), s)} ${rest}`, "select p1 + 1", "select p1 - p2"]),
    rows: sql`select ${columns.map((name) => `${column(c, s)}::bigint as ${name}`)} ${rest}`,
  };
}

const ROUTINES: Forms = {
  "SQL function": {
    only: "postgres",
    make(c, name) {
      const head = `create function ${name}(p1 bigint, p2 bigint) returns bigint language`;
      const { scalar } = lookUp(c);
      const procedural = sql`plpgsql as $$ begin if p2 > 2 then return 0; end if; return (${scalar}); end $$`;
      return {
        kind: "function",
        sql: sql`${head} ${c.random.pick([sql`sql as $$ ${scalar} $$`, procedural])};`,
      };
    },
  },
  "SQL table function": {
    only: "postgres",
    make(c, name) {
      const { columns, rows } = lookUp(c);
      const head = `create function ${name}(p1 bigint) returns table (${columns.map((each) => `${each} bigint`)}) language`;
      const bodies = [sql`sql as $$ ${rows} $$`, sql`plpgsql as $$ begin return query ${rows}; end $$`];
      return { kind: "function", columns, sql: sql`${head} ${c.random.pick(bodies)};` };
    },
  },
  macro: {
    only: "duckdb",
    make: (c, name) => ({ kind: "macro", sql: sql`create macro ${name}(p1, p2) as (${lookUp(c).scalar});` }),
  },
  "table macro": {
    only: "duckdb",
    make(c, name) {
      const { columns, rows } = lookUp(c);
      return { kind: "macro table", columns, sql: sql`create macro ${name}(p1) as table ${rows};` };
    },
  },
};

function plan(forms: Forms, c: Context, name: string): Planned {
  const { sql: job, ...rest } = choose(undefined, forms, c, name);
  return { kind: "table", ...rest, name, job };
}

export const planJob = (c: Context) => plan(JOBS, c, c.fresh("t"));
export const planRoutine = (c: Context) => plan(ROUTINES, { ...c, routines: [] }, c.fresh("fn"));
