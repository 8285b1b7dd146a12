import { sql } from "../sql.js";
import { type Context, column, type Forms, flat, pickColumn } from "./context.js";
import { rowOrder, value, where, windowed } from "./expressions.js";
import { derived, from, relation } from "./from.js";
import { query, selectList } from "./queries.js";

/** A form over one relation of at least three columns, which `write` gets in random order. */
const overRelation = (write) => ({
  make(c: Context) {
    const s = relation(c);
    return s.star.length > 2 && write(c, s, c.random.shuffle(s.star));
  },
});

const selecting = (c, s, items, columns) => ({
  sql: sql`select ${items} from ${s.sql}${where(c, s)}`,
  columns,
});
const without = (names, ...gone) => names.filter((name) => !gone.includes(name));

export const DUCKDB_QUERIES: Forms = {
  exclude: overRelation((c, s, [gone]) => selecting(c, s, `* exclude (${gone})`, without(s.star, gone))),
  replace: overRelation((c, s, [name]) =>
    selecting(c, s, sql`* replace (${value(c, s)} as ${name})`, s.star),
  ),
  rename: overRelation((c, s, [old, gone]) => {
    const name = c.fresh("x");
    const columns = without(s.star.with(s.star.indexOf(old), name), gone);
    return selecting(c, s, `${s.relations[0].name}.* exclude (${gone}) rename (${old} as ${name})`, columns);
  }),
  "columns by pattern": overRelation((c, s, [first, second]) => {
    const columns = s.star.filter((name) => name === first || name === second);
    return selecting(c, s, `columns('^(${first}|${second})$')`, columns);
  }),
  "columns in a call": overRelation((c, s, [gone]) =>
    selecting(
      c,
      s,
      `${c.random.pick(["max", "count"])}(columns(* exclude (${gone})))`,
      without(s.star, gone),
    ),
  ),
  "columns in a filter": overRelation((_, s, [first, second]) => ({
    sql: sql`select ${first}, ${second} from ${s.sql} where columns(*) is not null`,
    columns: [first, second],
  })),
  qualify: overRelation((c, s, [by, other]) => {
    const columns = c.random.pick([s.star, [by, other]]);
    const test = sql`row_number() over (partition by ${by} order by ${rowOrder(c, s)}) = 1`;
    return {
      sql: sql`select ${columns === s.star ? "*" : columns} from ${s.sql} qualify ${test}`,
      columns,
      key: [by],
    };
  }),
  "qualify by alias": overRelation((c, s, [shown]) => {
    const name = c.fresh("x");
    return {
      sql: sql`select ${shown}, ${windowed(c, s)} as ${name} from ${s.sql} qualify ${name} < 4`,
      columns: [shown, name],
    };
  }),
  "order by all": overRelation((_, s, [first, second]) => ({
    sql: sql`select ${first}, ${second} from ${s.sql} order by all limit 5`,
    columns: [first, second],
  })),
  "lateral alias": {
    weight: 2,
    make(c) {
      const s = from(c);
      const { items, columns } = selectList(flat(c), s, { count: 2, make: value });
      const name = c.fresh("x");
      const filter = c.random.pick(["", ` where ${columns[1]} > 0`]);
      const text = sql`select ${items}, ${columns[0]} + ${column(c, s)} as ${name} from ${s.sql}${filter}`;
      return { sql: text, columns: [...columns, name] };
    },
  },
  "prefix alias": overRelation((c, s, [shown]) => {
    const name = c.fresh("x");
    return selecting(c, s, sql`${name}: ${value(c, s)}, ${shown}`, [name, shown]);
  }),
  "from first": overRelation((c, s) => {
    if (c.random.chance(0.5)) return { sql: sql`from ${s.sql}${where(c, s)}`, columns: s.star };
    const { items, columns } = selectList(c, s);
    return { sql: sql`from ${s.sql} select ${items}${where(c, s)}`, columns };
  }),
  "union by name": {
    weight: 2,
    nests: true,
    make(c) {
      const [left, right] = [query(c), query(c)];
      const text = sql`(${left.sql}) ${c.random.pick(["union", "union all"])} by name (${right.sql})`;
      return { sql: text, columns: [...new Set([...left.columns, ...right.columns])] };
    },
  },
  "struct column": overRelation((c, s) => {
    const [packed, p, q] = [c.fresh("x"), c.fresh("x"), c.fresh("x")];
    const [first, second] = [value(flat(c), s), value(flat(c), s)];
    const struct = c.random.pick([
      sql`{'${p}': ${first}, '${q}': ${second}}`,
      sql`struct_pack(${p} := ${first}, ${q} := ${second})`,
    ]);
    const inner = derived(c, { sql: sql`select ${struct} as ${packed} from ${s.sql}`, columns: [packed] });
    const [items, columns] = c.random.pick([
      [`${packed}.${p}`, [p]],
      [`${packed}['${q}'] as ${q}`, [q]],
      [`${packed}.*`, [p, q]],
      [`unnest(${packed})`, [p, q]],
    ]);
    return { sql: sql`select ${items} from ${inner.sql}`, columns };
  }),
  arg_max: overRelation((c, s, [by, shown]) => {
    const name = c.fresh("x");
    const text = sql`select ${by}, arg_max(${shown}, (${pickColumn(c, s).text}, ${shown})) as ${name} from ${s.sql} group by all`;
    return { sql: text, columns: [by, name], key: [by] };
  }),
  pivot: overRelation((c, s, [on, used, by]) => {
    const names = [c.fresh("x"), c.fresh("x")];
    const values = `${on} in (1 as ${names[0]}, 2 as ${names[1]})`;
    const others = without(s.star, on, used);
    const [text, kept] = c.random.pick([
      [sql`select * from (pivot ${s.sql} on ${values} using max(${used}) group by ${by})`, [by]],
      [sql`select * from (pivot ${s.sql} on ${values} using max(${used}))`, others],
      [sql`select * from ${s.sql} pivot (max(${used}) for ${values})`, others],
    ]);
    return { sql: text, columns: [...kept, ...names] };
  }),
  unpivot: overRelation((c, s, [first, second, kept]) => {
    const [label, amount] = [c.fresh("x"), c.fresh("x")];
    const unpivoted = c.random.pick([
      sql`(unpivot ${s.sql} on ${first}, ${second} into name ${label} value ${amount})`,
      sql`(unpivot ${s.sql} on columns(* exclude (${kept})) into name ${label} value ${amount})`,
      sql`${s.sql} unpivot (${amount} for ${label} in (${first}, ${second}))`,
    ]);
    const columns = [kept, c.random.pick([amount, label])];
    const shown = columns[1] === label ? `ascii(${label}) % 5 as ${label}` : amount;
    return { sql: sql`select ${kept}, ${shown} from ${unpivoted}`, columns };
  }),
};
