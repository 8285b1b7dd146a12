import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCorpus } from "../test/support/corpus.js";
import { inScratchFolder, median, report } from "./measure.js";
import { dbtModels, type Query, tpcDs } from "./sql/workloads.js";

const WARM_SECONDS = 5;
const COLD_RUNS = 9;
const SQLGLOT_HOME = join(import.meta.dirname, "../node_modules/.cache/sqlglot");

function succeeds(command: string, ...args: string[]): boolean {
  return spawnSync(command, args, { stdio: "ignore" }).status === 0;
}

/** A Python that has sqlglot: the one named by KNOCKON_BENCH_PYTHON, or one installed from conda-forge. */
function findPython(): string | undefined {
  if (process.env.KNOCKON_BENCH_PYTHON) return process.env.KNOCKON_BENCH_PYTHON;
  const python = join(SQLGLOT_HOME, "bin/python");
  const installed =
    existsSync(python) ||
    succeeds("micromamba", "create", "-y", "-p", SQLGLOT_HOME, "-c", "conda-forge", "python=3.12", "sqlglot");
  return installed ? python : undefined;
}

interface Timing {
  /** The median pass within one process, on one core. */
  readonly warm: number;
  /** A whole new process that makes one pass, on one thread of its own. */
  readonly cold: number;
  /** The same on one core, which V8's background compiler and collector must then share. */
  readonly pinned: number;
  readonly answered: number;
}

interface Launch {
  readonly passes: number[];
  readonly answered: number;
  readonly wall: number;
}

function launch([program = "", ...args]: readonly string[], seconds: number): Launch {
  const start = performance.now();
  const output = execFileSync(program, [...args, String(seconds)], { encoding: "utf8" });
  return { ...JSON.parse(output), wall: performance.now() - start };
}

function coldTime(command: readonly string[]): number {
  const { wall } = launch(command, 0);
  const more = Array.from({ length: wall < 3000 ? COLD_RUNS - 1 : 0 }, () => launch(command, 0).wall);
  return median([wall, ...more]);
}

function time(tool: readonly string[], workload: string): Timing {
  const command = [...tool, workload];
  const onOneCore = succeeds("taskset", "-c", "0", "true") ? ["taskset", "-c", "0", ...command] : command;
  const cold = coldTime(command);
  const { passes, answered } = launch(onOneCore, Math.max(WARM_SECONDS, (cold / 1000) * 1.2));
  const warm = median(passes.length > 1 ? passes.slice(1) : passes);
  return { warm, cold, pinned: coldTime(onOneCore), answered };
}

function compare(name: string, queries: readonly Query[], python: string | undefined, folder: string): void {
  const workload = join(folder, "workload.json");
  writeFileSync(workload, JSON.stringify(queries));
  const javascript = [process.execPath, join(import.meta.dirname, "sql/run-javascript.mjs")];
  const rivals: [string, string[]][] = [["@polyglot-sql/sdk", [...javascript, "polyglot"]]];
  if (python) {
    const script = [python, join(import.meta.dirname, "sql/run_sqlglot.py")];
    rivals.unshift(
      ["sqlglot", [...script, "lineage"]],
      ["sqlglot, parse and qualify only", [...script, "qualify"]],
    );
  }

  console.log(`  ${name}: ${queries.length} queries`);
  const ours = time([...javascript, "knockon"], workload);
  const figures = ["warm", "cold", "pinned"] as const;
  const show = (timing: Timing): string => `${figures.map((key) => timing[key].toFixed(0)).join(" / ")} ms`;
  report("knockon (warm / cold / cold on one core)", show(ours), `answers ${ours.answered}`);
  for (const [rival, command] of rivals) {
    const theirs = time(command, workload);
    const ratios = figures.map((key) => `${(theirs[key] / ours[key]).toFixed(1)}x`).join(" / ");
    report(rival, show(theirs), `answers ${theirs.answered}; ${ratios}`);
  }
}

export async function run(): Promise<void> {
  if (!hasCorpus) return;
  const python = findPython();
  if (python)
    execFileSync(python, ["-c", "import sqlglot; print('  sqlglot', sqlglot.__version__)"], {
      stdio: "inherit",
    });
  else
    console.warn(
      "  sqlglot is left out: install micromamba, or set KNOCKON_BENCH_PYTHON to a Python that has it.",
    );
  await inScratchFolder((folder) => {
    compare("TPC-DS", tpcDs(), python, folder);
    compare("dbt models", dbtModels(), python, folder);
  });
}
