/** A reader that was written after the last scan is in no answer, so each local question names such files. */

import { homedir } from "node:os";
import { dirname } from "node:path";
import { KnownTables, likelyTableNames } from "../analysis/unread/known-tables.js";
import { KnockonError } from "../model/errors.js";
import { unique } from "../model/knowledge/collections.js";
import type { Gap } from "../model/lineage.js";
import { listFirst } from "../model/list-first.js";
import { configIn, foldersAbove } from "../sources/config/find.js";
import { editedSince, type TouchedFile } from "../sources/edited.js";
import { isProjectStore } from "../store/database/sqlite.js";
import type { Store } from "../store/store.js";
import type { Project } from "./questions.js";

const FILES_NAMED = 5;
/** Past this many, as after a checkout, unread files are named without a look at what they say. */
const MOST_UNREAD_FILES_READ = 2000;

export async function withUnscannedEdits<Answer extends object>(
  project: Project,
  input: object,
  ask: () => Promise<Answer>,
): Promise<Answer> {
  const isPast = "asOf" in input && input.asOf !== undefined;
  const gaps = isPast ? [] : await unscannedEdits(project);
  if (gaps.length === 0) return ask();
  const answer = await ask().catch((error) => {
    // The asset that was asked about may be in one of those files.
    if (!(error instanceof KnockonError) || !error.code.startsWith("unknown-")) throw error;
    throw new KnockonError(error.code, error.problem, `${error.fix} ${gaps[0]?.message} ${gaps[0]?.fix}`, {
      cause: error,
    });
  });
  return { ...answer, gaps: [...gaps, ...((answer as { gaps?: Gap[] }).gaps ?? [])] };
}

async function unscannedEdits(project: Project): Promise<Gap[]> {
  const gap = (message: string): Gap[] => [
    { code: "unscanned-edits", message, fix: "Scan again, and then ask again." },
  ];
  try {
    const edited = await editedFiles(project);
    if (edited.length === 0) return [];
    return gap(`New or changed since the last scan: ${listFirst(edited, FILES_NAMED)}.`);
  } catch (error) {
    if (!(error instanceof KnockonError)) throw error;
    return gap(`The files could not be compared with the last scan. ${error.problem}`);
  }
}

/** In the store's own folder or, for a store that is kept elsewhere, in the project that holds the working folder. */
async function editedFiles({ store, cwd }: Project): Promise<string[]> {
  const { home, location } = store;
  const lastScanAt = await store.preview((preview) => preview.scannedAt());
  if (lastScanAt === 0) return [];
  const scans = { documents: await store.scannedDocuments(), lastScanAt, home };
  const config = [...foldersAbove(cwd)].map(configIn).find(Boolean);
  const isProject = home !== undefined && isProjectStore(location) && home !== homedir();
  const names: string[] = [];
  for (const folder of unique([home ?? [], isProject ? [] : config ? dirname(config) : cwd].flat())) {
    const { read, unread } = await editedSince(folder, scans, isProject);
    names.push(...read, ...(await namingTables(store, unread)));
  }
  return unique(names);
}

/** Those of the unread files that say something new, and name a table of the store. */
async function namingTables(store: Store, touched: readonly TouchedFile[]): Promise<string[]> {
  if (touched.length === 0 || touched.length > MOST_UNREAD_FILES_READ)
    return touched.map(({ shown }) => shown);
  const { codeIn, identifiersInFile, readCodeIfAllowed } = await import("../sources/unread/text.js");
  const stored = await store.preview((preview) =>
    preview.unreadFilesIn(unique(touched.map(({ folder }) => folder))),
  );
  const known = new Map(stored.map(({ file, hashes, uses }) => [file, hashes + uses]));
  const edited = touched.flatMap(({ path, shown }) => {
    const bytes = readCodeIfAllowed(path);
    const identifiers = identifiersInFile(bytes, shown);
    if ((known.get(shown) ?? "") === identifiers.hashes + identifiers.uses) return [];
    return { shown, identifiers, text: codeIn(bytes, path) };
  });
  if (edited.length === 0) return [];
  const tables = await store.read({}, async (graph) => {
    const found = [];
    for (const word of unique(edited.flatMap(({ text, identifiers }) => likelyTableNames(text, identifiers))))
      found.push(...graph.datasetsEndingIn(word));
    return new KnownTables(found);
  });
  return edited.flatMap(({ shown, identifiers }) => (tables.namedBy(identifiers).length > 0 ? shown : []));
}
