// PostgreSQL compresses long values by itself. This does the same for SQLite, where a blob may stand in a text column.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Value } from "./database.js";
import type { Table } from "./schema.js";

/** Their `body` is often long and seldom read. SQL must not look inside it. */
export const COMPRESSED_TABLES: readonly Table[] = ["facts", "events", "parts", "postings"];

/** zlib takes as long to start as to compress this many characters, so a shorter body is not worth its time. */
export const SHORTEST_COMPRESSED = 1500;

export function compress(body: Value): Value | Uint8Array {
  const isLong = typeof body === "string" && body.length >= SHORTEST_COMPRESSED;
  return isLong ? deflateRawSync(body, { level: 1, memLevel: 6 }) : body;
}

/** Changes the rows that a query gave. A body must keep the name `body` in a query, or it stays compressed. */
export function decompressRows<Result>(rows: Result[]): Result[] {
  for (const row of rows as { body?: unknown }[])
    if (row.body instanceof Uint8Array) row.body = inflateRawSync(row.body).toString();
  return rows;
}
