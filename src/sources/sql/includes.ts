import { dirname, join, resolve } from "node:path";
import { KnockonError } from "../../model/errors.js";
import { foldersAbove } from "../config/find.js";
import { kindAt, SourceFile } from "../files/file.js";
import { entriesIn } from "../files/walk.js";
import type { Workspace } from "../workspace.js";

const INCLUDE = /^[ \t]*\\(?:ir?|include(?:_relative)?)[ \t]+(?:'([^'\n]+)'|([^\s;]+))/m;
const SEARCH_PATH = /^[ \t]*set\s+(?:session\s+)?search_path\s*(?:to\b|=)([^;]*);/im;
const STEPS = new RegExp(`${INCLUDE.source}|${SEARCH_PATH.source}`, "gim");
/** How far above a file the script that runs it is looked for, where the scan does not reach. */
const FOLDERS_SEARCHED = 3;

/**
 * The search path in force where a psql script includes each file. Both are known by their original paths.
 * A file that is included under different paths has none.
 */
export function includedSearchPaths(
  scanned: readonly SourceFile[],
  workspace: Workspace,
): Map<string, readonly string[]> {
  const files = new Map(scanned.map((file) => [workspace.original(file.path), file]));
  const scripts = withNeighbours(files, workspace).filter(([, file]) => includesOthers(file));
  const found = new Map<string, readonly string[]>();
  const disputed = new Set<string>();
  const running = new Set<string>();
  const leftBy = new Map<string, readonly string[]>();

  /** Returns the search path that the script leaves behind. */
  function run(path: string, given: readonly string[]): readonly string[] {
    const key = JSON.stringify([path, given]);
    if (running.has(path) || leftBy.has(key)) return leftBy.get(key) ?? given;
    running.add(path);
    let current = given;
    const text = quietly(() => files.get(path)?.text()) ?? "";
    for (const [, quoted, plain, schemas] of text.matchAll(STEPS)) {
      if (schemas !== undefined) {
        current = schemasIn(schemas);
        continue;
      }
      const included = locate(quoted ?? plain ?? "", dirname(path), files);
      if (included === undefined) continue;
      if (current.length > 0) {
        if ((found.get(included) ?? current).join() !== current.join()) disputed.add(included);
        found.set(included, current);
      }
      current = run(included, current);
    }
    running.delete(path);
    leftBy.set(key, current);
    return current;
  }

  for (const [path, file] of scripts) files.set(path, file);
  for (const [path] of scripts) run(path, []);
  for (const path of disputed) found.delete(path);
  return found;
}

/** So that a file scanned alone is read as it is with its folder. */
function withNeighbours(
  files: ReadonlyMap<string, SourceFile>,
  workspace: Workspace,
): [string, SourceFile][] {
  const own = new Set([...files.keys()].map((path) => dirname(path)));
  const folders = new Set([...own].flatMap((folder) => [...foldersAbove(folder)].slice(0, FOLDERS_SEARCHED)));
  const others = [...folders]
    .flatMap((folder) => (quietly(() => entriesIn(folder)) ?? []).map(({ name }) => join(folder, name)))
    .filter((path) => /\.p?sql$/i.test(path) && !files.has(path))
    .filter((path) => kindAt(path) === "file" && !workspace.isExcluded(path));
  return [...files, ...others.map((path): [string, SourceFile] => [path, new SourceFile(path)])];
}

export function includesOthers(file: SourceFile): boolean {
  return quietly(() => INCLUDE.test(file.head())) ?? false;
}

/** `\i` starts from psql's working folder, which is as a rule the script's own or one above it. */
function locate(name: string, folder: string, files: Map<string, SourceFile>): string | undefined {
  const path = [...foldersAbove(folder)]
    .slice(0, FOLDERS_SEARCHED)
    .map((start) => resolve(start, name))
    .find((each) => files.has(each) || kindAt(each) === "file");
  if (path !== undefined && !files.has(path)) files.set(path, new SourceFile(path));
  return path;
}

/** None, if a psql variable hides one of them. */
function schemasIn(list: string): string[] {
  const names = list
    .split(",")
    .map((name) => name.trim())
    .map((name) => /^"(.*)"$/.exec(name)?.[1] ?? name.replaceAll("'", "").toLowerCase())
    .filter((name) => !["$user", "pg_catalog", "default", ""].includes(name));
  return names.every((name) => /^[\p{L}\p{N}_]+$/u.test(name)) ? names : [];
}

/** A file that is scanned gets its own error, and one that is not must not stop the scan. */
function quietly<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof KnockonError) return undefined;
    throw error;
  }
}
