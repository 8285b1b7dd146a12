import { realpathSync, statSync } from "node:fs";
import { extname, join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { kindAt, SourceFile, withSlashes } from "../../files/file.js";
import { entriesIn } from "../../files/walk.js";
import { foldersFor, PROJECT_FILE } from "../layout.js";

const ROLES = ["model", "seed", "snapshot", "analysis", "test", "macro"] as const;
export type Role = (typeof ROLES)[number];
const READ = /\.(sql|py|csv|ya?ml)$/i;

export interface ProjectFile {
  readonly role: Role;
  readonly file: SourceFile;
  /** From its package's folder, with forward slashes. */
  readonly path: string;
  /** The folders between its role's folder and it. */
  readonly folders: readonly string[];
}

/** The root project, or a package that it has installed. */
export interface PackageFiles {
  readonly projectFile: SourceFile;
  readonly files: readonly ProjectFile[];
}

/** By .dbtignore, whose lines are those of a .gitignore. */
function ignoredIn(folder: string): (path: string) => boolean {
  const file = new SourceFile(join(folder, ".dbtignore"));
  const rules = (kindAt(file.path) === "file" ? file.text() : "").split("\n").flatMap((line) => {
    const [, negated, glob] = /^(!?)([^#].*?)\/?$/.exec(line.trim()) ?? [];
    const anchored = glob?.includes("/") ? glob.replace(/^\//, "") : `**/${glob}`;
    return glob && anchored ? [{ negated, matches: picomatch(anchored, { dot: true, nonegate: true }) }] : [];
  });
  return (path) => rules.findLast(({ matches }) => matches(path))?.negated === "";
}

function filesOf(folder: string, settings: string): PackageFiles {
  const files: ProjectFile[] = [];
  const generated = [
    ...foldersFor("packages-install-path", settings),
    ...foldersFor("target-path", settings),
  ];
  const seen = new Set(
    generated
      .map((path) => resolve(folder, path))
      .filter(kindAt)
      .map((path) => realpathSync(path)),
  );
  const isIgnored = ignoredIn(folder);
  const visit = (role: Role, at: string, folders: readonly string[]): void => {
    const real = realpathSync(at);
    if (seen.size === seen.add(real).size) return;
    for (const entry of entriesIn(at).filter(({ name }) => !/^[.#~]/.test(name))) {
      const path = join(at, entry.name);
      const kind = entry.isFile() ? "file" : kindAt(path);
      if (isIgnored(withSlashes(relative(folder, path)))) continue;
      if (kind === "folder") visit(role, path, [...folders, entry.name]);
      // A link must not pass off some other file of this machine as a model.
      else if (
        kind === "file" &&
        READ.test(path) &&
        (entry.isFile() || extname(realpathSync(path)) === extname(path))
      )
        files.push({ role, file: new SourceFile(path), path: withSlashes(relative(folder, path)), folders });
    }
  };
  for (const role of ROLES) {
    const roots = foldersFor(`${role}-paths`, settings).map((path) => resolve(folder, path));
    for (const root of roots) if (kindAt(root) === "folder") visit(role, root, []);
  }
  return { projectFile: new SourceFile(join(folder, PROJECT_FILE)), files };
}

/** The root project comes first. */
export function packagesIn(folder: string): [PackageFiles, ...PackageFiles[]] {
  const settingsIn = (path: string): string => new SourceFile(join(path, PROJECT_FILE)).text();
  const settings = settingsIn(folder);
  const installed = foldersFor("packages-install-path", settings)
    .map((path) => resolve(folder, path))
    .filter((path) => kindAt(path) === "folder")
    .flatMap((path) => entriesIn(path).map(({ name }) => join(path, name)))
    .filter((path) => kindAt(join(path, PROJECT_FILE)) === "file");
  return [filesOf(folder, settings), ...installed.map((path) => filesOf(path, settingsIn(path)))];
}

/** Changes with the files. The root's are read; an installed package's, which nobody edits, are only looked at. */
export function stampsOf([root, ...installed]: readonly PackageFiles[]): unknown[] {
  const stamp = ({ path }: SourceFile): unknown => {
    const { size, mtimeMs } = statSync(path);
    return [size, mtimeMs];
  };
  return [
    root?.projectFile.hash(),
    root?.files.map(({ path, file }) => [path, file.hash()]),
    installed.map(({ projectFile, files }) => [
      projectFile.hash(),
      files.map(({ path, file }) => [path, stamp(file)]),
    ]),
  ];
}
