import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { foldersAbove } from "../config/find.js";
import { pathWithin } from "../files/file.js";
import { gitText } from "./git.js";

export type IgnoreTest = (path: string) => boolean;

/** What git ignores in a folder, from that folder. A folder that is ignored as a whole stands for all that is in it. */
export async function ignoredPaths(folder: string, ...settings: string[]): Promise<string[]> {
  const options = ["-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const listed = (await gitText(folder, ...settings, "ls-files", ...options)) ?? "";
  return listed.split("\0").flatMap((path) => path.replace(/\/$/, "") || []);
}

/** A copy of a project, such as a Docker build's, has its `.gitignore` and no repository. git is lent an empty one. */
async function ignoredWithoutRepository(folder: string): Promise<string[]> {
  const empty = mkdtempSync(join(tmpdir(), "knockon-git-"));
  try {
    for (const name of ["objects", "refs"]) mkdirSync(join(empty, name));
    writeFileSync(join(empty, "HEAD"), "ref: refs/heads/main\n");
    return await ignoredPaths(folder, `--git-dir=${empty}`, `--work-tree=${folder}`);
  } finally {
    rmSync(empty, { recursive: true, force: true });
  }
}

function holdsGit(folder: string): boolean {
  return existsSync(join(folder, ".git"));
}

/** What git ignores in the folders that a walk enters. Where git cannot be run, that is nothing. */
export class IgnoredFiles {
  readonly #paths = new Set<string>();
  readonly #asked: string[] = [];

  /** Call it for each folder before its contents. `isRoot` says that the walk starts here. */
  async enter(folder: string, names: Pick<ReadonlySet<string>, "has">, isRoot: boolean): Promise<void> {
    // git does not look into submodules or other clones, so it is asked again in each.
    const isInRepository = names.has(".git") || (isRoot && [...foldersAbove(folder)].some(holdsGit));
    const isUnasked = (): boolean => !this.#asked.some((above) => pathWithin(above, folder) !== undefined);
    if (!isInRepository && !(names.has(".gitignore") && isUnasked())) return;
    this.#asked.push(folder);
    const listing = isInRepository ? ignoredPaths(folder) : ignoredWithoutRepository(folder);
    for (const path of await listing.catch(() => [])) this.#paths.add(join(folder, path));
    this.#paths.delete(folder);
  }

  /** Whether git named this very path. That is enough for a walk, which does not enter an ignored folder. */
  has(path: string): boolean {
    return this.#paths.has(path);
  }
}

/** A test for the paths in these folders that git ignores. The user named the folders, so those count in any case. */
export async function ignoredUnder(folders: readonly string[]): Promise<IgnoreTest> {
  const ignored = new IgnoredFiles();
  const outermost = folders.filter((folder) => !folders.some((other) => pathWithin(other, folder)));
  for (const folder of new Set(outermost))
    await ignored.enter(folder, { has: (name) => existsSync(join(folder, name)) }, true);
  const named = new Set(folders);
  return (path) => {
    for (let at = path; !named.has(at) && at !== dirname(at); at = dirname(at))
      if (ignored.has(at)) return true;
    return false;
  };
}
