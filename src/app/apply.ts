import { type Changes, type Settlement, settle } from "../derive/settle.js";
import type { Writer } from "../store/write/writer.js";

/**
 * Derives what follows from changed facts, unless that is `settled` already, and stores it. Gives the number of
 * scripts that were analysed.
 */
export async function apply(
  writer: Writer,
  changes: Changes,
  onStoring?: () => void,
  settled?: Settlement,
): Promise<number> {
  const { facts, removed = [], stirred = [] } = changes;
  if (facts.length + removed.length + stirred.length === 0) return 0;
  const { findings, analysed, dissenters } = settled ?? (await settle(writer.ledger, changes));
  onStoring?.();
  await writer.saveFindings(findings, removed);
  await writer.markDissenters(dissenters, stirred);
  return analysed;
}
