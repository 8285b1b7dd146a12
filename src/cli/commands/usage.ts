import type { UnusedOptions } from "../../app/usage/operations.js";
import { unusedText } from "../../report/usage-text.js";
import { type Globals, withKnockon } from "../connect.js";
import { printResult } from "../output.js";

/** Folded text shows twenty datasets' columns, and finding the code that names all the others is most of the work. */
const ENOUGH_FOR_FOLDED_TEXT = 2000;

export async function unused(
  _: string[],
  { full = false, ...options }: UnusedOptions & { readonly full?: boolean },
  globals: Globals,
): Promise<void> {
  const limit = options.limit ?? (full || globals.json ? undefined : ENOUGH_FOR_FOLDED_TEXT);
  const result = await withKnockon(globals, (knockon) => knockon.unused({ ...options, limit }));
  await printResult(globals, result, () => unusedText(result, full));
}
