import { setImmediate as nextTurn } from "node:timers/promises";

const LONGEST_STRETCH_MS = 10;
let stretchStart = 0;

/** SQLite and memory answer without waiting, so a long question would otherwise keep intake from its turn. */
export async function giveWay(): Promise<void> {
  if (performance.now() - stretchStart < LONGEST_STRETCH_MS) return;
  await nextTurn();
  stretchStart = performance.now();
}
