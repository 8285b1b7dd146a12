import { list, optional, sql, totalOrder } from "../sql.js";
import {
  areDistinct,
  type Context,
  choose,
  column,
  type Forms,
  flat,
  maybe,
  newName,
  pickColumn,
  type Query,
  type Scope,
} from "./context.js";
import { DUCKDB_QUERIES } from "./duckdb.js";
import { aggregate, condition, partition, rowOrder, value, where, windowed } from "./expressions.js";
import { aliasedTable, derived, from, pickTable, relation } from "./from.js";

/** Adds named items to a select list. */
export function selectList(
  c: Context,
  s: Scope,
  { count = c.random.int(2, 4), taken = [], make = undefined } = {},
) {
  const columns = [...taken];
  const items = c.random.times(count, count, () => {
    const plain = pickColumn(c, s);
    if (!make && c.random.chance(0.5) && !columns.includes(plain.name)) {
      columns.push(plain.name);
      return plain.text;
    }
    columns.push(newName(c, columns));
    return sql`${(make ?? (c.random.chance(0.15) ? windowed : value))(c, s)} as ${columns.at(-1)}`;
  });
  return { items, columns };
}

function starList(c: Context, s: Scope) {
  const one = c.random.pick(s.relations);
  const [star, taken] =
    areDistinct(s.star) && c.random.chance(0.7) ? ["*", s.star] : [`${one.name}.*`, one.columns];
  const { items, columns } = selectList(c, s, { count: c.random.int(0, 2), taken });
  if (c.random.chance(0.8)) return { items: [star, ...items], columns };
  return { items: [...items, star], columns: [...columns.slice(taken.length), ...taken] };
}

function select(c: Context, s: Scope, { items, columns }, head = "select"): Query {
  return { sql: sql`${head} ${items} from ${s.sql}${where(c, s)}`, columns };
}

/** A query with this many columns. */
export function queryOfWidth(c: Context, count: number): Query {
  const table = c.random.pick(c.tables.filter(({ columns }) => columns.length === count));
  if (table && c.random.chance(0.6))
    return select(c, aliasedTable(c, table), { items: ["*"], columns: table.columns });
  const s = from(c);
  return select(c, s, selectList(c, s, { count }));
}

function grouped(c: Context, groupBy: (keys) => unknown): Query {
  const s = from(c);
  const keys = c.random.times(1, c.random.pick([1, 1, 2]), (at) => {
    const plain = pickColumn(c, s);
    if (at === 0 && c.random.chance(0.6)) return { ...plain, item: plain.text };
    const [text, name] = [c.random.pick([plain.text, `${plain.text} % 3`]), c.fresh("x")];
    return { text, name, item: `${text} as ${name}` };
  });
  const shown = c.random.chance(0.85) ? keys : keys.slice(0, 1);
  const names = shown.map(({ name }) => name);
  const { items, columns } = selectList(flat(c), s, {
    count: c.random.int(1, 2),
    taken: names,
    make: aggregate,
  });
  const having = maybe(c, 0.25, () => sql` having ${aggregate(flat(c), s)} > 1`);
  const selected = [...shown.map(({ item }) => item), ...items];
  return {
    sql: sql`select ${selected} from ${s.sql}${where(c, s)} group by ${groupBy(keys)}${having}`,
    columns,
    key: shown === keys ? names : undefined,
  };
}

const texts = (keys) => keys.map(({ text }) => text);

/** Queries with a key, and near misses that give `unique` where they have none. */
const UNIQUE_QUERIES: Forms = {
  "group by": { weight: 3, make: (c) => grouped(c, texts) },
  "group by alias": { make: (c) => grouped(c, (keys) => keys.map(({ name }) => name)) },
  "group by ordinal": { make: (c) => grouped(c, (keys) => keys.map((_, at) => String(at + 1))) },
  "group by all": { only: "duckdb", weight: 2, make: (c) => grouped(c, () => "all") },
  "grouping sets": {
    make(c) {
      const sets = (keys) => [
        `rollup (${keys})`,
        `cube (${keys})`,
        `grouping sets ((${keys}), (${keys[0]}), ())`,
      ];
      return { ...grouped(c, (keys) => c.random.pick(sets(texts(keys)))), key: undefined };
    },
  },
  distinct: {
    weight: 2,
    make(c) {
      const s = from(c);
      const selected = c.random.chance(0.2)
        ? starList(c, s)
        : selectList(c, s, { count: c.random.int(1, 2) });
      return { ...select(c, s, selected, "select distinct"), key: selected.columns };
    },
  },
  "distinct on": {
    make(c) {
      const s = from(c);
      const { items, columns } = selectList(flat(c), s);
      const order = totalOrder([columns[0], `${column(c, s)} desc`, ...columns.slice(1)]);
      const text = sql`select distinct on (${columns[0]}) ${items} from ${s.sql}${where(c, s)} order by ${order}`;
      return { sql: text, columns, key: [columns[0]] };
    },
  },
  "row_number = 1": {
    weight: 2,
    make(c) {
      const s = relation(c);
      const [by, rank] = [pickColumn(c, s), c.fresh("x")];
      const [call, test] = c.random.pick([
        ["row_number", "= 1"],
        ["row_number", "= 1"],
        ["row_number", "<= 2"],
        ["rank", "= 1"],
      ]);
      const order = call === "rank" ? column(c, s) : rowOrder(c, s);
      const numbered = sql`select *, ${call}() over (partition by ${by.text} order by ${order}) as ${rank} from ${s.sql}`;
      const columns = [...s.star, rank];
      const text = sql`select * from (${numbered}) ${c.fresh("q")} where ${rank} ${test}`;
      return { sql: text, columns, unique: by.name };
    },
  },
};

function withClause(c: Context): Query {
  let inner = c;
  const definitions = c.random.times(1, 3, () => {
    const { sql: body, ...shape } = query(inner);
    const name = c.random.chance(0.2) ? pickTable(c).name : c.fresh("w");
    const columns = c.random.chance(0.1) ? shape.columns.map(() => c.fresh("x")) : undefined;
    const table = columns ? { name, columns } : { ...shape, name };
    inner = { ...inner, tables: [...inner.tables.filter((other) => other.name !== name), table] };
    const hint = c.random.pick(["", "", "", "materialized "]);
    return sql`${name}${columns && sql` (${columns})`} as ${hint}(${body})`;
  });
  const body = query(flat(inner));
  return { ...body, sql: sql`with ${list(definitions, ",\n  ")}\n${body.sql}` };
}

function recursive(c: Context): Query {
  const [seed, step, name] = [aliasedTable(c), aliasedTable(c), c.fresh("w")];
  const columns = c.random.times(4, 4, () => c.fresh("x"));
  const [first, second, third, level] = columns;
  const start = sql`select ${c.random.times(3, 3, () => `${column(c, seed)}::bigint`).join(", ")}, 1 from ${seed.sql}${where(c, seed)}`;
  // The columns rotate, so a value takes several rounds to reach the first.
  const again = c.random.chance(0.5)
    ? `select ${second}, ${third}, ${first}, ${level} + 1 from ${name}`
    : sql`select ${second}, ${third}, ${column(c, step)}::bigint, ${level} + 1 from ${name} join ${step.sql} on ${column(c, step)} = ${c.random.pick(columns)}`;
  const shown = c.random.some(columns, 1, 3);
  const body = sql`${start} ${c.random.pick(["union", "union all"])} ${again} where ${level} < 3`;
  return {
    sql: sql`with recursive ${name} (${columns.join(", ")}) as (${body}) select ${shown} from ${name}`,
    columns: shown,
  };
}

const withScope = (write) => (c: Context) => write(c, from(c));

const QUERIES: Forms = {
  select: { weight: 10, make: withScope((c, s) => select(c, s, selectList(c, s))) },
  star: { weight: 8, make: withScope((c, s) => select(c, s, starList(c, s))) },
  unique: { weight: 8, make: (c) => uniqueQuery(c) },
  "one row": {
    make: withScope((c, s) => select(c, s, selectList(flat(c), s, { make: aggregate }))),
  },
  "named window": {
    make: withScope((c, s) => {
      const { items, columns } = selectList(c, s);
      const name = c.fresh("x");
      const definition = sql`${partition(c, s)}order by ${column(c, s)}`;
      const text = sql`select ${items}, min(${column(c, s)}) over win as ${name} from ${s.sql} window win as (${definition})`;
      return { sql: text, columns: [...columns, name] };
    }),
  },
  "unnest in select": {
    make: withScope((c, s) => {
      const { items, columns } = selectList(flat(c), s);
      const name = c.fresh("x");
      const array = sql`case when ${condition(flat(c), s)} then array[${column(c, s)}, ${column(c, s)}] end`;
      return select(c, s, {
        items: [...items, sql`unnest(${array}) as ${name}`],
        columns: [...columns, name],
      });
    }),
  },
  "order by": {
    weight: 3,
    make: withScope((c, s) => {
      const selected = c.random.chance(0.3) ? starList(c, s) : selectList(c, s);
      const { sql: text, columns } = select(c, s, selected);
      const outputs = c.random.chance(0.7) ? columns : columns.map((_, at) => String(at + 1));
      const order = totalOrder([`${column(c, s)} desc`, ...(s.key ?? outputs)]);
      const limit = c.random.pick([
        "",
        " limit 5",
        " limit 4 offset 1",
        " offset 2",
        " fetch first 5 rows only",
      ]);
      return { sql: sql`${text}${optional(sql` order by ${order}${limit}`)}`, columns };
    }),
  },
  "set operation": {
    weight: 6,
    nests: true,
    make(c) {
      const left = c.random.chance(0.5) ? query(c) : queryOfWidth(c, pickTable(c).columns.length);
      const right = queryOfWidth(c, left.columns.length);
      const operator = c.random.pick([
        "union all",
        "union all",
        "union all",
        "union",
        "except",
        "except all",
        "intersect",
      ]);
      return { sql: sql`(${left.sql}) ${operator} ${right.sql}`, columns: left.columns };
    },
  },
  "layer of stars": {
    weight: 2,
    nests: true,
    make(c) {
      const inner = query(c);
      return { ...inner, sql: sql`select * from ${derived(c, inner).sql}` };
    },
  },
  with: { weight: 8, nests: true, make: withClause },
  recursive: { make: recursive },
  "DuckDB's own": { only: "duckdb", weight: 30, make: (c) => choose("query", DUCKDB_QUERIES, c) },
};

export const query = (c: Context): Query => choose("query", QUERIES, c);
export const uniqueQuery = (c: Context): Query => choose("query", UNIQUE_QUERIES, c);
