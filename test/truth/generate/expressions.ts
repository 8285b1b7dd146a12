import { sql, totalOrder } from "../sql.js";
import {
  allColumns,
  type Context,
  choose,
  column,
  type Forms,
  flat,
  maybe,
  qualified,
  type Scope,
} from "./context.js";
import { pickTable, relation } from "./from.js";

const small = ({ random }: Context) => random.int(1, 3);
const comparison = ({ random }: Context) => random.pick(["<", "<=", ">", ">=", "<>"]);

/** Mostly a column, so that expressions stay short. */
const operand = (c: Context, s: Scope) => (c.random.chance(0.8) ? column(c, s) : value(c, s));

/** The FROM and WHERE of a subquery, and its scope. */
export function subquery(c: Context, outer: Scope, correlated = c.random.chance(0.7)) {
  const inner = relation(c);
  const ownNames = outer.relations
    .flatMap(({ columns }) => columns)
    .filter((name) => !inner.star.includes(name));
  const reference =
    ownNames.length > 0 && c.random.chance(0.2) ? c.random.pick(ownNames) : qualified(c, outer);
  const where = correlated
    ? sql` where ${column(c, inner)} = ${reference}${maybe(c, 0.3, () => sql` and ${condition(flat(c), inner)}`)}`
    : maybe(c, 0.6, () => sql` where ${condition(flat(c), inner)}`);
  return { inner, rest: sql`from ${inner.sql}${where}` };
}

const inSubquery = (write) => (c: Context, s: Scope) => {
  const { inner, rest } = subquery(c, s);
  return write(c, s, inner, rest);
};

const wholeRow = (c: Context, s: Scope) => c.random.pick(s.relations).name;

/** A small number that depends on all of a text. */
export const digest = (c: Context, text) =>
  c.dialect === "postgres" ? sql`abs(hashtext(${text}::text) % 5)` : sql`(hash(${text}::text) % 5)::bigint`;

const VALUES: Forms = {
  column: { weight: 6, make: column },
  arithmetic: {
    weight: 4,
    make: (c, s) => sql`(${operand(c, s)} ${c.random.pick(["+", "-"])} ${operand(c, s)})`,
  },
  remainder: { make: (c, s) => sql`(${operand(c, s)} % ${small(c) + 1})` },
  call: {
    weight: 3,
    make: (c, s) =>
      sql`${c.random.pick(["coalesce", "nullif", "greatest", "least"])}(${operand(c, s)}, ${operand(c, s)})`,
  },
  case: {
    weight: 2,
    make: (c, s) =>
      sql`case when ${condition(c, s)} then ${operand(c, s)}${maybe(c, 0.7, () => sql` else ${operand(c, s)}`)} end`,
  },
  "simple case": {
    make: (c, s) => sql`case ${column(c, s)} when ${small(c)} then 0 when ${column(c, s)} then 1 else 2 end`,
  },
  text: { make: (c, s) => sql`cast(substring(concat(abs(${operand(c, s)}), '0') from 1 for 1) as bigint)` },
  date: { make: (c, s) => sql`extract(day from date '2024-01-01' + ${column(c, s)}::int)::bigint` },
  variable: {
    weight: 8,
    make: (c, s) => c.variables.length > 0 && sql`(${column(c, s)} + ${c.random.pick(c.variables)})`,
  },
  function: {
    weight: 4,
    make(c, s) {
      const routine = c.random.pick(c.routines.filter(({ columns }) => !columns));
      return routine && sql`${routine.name}(${qualified(c, s)}, ${qualified(c, s)})`;
    },
  },
  "array element": {
    make: (c, s) => sql`(array[${operand(c, s)}, ${operand(c, s)}])[${c.random.int(1, 2)}]`,
  },
  "whole-row JSON": { make: (c, s) => digest(c, `to_json(${wholeRow(c, s)})`) },
  "field of whole-row JSON": {
    make(c, s) {
      const { name, columns } = c.random.pick(s.relations);
      return `(to_json(${name}) ->> '${c.random.pick(columns)}')::bigint`;
    },
  },
  "JSON object": {
    only: "postgres",
    make: (c, s) => sql`(jsonb_build_object('p', ${operand(c, s)}, 'q', ${operand(c, s)}) ->> 'p')::bigint`,
  },
  struct: { only: "duckdb", make: (c, s) => sql`({'p': ${operand(c, s)}, 'q': ${operand(c, s)}}).p` },
  lambda: {
    only: "duckdb",
    make(c, s) {
      const name = c.random.pick(["a", "v"]);
      const items = sql`[${column(c, s)}, ${column(c, s)}]`;
      const body = `${name} + ${qualified(c, s)}`;
      const mapped = c.random.pick([
        sql`list_transform(${items}, lambda ${name}: ${body})`,
        sql`list_filter(${items}, ${name} -> ${body} > 3)`,
        sql`[${body} for ${name} in ${items}]`,
      ]);
      return sql`list_sum(${mapped})::bigint`;
    },
  },
  "scalar subquery": {
    weight: 2,
    nests: true,
    make: inSubquery((c, _, inner, rest) => sql`(select ${aggregate(flat(c), inner)} ${rest})`),
  },
  "first-row subquery": {
    nests: true,
    make: inSubquery((c, _, inner, rest) => {
      const taken = column(c, inner);
      return sql`(select ${taken} ${rest} order by ${totalOrder([column(c, inner), taken])} limit 1)`;
    }),
  },
  "array subquery": {
    nests: true,
    make: inSubquery((c, _, inner, rest) => sql`(array(select ${column(c, inner)} ${rest} order by 1))[2]`),
  },
};

const CONDITIONS: Forms = {
  threshold: { weight: 6, make: (c, s) => sql`${operand(c, s)} ${comparison(c)} ${small(c)}` },
  comparison: { weight: 2, make: (c, s) => sql`${column(c, s)} ${comparison(c)} ${operand(c, s)}` },
  "null test": { make: (c, s) => sql`${column(c, s)} is not null` },
  between: { make: (c, s) => sql`${column(c, s)} between 1 and ${operand(c, s)}` },
  "in list": { make: (c, s) => sql`${column(c, s)} in (0, 2, ${column(c, s)})` },
  logic: {
    weight: 2,
    make: (c, s) =>
      sql`(${condition(c, s)} ${c.random.pick(["or", "or", "and", "or not"])} ${condition(c, s)})`,
  },
  variable: {
    weight: 6,
    make: (c, s) => c.variables.length > 0 && sql`${column(c, s)} <> ${c.random.pick(c.variables)}`,
  },
  exists: {
    weight: 2,
    nests: true,
    make(c, s) {
      const { inner, rest } = subquery(c, s, true);
      return sql`${c.random.pick(["", "not "])}exists (select ${c.random.pick(["1", "*", column(c, inner)])} ${rest})`;
    },
  },
  "in subquery": {
    weight: 2,
    nests: true,
    make(c, s) {
      const { inner, rest } = subquery(c, s, c.random.chance(0.2));
      const operator = c.random.pick(["in", "in", "not in", "> any", "<= all"]);
      return sql`${column(c, s)} ${operator} (select ${column(c, inner)} ${rest})`;
    },
  },
  "row in a star": {
    only: "postgres",
    nests: true,
    make(c, s) {
      const { name, columns } = pickTable(c);
      const row = columns.map(() => column(c, s)).join(", ");
      return sql`(${row}) ${c.random.pick(["not in", "< any", "> all"])} (select * from ${name})`;
    },
  },
  "row in subquery": {
    only: "postgres",
    nests: true,
    make(c, s) {
      const { inner, rest } = subquery(c, s, false);
      return sql`(${column(c, s)}, ${column(c, s)}) in (select ${column(c, inner)}, ${column(c, inner)} ${rest})`;
    },
  },
};

const AGGREGATES: Forms = {
  "count(*)": { weight: 2, make: () => "count(*)" },
  aggregate: {
    weight: 5,
    make: (c, s) => sql`${c.random.pick(["sum", "min", "max", "count"])}(${operand(c, s)})::bigint`,
  },
  "count distinct": { make: (c, s) => sql`count(distinct ${column(c, s)})` },
  "aggregate filter": { make: (c, s) => sql`count(*) filter (where ${condition(flat(c), s)})` },
  "ordered aggregate": {
    make(c, s) {
      const taken = column(c, s);
      return sql`(array_agg(${taken} order by ${totalOrder([column(c, s), taken])}))[1]`;
    },
  },
  "within group": { make: (c, s) => sql`percentile_disc(0.5) within group (order by ${column(c, s)})` },
};

export const partition = (c: Context, s: Scope) => maybe(c, 0.7, () => sql`partition by ${column(c, s)} `);

/** An order with no ties but between equal rows. */
export const rowOrder = (c: Context, s: Scope) =>
  totalOrder([`${qualified(c, s)}${c.random.pick(["", " desc"])}`, ...(s.key ?? allColumns(s))]);

const WINDOWS: Forms = {
  rank: {
    make: (c, s) =>
      sql`${c.random.pick(["rank", "dense_rank"])}() over (${partition(c, s)}order by ${column(c, s)})`,
  },
  "window count": { make: (c, s) => sql`count(*) over (${partition(c, s)})` },
  "running total": {
    make: (c, s) => sql`(sum(${column(c, s)}) over (${partition(c, s)}order by ${column(c, s)}))::bigint`,
  },
  "window by position": {
    make(c, s) {
      const call = c.random.pick([
        "row_number()",
        "ntile(3)",
        `lag(${column(c, s)})`,
        `first_value(${column(c, s)})`,
      ]);
      return sql`${call} over (${partition(c, s)}order by ${rowOrder(c, s)})`;
    },
  },
  "window frame": {
    make: (c, s) =>
      sql`max(${column(c, s)}) over (order by ${rowOrder(c, s)} rows between 1 preceding and current row)`,
  },
};

export const value = (c: Context, s: Scope) => choose("value", VALUES, c, s);
export const condition = (c: Context, s: Scope) => choose("condition", CONDITIONS, c, s);
export const aggregate = (c: Context, s: Scope) => choose("value", AGGREGATES, c, s);
export const windowed = (c: Context, s: Scope) => choose("value", WINDOWS, c, s);
export const where = (c: Context, s: Scope, probability = 0.4) =>
  maybe(c, probability, () => sql` where ${condition(c, s)}`);
