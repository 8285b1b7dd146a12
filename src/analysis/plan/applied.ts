import { isWithin } from "../../graph/names.js";
import type { DatasetRecord } from "../../model/graph.js";
import type { History, RunRecord } from "../../model/history.js";
import { compareText } from "../../model/knowledge/collections.js";
import { errorCites, failureText } from "./failures.js";
import { type Difference, shiftsIn } from "./measures.js";
import { BASELINE_RUNS, endOf, runsSince, runsWriting, startOf } from "./runs.js";
import { schemaDifferences } from "./signs.js";
import type { ObservedChange, PlannedChange } from "./types.js";

/** How the schema shows each kind of change that it shows. */
const IN_SCHEMA: Partial<Record<PlannedChange["change"], string>> = {
  drop: "removed",
  rename: "removed",
  type: "retyped",
  add: "added",
};

/** When the change was made, if anything shows it. A time that is `given` outranks what is observed. */
export async function observeChange(
  history: History,
  planned: PlannedChange,
  record: DatasetRecord | undefined,
  { since, given }: { readonly since: string; readonly given?: string },
): Promise<ObservedChange> {
  const { status: _, ...change } = planned;
  const runs = record ? await runsWriting(history, record.id, since) : [];
  const good = runs.filter(({ state }) => state === "COMPLETE");
  const structural = IN_SCHEMA[change.change] !== undefined;
  const found = [
    ...(record ? await ownTraces(history, planned, record, good, since) : []),
    ...(structural ? await firstComplaint(history, planned, record, since) : []),
  ].sort((a, b) => compareText(a.at, b.at));
  const [first] = found;
  // New values may leave no trace. The dataset's next run is then the earliest that can have brought them.
  const next = structural || change.change === "late" ? undefined : good.find((run) => endOf(run) >= since);
  const appliedAt = given ?? first?.at;
  const evidence = found.filter(({ at }) => at === first?.at).map(({ text }) => text);
  if (appliedAt !== undefined) return { ...change, appliedAt, evidence };
  return { ...change, ...(next && { appliedAt: endOf(next), assumed: true }), evidence };
}

async function ownTraces(
  history: History,
  { change, column }: PlannedChange,
  record: DatasetRecord,
  good: readonly RunRecord[],
  since: string,
): Promise<Difference[]> {
  const concerns = (difference: Difference): boolean =>
    column === null || (difference.column !== undefined && isWithin(difference.column, column));
  if (change === "late") return [];
  if (column === null && change !== "type" && IN_SCHEMA[change]) {
    const { items } = await history.datasetVersions(record.id);
    const wanted = { drop: "DROP", rename: "RENAME" }[String(change)];
    return items
      .filter(({ createdAt, lifecycle }) => createdAt >= since && (!wanted || lifecycle === wanted))
      .map(({ createdAt, run }) => ({ text: `run ${run.id} made the ${change}`, at: createdAt }));
  }
  if (IN_SCHEMA[change]) {
    const differences = await schemaDifferences(history, record, since);
    return differences.filter((each) => each.schema === IN_SCHEMA[change] && concerns(each));
  }
  return good.flatMap((run, index) => {
    const earlier = good.slice(Math.max(0, index - BASELINE_RUNS), index);
    return endOf(run) < since ? [] : shiftsIn(record, run, earlier).filter(concerns);
  });
}

/** A job may trip over the change before any schema reports it. */
async function firstComplaint(
  history: History,
  change: PlannedChange,
  record: DatasetRecord | undefined,
  since: string,
): Promise<Difference[]> {
  const readers = record ? await runsSince(history, { reading: record.id, state: "FAIL" }, since) : [];
  const linked = new Set(readers.map(({ id }) => id));
  for (const run of await runsSince(history, { state: "FAIL" }, since)) {
    if (!errorCites(run, change, linked.has(run.id))) continue;
    const [previous] = await runsSince(history, { job: run.job }, since, 1);
    const complainedBefore = previous && previous.createdAt < since && errorCites(previous, change, true);
    if (!complainedBefore) return [{ text: `${run.job.name}: ${failureText(run)}`, at: startOf(run) }];
  }
  return [];
}
