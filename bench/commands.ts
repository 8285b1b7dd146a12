// Every command as a whole process on a generated project. BENCH_BASELINE names the `cli.js` of a build to compare with.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { corpusPath, hasCorpus } from "../test/support/corpus.js";
import { CLI, inScratchFolder, median, milliseconds, report } from "./measure.js";

const ROUNDS = Number(process.env.BENCH_ROUNDS || 3);
const MODELS = Number(process.env.BENCH_MODELS || 5000);
const BUILDS = [CLI, process.env.BENCH_BASELINE ?? []].flat();
const TELL_MEMORY = `data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))`;
const LEAF = "models/l9/m9_2.sql";
const HUB = "models/l0/m0_0.sql";

/** Each question, with how many times faster than the baseline it should be. */
const QUESTIONS: readonly (readonly [words: string, aim?: number])[] = [
  ["impact l0.m0_0.c1", 5],
  ["impact l0.m0_0.c1 --json", 5],
  ["impact l8.m8_2.c1"],
  ["privacy", 5],
  ["health", 5],
  ["unused", 5],
  ["search c1", 3],
  ["search m5_36"],
  ["why l9.m9_1.c1", 3],
  ["export", 3],
];

export async function run(): Promise<void> {
  if (hasCorpus) await inScratchFolder(measure);
}

function measure(folder: string): void {
  const project = join(folder, "project");
  const git = (...words: string[]): unknown =>
    execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.com", ...words], {
      cwd: project,
    });
  execFileSync(corpusPath("../make-project"), [String(MODELS), project]);
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Generate");
  const storeOf = (build: number): string => join(folder, `${build}.db`);
  const withStore = (words: string) => (build: number) => [...words.split(" "), "--db", storeOf(build)];
  let edits = 0;
  const edit = (file: string): void => {
    const path = join(project, file);
    writeFileSync(path, readFileSync(path, "utf8").replace(/c0 > \d+/, `c0 > ${++edits}`));
  };

  const scan = compare("scan", 3, project, (build) => {
    rmSync(storeOf(build), { force: true });
    return withStore("scan")(build);
  });
  const [size = 0, otherSize] = BUILDS.map((_, build) => statSync(storeOf(build)).size);
  report(
    "the store",
    `${Math.round(size / 1e6)} MB`,
    otherSize ? `${(size / otherSize).toFixed(2)} of the baseline's (aim: 0.33)` : "",
  );
  for (const [words, aim] of QUESTIONS) compare(words, aim, project, withStore(words));

  edit(LEAF);
  compare("check, a leaf edited", 10, project, withStore("check --base HEAD"));
  const alone = compare("check, a leaf edited, no store", 10, project, () => ["check", "--base", "HEAD"]);
  report("", "", `${(alone / scan).toFixed(2)} of a scan (aim: under 0.5)`);
  git("checkout", "-q", "--", LEAF);
  edit(HUB);
  compare("check, a hub edited", 4, project, withStore("check --base HEAD"));
  git("checkout", "-q", "--", HUB);
  compare("scan after an edit", 4, project, (build) => {
    edit(LEAF);
    return withStore("scan")(build);
  });
}

/** The builds take turns. `prepare` gives the words of one run. Gives this build's median time. */
function compare(
  what: string,
  aim: number | undefined,
  cwd: string,
  prepare: (build: number) => string[],
): number {
  const rounds = Array.from({ length: ROUNDS }, () =>
    BUILDS.map((cli, build) => timeCommand(cli, prepare(build), cwd)),
  );
  const [own, other] = BUILDS.map((_, build) => ({
    time: median(rounds.map((round) => round[build]?.time ?? 0)),
    megabytes: Math.round(median(rounds.map((round) => round[build]?.megabytes ?? 0))),
  }));
  if (!own) throw new Error("There is no build to time.");
  const against = other
    ? `; baseline ${milliseconds(other.time)}, ${other.megabytes} MB; ${(other.time / own.time).toFixed(1)} times as fast`
    : "";
  report(
    what,
    milliseconds(own.time),
    `${own.megabytes} MB${against}${other && aim ? ` (aim: ${aim})` : ""}`,
  );
  return own.time;
}

function timeCommand(
  cli: string,
  words: readonly string[],
  cwd: string,
): { time: number; megabytes: number } {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, ["--import", TELL_MEMORY, cli, ...words], {
    cwd,
    encoding: "utf8",
    stdio: ["ignore", "ignore", "pipe"],
  });
  const time = performance.now() - start;
  // A command exits with 1 when it has answered, and the answer is bad news.
  if (status !== 0 && status !== 1) throw new Error(`${words.join(" ")} failed: ${stderr}`);
  return { time, megabytes: Number(stderr.trim().split("\n").at(-1)) / 1024 };
}
