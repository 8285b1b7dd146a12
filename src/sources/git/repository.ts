/**
 * Tells which repository a folder is a checkout of, alike on every machine.
 *
 * The remote is read from git's own files and not by running git: it is asked for with each question, and CI
 * containers often have no git, or one that refuses a checkout which another user owns.
 */
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { digestText } from "../../model/knowledge/digest.js";
import { kindAt, withSlashes } from "../files/file.js";

/** Starts the name of a repository that has no remote. */
export const BY_FIRST_COMMIT = "git-commit/";
/** How many clones of clones on this machine are followed, since two may name each other. */
const MOST_LOCAL_REMOTES = 5;

function readIfAny(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** In a worktree or a submodule, `.git` is a file that says where git's own files are. */
function gitFolder(checkout: string): string {
  const entry = join(checkout, ".git");
  const pointer = kindAt(entry) === "file" ? /^gitdir: *(.+)/.exec(readIfAny(entry))?.[1] : undefined;
  return pointer === undefined ? entry : resolve(checkout, pointer.trim());
}

/** What all the worktrees of a repository share. */
function commonFolder(checkout: string): string {
  const folder = gitFolder(checkout);
  return resolve(folder, readIfAny(join(folder, "commondir")).trim());
}

/** Whether a checkout starts here. A submodule does not count: it is a folder of the repository that holds it. */
export function isCheckout(folder: string): boolean {
  if (!existsSync(join(folder, ".git"))) return false;
  return !/\.git\/(worktrees\/[^/]+\/)?modules\//.test(withSlashes(gitFolder(folder)));
}

/** Whether `.gitmodules` in some folder above lists this one. */
export function isSubmodule(folder: string): boolean {
  for (let above = dirname(folder); above !== dirname(above); above = dirname(above)) {
    const listed = readIfAny(join(above, ".gitmodules")).matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm);
    if ([...listed].some(([, path = ""]) => resolve(above, path) === folder)) return true;
  }
  return false;
}

/** That of `origin`, or else of the first remote. A fork has an `origin` of its own, and so is another repository. */
function remoteAddress(checkout: string): string | undefined {
  const config = readIfAny(join(commonFolder(checkout), "config"));
  const remotes = config.split(/^\s*(?=\[)/m).flatMap((section) => {
    const name = /^\[remote\s+"(.*?)"\]/i.exec(section)?.[1];
    const url = /^\s*url\s*=\s*"?(.+?)"?\s*$/im.exec(section)?.[1];
    return name && url ? { name, url: url.replaceAll("\\\\", "\\") } : [];
  });
  return (remotes.find(({ name }) => name === "origin") ?? remotes[0])?.url;
}

/** Hosts whose ssh and https addresses differ by more than their scheme. */
const SAME_REPOSITORY: readonly (readonly [RegExp, string])[] = [
  [/^(?:ssh|altssh|www)\.(github\.com|gitlab\.com|bitbucket\.org)\//, "$1/"],
  // People with two accounts give the host an alias of this form in ~/.ssh/config.
  [/^(github\.com|gitlab\.com|bitbucket\.org)[-_][^/]*\//, "$1/"],
  [/^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)\/v3\//, "dev.azure.com/"],
  [/^([^./]+)\.visualstudio\.com\/(?:defaultcollection\/)?/, "dev.azure.com/$1/"],
  [/^(dev\.azure\.com\/.*)\/_git\//, "$1/"],
  // Bitbucket Data Center.
  [/^([^/]+)\/scm\/(?=[^/]+\/[^/]+$)/, "$1/"],
];

/**
 * `github.com/acme/shop` for every spelling of that remote, with no user, password, port or query. Nothing for a
 * remote that is a folder.
 */
export function nameRemote(address: string): string | undefined {
  const url = /^(?!file:)[a-z][a-z0-9+.-]*:\/\/(?:.*@)?(\[[^\]]*\]|[^/:]*)(?::\d*)?(\/[^?#]*)?/is;
  const scp = /^(?:[^/]*@)?([^/\\:@]{2,}):(?!\/\/)([^?#]*)/;
  const [, host, path = ""] = url.exec(address) ?? scp.exec(address) ?? [];
  if (!host) return undefined;
  const plain = `${host}/${path}`
    .toLowerCase()
    .replace(/[/:]+/g, "/")
    .replace(/(\.git)?\/?$/, "");
  return SAME_REPOSITORY.reduce((name, [pattern, usual]) => name.replace(pattern, usual), plain);
}

/** Nothing before the first commit, nor in a shallow clone, whose oldest commit changes with each fetch. */
export function nameByFirstCommit(checkout: string): string | undefined {
  if (existsSync(join(commonFolder(checkout), "shallow"))) return undefined;
  const parameters = ["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"];
  const { status, stdout } = spawnSync("git", parameters, { cwd: checkout, encoding: "utf8" });
  return status === 0 && stdout ? BY_FIRST_COMMIT + stdout.slice(0, 16) : undefined;
}

/** By its remote, or else by its first commit. It has a slash and no colon, unlike any `project` in knockon.yml. */
export function nameRepository(checkout: string, followed = 0): string | undefined {
  const address = remoteAddress(checkout);
  if (address === undefined || followed > MOST_LOCAL_REMOTES) return nameByFirstCommit(checkout);
  const hosted = nameRemote(address);
  if (hosted !== undefined) return hosted.includes("/") ? hosted : `${hosted}/`;

  const source = resolve(checkout, address.replace(/^file:\/\//, "")).replace(/[/\\]\.git$/, "");
  if (isCheckout(source)) return nameRepository(source, followed + 1);
  // A bare repository stays in one place, and all its clones name it.
  const bare = [source, `${source}.git`].find((folder) => kindAt(join(folder, "HEAD")) === "file");
  if (bare === undefined) return nameByFirstCommit(checkout);
  return `git-folder/${digestText(realpathSync(bare)).slice(0, 16)}`;
}
