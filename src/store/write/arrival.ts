import { withoutBlanks } from "../../model/knowledge/collections.js";
import { digestText } from "../../model/knowledge/digest.js";
import type { Claim, ClaimedDataset } from "../../model/knowledge/fact.js";
import { nameIn, nameKey } from "../../model/knowledge/names.js";
import type { Report, ReportedDataset, ReportedJob } from "../../model/run.js";

/** What one event adds to its run's claim. */
export interface Part extends Claim {
  readonly snapshot?: boolean;
}

/** An event, with all that can be worked out before the store is locked. */
export interface Arrival {
  readonly report: Omit<Report, "raw">;
  readonly id: string;
  readonly at: number;
  readonly text: string;
  readonly partId: string;
  readonly partText: string;
}

export function arrivalOf({ raw, ...report }: Report): Arrival {
  const text = JSON.stringify(raw);
  const { job, run, inputs, outputs, environment, gaps, snapshot } = report;
  const part: Part = {
    type: "claim",
    job: job && withoutDates(job),
    ran: run !== undefined,
    inputs: inputs.map(claimed),
    outputs: outputs.map(claimed),
    ...{ environment, gaps, snapshot },
  };
  const partText = JSON.stringify(part);
  return {
    report,
    id: digestText(text),
    at: Date.parse(report.time),
    text,
    partId: digestText(partText),
    partText,
  };
}

function claimed({ measures, ...dataset }: ReportedDataset): ClaimedDataset {
  return measures?.partitions?.length ? { ...dataset, partitioned: true } : dataset;
}

const DATE_LITERAL = /'\d{4}-?[01]\d-?[0-3]\d(?:[T ][\d:.+Z -]*)?'/g;

/** Schedulers write each run's date into its SQL. Without it, all those runs make one claim. */
function withoutDates(job: ReportedJob): ReportedJob {
  return job.sql ? { ...job, sql: { ...job.sql, text: job.sql.text.replace(DATE_LITERAL, "'?'") } } : job;
}

/** A run's events add up: datasets accumulate, and what a later one says of the same thing replaces the earlier. */
export function claimOf(parts: readonly Part[]): Claim {
  let claim: Claim = { type: "claim", ran: false, inputs: [], outputs: [] };
  for (const { snapshot, ...part } of parts) {
    claim = withoutBlanks({
      ...claim,
      ...part,
      job: part.job && { ...claim.job, ...part.job },
      inputs: accumulated(snapshot ? [] : claim.inputs, part.inputs),
      outputs: accumulated(snapshot ? [] : claim.outputs, part.outputs),
    });
  }
  return claim;
}

function accumulated(earlier: readonly ClaimedDataset[], later: readonly ClaimedDataset[]): ClaimedDataset[] {
  const merged = new Map<string, ClaimedDataset>();
  for (const dataset of [...earlier, ...later]) {
    const key = nameKey(nameIn(dataset));
    const known = merged.get(key);
    const symlinks = [...(known?.symlinks ?? []), ...(dataset.symlinks ?? [])];
    const partial = dataset.columns ? dataset.partial : known?.partial;
    const distinctLinks = [...new Map(symlinks.map((link) => [nameKey(link), link])).values()];
    merged.set(key, withoutBlanks({ ...known, ...dataset, partial, symlinks: distinctLinks }));
  }
  return [...merged.values()];
}
