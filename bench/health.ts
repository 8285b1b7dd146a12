import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "../src/index.js";
import { inScratchFolder, median, milliseconds, report, timed } from "./measure.js";

const MODELS = Number(process.env.HEALTH_MODELS || 4000);
const SOURCES = 50;
const COLUMNS = ["id", "a", "b", "c", "d", "e", "f", "g"];

/** Long chains, with a star over an unknown table at the head of every tenth. */
function model(index: number): string {
  if (index >= SOURCES)
    return `create table mart.t${index} as select x.* from mart.t${index - SOURCES} x
      join mart.t${(index * 7) % SOURCES} y on x.id = y.id;`;
  if (index % 10 === 0) return `create table mart.t${index} as select ${COLUMNS}, * from unknown.t${index};`;
  return `create table mart.t${index} (${COLUMNS.map((name) => `${name} int`)});`;
}

/** Every model is critical, which is the worst case for the leading measure. */
export async function run(): Promise<void> {
  for (const size of [MODELS / 4, MODELS]) {
    await inScratchFolder(async (folder) => {
      for (let index = 0; index < size; index++) writeFileSync(join(folder, `m${index}.sql`), model(index));
      writeFileSync(join(folder, "knockon.yml"), "assets: [{ match: mart.*, tier: critical }]");
      const knockon = await open({ cwd: folder, db: "lineage.db" });
      await knockon.scan(["."], { dialect: "postgres" });
      const [floors, times]: [number[], number[]] = [[], []];
      for (let round = 0; round < 3; round++) {
        floors.push(await timed(() => knockon.export()));
        times.push(await timed(() => knockon.health()));
      }
      const ratio = (median(times) / median(floors)).toFixed(2);
      report(`health of ${size} critical models`, milliseconds(median(times)), `${ratio} times an export`);
      await knockon.close();
    });
  }
}
