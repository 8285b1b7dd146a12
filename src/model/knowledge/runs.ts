import type { LoggedQuery, PackedRuns } from "../query-log.js";
import { ensure } from "./collections.js";

/** One run of a logged query. `key` tells apart the runs of one millisecond, alike in every export. */
export interface QueryRun {
  readonly at: number;
  readonly key: number;
  readonly user: string;
}

/** Exports may give one run's time more or less exactly. */
export function runIdentity({ at, key }: Pick<QueryRun, "at" | "key">): string {
  return `${Math.floor(at / 1000)} ${key}`;
}

/** It says only that something ran which the log does not show in full. */
export function isPlaceholder({ cutOff, tables }: LoggedQuery): boolean {
  return cutOff === true || tables?.inputs.length === 0;
}

/**
 * Turns the key of a run into that of its placeholder, and back. With two keys, the store can tell that a run
 * under the plain one came from an export that shows it in full.
 */
export function placeholderKey(key: number): number {
  return (key + 2 ** 47) % 2 ** 48;
}

const RUN_BYTES = 15;
/** Six bytes hold any time that a log can. */
const [TIME, KEY, USER] = [6, 6, 3];

export function packRuns(runs: readonly QueryRun[]): PackedRuns {
  const users = new Map<string, number>();
  const bytes = Buffer.allocUnsafe(runs.length * RUN_BYTES);
  let offset = 0;
  for (const { at, key, user } of runs) {
    offset = bytes.writeIntLE(at, offset, TIME);
    offset = bytes.writeUIntLE(key, offset, KEY);
    offset = bytes.writeUIntLE(
      ensure(users, user, () => users.size),
      offset,
      USER,
    );
  }
  return { users: [...users.keys()], bytes: bytes.toString("base64") };
}

export function countRuns(packed: PackedRuns): number {
  return Buffer.byteLength(packed.bytes, "base64") / RUN_BYTES;
}

export function unpackRuns(packed: PackedRuns): QueryRun[] {
  const bytes = Buffer.from(packed.bytes, "base64");
  const runs: QueryRun[] = [];
  for (let offset = 0; offset + RUN_BYTES <= bytes.length; offset += RUN_BYTES) {
    runs.push({
      at: bytes.readIntLE(offset, TIME),
      key: bytes.readUIntLE(offset + TIME, KEY),
      user: packed.users[bytes.readUIntLE(offset + TIME + KEY, USER)] ?? "",
    });
  }
  return runs;
}
