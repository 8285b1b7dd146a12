/** Works out what a scan does to the store's documents: which it adds, replaces, keeps and removes. */
import { digest } from "../model/knowledge/digest.js";
import type { Observation, SourceDocument } from "../model/observation.js";
import { originalOf, standInFor } from "../sources/stand-ins.js";
import type { Discovery } from "../sources/types.js";
import type { DocumentReader } from "../sources/unreadable.js";
import type { ReadDocument } from "../store/write/documents.js";
import type { Preview } from "../store/write/preview.js";
import type { ScanProgress, ScanResult } from "./scan-result.js";
import { findRenamedRepositories, takeOver } from "./takeover.js";

export interface Comparison {
  readonly read: ReadDocument[];
  readonly unchanged: string[];
  readonly gone: string[];
  readonly counts: ScanResult["documents"];
  readonly notices: string[];
}

/** Reads the documents that are new or have changed. */
export async function compareWithStored(
  preview: Preview,
  { documents, scopes, gone: saidGone = [], formerCopies = [] }: Discovery,
  reader: DocumentReader,
  onProgress?: (progress: ScanProgress) => void,
): Promise<Comparison> {
  const unmet = new Map((await preview.documents()).map((document) => [document.path, document]));
  const stored = [...unmet.keys()];
  const read: ReadDocument[] = [];
  const unchanged: string[] = [];
  const counts = { added: 0, changed: 0, unchanged: 0, removed: 0 };
  for (const [index, document] of documents.entries()) {
    const { path, format, fingerprint } = document;
    const before = unmet.get(path);
    const isSame = before?.fingerprint === fingerprint && before.format === format;
    const contents = isSame ? undefined : await unlessEmptied(preview, document, await reader.read(document));
    if (contents) read.push(contents);
    else unchanged.push(path);
    const isNew = !unmet.delete(contents?.path ?? path);
    const isKept = !contents || contents.format.startsWith("missing");
    counts[isKept ? "unchanged" : isNew ? "added" : "changed"]++;
    onProgress?.({ step: "reading", done: index + 1, total: documents.length });
  }

  const byPath = new Map(formerCopies.length > 0 ? documents.map((each) => [each.path, each]) : []);
  const met = new Set([...unchanged, ...read.map(({ path }) => path)]);
  const takeover = await takeOver(preview, formerCopies, async (path) => {
    const document = met.has(path) ? byPath.get(path) : undefined;
    return document && (await reader.read(document)).observations;
  });
  const doomed = new Set([...saidGone, ...takeover.gone]);
  const gone = [...unmet.keys()].filter((path) => {
    const original = originalOf(path);
    // A stand-in goes once its document can be read again. Until then it keeps that document.
    if (met.has(original)) return true;
    if (met.has(standInFor(path))) return false;
    return doomed.has(original) || scopes.some((scope) => path.startsWith(scope));
  });
  counts.removed = gone.filter((path) => !unmet.get(path)?.format.startsWith("missing")).length;
  const staying = stored.filter((path) => !doomed.has(path));
  const notices = [...takeover.notices, ...(await findRenamedRepositories(preview, read, staying))];
  return { read, unchanged, gone, counts, notices: saidGone.length > 0 ? [] : notices };
}

async function unlessEmptied(
  preview: Preview,
  { path, ifEmptied }: SourceDocument,
  contents: ReadDocument,
): Promise<ReadDocument> {
  if (!ifEmptied || contents.path !== path || contents.observations.some(holdsLineage)) return contents;
  if (!(await preview.datasetsMadeBy([path])).has(path)) return contents;
  const { format, gap } = ifEmptied;
  return { path: standInFor(path), format, fingerprint: digest(gap), observations: [{ type: "gap", gap }] };
}

function holdsLineage(observation: Observation): boolean {
  return (
    observation.type === "dataset" || (observation.type === "job" && observation.sql?.text.trim() !== "")
  );
}
