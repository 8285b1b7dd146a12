import { FAULTS } from "../test/cause/simulation/pipeline.js";
import { shareWithin, trials } from "../test/cause/simulation/trial.js";
import { report } from "./measure.js";

/** The weights were tuned on seeds 1 to 200, so the figures come from others. */
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 100_001);
const PIPELINES = Number(process.env.PIPELINES ?? 200);

export async function run(): Promise<void> {
  const results = await trials(FIRST_SEED, PIPELINES);
  const line = (name: string, some: typeof results, most: number): void => {
    const share = (field: "rank" | "baseline"): string =>
      `${(100 * shareWithin(some, field, most)).toFixed(1)}%`;
    report(name, share("rank"), `nearest anomalous upstream node: ${share("baseline")}`);
  };
  const events = results.reduce((sum, result) => sum + result.events, 0);
  report(`${PIPELINES} pipelines from seed ${FIRST_SEED}`, `${events} events`);
  line("origin ranked first", results, 1);
  line("origin in the top three", results, 3);
  for (const kind of FAULTS) {
    const some = results.filter(({ pipeline }) => pipeline.fault.kind === kind);
    if (some.length > 0) line(`  first, of ${some.length} ${kind} faults`, some, 1);
  }
}
