import type { LogPart } from "../model/query-log.js";
import type { Discovery } from "../sources/types.js";
import { DocumentReader } from "../sources/unreadable.js";
import type { Call, ScanUpload } from "./contract.js";
import type { ScanResult } from "./scan-result.js";

/** One request, unless logs need more. Their parts add up, so a scan that stops halfway can simply be run again. */
export async function scanOnServer(
  call: Call,
  discovery: Discovery,
  onRows?: (rows: number) => void,
): Promise<ScanResult> {
  const upload = await uploadOf(discovery);
  const nothing = { documents: [], eventFiles: [], scopes: [], notices: [], passedOver: 0 };
  const notices = [...upload.notices];
  const logs: NonNullable<ScanUpload["logs"]>[number][] = [];
  const sentQueries: string[] = [];
  let [analysed, duplicates] = [0, 0];
  for (const source of discovery.logs ?? []) {
    const { parts, counts, ...contents } = await source.read(onRows);
    notices.push(...contents.notices);
    let last: LogPart | undefined;
    for (const part of parts) {
      if (last) {
        const sent = await call("scan", {
          ...nothing,
          logs: [{ parts: [last], counts: { ...counts, repeated: 0 } }],
        });
        for (const { id } of last.queries) sentQueries.push(id);
        analysed += sent.analysed;
        duplicates += sent.queries?.duplicates ?? 0;
      }
      last = part;
    }
    logs.push({ parts: last ? [last] : [], counts: { ...counts, repeated: counts.repeated + duplicates } });
    duplicates = 0;
  }
  const result = await call("scan", { ...upload, notices, logs, sentQueries });
  return { ...result, analysed: result.analysed + analysed };
}

async function uploadOf(discovery: Discovery): Promise<ScanUpload> {
  const documents = [];
  const reader = new DocumentReader(discovery);
  for (const document of discovery.documents)
    documents.push({ ...(await reader.read(document)), ifEmptied: document.ifEmptied });
  const notices = [...discovery.notices, ...reader.notices];
  const eventFiles = [];
  for (const eventFile of discovery.eventFiles) {
    const read = await eventFile.read();
    const { redactOutgoingEntry } = await import("./outgoing-events.js");
    const entries = Array.from(read.entries, redactOutgoingEntry);
    eventFiles.push({ file: eventFile.file, format: eventFile.format, entries });
    notices.push(...read.notices);
  }
  const found = await discovery.unreadFiles?.();
  const unreadFiles = found && {
    ...{ unread: found.unread, irrelevant: found.irrelevant, scopes: found.scopes },
    folders: await found.startReading()(),
  };
  const { scopes, gone, formerCopies, passedOver } = discovery;
  return { documents, eventFiles, scopes, gone, formerCopies, notices, passedOver, unreadFiles };
}

export function discoveryOf({ unreadFiles, ...upload }: ScanUpload): Discovery {
  return {
    ...upload,
    unreadFiles:
      unreadFiles &&
      (async () => ({
        ...unreadFiles,
        startReading: (wanted) => async () =>
          unreadFiles.folders.filter(({ path }) => wanted?.has(path) ?? true),
      })),
    logs: upload.logs?.map((contents) => ({ read: async () => ({ ...contents, notices: [] }) })),
    documents: upload.documents.map(({ observations, ...document }) => ({
      ...document,
      read: async () => observations,
    })),
    eventFiles: upload.eventFiles.map(({ file, format, entries }) => ({
      file,
      format,
      read: async () => ({ entries, notices: [] }),
    })),
  };
}
