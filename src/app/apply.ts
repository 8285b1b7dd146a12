import { type Changes, settle } from "../derive/settle.js";
import type { Writer } from "../store/write/writer.js";

/** Derives what follows from changed facts, and stores it. Gives the number of scripts that were analysed. */
export async function apply(writer: Writer, changes: Changes, onStoring?: () => void): Promise<number> {
  const { facts, removed = [], stirred = [] } = changes;
  if (facts.length + removed.length + stirred.length === 0) return 0;
  const { findings, analysed, dissenters } = await settle(writer.ledger, changes);
  onStoring?.();
  await writer.saveFindings(findings, removed);
  await writer.markDissenters(dissenters, stirred);
  return analysed;
}
