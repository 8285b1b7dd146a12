import type { DatasetRecord } from "../../model/graph.js";
import type { History, QualityResult, RunRecord } from "../../model/history.js";
import { compareText, groupBy } from "../../model/knowledge/collections.js";
import { type Difference, shiftsIn } from "./measures.js";
import { BASELINE_RUNS, endOf, startOf } from "./runs.js";

const ALL = { limit: Number.MAX_SAFE_INTEGER };
/** A job that failed this recently may well fail again by itself. */
const RECENT_RUNS = 3;

/** How a dataset fared when a change first reached it. Later trouble has had time to find other causes. */
export interface Signs {
  /** The finished runs from before, oldest first. */
  readonly before: readonly RunRecord[];
  /** The finished runs up to the first that came after all of its inputs had changed. */
  readonly after: readonly RunRecord[];
  readonly failure?: RunRecord;
  /** A recent failure from before the change. */
  readonly earlierFailure?: RunRecord;
  readonly differences: readonly Difference[];
  /** Tests that failed before, and still do. */
  readonly stillFailing: readonly string[];
}

/** `reached` has a time for each input that the change has altered. A job that writes nothing has no `record`. */
export async function signsOf(
  history: History,
  record: DatasetRecord | undefined,
  runs: readonly RunRecord[],
  reached: readonly string[],
): Promise<Signs> {
  const times = reached.toSorted(compareText);
  const [from = "", last = ""] = [times[0], times.at(-1)];
  const finished = runs.filter(({ state }) => state === "COMPLETE" || state === "FAIL");
  const before = finished.filter((run) => endOf(run) < from).slice(-BASELINE_RUNS);
  // A run that was under way shows nothing by succeeding, but the change may have failed it.
  const since = finished.filter((run) => (run.state === "FAIL" ? endOf(run) : startOf(run)) >= from);
  const closing = since.findIndex((run) => startOf(run) >= last);
  const after = closing < 0 ? since : since.slice(0, closing + 1);
  const signs = {
    before,
    after,
    failure: after.find(isFailure),
    earlierFailure: before.slice(-RECENT_RUNS).findLast(isFailure),
  };
  if (!record) return { ...signs, differences: [], stillFailing: [] };

  const built = after.filter((run) => !isFailure(run));
  const good = before.filter((run) => !isFailure(run));
  const final = built.at(-1);
  const tests = await testsAround(history, record, from, final ? startOf(final) : from);
  // A schema may be reported some time after the run that made it, but not after the next.
  const next = since[after.length];
  const schemas = await schemaDifferences(history, record, from, next && startOf(next));
  const shifts = built.flatMap((run) => shiftsIn(record, run, good));
  return { ...signs, differences: [...schemas, ...shifts, ...tests.fresh], stillFailing: tests.old };
}

function isFailure({ state }: RunRecord): boolean {
  return state === "FAIL";
}

/** Oldest first. */
export async function schemaDifferences(
  history: History,
  { id }: DatasetRecord,
  from: string,
  until?: string,
): Promise<Difference[]> {
  return (await history.observedSchemas(id))
    .filter(({ since }) => since >= from && (until === undefined || since < until))
    .flatMap(({ since, differences }) =>
      differences.map(({ column, change, before, after }) => {
        const what = change === "retyped" ? `went from ${before} to ${after}` : `was ${change}`;
        return {
          text: `${column} ${what} in the schema observed at ${since}`,
          column,
          schema: change,
          at: since,
        };
      }),
    );
}

async function testsAround(
  history: History,
  { id }: DatasetRecord,
  from: string,
  rebuilt: string,
): Promise<{ fresh: Difference[]; old: string[] }> {
  const fails = (result: QualityResult): boolean => result.status !== "pass";
  const results = (await history.qualityResults(id, ALL)).items.filter(({ status }) => status !== "skip");
  const fresh: Difference[] = [];
  const old: string[] = [];
  for (const newestFirst of groupBy(results, ({ name, column }) => JSON.stringify([name, column])).values()) {
    const earlier = newestFirst.filter(({ at }) => at < from).slice(0, RECENT_RUNS);
    const first = newestFirst.findLast(({ at }) => at >= rebuilt);
    if (!first || !fails(first) || earlier.length === 0) continue;
    const { name, column, at } = first;
    if (earlier.some(fails)) old.push(`test ${name} failed before the change too`);
    else fresh.push({ text: `test ${name} passed before, and failed at ${at}`, column, at });
  }
  return { fresh, old };
}
