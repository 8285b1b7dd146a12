import { statSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { unique } from "../model/knowledge/collections.js";
import type { SourceDocument } from "../model/observation.js";
import { CONFIG_NAMES, foldersAbove } from "./config/find.js";
import { artifactsAt, PROJECT_FILE } from "./dbt/layout.js";
import { kindAt, pathWithin, SourceFile } from "./files/file.js";
import { entriesIn, type Visitor, walk } from "./files/walk.js";
import { withCurrentIdentities } from "./former-copies.js";
import { isStored, originalOf } from "./stand-ins.js";
import { isTestFixture, isTestName, mayBeCode, whyIrrelevant } from "./unread/kinds.js";
import { Workspace } from "./workspace.js";

const IN_REPOSITORY = /^[^:./][^:]*\/[^:]*:/;

export interface Scanned extends Pick<SourceDocument, "path" | "format" | "fingerprint"> {
  /** In milliseconds. */
  readonly scannedAt: number;
}

/** What a store knows of its scans. */
export interface Scans {
  readonly documents: readonly Scanned[];
  /** In milliseconds. Logs and files of events are no documents, so this is all that is known of them. */
  readonly lastScanAt: number;
  readonly home: string | undefined;
}

/** A file that no reader takes, and that was written to since the last scan. */
export interface TouchedFile {
  readonly path: string;
  readonly shown: string;
  /** The identity of its folder. */
  readonly folder: string;
}

/**
 * The files in a folder that are new since the last scan, or say something else now. Unless the folder `isProject`,
 * only the parts of it that were scanned are looked at.
 */
export async function editedSince(
  folder: string,
  scans: Scans,
  isProject: boolean,
): Promise<{ read: string[]; unread: TouchedFile[] }> {
  const { home, lastScanAt } = scans;
  const workspace = new Workspace({ cwd: folder, home });
  workspace.checkouts.enter(workspace.cwd);
  // A repository's identity does not tell where it lies, so the store's neighbours are asked for theirs.
  if (!isProject && folder === home && scans.documents.some(({ path }) => IN_REPOSITORY.test(path)))
    for (const { name } of entriesIn(home)) workspace.checkouts.enter(join(workspace.cwd, name));
  const stored = withCurrentIdentities(scans.documents, workspace);
  const { touched, isSource, listed } = await touchedFiles(
    workspace,
    { ...scans, documents: stored },
    isProject,
  );
  if (touched.size === 0) return { read: [], unread: [] };
  // A checkout or a copy touches files that it does not change, so those are read to be sure.
  const [{ discover }, { FORMATS }, { logFormat }, { ignoredUnder }] = await Promise.all([
    import("./discover.js"),
    import("./formats.js"),
    import("./logs/format.js"),
    import("./git/ignored.js"),
  ]);
  const known = new Map(stored.map(({ path, fingerprint }) => [path, fingerprint]));
  const isRecognised = (path: string): boolean => {
    const file = new SourceFile(path);
    return FORMATS.some((format) => format.recognises(file));
  };
  // What git ignores counts only if the user had it read.
  const isIgnored = await ignoredUnder([workspace.cwd, ...listed]);
  for (const path of touched.keys())
    if (isIgnored(path) && !known.has(workspace.documentPath(path)) && artifactsAt(path).length === 0)
      touched.delete(path);
  const readable = new Set(
    [...touched.keys()].filter(
      (path) => (known.has(workspace.documentPath(path)) || isSource(path)) && isRecognised(path),
    ),
  );
  const others = [...touched.keys()].filter((path) => !readable.has(path));
  // A seed or a YAML file is known only as a part of its dbt project.
  const paths = unique([...readable, ...others.filter(isSource).flatMap(dbtProjectFileAbove)]);
  const found =
    paths.length > 0 ? await discover(paths, { cwd: folder, home, stored, filesOnly: true }) : undefined;
  const { documents = [], eventFiles = [] } = found ?? {};
  const isRead = (path: string): boolean => readable.has(path) || found?.describe?.(path).isRead === true;

  const files = new Map(
    [...touched.keys()].filter(isRead).map((path) => [workspace.documentPath(path), path]),
  );
  const changed = documents.filter((document) => !isStored(document, known));
  // A document made of many files, as a dbt project is, is told of by those of them that were touched.
  const own = new Set(documents.map(({ path }) => path));
  const parts = [...files].flatMap(([document, path]) => (own.has(document) ? [] : path));
  const isNewer = (path: string): boolean => (touched.get(path) ?? 0) > lastScanAt;
  const events = new Set(eventFiles.map(({ file }) => file));
  const isHistory = (path: string): boolean =>
    events.has(workspace.shownPath(path)) || logFormat.recognises(new SourceFile(path));
  const code = parts.filter((path) => !isHistory(path)).map((path) => workspace.shownPath(path));
  const read = [
    ...changed.flatMap(({ path }) => {
      const file = files.get(path);
      return file === undefined ? (code.length > 0 ? code : path) : workspace.shownPath(file);
    }),
    // Which templates include such a file is not stored, so any edit of one counts.
    ...others
      .filter((path) => isNewer(path) && /\.(jinja2?|j2)$/i.test(path))
      .map((path) => workspace.shownPath(path)),
    ...parts.filter((path) => isNewer(path) && isHistory(path)).map((path) => workspace.shownPath(path)),
  ];
  const unread = others.filter((path) => !isRead(path) && mayBeCode(basename(path)));
  return {
    read: unique(read),
    unread: unread.map((path) => ({
      path,
      shown: workspace.shownPath(path),
      folder: workspace.folderPath(dirname(path)),
    })),
  };
}

function dbtProjectFileAbove(path: string): string[] {
  return [...foldersAbove(dirname(path))]
    .map((above) => join(above, PROJECT_FILE))
    .filter(kindAt)
    .slice(0, 1);
}

/** Each with the time at which it was touched. */
async function touchedFiles(
  workspace: Workspace,
  { documents: stored, lastScanAt }: Scans,
  isProject: boolean,
): Promise<{ touched: Map<string, number>; isSource(path: string): boolean; listed: string[] }> {
  const config = await workspace.loadConfigAbove(workspace.cwd);
  // A stand-in was stored after its document, by the scan that last looked at the file.
  const inOrder = stored.toSorted((a, b) => a.scannedAt - b.scannedAt);
  const times = new Map(inOrder.map(({ path, scannedAt }) => [originalOf(path), scannedAt]));
  // A later scan may have been of some other part, and so have missed a file that was already there.
  const earliest = stored.reduce((time, { scannedAt }) => Math.min(time, scannedAt), lastScanAt);
  const holdsStored = (folder: string): boolean => {
    const prefix = workspace.folderPath(folder);
    return stored.some(({ path }) => path.startsWith(prefix));
  };
  const touched = new Map<string, number>();
  const visitor: Visitor = {
    skipsUnreadable: true,
    folder: async (folder, names) => {
      if (CONFIG_NAMES.some((name) => names.has(name))) await workspace.loadConfigIn(folder);
      const holdsTests = (path: string): boolean =>
        isTestName(basename(path), true) && !names.has(PROJECT_FILE) && !holdsStored(path);
      return (path) => workspace.isExcluded(path) || holdsTests(path);
    },
    file: (path) => {
      if (whyIrrelevant(basename(path).toLowerCase()) && !path.endsWith(".log")) return;
      // A file that is moved or unpacked here keeps its modification time, but not this one.
      const changedAt = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
      if (changedAt <= earliest) return;
      // A scan may read only some scripts of a folder of tests, and the others must not stay new for ever.
      const unstoredSince = isTestFixture(workspace.shownPath(path)) ? lastScanAt : earliest;
      if (changedAt > (times.get(workspace.documentPath(path)) ?? unstoredSince))
        touched.set(path, changedAt);
    },
  };
  for (const root of isProject ? [workspace.cwd] : scannedFolders(workspace, stored))
    await walk(root, visitor);
  return {
    touched,
    listed: config?.sources.map(({ path }) => path) ?? [],
    isSource: (path) => !config?.sources.length || config.sources.some((source) => source.holds(path)),
  };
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
    const start = pathWithin(home, workspace.fileWithIdentity(scope) ?? home) ?? "";
    const [top = "", ...deeper] = posix.join(start, path.slice(scope.length)).split("/");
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
