import { copyFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Check } from "../../analysis/gate/types.js";
import { KnockonError } from "../../model/errors.js";
import type { Gap } from "../../model/lineage.js";
import { changedBetween, type FileVersions } from "../../sources/changed-files.js";
import { foldersAbove } from "../../sources/config/find.js";
import type { Config } from "../../sources/config/types.js";
import { artifactIn, artifactKind } from "../../sources/dbt/artifact.js";
import { PROJECT_FILE } from "../../sources/dbt/layout.js";
import { kindAt, pathWithin, SourceFile } from "../../sources/files/file.js";
import { deletedSql, exportProject, isIgnored, sqlOutside, unseenChanges } from "../../sources/git/base.js";
import { changedSince } from "../../sources/git/changed.js";
import { findCommit, mergeBase, repositoryOf } from "../../sources/git/commits.js";
import { type IgnoreTest, ignoredUnder } from "../../sources/git/ignored.js";
import type { DiscoverOptions } from "../../sources/types.js";
import { Workspace } from "../../sources/workspace.js";
import type { CheckOptions } from "./operations.js";
import { asBase, DocumentsRead, discoverAny } from "./reading.js";

/** The new code. */
export interface Project {
  readonly path: string;
  /** The folder of its knockon.yml, or of its dbt project, or else its own. */
  readonly root: string;
  readonly config?: Config;
  readonly options: DiscoverOptions;
}

/** Where the base is on disk. */
export interface Located {
  readonly base: Check["base"];
  /** What the paths in reports start from. */
  readonly top: string;
  /** What stands for the project's `original`. */
  readonly path: string;
  readonly original: string;
  readonly kind: "ref" | "folder" | "manifest";
  /** What the new code must be read without, and with. */
  readonly options?: DiscoverOptions;
  readonly notices?: readonly string[];
  /** Whether a path of the base is left out as git-ignored, given those that the new code was read without. */
  isIgnored?(path: string, inHead: IgnoreTest): boolean;
  changedFiles(): Promise<FileVersions[]>;
  /** Given where the changed files are all that differs, so that the rest of the base is in the working tree. */
  readonly editedFiles?: readonly FileVersions[];
  /** Writes a commit to `path`, which holds nothing until then. Gives the changes that it does not show. */
  checkOut?(): Promise<Gap[]>;
  /** Called if it holds nothing. */
  refuseEmpty(): Promise<void>;
}

export async function projectAt(
  cwd: string,
  { path: given = ".", dialect, target, vars }: CheckOptions,
): Promise<Project> {
  const workspace = new Workspace({ cwd });
  const path = workspace.locate(given);
  if (!kindAt(path))
    throw new KnockonError("no-such-path", `There is no file or folder at ${given}.`, "Check the path.");
  const folder = folderOf(path);
  const config = await workspace.loadConfigAbove(folder);
  const root =
    config?.folder ?? [...foldersAbove(folder)].find((each) => kindAt(join(each, PROJECT_FILE))) ?? folder;
  return {
    path,
    root,
    config,
    options: { dialect, target, vars, cwd: root, home: root, render: true, byLocation: true },
  };
}

export function folderOf(path: string): string {
  return kindAt(path) === "file" ? dirname(path) : path;
}

export async function locate(cwd: string, name: string, project: Project, scratch: string): Promise<Located> {
  const given = resolve(cwd, name);
  if (!kindAt(given)) return locateRef(name, project, scratch);
  if (!/^[./\\]|^\w:|\/$/.test(name)) {
    const commit = await findCommit(project.root, name).catch(() => undefined);
    const fix = `Write ./${name} for the path, or ${name}^0 for the ref.`;
    if (commit) throw new KnockonError("ambiguous-base", `"${name}" is both a git ref and a path.`, fix);
  }
  const path = realpathSync(given);
  if (path === project.path) {
    const fix = "Give the earlier version as the base: a git ref, another folder or an older manifest.";
    throw new KnockonError("bad-option", `The base ${name} is the very code that is being checked.`, fix);
  }
  const refuseEmpty = async (): Promise<void> => {
    const fix = "Give a folder that holds the earlier SQL or dbt project, or an earlier manifest.json.";
    throw new KnockonError("empty-base", `The base ${name} holds nothing that knockon reads.`, fix);
  };
  // A manifest holds no files to compare.
  const changedFiles = async (): Promise<FileVersions[]> => [];
  const located = {
    base: { name },
    top: realpathSync(cwd),
    original: project.path,
    refuseEmpty,
    changedFiles,
  };
  const isProject = (folder: string): boolean => !!kindAt(join(folder, PROJECT_FILE));
  // A folder of artifacts is what dbt's own --state takes.
  const inFolder = kindAt(path) === "folder" && !isProject(path) && isProject(folderOf(project.path));
  const manifest = inFolder
    ? (artifactIn(path, "manifest.json") ?? artifactIn(join(path, "target"), "manifest.json"))
    : path;
  if (manifest && kindAt(manifest) === "file" && artifactKind(new SourceFile(manifest)) === "manifest") {
    // A copy has no project around it, whose files would be read in its place.
    const catalog = basename(manifest).replace("manifest", "catalog").replace(/\.gz$/, "");
    const beside = artifactIn(dirname(manifest), catalog.includes("catalog") ? catalog : "catalog.json");
    copyFileSync(manifest, join(scratch, manifest.endsWith(".gz") ? "manifest.json.gz" : "manifest.json"));
    if (beside)
      copyFileSync(beside, join(scratch, beside.endsWith(".gz") ? "catalog.json.gz" : "catalog.json"));
    const options = { without: path, render: false, dbtState: manifest };
    return { ...located, path: scratch, original: folderOf(project.path), kind: "manifest", options };
  }
  if (kindAt(path) !== kindAt(project.path)) {
    const isFile = kindAt(path) === "file";
    // Reading it says best what is wrong with a damaged manifest.
    if (isFile)
      await asBase(name, scratch, async () =>
        new DocumentsRead().readAll(await discoverAny([path], { cwd: scratch })),
      );
    if (isFile || new SourceFile(project.path).extension !== ".json") {
      const problem = `The base ${name} is a ${kindAt(path)}, and the code to check is not.`;
      throw new KnockonError(
        "bad-option",
        problem,
        "Give two folders, two files, or a dbt manifest as the base.",
      );
    }
    return { ...located, path, original: dirname(project.path), kind: "folder", options: { without: path } };
  }
  const inBase = await ignoredUnder(kindAt(path) === "folder" ? [path] : []);
  return {
    ...located,
    path,
    kind: "folder",
    options: { without: path },
    // A copy may lack the repository that says which files are tracked, so the new code decides wherever it can.
    isIgnored(file, inHead) {
      const counterpart = join(project.path, relative(path, file));
      return kindAt(counterpart) ? inHead(counterpart) : inBase(file);
    },
    changedFiles: () => changedBetween(path, project.path),
  };
}

async function locateRef(name: string, project: Project, scratch: string): Promise<Located> {
  const repository = await repositoryOf(folderOf(project.path), name);
  const commit = await mergeBase(repository, name);
  const root = pathWithin(repository, project.root) === undefined ? repository : project.root;
  const checkout = { repository, commit, root };
  const [outside] = project.config ? [] : await sqlOutside(checkout);
  const notice = `Only ${pathWithin(repository, root)} was read. Consumers elsewhere in the repository, such as ${outside}, are seen only if PATH or a knockon.yml holds them.`;
  // With no knockon.yml, no more is read than was asked for.
  const original = project.config || kindAt(join(root, PROJECT_FILE)) ? root : project.path;
  if (await isIgnored(checkout, original)) {
    const problem = `git ignores ${pathWithin(repository, original)}, so ${name} has no version of it.`;
    throw new KnockonError("empty-base", problem, "Give the earlier folder or manifest as the base.");
  }
  const { files, isOnlyFiles } = await changedSince(checkout, scratch);
  return {
    base: { name, commit },
    top: repository,
    path: join(scratch, pathWithin(repository, original) ?? ""),
    original,
    kind: "ref",
    // All that the commit holds is tracked. The rest is lent from the working tree, by links.
    isIgnored(file, inHead) {
      const counterpart = join(repository, relative(scratch, file));
      return (
        inHead(counterpart) &&
        kindAt(file) !== undefined &&
        pathWithin(scratch, realpathSync(file)) === undefined
      );
    },
    async checkOut() {
      await exportProject(checkout, scratch);
      return unseenChanges(checkout, scratch);
    },
    notices: outside === undefined ? [] : [notice],
    changedFiles: async () => files,
    ...(isOnlyFiles && { editedFiles: files }),
    async refuseEmpty() {
      const [deleted] = await deletedSql(checkout);
      if (deleted === undefined) return;
      const problem = `${name} has nothing at ${pathWithin(repository, original)}, and has ${deleted}, which is gone: the project may have moved.`;
      throw new KnockonError(
        "empty-base",
        problem,
        "Check a folder that holds both places, or check out the base and give its folder.",
      );
    },
  };
}
