import type { Dialect, Table } from "../pipeline.js";
import type { Random } from "../random.js";
import { optional, type Role, type Sql } from "../sql.js";

/** Tables share these names, so that USING, NATURAL and shadowing come about. */
export const COMMON_NAMES = ["id", "k", "a", "b", "c", "d", "e", "f", "g", "h"];

export interface Routine {
  readonly name: string;
  /** Set if it returns a table. Such a routine takes one argument, and any other two. */
  readonly columns?: readonly string[];
}

/** What can be used at one place in the SQL. */
export interface Context {
  readonly random: Random;
  readonly dialect: Dialect;
  readonly tables: readonly Table[];
  readonly routines: readonly Routine[];
  readonly variables: readonly string[];
  /** How many more queries may be nested. */
  readonly depth: number;
  /** A name that the pipeline has not used yet. */
  readonly fresh: (prefix: string) => string;
}

export interface Query extends Omit<Table, "name"> {
  readonly sql: Sql;
}

/** A FROM clause. `relations` go by their aliases. */
export interface Scope {
  readonly sql: Sql;
  readonly relations: readonly Table[];
  /** What `*` gives. A name that occurs twice must be qualified. */
  readonly star: readonly string[];
  /** Qualified references that order its rows totally. */
  readonly key?: readonly string[];
}

/** One way to write something. `make` gives nothing where it does not apply. */
export interface Form {
  readonly weight?: number;
  readonly only?: Dialect;
  /** It holds a query, so it uses up depth. */
  readonly nests?: boolean;
  readonly make: (context: Context, ...rest) => unknown;
}
export type Forms = Record<string, Form>;

export function choose(role: Role | undefined, forms: Forms, context: Context, ...rest) {
  const tickets = Object.entries(forms)
    .filter(
      ([, { only, nests }]) => (only ?? context.dialect) === context.dialect && (!nests || context.depth > 0),
    )
    .flatMap(([name, { weight = 1 }]) => Array(weight).fill(name));
  for (;;) {
    const form = context.random.pick(tickets);
    const { make, nests } = forms[form];
    const made = make(nests ? { ...context, depth: context.depth - 1 } : context, ...rest);
    if (!made) continue;
    const labelled = (part) => ({ parts: [part], role, form });
    return made.sql ? { ...made, sql: labelled(made.sql) } : labelled(made);
  }
}

export const maybe = ({ random }: Context, probability: number, make: () => Sql) =>
  random.chance(probability) ? optional(make()) : "";

export const flat = (context: Context): Context => ({ ...context, depth: 0 });
export const areDistinct = (names: readonly string[]) => new Set(names).size === names.length;

/** A name for an output column. Now and then it is one that an input may have too. */
export function newName({ random, fresh }: Context, taken: readonly string[]) {
  const common = random.pick(COMMON_NAMES);
  return random.chance(0.25) && !taken.includes(common) ? common : fresh("x");
}

export function scopeOf(relation: Table, sql: Sql = relation.name): Scope {
  const key = relation.key?.map((column) => `${relation.name}.${column}`);
  return { sql, relations: [relation], star: relation.columns, key };
}

/** A column, with or without its table where both are right. */
export function pickColumn({ random }: Context, { relations, star }: Scope) {
  const relation = random.pick(relations);
  const name = random.pick(relation.columns);
  const isUnambiguous = star.indexOf(name) === star.lastIndexOf(name);
  return { name, text: isUnambiguous && random.chance(0.5) ? name : `${relation.name}.${name}` };
}

export const column = (context: Context, scope: Scope) => pickColumn(context, scope).text;

export const allColumns = ({ relations }: Scope) =>
  relations.flatMap(({ name, columns }) => columns.map((each) => `${name}.${each}`));

export const qualified = ({ random }: Context, scope: Scope) => random.pick(allColumns(scope));
