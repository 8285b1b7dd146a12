// Running out of heap would end the whole process, and a server's intake with it. So one question is refused instead.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { KnockonError } from "../model/errors.js";
import type { Session } from "./database/database.js";

const MEBIBYTE = 2 ** 20;
const HEAP_LIMIT = getHeapStatistics().heap_size_limit;
/** What a report on every edge needs of the heap, for each stored character of them. */
const HEAP_PER_CHARACTER = 15;
/** Shares of the heap: with its garbage, and without. They lie apart so that it is seldom collected for nothing. */
const SEEMS_FULL = 0.85;
const IS_FULL = 0.7;
/** A question that holds less of the heap than this is not what fills it. */
const LARGE_SHARE = 0.1;

const SIZE_OF_EDGES = `
  select (select count(*) from edges where set_id in (select set_id from derivations where valid_to > ?)) as count,
    coalesce(sum(length(body)), 0) as text, count(*) as sampled
  from (select body from edges order by set_id, input_id limit 500) as sample`;

/** Refuses at once what would fail after minutes. Ids are hashes, so the first rows are a fair sample. */
export async function ensureRoomForAllEdges(session: Session): Promise<void> {
  const [size] = await session.all<{ count: number; text: number; sampled: number }>(
    SIZE_OF_EDGES,
    Date.now(),
  );
  const needed = size?.sampled ? size.count * (size.text / size.sampled) * HEAP_PER_CHARACTER : 0;
  if (needed > HEAP_LIMIT)
    throw tooMuch("This question holds every edge in memory, and they would not fit", needed);
}

/** Watches one question read, and stops it before the heap is full. */
export class Appetite {
  #characters = 0;

  note(rows: readonly unknown[]): void {
    for (const row of rows) this.#characters += (row as { body?: string | null }).body?.length ?? 0;
    // An answer takes more room than what was read for it, and nothing can stop it by then.
    const share = (this.#characters * HEAP_PER_CHARACTER) / HEAP_LIMIT;
    if (share > 1 || (share > LARGE_SHARE && isHeapNearlyFull()))
      throw tooMuch("This question reads more of the graph than fits", 2 * HEAP_LIMIT);
  }
}

export function isHeapNearlyFull(): boolean {
  if (shareInUse() < SEEMS_FULL) return false;
  // Node has no other way to tell garbage from what is held.
  setFlagsFromString("--expose-gc");
  (runInNewContext("gc") as () => void)();
  return shareInUse() > IS_FULL;
}

function shareInUse(): number {
  return getHeapStatistics().used_heap_size / HEAP_LIMIT;
}

function tooMuch(problem: string, needed: number): KnockonError {
  const allowed = Math.round(HEAP_LIMIT / MEBIBYTE);
  const wanted = Math.ceil(needed / MEBIBYTE / 1024) * 1024;
  return new KnockonError(
    "not-enough-memory",
    `${problem} in the ${allowed} MB that Node allows.`,
    `Ask from the command line, with --db and NODE_OPTIONS=--max-old-space-size=${wanted}.`,
  );
}
