import { hash } from "node:crypto";
import type { Edit } from "../change/types.js";
import type { Affected } from "../impact/types.js";

/**
 * What a sign-off is bound to. `logic` holds the hashes of the changed code on both sides, so that a second
 * edit of the same column lapses it. Places, paths and order are left out, so that reformatting does not.
 */
export function digestOf(
  changes: readonly Edit[],
  logic: readonly string[],
  affected: readonly Affected[],
): string {
  const lines = [
    ...changes.map(({ dataset, column, change, from, to }) => [dataset, column, change, from, to]),
    ...logic,
    ...affected.map(({ dataset, effect, columns, rows, tier }) => [dataset, effect, columns, rows, tier]),
  ].map((line) => JSON.stringify(line));
  return hash("sha256", lines.sort().join("\n"), "hex").slice(0, 20);
}
