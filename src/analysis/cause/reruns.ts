import type { Touch } from "../../model/activity.js";
import type { DatasetId } from "../../model/graph.js";
import { compareText, ensure, unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { Context } from "../context.js";
import { impactOf } from "../impact/impact.js";
import type { Affected } from "../impact/types.js";
import { consumption, type Taint } from "./consumption.js";
import { endOf, iso, startOf } from "./episode.js";
import { Ledger } from "./ledger.js";
import type { Stored } from "./origins.js";
import type { Rerun, Reruns, Slice } from "./types.js";

type Fate = "changes" | "blocked" | "possible";

interface Consumer {
  readonly touch: Touch;
  readonly read: Map<DatasetId, Slice>;
  readonly wrote: Taint[];
  /** The ids of the runs whose bad output it read. */
  readonly after: Set<string>;
  certain: boolean;
  reason: string;
}

/** Follows bad data from run to run, by the versions, partitions and times that they report. */
export async function rerunsOf(context: Stored, origins: readonly Taint[]): Promise<Reruns> {
  const ledger = new Ledger(context, origins);
  const consumers = new Map<string, Consumer>();
  const queue = origins.map((taint) => ({ taint, certain: true }));
  const followed = new Set(origins.map(({ write }) => write?.run.id));
  const assumed = new Set<DatasetId>();

  for (const { taint, certain } of queue) {
    const replacement = await ledger.replacementOf(taint);
    if (replacement?.assumed) assumed.add(taint.dataset);
    for (const touch of await ledger.readsOf(taint.dataset)) {
      const { run } = touch;
      const found =
        !followed.has(run.id) &&
        run.id !== taint.write?.run.id &&
        consumption(taint, touch, replacement?.at, await ledger.writesOf(taint.dataset));
      if (!found) continue;
      const isSure = certain && found.certain;
      const known = consumers.get(run.id);
      const consumer = ensure(consumers, run.id, () => ({
        touch,
        read: new Map(),
        wrote: [],
        after: new Set<string>(),
        certain: false,
        reason: "",
      }));
      consumer.read.set(taint.dataset, sliceOf(context, taint.dataset, touch.data));
      if (taint.write) consumer.after.add(taint.write.run.id);
      if (known && (known.certain || !isSure)) continue;
      const doubt = certain ? "" : " The run that wrote it may not have been affected.";
      Object.assign(consumer, { certain: isSure, reason: found.reason + doubt });
      if (!known) consumer.wrote.push(...(await ledger.outputsOf(run)));
      if (run.state === "COMPLETE" || run.state === "RUNNING")
        queue.push(...consumer.wrote.map((each) => ({ taint: each, certain: isSure })));
    }
  }

  const runs: Rerun[] = [];
  const steps = new Map<string, number>();
  const reached = new Map<DatasetId, Fate>();
  const inTime = [...consumers.values()].sort((a, b) => endOf(a.touch) - endOf(b.touch));
  const stepOf = ({ touch, after }: Consumer): number =>
    ensure(steps, touch.run.id, () => {
      // Runs that overlap in time may each seem to have read the other.
      steps.set(touch.run.id, 0);
      return 1 + Math.max(0, ...[...after].flatMap((id) => consumers.get(id) ?? []).map(stepOf));
    });
  for (const consumer of inTime) {
    const { touch, read, wrote, certain, reason } = consumer;
    const replacements = await Promise.all(wrote.map((taint) => ledger.replacementOf(taint)));
    const failed = touch.run.state === "FAIL" || touch.run.state === "ABORT";
    const fate = certain ? (failed ? "blocked" : "changes") : "possible";
    for (const { dataset } of wrote)
      if (fate === "changes" || !reached.has(dataset)) reached.set(dataset, fate);
    runs.push({
      step: stepOf(consumer),
      runId: touch.run.id,
      job: touch.run.job,
      state: touch.run.state,
      at: iso(startOf(touch)),
      read: [...read.values()],
      wrote: wrote.map((taint) => sliceOf(context, taint.dataset, taint)),
      certainty: certain ? "exact" : "possible",
      reason,
      replaced: wrote.length > 0 && replacements.every(Boolean),
    });
  }
  runs.sort((a, b) => a.step - b.step || compareText(a.at, b.at) || compareText(a.job.name, b.job.name));
  const { affected, gaps } = await affectedBy(context, ledger, origins, reached);
  const sources: Reruns["origins"] = [];
  for (const taint of origins) {
    const { write, dataset } = taint;
    const replaced = (await ledger.replacementOf(taint)) !== undefined;
    sources.push(
      withoutBlanks({
        ...sliceOf(context, dataset, taint),
        runId: write?.run.id,
        at: write && iso(endOf(write)),
        replaced,
      }),
    );
  }
  return {
    origins: sources,
    runs,
    affected,
    gaps: [...assumptionGaps(context, assumed), ...gaps],
  };
}

function sliceOf(
  { graph }: Context,
  id: DatasetId,
  { partitions = [], version }: Pick<Touch["data"], "partitions" | "version">,
): Slice {
  const { namespace, name: dataset } = graph.dataset(id);
  return withoutBlanks({ namespace, dataset, partitions: [...partitions], version });
}

/** What runs were seen to write, and what lineage leads to from there with no run to confirm or clear it. */
async function affectedBy(
  context: Stored,
  ledger: Ledger,
  origins: readonly Taint[],
  reached: ReadonlyMap<DatasetId, Fate>,
): Promise<{ affected: Affected[]; gaps: Gap[] }> {
  const { graph, history } = context;
  const sources = unique(origins.map(({ dataset }) => dataset));
  const impact = await impactOf(
    context,
    sources.map((dataset) => ({ dataset, column: null, kind: "values" })),
  );
  const touched = new Set([...sources, ...reached.keys()]);
  const unseen = new Set<DatasetId>();
  for (const id of touched) {
    const outputs = unique(graph.readers(id).map(({ output }) => output)).filter(
      (output) => !touched.has(output),
    );
    const readers = new Set((await history.readsOf(id, { limit: 1000 })).map(({ run }) => run.job.name));
    for (const output of outputs) {
      if (!unseen.has(id) && (await ledger.writesOf(output)).some(({ run }) => readers.has(run.job.name)))
        continue;
      touched.add(output);
      unseen.add(output);
    }
  }
  const keyOf = (namespace: string, name: string): string => JSON.stringify([namespace, name]);
  const ids = new Map(
    [...touched].map((id) => [keyOf(graph.dataset(id).namespace, graph.dataset(id).name), id]),
  );
  const affected = impact.affected.flatMap(({ wouldBe: _, ...consumer }): Affected[] => {
    const id = ids.get(keyOf(consumer.namespace, consumer.dataset));
    if (id === undefined) return [];
    const fate = reached.get(id);
    if (fate === "changes")
      return [{ ...consumer, effect: fate, reason: "A run that read the bad data wrote it" }];
    if (fate === "blocked")
      return [{ ...consumer, effect: fate, reason: "Its job failed after reading the bad data" }];
    const reason = unseen.has(id)
      ? "It is downstream, and no run shows when it read"
      : "A run that may have read the bad data wrote it";
    return [{ ...consumer, effect: "possible", wouldBe: "changes", reason }];
  });
  const names = [...unseen]
    .map((id) => graph.dataset(id))
    .filter(({ kind }) => kind !== "test")
    .map(({ name }) => name);
  const gap = {
    code: "no-run-evidence",
    message: `No run shows whether the bad data reached ${names.slice(0, 10).join(", ")}${names.length > 10 ? " and more" : ""}.`,
    fix: "Refresh them after the reruns, or have their jobs send OpenLineage events.",
  };
  return { affected, gaps: [...(names.length > 0 ? [gap] : []), ...impact.gaps] };
}

function assumptionGaps({ graph }: Context, datasets: ReadonlySet<DatasetId>): Gap[] {
  return [...datasets].map((id) => ({
    code: "assumed-overwrite",
    message: `The next run to write ${graph.dataset(id).name} was taken to replace the bad data. If it appends, later runs read that data too.`,
    fix: "Have the job report its partitions, its SQL or a lifecycleStateChange facet.",
    dataset: graph.dataset(id).name,
  }));
}
