import { resolve } from "node:path";
import { KnockonError } from "../../model/errors.js";
import { timeOf } from "../parameters.js";
import { locateStore } from "../project.js";
import type { Project } from "../questions.js";

export interface Pruned {
  readonly before: string;
  /** Nothing was removed, and the counts say what would be. */
  readonly dryRun: boolean;
  readonly runs: number;
  readonly events: number;
  readonly measurements: number;
}

export interface Copied {
  readonly file: string;
  readonly rows: number;
}

/** `before` is a time, or a span before now such as `90d`. */
export async function prune(
  { store }: Project,
  options: { readonly before: string; readonly dryRun?: boolean; readonly signal?: AbortSignal },
): Promise<Pruned> {
  const { dryRun = false, signal } = options;
  const before = horizonOf(options.before);
  return { before, dryRun, ...(await store.prune({ before: Date.parse(before), dryRun, signal })) };
}

export function horizonOf(text: string): string {
  // Here "6m" is far more likely to mean months than minutes, and what is pruned does not come back.
  const time = /^\d+\s*[sm]$/.test(text.trim()) ? undefined : timeOf(text);
  if (time !== undefined && Date.parse(time) <= Date.now()) return time;
  throw new KnockonError(
    "bad-option",
    `"${text}" is not a time to prune before.`,
    "Use a span in hours, days or weeks, like 90d, or a past date, like 2024-05-01.",
  );
}

export async function backUp(db: string | undefined, name: string): Promise<Copied> {
  const file = fileNamed(name);
  return { file, ...(await (await import("../../store/backup.js")).backUp(locateStore({ db }), file)) };
}

export async function restore(
  db: string | undefined,
  name: string,
  options: { readonly keepTokens?: boolean } = {},
): Promise<Copied & { readonly revokedTokens: string[] }> {
  const file = fileNamed(name);
  return {
    file,
    ...(await (await import("../../store/backup.js")).restore(file, locateStore({ db }), options)),
  };
}

function fileNamed(name: string): string {
  if (name.trim() !== "" && name !== "-" && !name.includes("://")) return resolve(name);
  throw new KnockonError("bad-option", "A backup is a file.", "Give its path, and name the store with --db.");
}
