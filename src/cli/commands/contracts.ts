import type { ContractsOptions } from "../../app/contracts/operations.js";
import { contractsText } from "../../report/contracts-text.js";
import { type Globals, withKnockon } from "../connect.js";
import { printResult } from "../output.js";

export async function contracts(
  [asset]: string[],
  { full = false, ...options }: ContractsOptions & { readonly full?: boolean },
  globals: Globals,
): Promise<void> {
  const result = await withKnockon(globals, (knockon) => knockon.contracts({ ...options, asset }));
  await printResult(globals, result, () => contractsText(result, full || asset !== undefined));
  if (result.summary.broken > 0) process.exitCode = 1;
}
