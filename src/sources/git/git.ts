import { spawn } from "node:child_process";
import { buffer } from "node:stream/consumers";
import { KnockonError } from "../../model/errors.js";

export interface GitReply {
  readonly ok: boolean;
  readonly output: Buffer;
  /** The first line that git wrote to standard error. */
  readonly complaint: string;
}

/** Runs git with no shell. It takes no optional lock, so even the index stays as it is. */
export async function git(folder: string, parameters: readonly string[], input = ""): Promise<GitReply> {
  const env = { ...process.env, GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" };
  const child = spawn("git", parameters, { cwd: folder, env });
  const ended = new Promise<number | null>((resolve, reject) => {
    child.on("close", resolve).on("error", (cause) => {
      const fix = "Install git, or give a folder or a dbt manifest as the base.";
      reject(new KnockonError("no-git", "A ref needs git, which cannot be run here.", fix, { cause }));
    });
  });
  // A git that fails leaves its input unread, and its exit code says so.
  child.stdin.on("error", () => {}).end(input);
  const [code, output, errors] = await Promise.all([ended, buffer(child.stdout), buffer(child.stderr)]);
  return { ok: code === 0, output, complaint: errors.toString().trim().split("\n")[0] ?? "" };
}

/** Its output as text, or `undefined` if it fails. */
export async function gitText(folder: string, ...parameters: string[]): Promise<string | undefined> {
  const { ok, output } = await git(folder, parameters);
  return ok ? output.toString().replace(/\r?\n$/, "") : undefined;
}
