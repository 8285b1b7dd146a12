import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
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
  // From any folder of a project, the store is the one beside its knockon.yml.
  const here = resolve(cwd);
  const home = existsSync(join(here, DEFAULT_STORE)) ? here : [...foldersAbove(here)].find(configIn);
  return join(home ?? here, DEFAULT_STORE);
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
