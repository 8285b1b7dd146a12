// Tries each limit of docs/limits.md just below and just above, and inputs that have no stated limit, in a process with
// a small heap. Each must end in an answer, or in a quick refusal that names the limit. LIMITS=word picks some.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Input, TRIALS } from "./limits/trials.js";

const CLI = join(import.meta.dirname, "../dist/cli.js");
const HEAP_MB = 512;
const SECONDS_FOR_AN_ANSWER = 90;
const SECONDS_FOR_A_REFUSAL = 30;
/** An input within its limit may still be too large for so small a heap. */
const MEMORY_REFUSAL = /memory limit/;

interface Outcome {
  readonly state: "answered" | "refused" | "crashed";
  readonly said: string;
}

function start(folder: string, args: readonly string[]): ChildProcess {
  const options = { cwd: folder, timeout: SECONDS_FOR_AN_ANSWER * 1000, killSignal: "SIGKILL" } as const;
  return spawn(process.execPath, [`--max-old-space-size=${HEAP_MB}`, CLI, ...args], options);
}

async function command(folder: string, args: readonly string[]): Promise<Outcome> {
  const child = start(folder, args);
  let said = "";
  // Blind spots come last in an answer, and an error is short.
  for (const stream of [child.stdout, child.stderr])
    stream?.on("data", (chunk) => (said = said.slice(-20_000) + chunk));
  const [code, signal] = await once(child, "close");
  if (signal || /unexpected failure/.test(said)) return { state: "crashed", said: signal ?? said };
  return { state: code === 2 ? "refused" : "answered", said };
}

/** The server must answer, and then still be well. */
async function request(
  folder: string,
  { path, body, headers }: NonNullable<Input["request"]>,
): Promise<Outcome> {
  const server = start(folder, ["serve", "--port", "0", "--json", "--log-level", "error"]);
  const closed = once(server, "close");
  server.stderr?.resume();
  try {
    const [line] = await once(server.stdout ?? server, "data");
    const { url } = JSON.parse(String(line));
    const reply = await fetch(url + path, { method: body === undefined ? "GET" : "POST", body, headers });
    const said = `${reply.status} ${(await reply.text()).slice(0, 20_000)}`;
    const isWell = (await fetch(`${url}/healthz`)).ok && reply.status !== 500;
    return { state: !isWell ? "crashed" : reply.ok ? "answered" : "refused", said };
  } catch (error) {
    return { state: "crashed", said: String(error) };
  } finally {
    server.kill("SIGKILL");
    await closed;
  }
}

async function attempt({
  files = {},
  commands = [],
  request: sent,
}: Input): Promise<Outcome & { seconds: number }> {
  const folder = mkdtempSync(join(tmpdir(), "knockon-limits-"));
  try {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    const began = performance.now();
    let outcome: Outcome = sent ? await request(folder, sent) : { state: "answered", said: "" };
    for (const args of commands) {
      if (outcome.state !== "answered") break;
      const next = await command(folder, args);
      outcome = { ...next, said: next.state === "answered" ? outcome.said + next.said : next.said };
    }
    return { ...outcome, seconds: (performance.now() - began) / 1000 };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export async function run(): Promise<void> {
  const wanted = new RegExp(process.env.LIMITS ?? "", "i");
  console.log("| Input | Size | Outcome | Seconds |\n|---|---|---|---|");
  for (const { name, make, below, above, names } of TRIALS.filter((trial) => wanted.test(trial.name))) {
    for (const size of [below, above]) {
      if (size === undefined) continue;
      const { state, said, seconds } = await attempt(make(size));
      const isMemory = state !== "crashed" && MEMORY_REFUSAL.test(said);
      const isNamed = state !== "crashed" && names?.test(said) === true;
      const isRight = isMemory || (size === above && names ? isNamed : state === "answered" && !isNamed);
      const isGood = isRight && (state !== "refused" || seconds < SECONDS_FOR_A_REFUSAL);
      const outcome = isNamed ? `${state}, names the limit` : isMemory ? `${state}, names the heap` : state;
      const fault = `FAILED: ${state}: ${said.replace(/\s+/g, " ").slice(-300)}`;
      console.log(
        `| ${name} | ${size.toLocaleString("en-US")} | ${isGood ? outcome : fault} | ${seconds.toFixed(1)} |`,
      );
      if (!isGood) process.exitCode = 1;
    }
  }
}
