import type { Fact } from "../model/knowledge/fact.js";
import type { LogPart } from "../model/query-log.js";
import type { LogContents } from "../sources/types.js";
import type { Writer } from "../store/write/writer.js";
import type { ScanResult } from "./scan-result.js";

export interface RecordedLogs {
  readonly facts: Fact[];
  readonly stirred: string[];
  /** Of all their queries, new or not. */
  readonly ids: Set<string>;
  duplicates: number;
}

export async function recordLogs(writer: Writer, logs: readonly Iterable<LogPart>[]): Promise<RecordedLogs> {
  const total: RecordedLogs = { facts: [], stirred: [], ids: new Set(), duplicates: 0 };
  for (const parts of logs) {
    for (const part of parts) {
      const { facts, stirred, duplicates } = await writer.recordLog(part);
      for (const fact of facts) total.facts.push(fact);
      for (const id of stirred) total.stirred.push(id);
      for (const { id } of part.queries) total.ids.add(id);
      total.duplicates += duplicates;
    }
  }
  return total;
}

export function queryCounts(
  logs: readonly Pick<LogContents, "counts">[],
  shapes: number,
  known: number,
): NonNullable<ScanResult["queries"]> {
  const sum = (key: keyof LogContents["counts"]): number =>
    logs.reduce((all, { counts }) => all + counts[key], 0);
  const accepted = sum("rows") - sum("failed") - sum("refused");
  const duplicates = Math.min(accepted, sum("repeated") + known);
  return { accepted, duplicates, failed: sum("failed"), refused: sum("refused"), shapes };
}
