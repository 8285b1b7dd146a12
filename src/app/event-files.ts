import type { Fact } from "../model/knowledge/fact.js";
import type { Refusal } from "../model/run.js";
import type { EventFile } from "../sources/types.js";
import type { Arrival } from "../store/write/arrival.js";
import type { FileVersion } from "../store/write/imports.js";
import type { Preview } from "../store/write/preview.js";
import type { Writer } from "../store/write/writer.js";
import { admit } from "./ingest.js";
import type { ScanResult } from "./scan-result.js";

const EVENTS_AT_ONCE = 1000;
const REFUSALS_TOLD = 5;

interface FileReport {
  readonly accepted: number;
  readonly notices: readonly string[];
}

export interface ComparedEventFile {
  readonly file: EventFile;
  readonly version?: FileVersion;
  /** Present if the store has all of the file's events already. */
  readonly known?: FileReport;
}

export async function compareEventFiles(
  preview: Preview,
  files: readonly EventFile[],
): Promise<ComparedEventFile[]> {
  const compared: ComparedEventFile[] = [];
  for (const file of files) {
    const version = file.version?.();
    compared.push({ file, version, known: version && (await preview.findImport<FileReport>(version)) });
  }
  return compared;
}

export async function recordEventFiles(
  writer: Writer,
  files: readonly ComparedEventFile[],
  notices: string[],
): Promise<ScanResult["events"] & { claims: Fact[]; stirred: string[] }> {
  const total = { accepted: 0, duplicates: 0, refused: 0, claims: [] as Fact[], stirred: [] as string[] };
  const arrivals: Arrival[] = [];
  const refusals: Refusal[] = [];
  const flush = async (): Promise<void> => {
    const { fresh, claims, stirred } = await writer.recordEvents(arrivals);
    await writer.recordRefusals(refusals.splice(0));
    total.duplicates += arrivals.splice(0).length - fresh.size;
    total.claims.push(...claims);
    total.stirred.push(...stirred);
  };
  const record = async ({ file, version }: ComparedEventFile): Promise<FileReport> => {
    const content = await file.read();
    const refusedBefore = total.refused;
    let accepted = 0;
    for (const entry of content.entries) {
      const outcome = "problem" in entry ? { reason: entry.problem, raw: entry.text } : admit(entry.event);
      if ("reason" in outcome) {
        const reason = `${entry.at.file ?? file.file}:${entry.at.line}: ${outcome.reason}`;
        refusals.push({ ...outcome, reason });
        if (++total.refused <= REFUSALS_TOLD) notices.push(reason);
      } else {
        arrivals.push(outcome);
        accepted++;
      }
      if (arrivals.length + refusals.length >= EVENTS_AT_ONCE) await flush();
    }
    const report = { accepted, notices: content.notices.map(({ message }) => message) };
    // A file with a bad event is read every time, so that the refusal stays a recent one until it is mended.
    if (version && total.refused === refusedBefore) await writer.saveImport(version, report);
    return report;
  };

  for (const each of files) {
    const report = each.known ?? (await record(each));
    total.accepted += report.accepted;
    if (each.known) total.duplicates += report.accepted;
    notices.push(...report.notices);
  }
  await flush();
  if (total.refused > REFUSALS_TOLD)
    notices.push(`${total.refused - REFUSALS_TOLD} more events were refused.`);
  return total;
}
