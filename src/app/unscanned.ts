import { homedir } from "node:os";
import { KnockonError } from "../model/errors.js";
import type { Gap } from "../model/lineage.js";
import { editedSince } from "../sources/edited.js";
import { isProjectStore } from "../store/database/sqlite.js";
import type { Store } from "../store/store.js";

const FILES_NAMED = 3;

/** A reader that was written after the last scan is in no answer. */
export async function unscannedEdits(store: Store): Promise<Gap[]> {
  if (store.home === undefined) return [];
  const gap = (message: string): Gap[] => [
    { code: "unscanned-edits", message, fix: "Scan again, and then ask again." },
  ];
  try {
    const isProject = isProjectStore(store.location) && store.home !== homedir();
    const edited = await editedSince(store.home, await store.scannedDocuments(), isProject);
    if (edited.length === 0) return [];
    const more = edited.length > FILES_NAMED ? ` and ${edited.length - FILES_NAMED} more` : "";
    return gap(`New or changed since the last scan: ${edited.slice(0, FILES_NAMED).join(", ")}${more}.`);
  } catch (error) {
    if (!(error instanceof KnockonError)) throw error;
    return gap(`The files could not be compared with the last scan. ${error.problem}`);
  }
}
