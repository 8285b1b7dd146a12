import { list, optional, sql, totalOrder } from "../sql.js";
import {
  type Context,
  choose,
  column,
  type Forms,
  flat,
  maybe,
  type Query,
  qualified,
  type Scope,
  scopeOf,
} from "./context.js";
import { aggregate, condition, subquery, value } from "./expressions.js";
import { query, uniqueQuery } from "./queries.js";

/** Later tables are likelier, so that pipelines grow deep and CTEs get used. */
export function pickTable({ random, tables }: Context) {
  return random.chance(0.5) ? random.pick(tables.slice(-2)) : random.pick(tables);
}

export function derived(c: Context, { sql: text, ...shape }: Query): Scope {
  const name = c.fresh("q");
  return scopeOf({ ...shape, name }, sql`(${text}) ${name}`);
}

export function aliasedTable(c: Context, table = pickTable(c)): Scope {
  const name = c.fresh("r");
  return scopeOf({ ...table, name }, `${table.name}${c.random.pick([" ", " as "])}${name}`);
}

const RELATIONS: Forms = {
  table: { weight: 24, make: (c) => aliasedTable(c) },
  "derived table": { weight: 8, nests: true, make: (c) => derived(c, query(c)) },
  "column alias list": {
    nests: true,
    make(c) {
      const inner = query(c);
      const names = c.random.times(1, inner.columns.length, () => c.fresh("x"));
      const name = c.fresh("q");
      const columns = [...names, ...inner.columns.slice(names.length)];
      return scopeOf({ name, columns }, sql`(${inner.sql}) ${name} (${names})`);
    },
  },
  "table function": {
    weight: 4,
    make(c) {
      const routine = c.random.pick(c.routines.filter(({ columns }) => columns));
      const name = c.fresh("r");
      return routine && scopeOf({ name, columns: routine.columns }, `${routine.name}(2) ${name}`);
    },
  },
};

function joined(left: Scope, right: Scope, text, merged: readonly string[] = []): Scope {
  const own = ({ star }: Scope) => star.filter((name) => !merged.includes(name));
  return {
    sql: sql`${left.sql}${optional(text)}`,
    relations: [...left.relations, ...right.relations],
    star: [...merged, ...own(left), ...own(right)],
  };
}

function sharedNames(left: Scope, right: Scope) {
  return right.star.filter((name) => left.star.filter((other) => other === name).length === 1);
}

const joinType = ({ random }: Context) =>
  random.pick(["join", "inner join", "left join", "left join", "left outer join", "right join", "full join"]);

function on(c: Context, left: Scope, right: Scope) {
  const extra = maybe(c, 0.25, () => sql` and ${condition(flat(c), joined(left, right, ""))}`);
  return sql`on ${qualified(c, left)} = ${qualified(c, right)}${extra}`;
}

/** Joins on the right side's key, or on something that only looks like it. */
function onKey(c: Context, left: Scope, right: Scope) {
  const [{ name, key, unique, columns }] = right.relations;
  const keys = (unique ? [unique] : (key ?? columns.slice(0, 1))).map((each) => `${name}.${each}`);
  const equal = (each) => `${each} = ${qualified(c, left)}`;
  const [first, ...others] = keys;
  const nearMisses = [
    `${first} is not distinct from ${qualified(c, left)}`,
    `(${equal(first)} or ${equal(first)})`,
    `${first} % 2 = ${qualified(c, left)}`,
    `${first} >= ${qualified(c, left)}`,
    `${first} = ${qualified(c, right)}`,
    `${first} = ${qualified(c, left)} + ${qualified(c, right)}`,
    `${first} in (${qualified(c, left)}, 1)`,
    equal(qualified(c, right)),
  ];
  const terms = [c.random.chance(0.3) ? c.random.pick(nearMisses) : equal(first), ...others.map(equal)];
  if (c.random.chance(0.25)) terms.push(condition(flat(c), joined(left, right, "")));
  const type = c.random.chance(0.85) ? "left join" : joinType(c);
  return joined(left, right, sql` ${type} ${right.sql} on ${list(terms, " and ")}`);
}

function lateral(c: Context, left: Scope, name: string, body) {
  const right = derived(c, { sql: body, columns: [name] });
  const forms = [sql` left join lateral ${right.sql} on true`, sql` cross join lateral ${right.sql}`];
  return joined(left, right, c.random.pick(forms));
}

const JOINS: Forms = {
  "join on": {
    weight: 6,
    make(c, left) {
      const right = relation(c);
      return joined(left, right, sql` ${joinType(c)} ${right.sql} ${on(c, left, right)}`);
    },
  },
  "join using": {
    weight: 3,
    make(c, left) {
      const right = relation(c);
      const names = c.random.some(sharedNames(left, right), 1, c.random.pick([1, 1, 2]));
      return (
        names.length > 0 && joined(left, right, sql` ${joinType(c)} ${right.sql} using (${names})`, names)
      );
    },
  },
  "natural join": {
    make(c, left) {
      const right = relation(c);
      const names = sharedNames(left, right);
      return names.length > 0 && joined(left, right, sql` natural ${joinType(c)} ${right.sql}`, names);
    },
  },
  "join to a keyed table": {
    weight: 4,
    make(c, left) {
      const table = c.random.pick(c.tables.filter(({ key, unique }) => key ?? unique));
      return table && onKey(c, left, aliasedTable(c, table));
    },
  },
  "join to a unique query": {
    weight: 4,
    nests: true,
    make: (c, left) => onKey(c, left, derived(c, uniqueQuery(c))),
  },
  "nested join": {
    make(c, left) {
      const [first, second] = [aliasedTable(c), aliasedTable(c)];
      const right = joined(first, second, sql` ${joinType(c)} ${second.sql} ${on(c, first, second)}`);
      return joined(
        left,
        right,
        sql` ${joinType(c)} (${right.sql}) on ${qualified(c, left)} = ${qualified(c, right)}`,
      );
    },
  },
  "cross join to one row": {
    make(c, left) {
      const [inner, name] = [aliasedTable(c), c.fresh("x")];
      const right = derived(c, {
        sql: sql`select ${aggregate(flat(c), inner)} as ${name} from ${inner.sql}`,
        columns: [name],
      });
      return joined(left, right, sql`${c.random.pick([",", " cross join"])} ${right.sql}`);
    },
  },
  "join to values": {
    make(c, left) {
      const [name, from, to] = [c.fresh("r"), c.fresh("x"), c.fresh("x")];
      const text = ` left join (values (1, 2), (2, 0), (2, 3)) ${name} (${from}, ${to}) on ${from} = ${qualified(c, left)}`;
      return joined(left, scopeOf({ name, columns: [from, to] }), text);
    },
  },
  "lateral subquery": {
    weight: 3,
    nests: true,
    make(c, left) {
      const { inner, rest } = subquery(c, left, true);
      const [name, taken] = [c.fresh("x"), column(c, inner)];
      const body = c.random.pick([
        sql`select ${taken} as ${name} ${rest}`,
        sql`select ${taken} as ${name} ${rest} order by ${totalOrder([column(c, inner), taken])} limit ${c.random.int(1, 2)}`,
        sql`select ${aggregate(flat(c), inner)} as ${name} ${rest}`,
        sql`select ${value(flat(c), left)} as ${name}`,
      ]);
      return lateral(c, left, name, body);
    },
  },
  unnest: {
    weight: 2,
    make(c, left) {
      const [name, item] = [c.fresh("r"), c.fresh("x")];
      const call = c.random.pick([
        `unnest(array[${qualified(c, left)}, ${qualified(c, left)}])`,
        `generate_series(1, ${qualified(c, left)} % 3)`,
      ]);
      return joined(left, scopeOf({ name, columns: [item] }), ` cross join ${call} ${name} (${item})`);
    },
  },
  "semi or anti join": {
    only: "duckdb",
    weight: 2,
    make(c, left) {
      const right = relation(c);
      const text = sql` ${c.random.pick(["semi", "anti"])} join ${right.sql} ${on(c, left, right)}`;
      return { ...left, sql: sql`${left.sql}${optional(text)}` };
    },
  },
  "asof join": {
    only: "duckdb",
    weight: 2,
    make(c, left) {
      const table = c.random.pick(c.tables.filter(({ key }) => key?.length === 1));
      if (!table) return undefined;
      const right = aliasedTable(c, table);
      const type = c.random.pick(["asof join", "asof left join"]);
      return joined(left, right, sql` ${type} ${right.sql} on ${qualified(c, left)} >= ${right.key[0]}`);
    },
  },
};

export const relation = (c: Context): Scope => choose("relation", RELATIONS, c);

export function from(c: Context): Scope {
  const table = pickTable(c);
  let scope = c.random.chance(0.2) ? scopeOf(table) : relation(c);
  for (let joins = c.random.pick([0, 0, 0, 1, 1, 1, 2]); joins > 0; joins--) {
    scope = choose(undefined, JOINS, c, scope);
  }
  return scope;
}
