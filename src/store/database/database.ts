import { digestText } from "../../model/knowledge/digest.js";
import type { Table } from "./schema.js";

/** No column is ever null. Times are milliseconds, and anything that users wrote is JSON or an `indexKey`. */
export type Value = string | number;
export type Row = Readonly<Record<string, Value>>;
export type Parameter = Value | readonly Value[];

/** One transaction. The SQL is what SQLite and PostgreSQL share, with `?` for a value and `in ?` for a list. */
export interface Session {
  all<Result>(sql: string, ...parameters: Parameter[]): Promise<Result[]>;
  /** As `all`, on a database that answers without waiting. */
  allNow?<Result>(sql: string, ...parameters: Parameter[]): Result[];
  run(sql: string, ...parameters: Parameter[]): Promise<void>;
  /** Leaves alone a row whose key is there already. */
  insert(table: Table, rows: readonly Row[]): Promise<void>;
  /** As `insert`, and gives the `id` of each row that was new. */
  insertNew(table: Table, rows: readonly Row[]): Promise<Set<string>>;
  upsert(table: Table, rows: readonly Row[]): Promise<void>;
  /** Each row holds a whole key. */
  remove(table: Table, keys: readonly Row[]): Promise<void>;
}

export interface Database {
  readonly engine: "sqlite" | "postgres";
  /** The file or URL, without its password. */
  readonly location: string;
  /** On one snapshot. */
  read<T>(use: (session: Session) => Promise<T>): Promise<T>;
  /** Alone among all writers of all processes, having waited at most `patience` milliseconds for its turn. */
  write<T>(patience: number, change: (session: Session) => Promise<T>): Promise<T>;
  /** Writes the database anew, so that nothing that was deleted from it can be found in its files. */
  vacuum(patience: number): Promise<void>;
  /** Lets only their owner at the store's files. A server's files are its own affair. */
  makePrivate?(): void;
  close(): Promise<void>;
}

const LONGEST_KEY = 200;
// biome-ignore lint/suspicious/noControlCharactersInRegex: PostgreSQL cannot store NUL in text.
const UNSTORABLE = /[\u0000\p{Surrogate}]/gu;

/** Stands for any text in an index: both databases can hold it, and it sorts almost as the text does. */
export function indexKey(text: string): string {
  const start = storable(text.slice(0, LONGEST_KEY));
  return start === text ? text : `${start}#${digestText(JSON.stringify(text))}`;
}

/** The bounds of the keys that start with this text, for `key >= ? and key < ?`. */
export function keysStartingWith(prefix: string): [from: string, before: string] {
  return [storable(prefix), `${storable(prefix)}\u{10FFFF}`];
}

export function storable(text: string): string {
  return text.replace(UNSTORABLE, "\uFFFD");
}

/** Parses the `body` of each row. We wrote it, so it is not checked. */
export function bodies<Body>(rows: readonly { readonly body: string }[]): Body[] {
  return rows.map(({ body }) => JSON.parse(body));
}

/** Whether a query can be skipped, because one of its lists is empty. Lists are only ever required to match. */
export function matchesNothing(parameters: readonly Parameter[]): boolean {
  return parameters.some((parameter) => Array.isArray(parameter) && parameter.length === 0);
}

/** Runs one piece of work at a time, in the order of asking. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<T>(work: () => Promise<T>): Promise<T> {
    const result = this.last.then(work);
    this.last = result.catch(() => undefined);
    return result;
  }
}
