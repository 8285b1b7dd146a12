import type { Fact } from "../model/knowledge/fact.js";
import { countRuns, isPlaceholder, unpackRuns } from "../model/knowledge/runs.js";
import type { LogPart } from "../model/query-log.js";
import type { LogContents, LogSource } from "../sources/types.js";
import type { Store } from "../store/store.js";
import type { FileVersion } from "../store/write/imports.js";
import type { Withdrawals } from "../store/write/withdrawals.js";
import type { Writer } from "../store/write/writer.js";
import type { ScanProgress, ScanResult } from "./scan-result.js";

/** What a scan reports of logs whose every run is in the store. */
interface LogReport {
  readonly counts: readonly LogContents["counts"][];
  readonly notices: readonly string[];
  readonly ids: readonly string[];
  readonly duplicates: number;
}

export interface ReadLogs extends Pick<LogReport, "counts" | "notices"> {
  /** Empty if they are `known`. */
  readonly contents: readonly LogContents[];
  readonly known?: LogReport;
  /** Present if an unchanged copy need not be read again. */
  readonly version?: FileVersion;
}

/** Reads a scan's logs, unless the store has taken in these very files. */
export async function readLogs(
  store: Store,
  sources: readonly LogSource[],
  onProgress?: (progress: ScanProgress) => void,
): Promise<ReadLogs> {
  // Only an upload has several sources.
  const version = sources.length === 1 ? sources[0]?.version?.() : undefined;
  const known = version && (await store.preview((preview) => preview.findImport<LogReport>(version)));
  if (known) return { contents: [], counts: known.counts, notices: known.notices, known };
  const contents: LogContents[] = [];
  for (const source of sources)
    contents.push(await source.read((done) => onProgress?.({ step: "reading logs", done })));
  const notices = contents.flatMap((log) => log.notices);
  // The notice of a bad row may quote it, so it is not stored. A row from the future is read otherwise in time.
  const isSettled = !notices.some(({ code }) => code === "bad-row" || code === "future-time");
  return {
    contents,
    counts: contents.map(({ counts }) => counts),
    notices: notices.map(({ message }) => message),
    version: isSettled ? version : undefined,
  };
}

export interface RecordedLogs {
  readonly facts: Fact[];
  readonly stirred: string[];
  /** Of all their queries, new or not. */
  readonly ids: Set<string>;
  duplicates: number;
}

/** Stores what logs hold, and takes back what earlier scans made of the runs that these logs explain better. */
export async function recordLogs(writer: Writer, logs: ReadLogs): Promise<RecordedLogs> {
  const { ids, duplicates = 0 } = logs.known ?? {};
  const total: RecordedLogs = { facts: [], stirred: [], ids: new Set(ids), duplicates };
  let runs = 0;
  const periods = new Set<number>();
  const record = async (part: LogPart): Promise<number> => {
    const changes = await writer.recordLog(part);
    for (const fact of changes.facts) total.facts.push(fact);
    for (const id of changes.stirred) total.stirred.push(id);
    for (const period of changes.periods) periods.add(period);
    for (const { id } of part.queries) total.ids.add(id);
    return changes.duplicates;
  };
  const withdraw = async (withdrawals: Withdrawals): Promise<void> => {
    const { changed, emptied } = await writer.withdrawRuns(withdrawals);
    for (const id of changed) total.stirred.push(id);
    for (const id of emptied) total.ids.delete(id);
  };
  for (const { parts } of logs.contents) {
    for (const part of parts) {
      total.duplicates += await record(part);
      for (const { dated, undated } of part.queries) runs += countRuns(dated) + undated.length;
      await withdraw(new Map(part.mended?.map((id) => [id, "all"])));
      for (const excerpt of part.excerpts ?? []) {
        const stored = await writer.exchangeExcerpt(excerpt);
        if (stored.length === 0) continue;
        const { joinExcerpts } = await import("../sources/logs/join.js");
        const { added, withdrawn } = joinExcerpts(excerpt, stored);
        await record({ queries: added, coverage: [] });
        for (const { id, dated } of withdrawn) await withdraw(new Map([[id, unpackRuns(dated)]]));
      }
    }
  }
  if (periods.size > 0) {
    const fresh = total.facts.filter(({ subject }) => subject.type === "query" && isPlaceholder(subject));
    await withdraw(
      await writer.replacedPlaceholders(
        [...periods],
        fresh.map(({ id }) => id),
      ),
    );
  }
  if (logs.version) {
    const report: LogReport = {
      counts: logs.counts,
      notices: logs.notices,
      ids: [...total.ids],
      duplicates: runs,
    };
    await writer.saveImport(logs.version, report);
  }
  return total;
}

export function queryCounts(
  logs: readonly LogContents["counts"][],
  shapes: number,
  known: number,
): NonNullable<ScanResult["queries"]> {
  const sum = (key: keyof LogContents["counts"]): number =>
    logs.reduce((all, counts) => all + counts[key], 0);
  const accepted = sum("rows") - sum("failed") - sum("refused");
  const duplicates = Math.min(accepted, sum("repeated") + known);
  return { accepted, duplicates, failed: sum("failed"), refused: sum("refused"), shapes };
}
