// Running out of heap ends the process, and nothing can catch it. So whatever reads an input refuses it first: from its
// size where that tells enough, and otherwise by watching the heap as it works.
import { KnockonError } from "./errors.js";

const MEBIBYTE = 2 ** 20;
/** The rest is for what the process holds already, and for the collector. */
const SHARE_FOR_ONE_INPUT = 0.7;
/**
 * At `SEEMS_FULL` of the heap, garbage is collected. If more than `IS_FULL` is still held, the input is refused. The
 * two lie apart so that the next collection is not due at once.
 */
const SEEMS_FULL = 0.85;
const IS_FULL = 0.75;
const CODE = "not-enough-memory";
const UNNAMED = "The input";

interface Heap {
  readonly limit: number;
  used(): number;
  collect(): void;
}

let heap: Heap = { limit: Infinity, used: () => 0, collect: () => {} };

/** Called once, by sources/files/heap.ts. */
export function guardHeap(real: Heap): void {
  heap = real;
}

function tooLarge(needed: number, what: string, fix = "Split it"): KnockonError {
  const wanted = Math.ceil(needed / SHARE_FOR_ONE_INPUT / MEBIBYTE / 1024) * 1024;
  return new KnockonError(
    CODE,
    `${what} is too large for the memory limit of ${Math.round(heap.limit / MEBIBYTE)} MB that Node has set.`,
    `${fix}, or set NODE_OPTIONS=--max-old-space-size=${wanted}.`,
  );
}

/** For an input whose need for heap, `bytes`, can be told before it is read. */
export function ensureMemory(bytes: number, what = UNNAMED, fix?: string): void {
  if (bytes > heap.limit * SHARE_FOR_ONE_INPUT) throw tooLarge(bytes, what, fix);
}

/**
 * For a loop that keeps something for each item. It looks at the heap only when `count` is a multiple of `every`, so
 * it costs next to nothing, and a small input is never blamed for what others hold. `bytesEach` is what the items may
 * need at once, as when their list has to grow.
 */
export function watchMemory(count: number, every = 16_384, bytesEach = 0): void {
  if (count === 0 || count % every !== 0) return;
  const share = (): number => (heap.used() + count * bytesEach) / heap.limit;
  if (share() < SEEMS_FULL) return;
  heap.collect();
  if (share() > IS_FULL) throw tooLarge(2 * heap.limit, UNNAMED);
}

/** With a larger heap the same input would be read, so this error must not be stored as a blind spot. */
export function isOutOfMemory(error: unknown): error is KnockonError {
  return error instanceof KnockonError && error.code === CODE;
}

/** The same error, but one for lack of memory says which file was being read. */
export function withInputName(error: unknown, name: string): unknown {
  if (!isOutOfMemory(error) || !error.problem.startsWith(UNNAMED) || name === "") return error;
  return new KnockonError(CODE, name + error.problem.slice(UNNAMED.length), error.fix);
}
