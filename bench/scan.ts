import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { corpusPath, hasCorpus } from "../test/support/corpus.js";
import { CLI, inScratchFolder, median, report } from "./measure.js";

const ROUNDS = 7;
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

const ms = (time: number): string => `${Math.round(time)} ms`;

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

function growth(folder: string): void {
  const timings = [500, 2000, 8000].map((count) => {
    const project = join(folder, String(count));
    mkdirSync(project);
    const write = (index: number, extra = ""): void =>
      writeFileSync(join(project, `m${index}.sql`), model(index) + extra);
    for (let index = 0; index < count; index++) write(index);
    const scan = (): number =>
      timeNode(folder, CLI, "scan", project, "--dialect", "postgres", "--db", `${count}.db`);
    const cold = scan();
    write(count / 2, " and a.c2 > 0");
    return { count, cold, edited: scan() };
  });
  for (const { count, cold, edited } of timings) {
    report(`${count} models: cold scan`, ms(cold), `${(cold / count).toFixed(2)} ms a model`);
    report(
      `${count} models: rescan after one edit`,
      ms(edited),
      `${(edited / cold).toFixed(2)} of the cold scan`,
    );
  }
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
