import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** The built command, which `npm test` makes first. */
export const CLI = join(import.meta.dirname, "../../dist/cli.js");

export function spawnCommand(cwd: string, args: string[], env = {}) {
  const { KNOCKON_DB: _, NO_COLOR: __, ...inherited } = process.env;
  return spawn(process.execPath, [CLI, ...args], { cwd, env: { ...inherited, ...env } });
}

export async function command(cwd: string, args: string[], { input = "", env = {} } = {}) {
  const child = spawnCommand(cwd, args, env);
  child.stdin.end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { stdout, stderr, code };
}

/** A real `knockon serve` on a free port, killed when the test ends. */
export async function serveCommand(cwd: string, args: string[] = [], env = {}) {
  const child = spawnCommand(cwd, ["serve", "--port", "0", ...args], env);
  const log = text(child.stderr);
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  for await (const line of createInterface(child.stdout)) {
    return { url: line.slice(line.indexOf("http://")), child, exited, log };
  }
  throw new Error(`The server did not start: ${await log}`);
}

export function post(url: string, body, headers = {}) {
  const raw = typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  return fetch(url, {
    method: "POST",
    body: raw,
    headers: { "content-type": "application/json", ...headers },
  });
}
