import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { corpusPath, corpusText, hasCorpus } from "../test/support/corpus.js";
import { CLI, inScratchFolder, median, report } from "./measure.js";

const ROUNDS = Number(process.env.BENCH_ROUNDS || 7);
const PROJECT = "dbt/zendesk-postgres-v12";
/** Most of the project is built on it. */
const MODEL = /\.stg_zendesk__ticket$/;

export async function run(): Promise<void> {
  if (!hasCorpus) return;
  await inScratchFolder(zendesk);
}

/** The wall time of a whole process in milliseconds, and what it printed. */
function timed(cwd: string, parameters: readonly string[]): { time: number; output: string } {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...parameters], {
    cwd,
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  // A check that blocks exits with 1.
  if (status !== 0 && !stdout.startsWith("BLOCK")) throw new Error(stderr || stdout);
  return { time: performance.now() - start, output: stdout };
}

function zendesk(folder: string): void {
  const manifest = JSON.parse(corpusText(`${PROJECT}/manifest.json.gz`));
  const [, model] =
    Object.entries<{ compiled_code: string }>(manifest.nodes).find(([id]) => MODEL.test(id)) ?? [];
  if (!model) throw new Error("The project lacks the model to edit.");
  model.compiled_code = `select * from (${model.compiled_code}) as tickets where status <> 'deleted'`;
  mkdirSync(join(folder, "edited"));
  writeFileSync(join(folder, "edited/manifest.json.gz"), gzipSync(JSON.stringify(manifest)));
  copyFileSync(corpusPath(PROJECT, "catalog.json"), join(folder, "edited/catalog.json"));

  const rounds = Array.from({ length: ROUNDS }, (_, round) => ({
    scan: timed(folder, ["scan", "edited", "--db", `${round}.db`]),
    check: timed(folder, ["check", "edited", "--base", corpusPath(PROJECT, "manifest.json.gz")]),
  }));
  const scan = median(rounds.map((round) => round.scan.time));
  const check = median(rounds.map((round) => round.check.time));
  const verdict = rounds[0]?.check.output.split("\n", 1)[0]?.replace(/ against .*?: /, ": ") ?? "";
  if (!/^WARN: 1 change; \d+ consumers/.test(verdict))
    throw new Error(`The check missed the edit: ${verdict}`);
  report("Zendesk: cold scan", `${Math.round(scan)} ms`);
  report(
    "Zendesk: check of one model's filter",
    `${Math.round(check)} ms`,
    `${(check / scan).toFixed(2)} times that (aim: under 2)`,
  );
  report("", "", verdict);
}
