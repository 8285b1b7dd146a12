import type { UnusedOptions } from "../../app/usage/operations.js";
import { unusedText } from "../../report/usage-text.js";
import { type Globals, withKnockon } from "../connect.js";
import { printResult } from "../output.js";

export async function unused(
  _: string[],
  { full = false, ...options }: UnusedOptions & { readonly full?: boolean },
  globals: Globals,
): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.unused(options));
  await printResult(globals, result, () => unusedText(result, full));
}
