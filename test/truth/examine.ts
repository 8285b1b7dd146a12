import { mutate } from "./generate/data.js";
import { type Grown, growPipeline } from "./generate/grow.js";
import { type Disagreement, disagreements, observe, type Trial } from "./judge.js";
import {
  assetOf,
  type Change,
  type Dialect,
  downstreamOf,
  filesOf,
  holdsData,
  insertRows,
} from "./pipeline.js";
import type { Precision } from "./precision.js";
import { predict } from "./predictions.js";
import { Random } from "./random.js";
import { shrink } from "./shrink.js";
import type { Outcome, Warehouse } from "./warehouse.js";

export interface Finding extends Disagreement {
  readonly seed: number;
  readonly trial: Trial;
}

const INTERMEDIATE_COLUMNS = 6;

/** Every change to a source that is read, and the loss of some columns of the tables in between. */
function changesTo(random: Random, { pipeline }: Grown, { tables }: Outcome): Change[] {
  const read = (all) => all.filter(({ name }) => downstreamOf(pipeline, name).length > 0);
  const columnsOf = ({ name }) => tables.get(name).columns.map((column) => ({ table: name, column }));
  const sources = read(pipeline.sources);
  // A table cannot lose its only column.
  const between = read(pipeline.steps.filter(holdsData))
    .map(columnsOf)
    .filter(({ length }) => length > 1)
    .flat();
  const sampled = random.some(between, INTERMEDIATE_COLUMNS);
  const lost = [...sources.flatMap(columnsOf), ...between.filter((each) => sampled.includes(each))];
  return [
    ...sources.flatMap((source) => [
      ...columnsOf(source).map((place) => ({ kind: "values", ...place })),
      { kind: "rows", table: source.name },
    ]),
    ...lost.flatMap((place) => [
      { kind: "drop", ...place },
      ...(random.chance(0.5) ? [{ kind: "rename", ...place }] : []),
    ]),
  ];
}

export async function examineSeed(
  seed: number,
  dialect: Dialect,
  warehouse: Warehouse,
  precision: Precision,
) {
  const grown = await growPipeline(new Random(seed), dialect, warehouse);
  return examine(seed, grown, warehouse, precision);
}

/** Makes each change on the engine, and compares what happens with what knockon says. */
export async function examine(seed: number, grown: Grown, warehouse: Warehouse, precision?: Precision) {
  const random = new Random(-seed);
  const { pipeline, dataSets } = grown;
  const changes = changesTo(random, grown, await warehouse.run(pipeline, dataSets[0]));
  const withDdl = await predict(pipeline, changes, true);
  const withoutDdl = await predict(pipeline, changes, false);

  const findings: Finding[] = [];
  const seen = changes.map(() => []);
  for (const data of dataSets) {
    const before = await warehouse.run(pipeline, data);
    for (const [at, change] of changes.entries()) {
      const source = pipeline.sources.find(({ name }) => name === change.table);
      const ofData = change.kind === "values" || change.kind === "rows";
      if (!ofData && data !== dataSets[0]) continue;
      for (let round = change.kind === "rows" ? 2 : 1; round > 0; round--) {
        const trial = {
          pipeline,
          data,
          change,
          changed: ofData ? mutate(random, source, data, change) : undefined,
        };
        const observed = await observe(warehouse, trial, before);
        if (!observed) continue;
        seen[at].push(observed);
        const found = [
          ...disagreements(trial, observed, withDdl.predictions[at], true),
          ...disagreements(trial, observed, withoutDdl.predictions[at], false),
        ];
        findings.push(...found.map((each) => ({ ...each, seed, trial })));
      }
    }
  }
  for (const [at, change] of changes.entries())
    precision?.add(pipeline, change, withDdl.predictions[at], seen[at]);
  return { ...grown, seed, findings, gaps: withDdl.gaps, trials: seen.flat().length };
}

/** The finding, shrunk, as text that a person can run. */
export async function explain(finding: Finding, warehouse: Warehouse) {
  const sourceDdl = finding.kind !== "missed without DDL";
  let { detail, table } = finding;
  const { tables } = await warehouse.run(finding.trial.pipeline, finding.trial.data);
  const { pipeline, data, change, changed } = await shrink(finding.trial, tables, async (trial) => {
    if (trial.pipeline.steps.length === 0) return false;
    const observed = await observe(warehouse, trial);
    const columns = observed?.before.tables.get(trial.change.table)?.columns;
    if (!columns || (trial.change.column && !columns.includes(trial.change.column))) return false;
    const { predictions } = await predict(trial.pipeline, [trial.change], sourceDdl);
    const same = disagreements(trial, observed, predictions[0], sourceDdl).find(
      ({ kind, deliberate }) => kind === finding.kind && !deliberate,
    );
    if (!same) return false;
    ({ detail, table } = same);
    return true;
  });
  const rows = pipeline.sources.map(({ name }) => insertRows(name, data[name]));
  return [
    `-- Seed ${finding.seed}, ${pipeline.dialect}: ${finding.kind} after \`impact ${assetOf(change)} --change ${change.kind}\``,
    `-- ${table}: ${detail}`,
    ...filesOf(pipeline).map(([, text]) => text),
    ...(changed ? ["-- Before:", ...rows, "-- After:", insertRows(change.table, changed[change.table])] : []),
  ].join("\n");
}
