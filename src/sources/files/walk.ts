import { accessSync, constants, type Dirent, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { KnockonError } from "../../model/errors.js";
import { kindAt, unreadable } from "./file.js";

const TOOL_FOLDERS = new Set([
  ".git",
  ".hg",
  ".svn",
  ".knockon",
  ".terraform",
  ".tox",
  ".ipynb_checkpoints",
  "__MACOSX",
  "__pycache__",
  "node_modules",
  "site-packages",
]);
const VIRTUALENV_MARKERS = new Set(["pyvenv.cfg", "conda-meta"]);

/** Of a path with forward slashes. No walk enters such a folder. */
export function isInToolFolder(path: string): boolean {
  return path.split("/").some((name) => TOOL_FOLDERS.has(name));
}

/** Of a path with forward slashes. No walk enters the folder that holds such a file or folder. */
export function marksVirtualenv(path: string): boolean {
  return path.split("/").some((name) => VIRTUALENV_MARKERS.has(name));
}

export interface Visitor {
  /** Called before a folder's contents are visited. Returns the test for those of them to leave out. */
  folder(path: string, names: ReadonlySet<string>): Promise<(path: string) => boolean>;
  file(path: string): void;
  /** Told of each link that leads nowhere. */
  dangling?(path: string): void;
  /** Told of each folder that may not be listed, in place of the error that it is given. */
  unlistable?(path: string, error: KnockonError): void;
  /** Pass over a folder that may not be listed, which is otherwise an error. */
  readonly skipsUnreadable?: boolean;
}

export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (cause) {
    throw unreadable(folder, cause);
  }
}

function canList(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Visits each file under `root` once, however many symbolic links lead to it. */
export async function walk(root: string, visitor: Visitor): Promise<void> {
  const seen = new Set<string>();
  const links: string[] = [];

  async function visit(path: string, realPath: string, kind: ReturnType<typeof kindAt>): Promise<void> {
    if (seen.has(realPath)) return;
    seen.add(realPath);
    if (kind === "file") visitor.file(path);
    if (kind !== "folder") return;

    if (visitor.skipsUnreadable && !canList(path)) return;
    if (visitor.unlistable && !canList(path))
      return visitor.unlistable(path, unreadable(path, "permission denied"));
    const entries = entriesIn(path);
    if (path !== root && entries.some(({ name }) => VIRTUALENV_MARKERS.has(name))) return;
    const leavesOut = await visitor.folder(path, new Set(entries.map(({ name }) => name)));
    for (const entry of entries) {
      const child = join(path, entry.name);
      // macOS leaves a binary `._a.sql` beside each file that it copies to a foreign disk.
      if (TOOL_FOLDERS.has(entry.name) || entry.name.startsWith("._") || leavesOut(child)) continue;
      if (entry.isSymbolicLink()) links.push(child);
      else if (entry.isDirectory()) await visit(child, join(realPath, entry.name), "folder");
      else if (entry.isFile()) await visit(child, join(realPath, entry.name), "file");
    }
  }

  const realRoot = realpathSync(root);
  await visit(root, realRoot, "folder");
  // Links go last, so that a file is known by its real path wherever that is in the tree.
  for (const link of links) {
    const kind = kindAt(link);
    if (!kind) visitor.dangling?.(link);
    const target = kind && realpathSync(link);
    const leadsAbove = target !== undefined && realRoot.startsWith(join(target, "/"));
    if (target && !leadsAbove) await visit(link, target, kind);
  }
}
