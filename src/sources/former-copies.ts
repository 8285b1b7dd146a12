/**
 * A store may hold a repository's files under an earlier identity: their location, or its first commit from before it
 * had a remote. This finds the candidates by their paths. Other repositories may have lain at the same location, so
 * the scan takes one over only after a look at what it says (`app/takeover.ts`).
 */
import { isAbsolute, posix } from "node:path";
import { append, ensure, groupBy } from "../model/knowledge/collections.js";
import type { SourceDocument } from "../model/observation.js";
import { kindAt, pathWithin } from "./files/file.js";
import { gitText } from "./git/git.js";
import { BY_FIRST_COMMIT, nameByFirstCommit } from "./git/repository.js";
import { originalOf, standInFor } from "./stand-ins.js";
import type { FormerCopy, KnownDocument } from "./types.js";
import type { Workspace } from "./workspace.js";

const MOST_PATHS_LOOKED_UP = 500;

function isByLocation(identity: string): boolean {
  return identity.startsWith("./") || isAbsolute(identity);
}

/** The stored documents under the identities that they would get now, so that a file keeps its dialect. */
export function withCurrentIdentities<Stored extends KnownDocument>(
  stored: readonly Stored[],
  workspace: Workspace,
): Stored[] {
  const { checkouts } = workspace;
  const tops = checkouts.entered;
  const taken = new Set(stored.map(({ path }) => path));
  return stored.flatMap((document) => {
    const file = checkouts.locate(document.path);
    if (file === undefined || !tops.some((top) => pathWithin(top, file))) return document;
    const path = workspace.documentPath(file);
    return path !== document.path && taken.has(path) ? [] : { ...document, path };
  });
}

/** `roots` are the folders that were walked. */
export async function findFormerCopies(
  workspace: Workspace,
  documents: readonly SourceDocument[],
  roots: readonly string[],
  stored: readonly KnownDocument[],
): Promise<FormerCopy[]> {
  const { checkouts } = workspace;
  const met = new Set(documents.map(({ path }) => path));
  const candidates = stored
    .map(({ path }) => path)
    .filter((path) => isByLocation(path) || path.startsWith(BY_FIRST_COMMIT))
    .filter((path) => path === originalOf(path) && !met.has(path) && !met.has(standInFor(path)));
  if (candidates.length === 0) return [];
  const byName = groupBy(candidates, (path) => posix.basename(path.replaceAll(":", "/")));
  const known = new Set(stored.map(({ path }) => path));

  const copies: FormerCopy[] = [];
  for (const top of checkouts.entered) {
    if (checkouts.nameAt(top) === undefined) continue;
    const here = checkouts.byLocation(top).replace(/\/?$/, "/");
    const pairsByPrefix = new Map<string, { former: string; current: string }[]>([[here, []]]);
    for (const { path: current } of documents) {
      const file = workspace.fileWithIdentity(current);
      const within = file !== undefined && checkouts.topAbove(file) === top && pathWithin(top, file);
      if (!within) continue;
      for (const former of byName.get(posix.basename(within)) ?? []) {
        const prefix = former.slice(0, -within.length);
        if (!former.endsWith(within) || !/[/:]$/.test(prefix)) continue;
        // Copies in other places are looked for once, when the repository first brings the file.
        if (prefix === here || !known.has(current)) append(pairsByPrefix, prefix, { former, current });
      }
    }
    if (candidates.some((path) => path.startsWith(BY_FIRST_COMMIT))) {
      const own = nameByFirstCommit(top);
      if (own !== undefined && own !== checkouts.nameAt(top)) ensure(pairsByPrefix, `${own}:`, () => []);
      for (const prefix of pairsByPrefix.keys())
        if (prefix.startsWith(BY_FIRST_COMMIT) && prefix !== `${own}:`) pairsByPrefix.delete(prefix);
    }

    // Where files still go by their location, the scan's own scopes cover them.
    const walked = roots
      .map((root) => (pathWithin(root, top) === undefined ? root : top))
      .filter((root) => checkouts.topAbove(root) === top && !isAbsolute(workspace.documentPath(root)))
      .map((root) => pathWithin(top, root)?.replace(/(?<=.)$/, "/") ?? "");
    for (const [prefix, pairs] of pairsByPrefix) {
      if (prefix !== here && isOtherProject(workspace, prefix, top)) continue;
      const paired = new Set(pairs.map(({ former }) => former));
      const unmatched = candidates.filter(
        (path) => !paired.has(path) && walked.some((folder) => path.startsWith(prefix + folder)),
      );
      if (pairs.length + unmatched.length === 0 || workspace.folderPath(top) === prefix) continue;
      const deleted = await onceCommitted(
        top,
        unmatched.map((path) => path.slice(prefix.length)),
      );
      copies.push({
        ...{ prefix, isHere: prefix === here, pairs, unmatched },
        deleted: unmatched.filter((path) => deleted.has(path.slice(prefix.length))),
      });
    }
  }
  return copies;
}

/** A folder that is still on this machine, and is no checkout of the same repository, owns what it said. */
function isOtherProject({ checkouts }: Workspace, prefix: string, top: string): boolean {
  const folder = checkouts.locate(prefix);
  if (folder === undefined || kindAt(folder) !== "folder") return false;
  return checkouts.topAbove(folder) !== folder || checkouts.nameAt(folder) !== checkouts.nameAt(top);
}

/** Those of the paths that the repository's history has held. */
async function onceCommitted(top: string, paths: readonly string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const log = ["--literal-pathspecs", "log", "-z", "--format=", "--name-only", "--no-renames", "--"];
  const listed = await gitText(top, ...log, ...paths.slice(0, MOST_PATHS_LOOKED_UP)).catch(() => "");
  return new Set(listed?.split("\0"));
}
