import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { corpusPath, hasCorpus } from "../test/support/corpus.js";
import { CLI, inScratchFolder, median, milliseconds, report, timed } from "./measure.js";

const ROUNDS = 7;
const MODELS = Number(process.env.SCAN_MODELS ?? 20_000);
const ONLY_PARSE = `
  const { readFileSync } = require("node:fs");
  JSON.parse(require("node:zlib").gunzipSync(readFileSync("manifest.json.gz")).toString());
  JSON.parse(readFileSync("catalog.json", "utf8"));`;

export async function run(): Promise<void> {
  if (hasCorpus) await inScratchFolder(zendesk);
  await inScratchFolder(growth);
}

/** The wall time of a whole Node process, in milliseconds. */
function timeNode(cwd: string, ...parameters: string[]): number {
  const start = performance.now();
  execFileSync(process.execPath, parameters, { cwd, stdio: ["ignore", "ignore", "pipe"] });
  return performance.now() - start;
}

const ms = milliseconds;

function zendesk(folder: string): void {
  const project = corpusPath("dbt/zendesk-postgres-v12");
  const rounds = Array.from({ length: ROUNDS }, (_, round) => {
    const scan = (): number => timeNode(folder, CLI, "scan", project, "--db", `${round}.db`);
    return { floor: timeNode(project, "-e", ONLY_PARSE), cold: scan(), again: scan() };
  });
  const floor = median(rounds.map((round) => round.floor));
  const cold = median(rounds.map((round) => round.cold));
  const again = median(rounds.map((round) => round.again));
  report("Zendesk: only unzip and parse its JSON", ms(floor));
  report("Zendesk: cold scan", ms(cold), `${(cold / floor).toFixed(1)} times that (aim: under 10)`);
  report("Zendesk: rescan, nothing changed", ms(again), `${(again / floor).toFixed(1)} times that`);
}

const TELL_MEMORY = `data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))`;

async function growth(folder: string): Promise<void> {
  const [small, large] = [MODELS / 10, MODELS].map((count) => {
    const project = join(folder, String(count));
    mkdirSync(project);
    const write = (index: number, extra = ""): void =>
      writeFileSync(join(project, `m${index}.sql`), model(index) + extra);
    for (let index = 0; index < count; index++) write(index);
    const scan = (): { time: number; megabytes: number } => {
      const words = [
        "--import",
        TELL_MEMORY,
        CLI,
        "scan",
        project,
        "--dialect",
        "postgres",
        "--db",
        `${count}.db`,
      ];
      const start = performance.now();
      const { status, stderr } = spawnSync(process.execPath, words, { cwd: folder, encoding: "utf8" });
      if (status !== 0) throw new Error(stderr);
      return { time: performance.now() - start, megabytes: Number(stderr.trim().split("\n").at(-1)) / 1024 };
    };
    const { time, megabytes } = scan();
    write(count / 2, " and a.c2 > 0");
    const edited = scan().time;
    report(`${count} models: cold scan`, ms(time), `${Math.round(megabytes)} MB`);
    report(
      `${count} models: rescan after one edit`,
      ms(edited),
      `${(edited / time).toFixed(2)} of the cold scan (aim: 0.2 at 20,000)`,
    );
    return { time, megabytes };
  });
  if (!small || !large) return;
  const [time, memory] = [large.time / small.time, large.megabytes / small.megabytes].map((ratio) =>
    ratio.toFixed(1),
  );
  report("ten times the models", `${time} times the time`, `${memory} times the memory (aim: 12 for each)`);

  const texts = Array.from({ length: MODELS - SOURCES }, (_, index) => model(SOURCES + index));
  const [alone, shared] = [await analyseOn(0, texts), await analyseOn(2, texts)];
  report(
    "only analysing them, on one thread",
    ms(alone),
    `${(alone / large.time).toFixed(2)} of the cold scan`,
  );
  report(
    "the same on two workers, in no order",
    ms(shared),
    `would save ${((alone - shared) / large.time).toFixed(2)} of it`,
  );
}

const ANALYSE = `
  const { parentPort, workerData } = require("node:worker_threads");
  import(workerData.library).then(async ({ analyzeSql }) => {
    for (const text of workerData.texts) {
      const tables = Object.fromEntries(text.match(/(?<=from )t\\d+/g).map((name) => [name, workerData.columns]));
      const result = await analyzeSql(text, { dialect: "postgres", schema: tables });
      if (workerData.sends) parentPort.postMessage(result);
    }
  });`;

/** The most that threads could give a scan: no model waits for another, and results are only sent back. */
async function analyseOn(workers: number, texts: readonly string[]): Promise<number> {
  const library = pathToFileURL(join(CLI, "../index.js")).href;
  const shares = Array.from({ length: workers || 1 }, (_, share) =>
    texts.filter((_, at) => at % (workers || 1) === share),
  );
  const analyse = (share: readonly string[]): Promise<unknown> => {
    const workerData = { library, texts: share, columns: COLUMNS, sends: workers > 0 };
    return once(
      new Worker(ANALYSE, { eval: true, workerData }).on("message", () => {}),
      "exit",
    );
  };
  return timed(() => Promise.all(shares.map(analyse)));
}

const SOURCES = 50;
const COLUMNS = Array.from({ length: 20 }, (_, index) => `c${index}`);

/** Each model joins two earlier ones through a star, so it cannot be analysed before them. */
function model(index: number): string {
  if (index < SOURCES) return `create table t${index} (${COLUMNS.map((name) => `${name} int`).join(", ")})`;
  const outputs = COLUMNS.map((name, at) =>
    at % 4 === 0 ? `coalesce(a.${name}, b.${name}) as ${name}` : `a.${name}`,
  );
  return `create table t${index} as
    with a as (select * from t${index - SOURCES}), b as (select * from t${(index * 7) % SOURCES})
    select ${outputs.join(",\n")} from a left join b on a.c0 = b.c0 where a.c1 > 0`;
}
