import { lstatSync } from "node:fs";
import { join } from "node:path";
import { contentAt, differs, type FileVersions } from "../changed-files.js";
import { isInToolFolder } from "../files/walk.js";
import type { Checkout } from "./base.js";
import { contentsOf } from "./export.js";
import { gitText } from "./git.js";

/**
 * The files of the whole repository that differ from a commit, with those that are not committed yet. `exported` is the
 * folder that the commit is written to. `isOnlyFiles` says that no link or submodule differs, as those are not listed.
 */
export async function changedSince(
  { repository, commit }: Checkout,
  exported: string,
): Promise<{ files: FileVersions[]; isOnlyFiles: boolean }> {
  // `git diff` would write to the index. This also lists files that were only touched, so their bytes are compared.
  const [tracked = "", untracked = ""] = await Promise.all([
    gitText(repository, "diff-index", "-z", "--no-renames", commit),
    gitText(repository, "ls-files", "-z", "--others", "--exclude-standard"),
  ]);
  const listed = [...tracked.matchAll(/:(\d+) (\d+) (\w+) [^\0]*\0([^\0]+)/g)];
  const entries = listed.flatMap(([, mode = "", newMode = "", id = "", path = ""]) =>
    // What a link or a submodule leads to is compared where it is.
    [mode, newMode].some((each) => each.startsWith("100")) ? { mode, id, path } : [],
  );
  const inBase = entries.filter(({ mode }) => mode.startsWith("100"));
  const before = new Map((await contentsOf(repository, inBase)).map(([{ path }, bytes]) => [path, bytes]));
  const names = new Set([...entries.map(({ path }) => path), ...untracked.split("\0").filter(Boolean)]);
  const files = [...names].sort().flatMap((name) => {
    if (isInToolFolder(name)) return [];
    const path = join(repository, name);
    const versions = {
      path,
      basePath: join(exported, name),
      before: before.get(name),
      after: contentAt(path),
    };
    return differs(versions) ? versions : [];
  });
  const isLink = (name: string): boolean =>
    lstatSync(join(repository, name), { throwIfNoEntry: false })?.isFile() === false;
  const hasOtherKinds = listed.some(([, mode = ""]) => /^1[26]/.test(mode)) || [...names].some(isLink);
  return { files, isOnlyFiles: !hasOtherKinds };
}
