/** Sorts the files that no reader took into irrelevant and unread ones, and hashes the identifiers of the unread. */
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { append } from "../../model/knowledge/collections.js";
import type { Config } from "../config/types.js";
import { fingerprintOf } from "../files/file.js";
import { walk } from "../files/walk.js";
import type { Gatherer } from "../gather.js";
import { IgnoredFiles } from "../git/ignored.js";
import type { UnreadFiles } from "../types.js";
import type { Workspace } from "../workspace.js";
import { isTestName, mayBeCode } from "./kinds.js";
import { type FolderListing, startReading } from "./read-folders.js";

export interface Leftovers {
  readonly workspace: Workspace;
  readonly gatherer: Gatherer;
  /** The files in the scanned folders that no format recognises. */
  readonly paths: readonly string[];
  /** Given when its `sources` were scanned. The rest of its folder is not read, and may still use their tables. */
  readonly project?: Config;
  /** The identities of the files that earlier scans read, or that this one read through a template. */
  readonly stored: ReadonlySet<string>;
  /** Where unread files may be stored that are now gone, or have another identity. */
  readonly formerScopes: readonly string[];
}

export async function accountFor(leftovers: Leftovers): Promise<UnreadFiles> {
  const { workspace, gatherer, paths, project, formerScopes } = leftovers;
  const roots = [...gatherer.roots, ...(project ? [project.folder] : [])];
  const isCandidate = (path: string): boolean => mayBeCode(basename(path));
  const outside = project ? await filesOutsideSources(leftovers, project) : [];
  const unread = [...paths, ...outside].filter(isCandidate);

  const byFolder = new Map<string, string[]>();
  for (const path of unread) append(byFolder, dirname(path), basename(path));
  const folders = [...byFolder].map(([folder, names]) => listFolder(workspace, folder, names));
  return {
    unread: unread.length,
    irrelevant: paths.length + outside.length - unread.length,
    scopes: [...roots.flatMap((root) => workspace.scopesOf(root)), ...formerScopes],
    folders,
    startReading: (wanted) => startReading(folders.filter(({ path }) => wanted?.has(path) ?? true)),
  };
}

async function filesOutsideSources(
  { workspace, gatherer, stored }: Leftovers,
  project: Config,
): Promise<string[]> {
  const ignored = new IgnoredFiles();
  const paths: string[] = [];
  const leavesOut = (path: string): boolean =>
    gatherer.wholeRoots.has(path) ||
    gatherer.isOwned(path) ||
    workspace.isExcluded(path) ||
    ignored.has(path) ||
    isTestName(basename(path), true);
  if (gatherer.wholeRoots.has(project.folder)) return [];
  await walk(project.folder, {
    async folder(folder, names) {
      await ignored.enter(folder, names, folder === project.folder);
      return leavesOut;
    },
    // Nobody asked for these folders to be read, so one that is private must not stop the scan.
    skipsUnreadable: true,
    file(path) {
      const isRead =
        path === project.path || gatherer.files.has(path) || stored.has(workspace.documentPath(path));
      if (!isRead) paths.push(path);
    },
  });
  return paths;
}

function listFolder(workspace: Workspace, location: string, names: string[]): FolderListing {
  const shown = workspace.shownPath(join(location, "_")).slice(0, -1);
  const stamps = names.sort().map((name) => {
    const status = statSync(`${location}/${name}`, { throwIfNoEntry: false });
    return `${name} ${status?.size} ${status?.ctimeMs}`;
  });
  return {
    path: workspace.folderPath(location),
    fingerprint: fingerprintOf(shown, stamps),
    location,
    shown,
    names,
  };
}
