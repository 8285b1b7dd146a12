import { accessSync, constants, lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { KnockonError } from "../model/errors.js";
import { CONFIG_NAMES, foldersAbove } from "./config/find.js";
import { kindAt, SourceFile, unreadable } from "./files/file.js";
import { walk } from "./files/walk.js";
import type { Format, ToolProject } from "./format.js";
import { IgnoredFiles, type IgnoreTest } from "./git/ignored.js";
import { isSubmodule } from "./git/repository.js";
import type { Absence } from "./missing.js";
import { isTestName } from "./unread/kinds.js";
import type { Workspace } from "./workspace.js";

const DANGLING = "is a link that leads nowhere";
const FORBIDDEN = "may not be read";

/** Collects the files that a scan's paths stand for, each once. */
export class Gatherer {
  readonly files = new Map<string, SourceFile>();
  readonly scopes = new Set<string>();
  /** The folders that were walked, and those of them of which every file was taken. */
  readonly roots = new Set<string>();
  readonly wholeRoots = new Set<string>();
  /** The folders of tests and fixtures that were left out. */
  readonly testFolders = new Set<string>();
  /** The files and folders that were left out because git ignores them. */
  readonly ignored = new Set<string>();
  readonly absences: Absence[] = [];
  readonly #projects = new Map<string, ToolProject>();

  constructor(
    private readonly workspace: Workspace,
    private readonly formats: readonly Format[],
    private readonly isStored: (path: string) => boolean = () => false,
    /** In place of asking git. */
    private readonly isIgnored?: IgnoreTest,
  ) {}

  /** `accepts` narrows a folder to some of its files. */
  async add(given: string, accepts?: (path: string) => boolean): Promise<void> {
    const path = this.workspace.locate(given);
    const kind = kindAt(path);
    if (kind === undefined && isLink(path)) {
      await this.workspace.loadConfigAbove(dirname(path));
      this.absences.push({ path, state: DANGLING, error: notScannable(given, kind) });
      return;
    }
    if (kind !== "file" && kind !== "folder") throw notScannable(given, kind);
    const folder = kind === "file" ? dirname(path) : path;
    await this.workspace.loadConfigAbove(folder);
    this.workspace.checkouts.enter(folder);

    for (const above of foldersAbove(folder))
      this.#openProjects(above, (name) => !!kindAt(join(above, name)));
    const owner = this.#ownerOf(path);
    // An artifact that is named outright is meant, even where its project has another.
    const isArtifact = kind === "file" && new SourceFile(path).extension === ".json";
    if (owner && !isArtifact) this.#addProject(owner);
    else if (kind === "folder") await this.#addFolder(path, accepts);
    else if (this.#mayRead(path)) this.files.set(path, new SourceFile(path, true));
  }

  async #addFolder(root: string, accepts?: (path: string) => boolean): Promise<void> {
    const whole: ToolProject[] = [];
    const ignoredFiles = new IgnoredFiles();
    const isIgnored = this.isIgnored ?? ((path: string): boolean => ignoredFiles.has(path));
    const ignoredHere: string[] = [];
    let [isWhole, taken] = [true, 0];
    const take = (path: string): void => {
      if (accepts?.(path) === false) isWhole = false;
      else if (this.#addFile(path) && !/^(\.|readme)/i.test(basename(path))) taken++;
    };
    const leavesOut = (path: string): boolean => {
      if (this.workspace.isExcluded(path)) return true;
      const owner = this.#ownerOf(path);
      if (owner) this.#addProject(owner);
      const isRepeat = this.formats.some((format) => format.repeats?.(path));
      if (owner || isRepeat || whole.some((project) => project.supersedes(path))) return true;
      if (isIgnored(path)) {
        for (const file of this.formats.flatMap((format) => format.generatedIn?.(path) ?? []))
          if (!whole.some((project) => project.supersedes(file))) take(file);
        ignoredHere.push(path);
        return true;
      }
      // Their SQL makes tables that only look like production's. A folder that the user names is a root, and is read.
      const holdsTests = isTestName(basename(path), true) && kindAt(path) === "folder";
      if (holdsTests) this.testFolders.add(path);
      return holdsTests;
    };
    await walk(root, {
      folder: async (folder, names) => {
        if (CONFIG_NAMES.some((name) => names.has(name))) await this.workspace.loadConfigIn(folder);
        if (names.has(".git")) this.workspace.checkouts.enter(folder);
        if (!this.isIgnored) await ignoredFiles.enter(folder, names, folder === root);
        if (names.size === 0 && isSubmodule(folder))
          this.absences.push({ path: folder, state: "is a submodule that is not checked out" });
        whole.push(...this.#openProjects(folder, (name) => names.has(name)));
        return leavesOut;
      },
      file: take,
      dangling: (path) => this.absences.push({ path, state: DANGLING }),
      unlistable: (path, error) => this.absences.push({ path, state: FORBIDDEN, error }),
    });
    // Whoever names a folder in which git ignores every file, as with `generated/*`, means those files.
    const isProject = root === this.workspace.cwd || !!kindAt(join(root, ".git"));
    const areMeant = taken === 0 && !isProject && !this.isIgnored;
    for (const path of ignoredHere) {
      const isToolsOwn = basename(path).startsWith(".") || kindAt(join(path, "pyvenv.cfg"));
      const kind = areMeant && dirname(path) === root && !isToolsOwn ? kindAt(path) : undefined;
      if (kind === "file") take(path);
      else if (kind === "folder") await this.#addFolder(path, accepts);
      else this.ignored.add(path);
    }
    this.roots.add(root);
    if (isWhole) this.wholeRoots.add(root);
    for (const scope of this.workspace.scopesOf(root)) this.scopes.add(scope);
  }

  /** Whether a tool's project has this file, and so reads it with the rest. */
  isOwned(path: string): boolean {
    return this.#ownerOf(path) !== undefined;
  }

  /** What the user named inside an ignored folder was read all the same. */
  isLeftOutAsIgnored(path: string): boolean {
    if (this.files.has(path)) return false;
    const decisive = [...foldersAbove(path)].find((each) => this.roots.has(each) || this.ignored.has(each));
    return decisive !== undefined && !this.roots.has(decisive);
  }

  /** A tool reads its own folders, and passes over a link that leads nowhere in silence. */
  async findDanglingInProjects(): Promise<void> {
    const dangling = (path: string): number => this.absences.push({ path, state: DANGLING });
    // Editors keep their locks as such links, with names like `.#orders.sql`.
    const leavesOut = (path: string): boolean => /^[.#~]/.test(basename(path));
    for (const { files, codeFolders } of this.#projects.values()) {
      if (!files.some((path) => this.files.has(path))) continue;
      for (const folder of codeFolders) {
        if (kindAt(folder) === "folder")
          await walk(folder, { folder: async () => leavesOut, file() {}, dangling, skipsUnreadable: true });
        else if (isLink(folder)) dangling(folder);
      }
    }
  }

  /** Gives whether the file can be read. */
  #addFile(path: string): boolean {
    if (this.files.has(path)) return true;
    if (!this.#mayRead(path)) return false;
    this.files.set(path, new SourceFile(path));
    return true;
  }

  /** A file that the store does not hold has no lineage to keep. It fails, if at all, when a reader opens it. */
  #mayRead(path: string): boolean {
    try {
      accessSync(path, constants.R_OK);
      return true;
    } catch (cause) {
      if (!this.isStored(path)) return true;
      this.absences.push({ path, state: FORBIDDEN, error: unreadable(path, cause) });
      return false;
    }
  }

  #addProject(project: ToolProject): void {
    for (const path of project.files) this.#addFile(path);
  }

  #openProjects(folder: string, has: (name: string) => boolean): ToolProject[] {
    return this.formats.flatMap(({ project: layout }) => {
      if (!layout || !has(layout.marker)) return [];
      const marker = join(folder, layout.marker);
      const project = this.#projects.get(marker) ?? layout.open(folder);
      this.#projects.set(marker, project);
      return [project];
    });
  }

  #ownerOf(path: string): ToolProject | undefined {
    for (const project of this.#projects.values()) if (project.owns(path)) return project;
    return undefined;
  }
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

function notScannable(given: string, kind: "other" | undefined): KnockonError {
  if (kind === undefined) {
    return new KnockonError("no-such-path", `There is no file or folder at ${given}.`, "Check the path.");
  }
  return new KnockonError("unknown-format", `${given} is a pipe or a device.`, "Save it to a file first.");
}
