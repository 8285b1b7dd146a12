// SCALE_DATASETS sets the size of the large estate; the small one is a tenth of it. The stores take 5 GB and a quarter
// of an hour to build, so SCALE_FOLDER names a folder in which to keep them. SCALE_PARTS chooses what to measure.
import { execFileSync } from "node:child_process";
import { mkdirSync, statSync } from "node:fs";
import type { Knockon } from "../src/index.js";
import { hasPostgres } from "../test/support/postgres.js";
import { CLI, inScratchFolder, library, median, milliseconds, report, timed } from "./measure.js";
import { storeOf } from "./scale/build.js";
import { Edges, POSITIONS, startBaseline } from "./scale/edges.js";
import { tablesOf } from "./scale/estate.js";
import { compareImpact, PAGE } from "./scale/impact.js";
import { questionsReaching, smallQuestion } from "./scale/questions.js";
import { measureServer } from "./scale/server.js";

const SIZE = Number(process.env.SCALE_DATASETS ?? 100_000);
const PARTS = (process.env.SCALE_PARTS ?? "command,impact,server").split(",");

export async function run(): Promise<void> {
  const folder = process.env.SCALE_FOLDER;
  if (folder) mkdirSync(folder, { recursive: true });
  await (folder ? measure(folder) : inScratchFolder(measure));
}

async function measure(folder: string): Promise<void> {
  const tables = tablesOf(SIZE);
  const small = await storeOf(tables.slice(0, SIZE / 10), folder);
  const large = await storeOf(tables, folder, small);
  const files = [small.file, large.file];
  const { asset, text } = smallQuestion(tables);
  if (PARTS.includes("command")) {
    const command = (...words: string[]) =>
      files.map(
        (db) => async () =>
          execFileSync(process.execPath, [CLI, ...words, "--db", db, "--json"], { cwd: folder }),
      );
    await compareSizes("a small impact, from the command line", 11, command("impact", asset));
    await compareSizes("a search, from the command line", 11, command("search", text));
  }
  if (PARTS.join() === "command") return;

  const edges = new Edges(tables);
  const columns = tables.reduce((sum, table) => sum + table.columns.length, 0);
  console.log(`  ${SIZE} datasets, ${columns} columns, ${edges.count} edges and ${SIZE * 10} runs`);
  report("the store", `${(statSync(large.file).size / 1e9).toFixed(1)} GB`, "(aim: 3 GB)");
  const groups = [SIZE / 10, SIZE].map((reach) => questionsReaching(tables, edges, reach));
  if (PARTS.includes("server")) await measureServer(large.file, tables, groups.at(-1) ?? []);
  if (!PARTS.includes("impact")) return;

  const { open } = await library();
  // The library only warns of this, and the store's times would then be reported as memory's.
  process.on("warning", (warning) => {
    if (warning.message.includes("cannot keep the graph in memory")) throw warning;
  });
  const inProcess = async (where: string, keepInMemory: boolean): Promise<[Knockon, Knockon]> => {
    // The estate has no files to compare with its scans.
    const opened = (db: string): Promise<Knockon> =>
      open({ db, cwd: folder, keepInMemory, checkFiles: false });
    const both: [Knockon, Knockon] = [await opened(small.file), await opened(large.file)];
    const impacts = both.map((knockon) => () => knockon.impact(asset, { limit: PAGE }));
    await compareSizes(`a small impact, ${where}`, 201, impacts);
    await compareSizes(
      `a search, ${where}`,
      201,
      both.map((knockon) => () => knockon.search(text)),
    );
    return both;
  };
  for (const knockon of await inProcess("from the store", false)) await knockon.close();
  const [few, many] = await inProcess("from memory", true);
  await few.close();
  if (hasPostgres) {
    const baseline = await startBaseline(edges, SIZE * POSITIONS);
    try {
      for (const questions of groups) await compareImpact(many, tables, baseline, questions);
    } finally {
      await baseline.stop();
    }
  }
  await many.close();
}

/** Asks the small estate and the large one in turn. */
async function compareSizes(
  what: string,
  rounds: number,
  askers: readonly (() => Promise<unknown>)[],
): Promise<void> {
  const times = askers.map((): number[] => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, ask] of askers.entries()) times[index]?.push(await timed(ask));
  const [small = 0, large = 0] = times.map(median);
  report(
    what,
    milliseconds(large),
    `${(large / small).toFixed(2)} times that of a tenth of the estate (aim: 2)`,
  );
}
