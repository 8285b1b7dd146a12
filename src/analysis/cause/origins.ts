import { lastPart } from "../../graph/names.js";
import type { Touch } from "../../model/activity.js";
import { KnockonError } from "../../model/errors.js";
import type { DatasetId } from "../../model/graph.js";
import type { History, RunRecord } from "../../model/history.js";
import { unique } from "../../model/knowledge/collections.js";
import type { Context } from "../context.js";
import type { Taint } from "./consumption.js";
import { successes } from "./episode.js";
import { overlap } from "./partitions.js";
import { writesTo } from "./writes.js";

export type Stored = Context & { readonly history: History };

export const EVERY_RUN = { limit: Number.MAX_SAFE_INTEGER };
const MOST_SUGGESTED = 5;

export interface BadData {
  readonly dataset?: DatasetId | undefined;
  readonly run?: string | undefined;
  readonly partition?: string | undefined;
  readonly datasetVersion?: string | undefined;
}

/** The datasets that a run may have written: those that go by the names of its outputs, in any environment. */
export function datasetsNamed({ graph }: Context, run: RunRecord): DatasetId[] {
  const ids: DatasetId[] = [];
  for (const part of unique(run.outputs.map(({ name }) => lastPart(name))))
    ids.push(...graph.datasetsEndingIn(part).map(({ id }) => id));
  return unique(ids);
}

/** The writes that a run, a partition or a version stands for. */
export async function originsOf(context: Stored, bad: BadData): Promise<Taint[]> {
  const { dataset, run, partition, datasetVersion } = bad;
  const datasets = run === undefined ? [] : await outputsOfRun(context, run);
  if (run === undefined && (dataset === undefined || (partition ?? datasetVersion) === undefined)) {
    const fix = "Give a run, or a dataset with a partition or a version.";
    throw new KnockonError("bad-option", "It is not clear which data is bad.", fix);
  }
  const taints: Taint[] = [];
  for (const id of dataset === undefined ? datasets : [dataset])
    taints.push(...(await taintsIn(context, id, bad)));
  if (taints.length > 0) return taints;
  throw await nothingFound(context, bad);
}

async function outputsOfRun(context: Stored, id: string): Promise<DatasetId[]> {
  const { history } = context;
  const run = await history.run(id);
  if (!run)
    throw new KnockonError("unknown-run", `There is no run "${id}".`, "List the runs with `knockon runs`.");
  const ids: DatasetId[] = [];
  for (const each of await family(history, run)) ids.push(...datasetsNamed(context, each));
  // A run that fails early lists no outputs, but its job has them.
  const usual = (await history.jobsNamed([run.job])).flatMap((job) => job.outputs);
  return unique([...ids, ...usual]);
}

/** A scheduler's run writes nothing itself: its tasks do. */
async function family(history: History, run: RunRecord): Promise<RunRecord[]> {
  const runs = new Map([[run.id, run]]);
  for (const { id } of runs.values())
    for (const child of (await history.runs({ parentRunId: id, ...EVERY_RUN })).items)
      runs.set(child.id, child);
  return [...runs.values()];
}

function isOf(partition: string, { run, data }: Touch): boolean {
  if (data.partitions?.length) return overlap([partition], data.partitions) === "yes";
  const day = /\d{4}-\d\d-\d\d(?:T[\d:]+)?$/.exec(partition)?.[0];
  return day !== undefined && (run.nominalStart?.startsWith(day) ?? false);
}

async function taintsIn({ history }: Stored, dataset: DatasetId, bad: BadData): Promise<Taint[]> {
  const { run, partition, datasetVersion: version } = bad;
  const writes = await writesTo(history, dataset, EVERY_RUN);
  const record = run === undefined ? undefined : await history.run(run);
  const runs = new Set((record ? await family(history, record) : []).map(({ id }) => id));
  const found = (record ? writes.filter((write) => runs.has(write.run.id)) : successes(writes)).filter(
    (write) =>
      (partition === undefined || isOf(partition, write)) &&
      (version === undefined || write.data.version === version),
  );
  const everyRead = partition !== undefined && run === undefined && version === undefined;
  const taints = found.map((write, index): Taint => {
    const own = write.data.partitions;
    const matching =
      partition === undefined ? own : own?.filter((each) => overlap([partition], [each]) === "yes");
    // Of a whole day that a run wrote, only the hour in question is bad.
    const partitions = partition?.includes("=") && own ? [partition] : matching;
    return { dataset, write, partitions, version: write.data.version, everyRead: everyRead && index === 0 };
  });
  if (taints.length > 0 || record) return taints;
  const isRead = (await history.readsOf(dataset, EVERY_RUN)).some(
    ({ data }) =>
      (partition === undefined || overlap([partition], data.partitions) === "yes") &&
      (version === undefined || data.version === version),
  );
  return isRead ? [{ dataset, partitions: partition === undefined ? undefined : [partition], version }] : [];
}

async function nothingFound({ graph, history }: Stored, bad: BadData): Promise<KnockonError> {
  const { dataset, run, partition, datasetVersion } = bad;
  const name = dataset === undefined ? "any dataset" : graph.dataset(dataset).name;
  const part =
    partition === undefined
      ? datasetVersion === undefined
        ? ""
        : `version ${datasetVersion} of `
      : `partition ${partition} of `;
  if (run !== undefined || dataset === undefined) {
    const fix = `\`knockon runs --run ${run}\` shows what it wrote.`;
    return new KnockonError("nothing-written", `The run ${run} did not write ${part}${name}.`, fix);
  }
  const recent = { limit: MOST_SUGGESTED };
  const touches = [
    ...(await history.readsOf(dataset, recent)),
    ...(await writesTo(history, dataset, recent)),
  ];
  const known = unique(
    touches.flatMap(({ data }) => (partition === undefined ? data.version : data.partitions) ?? []),
  );
  const fix =
    known.length > 0
      ? `The latest are: ${known.slice(-MOST_SUGGESTED).join(", ")}.`
      : `Its runs report none. Use --run with an id from \`knockon runs ${name}\`.`;
  return new KnockonError(
    partition === undefined ? "unknown-version" : "unknown-partition",
    `No run wrote or read ${part}${name}.`,
    fix,
  );
}
