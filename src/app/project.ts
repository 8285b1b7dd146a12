import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { KnockonError } from "../model/errors.js";
import { configIn, foldersAbove } from "../sources/config/find.js";
import type { Project } from "./questions.js";

export interface ProjectOptions {
  /** A SQLite file or a `postgres://` URL. By default `KNOCKON_DB`, or else `.knockon/lineage.db`. */
  readonly db?: string;
  /** What relative paths start from, and where the search for knockon.yml starts. */
  readonly cwd?: string;
  /** Make the store if there is none. True by default. */
  readonly create?: boolean;
}

const DEFAULT_STORE = join(".knockon", "lineage.db");

export function locateStore({ db, cwd = "." }: ProjectOptions): string {
  const location = db ?? (process.env.KNOCKON_DB || undefined);
  if (location === "") {
    throw new KnockonError("bad-option", "The store's name is empty.", "Give a file or a postgres:// URL.");
  }
  if (location)
    return location === ":memory:" || location.includes("://") ? location : resolve(cwd, location);
  return join(projectFolder(resolve(cwd)), DEFAULT_STORE);
}

/** All the folders of a project share a store: one of its own would see only part of the consumers. */
function projectFolder(here: string): string {
  const hasStore = (folder: string): boolean => existsSync(join(folder, DEFAULT_STORE));
  if (hasStore(here)) return here;
  const folders = [...foldersAbove(here)];
  const configured = folders.find(configIn);
  if (configured) return configured;
  // A store outside the repository, or in the user's own folder, is some other project's.
  for (const folder of folders) {
    if (folder === homedir()) break;
    if (hasStore(folder)) return folder;
    if (existsSync(join(folder, ".git"))) break;
  }
  return here;
}

/** The store's file, if it is to be a file and there is none yet. */
export function absentStore(options: ProjectOptions): string | undefined {
  const location = locateStore(options);
  return isAbsolute(location) && !existsSync(location) ? location : undefined;
}

export async function openProject(options: ProjectOptions): Promise<Project> {
  const { openStore } = await import("../store/open.js");
  const store = await openStore(locateStore(options), { create: options.create ?? true });
  return { store, cwd: resolve(options.cwd ?? ".") };
}

/** Copies a store, history and all, into an empty one. The first is left as it is. */
export async function copyStore(from: string | undefined, to: string): Promise<{ readonly rows: number }> {
  return (await import("../store/copy.js")).copyStore(locateStore({ db: from }), locateStore({ db: to }));
}
