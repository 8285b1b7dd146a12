import type { DatasetId } from "../../model/graph.js";
import type { History, RunFilter, RunRecord } from "../../model/history.js";
import { compareText, uniqueBy } from "../../model/knowledge/collections.js";

const RUNS_AT_ONCE = 200;

/** How many runs from before a change say what is usual. */
export const BASELINE_RUNS = 10;

export function startOf(run: RunRecord): string {
  return run.startedAt ?? run.createdAt;
}

export function endOf(run: RunRecord): string {
  return run.endedAt ?? run.updatedAt;
}

/** Oldest first: those that began at or after `since`, and the last `earlier` before them. */
export async function runsSince(
  history: History,
  filter: RunFilter,
  since: string,
  earlier = 0,
): Promise<RunRecord[]> {
  const runs: RunRecord[] = [];
  let older = 0;
  for (let offset = 0; ; offset += RUNS_AT_ONCE) {
    const { items } = await history.runs({ ...filter, offset, limit: RUNS_AT_ONCE });
    for (const run of items) {
      if (run.createdAt < since && ++older > earlier) return runs.reverse();
      runs.push(run);
    }
    if (items.length < RUNS_AT_ONCE) return runs.reverse();
  }
}

/** Oldest first. A run that fails early may list no output, and still belongs to its job's dataset. */
export async function runsWriting(history: History, id: DatasetId, since: string): Promise<RunRecord[]> {
  const runs = await runsSince(history, { writing: id }, since, BASELINE_RUNS);
  const from = [since, runs[0]?.createdAt ?? since].sort(compareText)[0] ?? since;
  for (const { job } of uniqueBy(runs, (run) => JSON.stringify(run.job))) {
    const failed = await runsSince(history, { job, state: "FAIL" }, from);
    runs.push(...failed.filter(({ outputs }) => outputs.length === 0));
  }
  return runs.sort((a, b) => compareText(startOf(a), startOf(b)));
}
