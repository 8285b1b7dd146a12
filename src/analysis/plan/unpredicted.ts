import { isWithin } from "../../graph/names.js";
import type { QualifiedName } from "../../model/dataset.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import type { RunRecord } from "../../model/history.js";
import { uniqueBy } from "../../model/knowledge/collections.js";
import { failureText, hasOtherCause } from "./failures.js";
import { findDataset } from "./names.js";
import type { Observing } from "./plan.js";
import { runsSince } from "./runs.js";
import type { Signs } from "./signs.js";

/** A dataset or, for a job that writes none, the job. */
export type Suspect = { readonly record: DatasetRecord } | { readonly job: QualifiedName };

export function suspectKey(suspect: Suspect): string | DatasetId {
  return "record" in suspect ? suspect.record.id : JSON.stringify(suspect.job);
}

/** Whatever reads this dataset: by today's lineage, or in a run since `since`, even one that failed. */
export async function suspectsBelow(context: Observing, id: DatasetId, since: string): Promise<Suspect[]> {
  const { graph, history } = context;
  const outputs = graph.readers(id).map(({ output }) => output);
  const suspects: Suspect[] = outputs.map((output) => ({ record: graph.dataset(output) }));
  const runs = await runsSince(history, { reading: id }, since);
  for (const run of uniqueBy(runs, ({ jobVersion }) => jobVersion)) {
    suspects.push(...(await suspectsOf(context, run)));
  }
  return uniqueBy(suspects, suspectKey).filter((each) => !("record" in each && each.record.kind === "test"));
}

export async function suspectsOf(context: Observing, run: RunRecord): Promise<Suspect[]> {
  const { graph, history } = context;
  const records: DatasetRecord[] = [];
  for (const { namespace, name } of run.outputs) {
    const record = findDataset(context, { namespace, dataset: name, environment: run.environment });
    if (record) records.push(record);
  }
  if (run.outputs.length === 0) {
    const [job] = await history.jobsNamed([run.job]);
    records.push(...(job?.outputs ?? []).map((id) => graph.dataset(id)));
  }
  return records.length > 0 ? records.map((record) => ({ record })) : [{ job: run.job }];
}

export interface Trouble {
  /** New, and tied to the change. */
  readonly tied: string[];
  readonly unexplained: string[];
  readonly earlier: string[];
}

export interface Ties {
  /** The plan knew its lineage and judged it unaffected, so that timing alone does not outweigh that. */
  readonly cleared: boolean;
  /** The columns that changed upstream. */
  readonly columns: readonly string[];
  readonly namesChange: (run: RunRecord) => boolean;
}

/** Sorts the trouble of something that reads what the change reached, and that the plan did not list. */
export function troubleIn(signs: Signs, { cleared, columns, namesChange }: Ties): Trouble {
  const { failure, earlierFailure, before, differences, stillFailing } = signs;
  const trouble: Trouble = { tied: [], unexplained: [], earlier: [...stillFailing] };
  if (failure) {
    const named = namesChange(failure) && !(earlierFailure && namesChange(earlierFailure));
    // A job that never worked, and says why in other words, has faults of its own.
    const timely = !cleared && !hasOtherCause(failure) && (before.length > 0 || !failure.error);
    if (earlierFailure && !named) trouble.earlier.push(`before the change, ${failureText(earlierFailure)}`);
    else (named || timely ? trouble.tied : trouble.unexplained).push(failureText(failure));
  }
  for (const { text, column, schema } of differences) {
    const named = column !== undefined && columns.some((each) => isWithin(column, each));
    if (named || (!cleared && !schema)) trouble.tied.push(text);
    // Schemas change for their owners' reasons, and that is no trouble.
    else if (!schema) trouble.unexplained.push(text);
  }
  return trouble;
}
