/** Most changes only edit or add SQL files. The base is then the working tree with those put back, and needs no checkout. */
import { extname } from "node:path";
import type { SourceDocument } from "../../model/observation.js";
import type { FileVersions } from "../../sources/changed-files.js";
import { withSlashes } from "../../sources/files/file.js";
import { marksVirtualenv } from "../../sources/files/walk.js";
import type { Discovery } from "../../sources/types.js";
import { isProgram } from "../../sources/unread/kinds.js";

/** Gives nothing if a changed file could alter how any other is found or read. */
export function baseInPlace(head: Discovery, changed: readonly FileVersions[]): Discovery | undefined {
  const byFile = new Map(head.documents.map((document) => [document.standalone?.path, document]));
  // Other formats, such as dbt, open files beside the ones that they list.
  const isOnlySql = head.documents.every(({ standalone, format }) => standalone || format === "config");
  const earlier = new Map<SourceDocument, SourceDocument[]>();
  for (const { path, before, after } of changed) {
    if (!after || marksVirtualenv(withSlashes(path))) return undefined;
    const document = byFile.get(path);
    if (document && !before) earlier.set(document, []);
    else if (document && before) {
      const version = document.standalone?.withBytes(before);
      if (!version) return undefined;
      earlier.set(document, [version]);
    } else if (!isOnlySql || !isNeverRead(path)) return undefined;
  }
  const inWorkingTree = new Map(changed.map(({ basePath, path }) => [basePath, path]));
  const { describe } = head;
  return {
    ...head,
    documents: head.documents.flatMap((document) => earlier.get(document) ?? document),
    describe: describe && ((path) => describe(inWorkingTree.get(path) ?? path)),
  };
}

function isNeverRead(path: string): boolean {
  const extension = extname(path).toLowerCase();
  return extension === ".md" || isProgram(extension);
}

/** A base that was found by itself, with the new code's document for each file that is the same and is read alike. */
export function withUnchangedFiles(
  base: Discovery,
  head: Discovery,
  changed: readonly FileVersions[],
): Discovery {
  const edited = new Set(changed.map(({ path }) => path));
  const unchanged = head.documents.filter(({ standalone }) => standalone && !edited.has(standalone.path));
  const byPath = new Map(unchanged.map((document) => [document.path, document]));
  const documents = base.documents.map((document) => {
    const twin = document.standalone && byPath.get(document.path);
    return twin?.fingerprint === document.fingerprint && twin.format === document.format ? twin : document;
  });
  return { ...base, documents };
}
