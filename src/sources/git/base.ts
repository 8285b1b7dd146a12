import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import type { Gap } from "../../model/lineage.js";
import { CONFIG_NAMES, foldersAbove } from "../config/find.js";
import { kindAt, pathWithin } from "../files/file.js";
import { exportCommit } from "./export.js";
import { gitText } from "./git.js";

/** These may lead out of a project's folder. */
const POINTERS = [...CONFIG_NAMES, "dbt_project.yml", "packages.yml", "dependencies.yml"];
const PACKAGE_LISTS = ["packages.yml", "dependencies.yml", "package-lock.yml"];

export interface Checkout {
  readonly repository: string;
  readonly commit: string;
  /** The project's folder in the working tree. */
  readonly root: string;
}

function textAt(path: string): string {
  return kindAt(path) === "file" ? readFileSync(path, "utf8").replaceAll("\r\n", "\n") : "";
}

function relative({ repository }: Checkout, path: string): string {
  return pathWithin(repository, path) ?? "";
}

/** Writes out as much of the commit as the project can read. */
export async function exportProject(checkout: Checkout, into: string): Promise<void> {
  const { repository, commit, root } = checkout;
  const above = [...foldersAbove(root)].flatMap((folder) => pathWithin(repository, folder) ?? []);
  // The change may have deleted or moved the knockon.yml.
  const configs = above.flatMap((folder) => CONFIG_NAMES.map((name) => posix.join(folder, name)));
  const listed = await gitText(
    repository,
    "--literal-pathspecs",
    "ls-tree",
    "-z",
    "--name-only",
    commit,
    "--",
    ...configs,
  );
  const config = configs.find((path) => listed?.split("\0").includes(path));
  const top = config === undefined ? relative(checkout, root) : posix.dirname(config).replace(/^\.$/, "");
  const pointers = POINTERS.map((name) => `:(glob)${top && `${top.replace(/[*?[\\]/g, "\\$&")}/`}**/${name}`);
  const leadsOut =
    top !== "" &&
    (await gitText(repository, "grep", "-q", "-F", "../", commit, "--", ...pointers)) !== undefined;
  await exportCommit(repository, commit, [leadsOut ? "" : top], into);
  const folder = join(into, relative(checkout, root));
  if (!kindAt(folder)) mkdirSync(folder, { recursive: true });
}

/**
 * Submodules and installed packages are lent to the base from the working tree, so a new version of one would
 * look like no change. Each gap's `dataset` is the folder concerned.
 */
export async function unseenChanges(checkout: Checkout, exported: string): Promise<Gap[]> {
  const { repository, commit, root } = checkout;
  const fix =
    "To compare them, check the base out into a folder, install them there, and give that folder as --base.";
  const gaps: Gap[] = [];
  const listed = await gitText(
    repository,
    "diff-index",
    "-z",
    commit,
    "--",
    `:(literal)${relative(checkout, root) || "."}`,
  );
  for (const [, modes, path = ""] of (listed ?? "").matchAll(/:(\d+ \d+)[^\0]*\0([^\0]+)/g)) {
    const file = pathWithin(root, join(repository, path)) ?? path;
    const at = { file, line: 1, column: 1 };
    if (modes?.startsWith("160000")) {
      const state = (await gitText(join(repository, path), "describe", "--always")) ?? "gone";
      const message = `The submodule ${file} has changed (${state}), and its earlier code is not in this repository.`;
      gaps.push({ code: "unseen-change", message, fix, at, dataset: file });
    } else if (
      PACKAGE_LISTS.includes(posix.basename(path)) &&
      kindAt(join(repository, dirname(path), "dbt_project.yml"))
    ) {
      const [was, is] = [exported, repository].map((top) => wordsOf(textAt(join(top, path))));
      const message = `${file} asks for other dbt packages (${is?.match(/\d+\.\d+\.\d+/g)?.join(", ") ?? "none by version"}), and the earlier ones are not installed.`;
      if (was && was !== is) gaps.push({ code: "unseen-change", message, fix, at, dataset: "dbt_packages" });
    }
  }
  return gaps;
}

function wordsOf(yaml: string): string {
  return yaml
    .replace(/(^|\s)#.*/g, "")
    .replace(/[\s"']+/g, " ")
    .trim();
}

export async function isIgnored(checkout: Checkout, path: string): Promise<boolean> {
  const within = relative(checkout, path);
  return (
    within !== "" && (await gitText(checkout.repository, "check-ignore", "-q", "--", within)) !== undefined
  );
}

/** SQL files that the commit has and the working tree lacks. */
export async function deletedSql({ repository, commit }: Checkout): Promise<string[]> {
  const listed = await gitText(
    repository,
    "diff-index",
    "-z",
    "--name-only",
    "--diff-filter=D",
    commit,
    "--",
    "*.sql",
  );
  return listed?.split("\0").filter(Boolean) ?? [];
}

/** SQL files of the repository that are outside the project's folder. */
export async function sqlOutside(checkout: Checkout): Promise<string[]> {
  const listed = await gitText(checkout.repository, "ls-files", "-z", "--", "*.sql");
  const paths = listed?.split("\0").filter(Boolean) ?? [];
  return paths.filter((path) => pathWithin(checkout.root, join(checkout.repository, path)) === undefined);
}
