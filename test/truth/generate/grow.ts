import type { Data, Dialect, Pipeline } from "../pipeline.js";
import type { Random } from "../random.js";
import type { Warehouse } from "../warehouse.js";
import type { Context } from "./context.js";
import { generateData, generateSources } from "./data.js";
import { type Planned, planJob, planRoutine } from "./steps.js";

const JOBS = 5;
const DATA_SETS = 2;
const MOST_ROWS = 60;
const MOST_TRIES = 200;

export interface Grown {
  readonly pipeline: Pipeline;
  readonly dataSets: readonly Data[];
  /** The engine's message for each drawn job that was not valid SQL. */
  readonly refusals: readonly string[];
}

/** Grows a pipeline step by step. A step is kept if it runs, and gives rows enough to show a change, but not very many. */
export async function growPipeline(random: Random, dialect: Dialect, warehouse: Warehouse): Promise<Grown> {
  const sources = generateSources(random);
  const dataSets = random.times(DATA_SETS, DATA_SETS, () => generateData(random, sources));
  const steps: Planned[] = [];
  const refusals = [];
  let names = 0;
  const fresh = (prefix) => `${prefix}${++names}`;
  const [tables, routines] = [[...sources], []];

  for (let tries = 0; tables.length < sources.length + JOBS; tries++) {
    if (tries === MOST_TRIES) throw new Error(`The engine refuses every job: ${refusals.at(-1)}`);
    const context: Context = {
      random,
      dialect,
      tables,
      routines,
      variables: [],
      depth: random.int(1, 2),
      fresh,
    };
    const isRoutine = random.chance(0.12);
    const step = isRoutine ? planRoutine(context) : planJob(context);
    const outcome = await warehouse.run({ dialect, sources, steps: [...steps, step] }, dataSets[0]);
    const made = outcome.tables.get(step.name);
    if (!made) refusals.push(outcome.failures.get(step.name));
    const fewestRows = isRoutine || random.chance(0.2) ? 1 : 4;
    if (!made || made.rows.length < fewestRows || made.rows.length > MOST_ROWS) continue;
    steps.push(step);
    const { name, columns, key, unique } = step;
    if (isRoutine) routines.push({ name, columns });
    else tables.push({ name, columns: made.columns, key, unique });
  }
  return { pipeline: { dialect, sources, steps }, dataSets, refusals };
}
