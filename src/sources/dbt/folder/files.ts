import { realpathSync, statSync } from "node:fs";
import { extname, join, relative, resolve } from "node:path";
import { pathMatcher } from "../../../model/glob.js";
import { kindAt, pathWithin, SourceFile, withSlashes } from "../../files/file.js";
import { entriesIn } from "../../files/walk.js";
import { foldersFor, PROJECT_FILE, projectNameIn } from "../layout.js";

const ROLES = ["model", "seed", "snapshot", "analysis", "test", "macro", "function"] as const;
export type Role = (typeof ROLES)[number];
const READ = /\.(sql(\.(j2|jinja2?))?|py|csv|ya?ml)$/i;
/** The files beside dbt_project.yml that list packages and variables. */
const LISTS = ["packages.yml", "dependencies.yml", "package-lock.yml", "vars.yml"];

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
  /** Its lists of packages and of variables. */
  readonly lists: readonly SourceFile[];
  /** Its Markdown files, which may hold `docs` blocks. */
  readonly docs: readonly SourceFile[];
  /** It is a `local:` package, which is read where it is written. */
  readonly isLocal?: boolean;
}

/** By .dbtignore, whose lines are those of a .gitignore. */
function ignoredIn(folder: string): (path: string) => boolean {
  const file = new SourceFile(join(folder, ".dbtignore"));
  const rules = (kindAt(file.path) === "file" ? file.text() : "").split("\n").flatMap((line) => {
    const [, negated, glob] = /^(!?)([^#].*?)\/?$/.exec(line.trim()) ?? [];
    const anchored = glob?.includes("/") ? glob.replace(/^\//, "") : `**/${glob}`;
    return glob && anchored
      ? [{ negated, matches: pathMatcher([anchored], { dot: true, nonegate: true }) }]
      : [];
  });
  return (path) => rules.findLast(({ matches }) => matches(path))?.negated === "";
}

function filesOf(folder: string, settings: string): PackageFiles {
  const files: ProjectFile[] = [];
  const docs: SourceFile[] = [];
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
  const visit = (role: Role | "docs", at: string, folders: readonly string[]): void => {
    const real = realpathSync(at);
    if (seen.size === seen.add(real).size) return;
    for (const entry of entriesIn(at).filter(({ name }) => !/^[.#~]/.test(name))) {
      const path = join(at, entry.name);
      const kind = entry.isFile() ? "file" : kindAt(path);
      if (isIgnored(withSlashes(relative(folder, path)))) continue;
      if (kind === "folder") visit(role, path, [...folders, entry.name]);
      else if (kind === "file" && /\.md(\.(j2|jinja2?))?$/i.test(path)) docs.push(new SourceFile(path));
      // A link must not pass off some other file of this machine as a model.
      else if (
        role !== "docs" &&
        kind === "file" &&
        READ.test(path) &&
        (entry.isFile() || extname(realpathSync(path)) === extname(path))
      )
        files.push({ role, file: new SourceFile(path), path: withSlashes(relative(folder, path)), folders });
    }
  };
  for (const role of [...ROLES, "docs"] as const) {
    const roots = foldersFor(`${role}-paths`, settings).map((path) => resolve(folder, path));
    for (const root of roots) if (kindAt(root) === "folder") visit(role, root, []);
  }
  return { projectFile: new SourceFile(join(folder, PROJECT_FILE)), files, docs, lists: listsIn(folder) };
}

function listsIn(folder: string): SourceFile[] {
  return LISTS.map((name) => new SourceFile(join(folder, name))).filter(
    ({ path }) => kindAt(path) === "file",
  );
}

const settingsIn = (folder: string): string => new SourceFile(join(folder, PROJECT_FILE)).text();

/** The folders that a project's own lists give as `local:` packages. */
function listedLocally(folder: string): string[] {
  const lists = listsIn(folder).filter(({ name }) => /^(packages|dependencies)\./.test(name));
  const text = lists.map((file) => file.text().replace(/(^|\s)#.*/g, "")).join("\n");
  return [...text.matchAll(/\blocal["']?\s*:\s*["']?([^"'\n,{}]+)/g)]
    .map(([, given = ""]) => resolve(folder, given.trim()))
    .filter((path) => path !== folder && kindAt(join(path, PROJECT_FILE)) === "file");
}

/** The folder above this one that it lists as a package, as a package's integration tests do with `local: ../`. */
export function enclosingPackageOf(folder: string): string | undefined {
  return listedLocally(folder).find((path) => pathWithin(path, folder) !== undefined);
}

/** The ids of a package's models, by the names of their files. */
export function listModelIds(folder: string): string[] {
  const settings = settingsIn(folder);
  return filesOf(folder, settings)
    .files.filter(({ role, path }) => role === "model" && /\.(sql|py)\b/i.test(path))
    .map(({ file }) => `model.${projectNameIn(settings)}.${file.name.replace(/\..*/, "")}`);
}

/** The folders of a project's `local:` packages, and of theirs. One that holds the project counts only if asked for. */
export function localPackagesOf(folder: string, withEnclosing = false): string[] {
  const folders = new Set([folder]);
  for (const each of folders)
    for (const path of listedLocally(each))
      if (withEnclosing || pathWithin(path, folder) === undefined) folders.add(path);
  return [...folders].slice(1);
}

/** The root project comes first. */
export function packagesIn(folder: string, withEnclosing: boolean): [PackageFiles, ...PackageFiles[]] {
  const settings = settingsIn(folder);
  const installed = foldersFor("packages-install-path", settings)
    .map((path) => resolve(folder, path))
    .filter((path) => kindAt(path) === "folder")
    .flatMap((path) => entriesIn(path).map(({ name }) => join(path, name)))
    .filter((path) => kindAt(join(path, PROJECT_FILE)) === "file");
  const local = localPackagesOf(folder, withEnclosing);
  // What `dbt deps` made of a local package is a copy that may be stale, or a link to the working tree.
  const localNames = new Set(local.map((path) => projectNameIn(settingsIn(path))));
  const fetched = installed.filter((path) => !localNames.has(projectNameIn(settingsIn(path))));
  return [
    filesOf(folder, settings),
    ...local.map((path) => ({ ...filesOf(path, settingsIn(path)), isLocal: true })),
    ...fetched.map((path) => filesOf(path, settingsIn(path))),
  ];
}

/** Changes with the files. The project's own are read; an installed package's, which nobody edits, are only looked at. */
export function stampsOf([root, ...installed]: readonly PackageFiles[]): unknown[] {
  const stamp = ({ path }: SourceFile): unknown => {
    const { size, mtimeMs } = statSync(path);
    return [size, mtimeMs];
  };
  return [
    root && [root.projectFile, ...root.lists, ...root.docs].map((file) => file.hash()),
    root?.files.map(({ path, file }) => [path, file.hash()]),
    installed.map(({ projectFile, files, isLocal }) => [
      projectFile.hash(),
      files.map(({ path, file }) => [path, isLocal ? file.hash() : stamp(file)]),
    ]),
  ];
}
