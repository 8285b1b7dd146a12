import type { Table } from "../pipeline.js";
import { list, sql } from "../sql.js";
import { type Context, choose, column, type Forms, flat, maybe, qualified, scopeOf } from "./context.js";
import { aggregate, condition, subquery, value, where } from "./expressions.js";
import { aliasedTable, derived, relation } from "./from.js";
import { queryOfWidth } from "./queries.js";

/** One row for each key, since a write that meets a row twice is an error or takes either. */
export function oneRowPerKey(c: Context) {
  const s = aliasedTable(c);
  const [key, amount] = [c.fresh("x"), c.fresh("x")];
  const by = column(c, s);
  const text = sql`select ${by} as ${key}, ${aggregate(flat(c), s)} as ${amount} from ${s.sql} where ${by} is not null group by 1`;
  return { sql: text, columns: [key, amount] };
}

const settable = (c: Context, { columns, key }: Table) =>
  c.random.pick(columns.filter((name) => !key?.includes(name)));

const WRITES: Forms = {
  insert: {
    weight: 2,
    make: (c, t) => !t.key && sql`insert into ${t.name} ${queryOfWidth(c, t.columns.length).sql};`,
  },
  "insert with columns": {
    weight: 2,
    make(c, t) {
      const names = c.random.some(t.columns, 1, t.columns.length);
      return !t.key && sql`insert into ${t.name} (${names}) ${queryOfWidth(c, names.length).sql};`;
    },
  },
  "insert by name": {
    only: "duckdb",
    make(c, t) {
      const s = relation(c);
      return (
        !t.key && sql`insert into ${t.name} by name select ${value(c, s)} as ${settable(c, t)} from ${s.sql};`
      );
    },
  },
  update: {
    weight: 2,
    make: (c, t) =>
      sql`update ${t.name} set ${settable(c, t)} = ${value(c, scopeOf(t))}${where(c, scopeOf(t), 0.7)};`,
  },
  "update from": {
    weight: 2,
    make(c, t) {
      const s = derived(c, oneRowPerKey(c));
      const [key, amount] = s.star;
      return sql`update ${t.name} set ${settable(c, t)} = ${amount} from ${s.sql} where ${key} = ${qualified(c, scopeOf(t))};`;
    },
  },
  "update of a row": {
    only: "postgres",
    make(c, t) {
      const { inner, rest } = subquery(flat(c), scopeOf(t), true);
      const names = c.random.some(t.columns, 2);
      const values = names.map(() => aggregate(flat(c), inner));
      return !t.key && sql`update ${t.name} set (${names}) = (select ${values} ${rest});`;
    },
  },
  delete: { make: (c, t) => sql`delete from ${t.name} where ${condition(c, scopeOf(t))};` },
  "delete using": {
    make(c, t) {
      const s = relation(c);
      return sql`delete from ${t.name} using ${s.sql} where ${qualified(c, s)} = ${qualified(c, scopeOf(t))} + 2;`;
    },
  },
  merge: {
    weight: 3,
    make(c, t) {
      const s = derived(c, oneRowPerKey(c));
      const [key, amount] = s.star;
      const [matched, set] = [t.key?.[0] ?? c.random.pick(t.columns), settable(c, t)];
      const clauses = [
        maybe(c, 0.3, () => sql` when matched and ${condition(flat(c), s)} then delete`),
        maybe(c, 0.8, () => ` when matched then update set ${set} = ${amount} + ${qualified(c, scopeOf(t))}`),
        maybe(c, 0.6, () => ` when not matched then insert (${matched}, ${set}) values (${key}, ${amount})`),
      ];
      return (
        matched !== set &&
        sql`merge into ${t.name} using ${s.sql} on ${t.name}.${matched} = ${key}${list(clauses, "")};`
      );
    },
  },
  upsert: {
    weight: 6,
    make(c, t) {
      if (!t.key) return undefined;
      const given = settable(c, t);
      const update = sql`update set ${settable(c, t)} = excluded.${given} + ${qualified(c, scopeOf(t))}${maybe(c, 0.3, () => ` where excluded.${given} > 1`)}`;
      const action = c.random.chance(0.7) ? update : "nothing";
      return sql`insert into ${t.name} (${t.key}, ${given}) ${oneRowPerKey(c).sql} on conflict (${t.key}) do ${action};`;
    },
  },
  "insert or replace": {
    only: "duckdb",
    weight: 3,
    make: (c, t) =>
      t.key &&
      sql`insert or ${c.random.pick(["replace", "ignore"])} into ${t.name} (${t.key}, ${settable(c, t)}) ${oneRowPerKey(c).sql};`,
  },
  index: { only: "postgres", make: (c, t) => `create index on ${t.name} (${c.random.pick(t.columns)});` },
  "writable CTE": {
    only: "postgres",
    make(c, t) {
      const moved = `insert into ${t.name} (${settable(c, t)}) select ${c.random.pick(t.columns)} from gone;`;
      return (
        !t.key &&
        sql`with gone as (delete from ${t.name} where ${condition(c, scopeOf(t))} returning *) ${moved}`
      );
    },
  },
};

/** A statement that changes the table. */
export const write = (c: Context, table: Table) =>
  choose("statement", WRITES, { ...c, depth: Math.min(c.depth, 1) }, table);
