import { execFileSync } from "node:child_process";
import fs, { mkdirSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { open } from "../../src/index.js";
import { scratchFolder, writeInto } from "../support/workspace.js";

export function git(folder: string, ...words: string[]) {
  const who = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"];
  return execFileSync("git", [...who, ...words], { cwd: folder, encoding: "utf8", stdio: "pipe" });
}

export function commit(folder: string) {
  git(folder, "add", "-A");
  git(folder, "commit", "-qm", folder);
}

export function repository(folder: string, files: Record<string, string>, remote?: string) {
  mkdirSync(folder, { recursive: true });
  git(folder, "init", "-qb", "main");
  if (remote) git(folder, "remote", "add", "origin", remote);
  writeInto(folder, files);
  commit(folder);
  return folder;
}

export const copies = (from: string, to: string) => `create table mart.${to} as select v from raw.${from};`;

/** A store that lies apart from every project, as a team's does. */
export function sharedStore() {
  const db = join(scratchFolder(), "lineage.db");
  const from = async (cwd: string) => {
    const knockon = await open({ db, cwd });
    onTestFinished(() => knockon.close());
    return knockon;
  };
  return {
    db,
    from,
    scan: async (cwd: string, paths = ["."], options = {}) =>
      (await from(cwd)).scan(paths, { dialect: "postgres", ...options }),
    tables: async () => tablesIn(await from(scratchFolder())),
  };
}

export async function tablesIn(knockon) {
  const { edges } = await knockon.export();
  return [...new Set(edges.map(({ from, to }) => `${from.dataset} -> ${to.dataset}`))].sort();
}

/** Makes `access` deny one path, since tests may run as root, whom no permission stops. */
export function denyAccess(path: string) {
  const { accessSync } = fs;
  const spy = vi.spyOn(fs, "accessSync").mockImplementation((asked, mode) => {
    if (asked === path) throw new Error("EACCES: permission denied");
    accessSync(asked, mode);
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
}
