import { getHeapStatistics } from "node:v8";
import { KnockonError } from "../model/errors.js";
import type { SqlText } from "../model/observation.js";
import { codeAmongRows } from "../redact/sql.js";
import { MAX_SCRIPT_LENGTH } from "../sql/parser/limits.js";

const MEBIBYTE = 2 ** 20;
/** The bytes of heap that a scan takes for each token, as measured on 20,000 views and on 20,000 tables. */
const HEAP_PER_TOKEN = { query: 520, other: 200 };
/** Near enough to the lexer's tokens, and counted without keeping them. */
const TOKEN = /--[^\n]*|(select\b|update\b)|(;)|\w+|\S/gi;

function estimateHeap(code: string): number {
  let [total, tokens, isQuery] = [0, 0, false];
  for (const [, verb, end] of `${code}\n;`.matchAll(TOKEN)) {
    tokens++;
    isQuery ||= verb !== undefined;
    if (end === undefined) continue;
    total += tokens * HEAP_PER_TOKEN[isQuery ? "query" : "other"];
    [tokens, isQuery] = [0, false];
  }
  return total;
}

/** Running out of heap would end the whole process, so a script that would not fit is refused before it is parsed. */
export function ensureRoomForScript(
  { text, dialect, file = "A script" }: SqlText,
  heap = getHeapStatistics().heap_size_limit,
): void {
  if (text.length * HEAP_PER_TOKEN.query <= heap) return;
  const code = codeAmongRows(text, dialect);
  // One over this limit is never parsed, and gives a gap.
  const needed = code.length > MAX_SCRIPT_LENGTH ? 0 : estimateHeap(code);
  if (needed <= heap) return;
  const wanted = Math.ceil(needed / MEBIBYTE / 1024) * 1024;
  throw new KnockonError(
    "not-enough-memory",
    `${file} holds too much SQL to analyse in the ${Math.round(heap / MEBIBYTE)} MB that Node allows.`,
    `Set NODE_OPTIONS=--max-old-space-size=${wanted}, or list the file under \`exclude\` in knockon.yml.`,
  );
}
