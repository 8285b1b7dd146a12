import type { SourceDocument } from "../model/observation.js";
import { fingerprintOf } from "./files/file.js";
import { hasSameFiles } from "./fingerprint.js";

const STAND_IN = "#unread";

/** A stand-in holds the gap for a damaged document, and keeps what that document said before from going. */
export function standInFor(path: string): string {
  return path + STAND_IN;
}

/** The path of the document that this one stands in for, or else its own. */
export function originalOf(path: string): string {
  return path.endsWith(STAND_IN) ? path.slice(0, -STAND_IN.length) : path;
}

/** Whether a store holds this version of a document, whole or as damaged. `stored` gives fingerprints by path. */
export function isStored(
  { path, fingerprint }: SourceDocument,
  stored: ReadonlyMap<string, string>,
): boolean {
  const standIn = stored.get(standInFor(path));
  if (standIn === undefined) return hasSameFiles(fingerprint, stored.get(path));
  return [true, false].some((isKept) => standIn === fingerprintOf(fingerprint, isKept));
}
