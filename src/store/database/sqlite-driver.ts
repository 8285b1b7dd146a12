import { createRequire } from "node:module";
import { KnockonError } from "../../model/errors.js";
import type { Value } from "./database.js";

export interface Statement {
  all(...values: Value[]): unknown[];
  run(...values: (Value | Uint8Array)[]): { changes: number | bigint };
}

/** What better-sqlite3 and Node's own SQLite have in common. */
export interface Connection {
  prepare(sql: string): Statement;
  exec(sql: string): unknown;
  close(): unknown;
}

type Driver = new (file: string) => Connection;

let driver: Driver | undefined;

export function connect(file: string): Connection {
  driver ??= loadDriver();
  return new driver(file);
}

/** better-sqlite3 has no binary where install scripts are off. Node 22.13 and later can do without it. */
function loadDriver(): Driver {
  const load = createRequire(import.meta.url);
  try {
    const Native: Driver = load("better-sqlite3");
    new Native(":memory:").close();
    return Native;
  } catch (cause) {
    try {
      return load("node:sqlite").DatabaseSync;
    } catch {
      throw new KnockonError(
        "no-sqlite",
        "The SQLite driver, better-sqlite3, is not built for this version of Node.",
        'Run "npm rebuild better-sqlite3", or use Node 22.13 or later.',
        { cause },
      );
    }
  }
}

const NODE_CODES = new Map([
  [3, "PERM"],
  [5, "BUSY"],
  [8, "READONLY"],
  [10, "IOERR"],
  [11, "CORRUPT"],
  [13, "FULL"],
  [14, "CANTOPEN"],
  [26, "NOTADB"],
]);

/** SQLite's primary result code, as `BUSY` or `FULL`, from an error of either driver. */
export function resultCodeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  if ("errcode" in error && typeof error.errcode === "number") return NODE_CODES.get(error.errcode & 0xff);
  return "code" in error ? /^SQLITE_([A-Z]+)/.exec(String(error.code))?.[1] : undefined;
}
