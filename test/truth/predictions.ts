import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KnockonError, open } from "../../src/index.js";

import { assetOf, type Change, filesOf, type Pipeline } from "./pipeline.js";
import { Random } from "./random.js";

export interface Predicted {
  readonly effect: string;
  readonly kind?: string;
  readonly wouldBe?: string;
  readonly columns: readonly string[];
  readonly rows: boolean;
  readonly reason: string;
  readonly at?: { readonly file: string; readonly line: number; readonly column: number };
}
export type Prediction = ReadonlyMap<string, Predicted>;

export const stepOfFile = (file: string) => file.match(/job\d+_(\w+)/)?.[1];

/** A statement that feeds no table is a consumer of its own, named after its file. If it breaks, so does that job. */
function byStep(affected): Prediction {
  const tables = affected.filter(({ kind }) => kind !== "query").map((each) => [each.dataset, each]);
  const strays = affected
    .filter(({ kind }) => kind === "query")
    .map((each) => [stepOfFile(each.job.name), each]);
  const broken = strays.filter(([, { effect }]) => effect === "breaks");
  const doubtful = strays.filter(([, { wouldBe }]) => wouldBe === "breaks");
  return new Map([...doubtful, ...tables, ...broken]);
}

/** What knockon says of each change, after a scan of the pipeline's files in an order that hides theirs. */
export async function predict(pipeline: Pipeline, changes: readonly Change[], sourceDdl: boolean) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "knockon-truth-")));
  const files = filesOf(pipeline, { sourceDdl });
  const shuffled = new Random(files.join().length).shuffle(files);
  for (const [at, [name, text]] of shuffled.entries()) writeFileSync(join(folder, `job${at}_${name}`), text);
  const knockon = await open({ cwd: folder, db: ":memory:" });
  try {
    const { gaps } = await knockon.scan(["."], { dialect: pipeline.dialect });
    const predictions: Prediction[] = [];
    for (const change of changes) {
      const { affected } = await knockon.impact(assetOf(change), { change: change.kind }).catch((error) => {
        // Without DDL, knockon may never have heard of the asset. That is judged as an answer of "nothing".
        if (sourceDdl || !(error instanceof KnockonError)) throw error;
        return { affected: [] };
      });
      predictions.push(byStep(affected));
    }
    return { predictions, gaps };
  } finally {
    await knockon.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
