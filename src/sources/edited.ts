import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { unique } from "../model/knowledge/collections.js";
import type { SourceDocument } from "../model/observation.js";
import { CONFIG_NAMES, foldersAbove } from "./config/find.js";
import { PROJECT_FILE } from "./dbt/layout.js";
import { kindAt, pathWithin, SourceFile } from "./files/file.js";
import { type Visitor, walk } from "./files/walk.js";
import { Workspace } from "./workspace.js";

export interface Scanned extends Pick<SourceDocument, "path" | "format" | "fingerprint"> {
  /** In milliseconds. */
  readonly scannedAt: number;
}

/**
 * The files in a store's own folder that are new since its last scan, or say something else now. Unless
 * the folder `isProject`, only the parts of it that were scanned are looked at.
 */
export async function editedSince(
  home: string,
  stored: readonly Scanned[],
  isProject: boolean,
): Promise<string[]> {
  const workspace = new Workspace({ cwd: home, home });
  const touched = await touchedFiles(workspace, stored, isProject);
  if (touched.length === 0) return [];
  // A checkout or a copy touches files that it does not change, so those are read to be sure.
  const [{ discover }, { FORMATS }] = await Promise.all([import("./discover.js"), import("./formats.js")]);
  const readable = touched.filter((path) => {
    const file = new SourceFile(path);
    return FORMATS.some((format) => format.recognises(file));
  });
  if (readable.length === 0) return [];
  const known = new Map(stored.map(({ path, fingerprint }) => [path, fingerprint]));
  const { documents } = await discover(readable, { cwd: home, home, stored, filesOnly: true });
  const files = new Map(readable.map((path) => [workspace.documentPath(path), workspace.shownPath(path)]));
  const changed = documents.filter(({ path, fingerprint }) => known.get(path) !== fingerprint);
  // A document made of many files, as a dbt project is, is told of by those of them that were touched.
  const own = new Set(documents.map(({ path }) => path));
  const parts = [...files].flatMap(([path, shown]) => (own.has(path) ? [] : shown));
  return unique(changed.flatMap(({ path }) => files.get(path) ?? (parts.length > 0 ? parts : path)));
}

async function touchedFiles(
  workspace: Workspace,
  stored: readonly Scanned[],
  isProject: boolean,
): Promise<string[]> {
  const config = await workspace.loadConfigAbove(workspace.cwd);
  const times = new Map(stored.map(({ path, scannedAt }) => [path, scannedAt]));
  // A later scan may have been of some other part, and so have missed a file that was already there.
  const earliest = stored.reduce(
    (time, { scannedAt }) => Math.min(time, scannedAt),
    Number.POSITIVE_INFINITY,
  );
  const isSource = (path: string): boolean =>
    !config?.sources.length || config.sources.some((source) => source.holds(path));
  const touched: string[] = [];
  const visitor: Visitor = {
    folder: async (folder, names) => {
      if (CONFIG_NAMES.some((name) => names.has(name))) await workspace.loadConfigIn(folder);
      return (path) => workspace.isExcluded(path);
    },
    file: (path) => {
      const scannedAt = times.get(workspace.documentPath(path));
      if (scannedAt === undefined && !isSource(path)) return;
      // A file that is moved or unpacked here keeps its modification time, but not this one.
      const changedAt = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
      if (changedAt > (scannedAt ?? earliest)) touched.push(path);
    },
  };
  for (const root of isProject ? [workspace.cwd] : scannedFolders(workspace, stored))
    await walk(root, visitor);
  return touched;
}

/**
 * For each of the store's neighbours, the innermost folder that holds all that was scanned there. A store may
 * lie beside several projects, and much else.
 */
function scannedFolders(workspace: Workspace, stored: readonly Scanned[]): string[] {
  const home = workspace.cwd;
  const scopes = workspace.scopesOf(home);
  const roots = new Map<string, string>();
  for (const { path } of stored) {
    const scope = scopes.find((prefix) => path.startsWith(prefix));
    if (scope === undefined) continue;
    const [top = "", ...deeper] = path.slice(scope.length).split("/");
    if (deeper.length === 0) return [home];
    const folder = dirname(join(home, top, ...deeper));
    const holds = (above: string): boolean => pathWithin(above, folder) !== undefined;
    roots.set(top, [...foldersAbove(roots.get(top) ?? folder)].find(holds) ?? folder);
  }
  // A dbt project is stored under its manifest's name, which is in another folder than its models.
  const widened = (root: string): string =>
    [...foldersAbove(root)].find(
      (above) => pathWithin(home, above) !== undefined && kindAt(join(above, PROJECT_FILE)),
    ) ?? root;
  return unique([...roots.values()].map(widened)).filter((root) => kindAt(root) === "folder");
}
