import type { Page, Paging } from "../../model/history.js";
import type { Parameter } from "../database/database.js";
import type { Snapshot } from "./snapshot.js";

const DEFAULT_LIMIT = 100;

/** A piece of a WHERE clause with its values, or nothing where a filter is not set. */
export type Condition = readonly [sql: string, ...parameters: Parameter[]] | undefined;

export interface PagedQuery {
  readonly select: string;
  readonly from: string;
  readonly where: readonly Condition[];
  readonly orderBy: string;
}

export function when<Value>(value: Value | undefined, condition: (value: Value) => Condition): Condition {
  return value === undefined ? undefined : condition(value);
}

export async function queryPage<Row>(
  snapshot: Snapshot,
  { select, from, where, orderBy }: PagedQuery,
  { limit = DEFAULT_LIMIT, offset = 0 }: Paging,
): Promise<Page<Row>> {
  const conditions = where.filter((condition) => condition !== undefined);
  const source = `from ${from} where ${["1 = 1", ...conditions.map(([sql]) => sql)].join(" and ")}`;
  const parameters = conditions.flatMap(([, ...values]) => values);
  const sql = `select ${select} ${source} order by ${orderBy} limit ? offset ?`;
  const bounded = (count: number): number =>
    Math.min(Math.max(0, Math.trunc(count)), Number.MAX_SAFE_INTEGER);
  const items = await snapshot.ask<Row>(sql, ...parameters, bounded(limit), bounded(offset));
  // A page that is not full is the last, which saves counting.
  if (items.length < bounded(limit) && (items.length > 0 || bounded(offset) === 0))
    return { items, total: bounded(offset) + items.length };
  const [count] = await snapshot.ask<{ total: number }>(`select count(*) as total ${source}`, ...parameters);
  return { items, total: count?.total ?? 0 };
}

export function pageOf<Item>(
  all: readonly Item[],
  { limit = DEFAULT_LIMIT, offset = 0 }: Paging,
): Page<Item> {
  return { items: all.slice(offset, offset + limit), total: all.length };
}

export function mapPage<Row, Item>({ items, total }: Page<Row>, convert: (row: Row) => Item): Page<Item> {
  return { items: items.map(convert), total };
}
