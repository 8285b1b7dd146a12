import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "../src/index.js";
import { inScratchFolder, median, report } from "./measure.js";

const MODELS = Number(process.env.PRIVACY_MODELS || 2000);
const SOURCES = 50;
const COLUMNS = ["id", "email", ...Array.from({ length: 10 }, (_, index) => `c${index}`)];

/** Each model joins two earlier ones, and passes an email address on. */
function model(index: number): string {
  if (index < SOURCES)
    return `create table raw.t${index} (${COLUMNS.map((name) => `${name} text`).join(", ")})`;
  const table = (at: number): string => `${at < SOURCES ? "raw" : "mart"}.t${at}`;
  return `create table mart.t${index} as select a.* from ${table(index - SOURCES)} a
    join ${table((index * 7) % SOURCES)} b on a.email = b.email`;
}

export async function run(): Promise<void> {
  await inScratchFolder(async (folder) => {
    for (let index = 0; index < MODELS; index++) writeFileSync(join(folder, `m${index}.sql`), model(index));
    writeFileSync(
      join(folder, "knockon.yml"),
      "classifications: [{ match: raw.*, columns: email, label: pii }]",
    );
    const knockon = await open({ cwd: folder, db: "lineage.db" });
    await knockon.scan(["."], { dialect: "postgres" });
    const timed = async (ask: () => Promise<unknown>): Promise<number> => {
      const times: number[] = [];
      for (let round = 0; round < 3; round++) {
        const start = performance.now();
        await ask();
        times.push(performance.now() - start);
      }
      return median(times);
    };
    const floor = await timed(() => knockon.export());
    report(`${MODELS} models: export of the whole graph`, `${Math.round(floor)} ms`);
    const questions: Record<string, () => Promise<unknown>> = {
      [`privacy of all ${SOURCES} classified columns`]: () => knockon.privacy(),
      "privacy of one column": () => knockon.privacy("raw.t0.email"),
      "an erasure checklist": () => knockon.openErasure(`mart.t${MODELS - 1}.email`, { reference: "DSR-1" }),
    };
    for (const [name, ask] of Object.entries(questions)) {
      const time = await timed(ask);
      report(name, `${Math.round(time)} ms`, `${(time / floor).toFixed(2)} times that`);
    }
    await knockon.close();
  });
}
