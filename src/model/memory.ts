import { getHeapStatistics } from "node:v8";
import { KnockonError } from "./errors.js";

const MEBIBYTE = 2 ** 20;
export const HEAP_LIMIT = getHeapStatistics().heap_size_limit;
/** The rest is for what the process holds already, and for the collector. */
const SHARE_FOR_ONE_INPUT = 0.7;

export function fitsInMemory(needed: number): boolean {
  return needed <= HEAP_LIMIT * SHARE_FOR_ONE_INPUT;
}

/**
 * Running out of heap ends the process, and nothing can catch it. So a reader works out from the size of its input
 * about how many bytes it will need, and refuses first.
 */
export function ensureMemory(needed: number, what: string, fix = "Split it"): void {
  if (fitsInMemory(needed)) return;
  const wanted = Math.ceil(needed / SHARE_FOR_ONE_INPUT / MEBIBYTE / 1024) * 1024;
  throw new KnockonError(
    "not-enough-memory",
    `${what} is too large for the memory limit of ${Math.round(HEAP_LIMIT / MEBIBYTE)} MB that Node has set.`,
    `${fix}, or set NODE_OPTIONS=--max-old-space-size=${wanted}.`,
  );
}
