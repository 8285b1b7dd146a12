import { realpathSync } from "node:fs";
import { KnockonError } from "../../model/errors.js";
import { git, gitText } from "./git.js";

const DEEPEN =
  "Run `git fetch --unshallow`; in GitHub Actions set `fetch-depth: 0`, and in GitLab `GIT_DEPTH: 0`.";

/** The top folder of the repository that holds `folder`. `base` is only for the message. */
export async function repositoryOf(folder: string, base: string): Promise<string> {
  const { ok, output, complaint } = await git(folder, ["rev-parse", "--show-toplevel"]);
  if (ok) return realpathSync(output.toString().replace(/\r?\n$/, ""));
  const cause = /not a git repository/.test(complaint)
    ? "is not in a git repository"
    : `cannot be read by git (${complaint})`;
  throw new KnockonError(
    "no-repository",
    `There is no file or folder at "${base}", and ${folder} ${cause}.`,
    "Run the check in a clone, or give a folder or a dbt manifest as the base.",
  );
}

export async function findCommit(repository: string, ref: string): Promise<string | undefined> {
  // No ref starts with these, and git would take them for an option or an exclusion.
  if (/^[-^]|\0/.test(ref)) return undefined;
  return gitText(repository, "rev-parse", "--verify", "--quiet", `${ref}^{commit}`);
}

export async function requireCommit(repository: string, ref: string): Promise<string> {
  const commit = await findCommit(repository, ref);
  if (commit) return commit;
  const problem = `"${ref}" is neither a ref of this repository nor a file or folder.`;
  if (await findCommit(repository, `origin/${ref}`)) {
    throw new KnockonError("no-such-ref", problem, `Did you mean origin/${ref}?`);
  }
  if (await isShallow(repository)) {
    throw new KnockonError("shallow-clone", `${problem} The clone is shallow, and may lack it.`, DEEPEN);
  }
  throw new KnockonError("no-such-ref", problem, "Check its spelling, or run `git fetch` to get it.");
}

/** Where `head` left the ref. The ref's own later commits are no part of the change. */
export async function mergeBase(repository: string, ref: string, head = "HEAD"): Promise<string> {
  const commit = await requireCommit(repository, ref);
  const found = await gitText(repository, "merge-base", commit, head);
  if (found) return found;
  const problem = `${ref} and ${head} have no commit in common`;
  if (await isShallow(repository)) {
    throw new KnockonError("shallow-clone", `${problem} in this shallow clone.`, DEEPEN);
  }
  throw new KnockonError(
    "no-merge-base",
    `${problem}.`,
    "Give the branch that this one will be merged into.",
  );
}

async function isShallow(repository: string): Promise<boolean> {
  return (await gitText(repository, "rev-parse", "--is-shallow-repository")) === "true";
}
