import { believableTime, isFarFuture } from "../../model/clock.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import { digestText } from "../../model/knowledge/digest.js";
import type { Claim, ClaimedDataset } from "../../model/knowledge/fact.js";
import { nameIn, nameKey } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import type { Report, ReportedDataset, ReportedJob } from "../../model/run.js";

/** What one event adds to its run's claim. */
export interface Part extends Claim {
  readonly snapshot?: boolean;
}

/** An event, with all that can be worked out before the store is locked. */
export interface Arrival {
  readonly report: Omit<Report, "raw">;
  readonly id: string;
  /** The time that the event states. It is a part of the event's key, so a repeat is known whenever it comes. */
  readonly at: number;
  /** The time by which its run is ranked: `at`, unless that is in the future. */
  readonly happenedAt: number;
  /** Set if `at` is too far ahead to tell when it happened. It is then the time at which the event came. */
  readonly undatedUntil?: number;
  readonly text: string;
  readonly partId: string;
  readonly partText: string;
  /** Its free text has been hashed, and the hashes have yet to be salted. */
  readonly hasPrompts?: boolean;
}

export function arrivalOf({ raw, ...report }: Report, receivedAt = Date.now()): Arrival {
  const text = JSON.stringify(raw);
  const { job, run, inputs, outputs, environment, snapshot } = report;
  const at = Date.parse(report.time);
  const isUndated = isFarFuture(at, receivedAt);
  // A gap goes when its lineage is replaced. With no outputs there is none, and the gap would stay for ever.
  const gaps =
    isUndated && job && outputs.length > 0 ? [...(report.gaps ?? []), futureTimeGap(job)] : report.gaps;
  const part: Part = {
    type: "claim",
    job,
    ran: run !== undefined,
    inputs: inputs.map(claimed),
    outputs: outputs.map(claimed),
    ...{ environment, gaps, snapshot },
  };
  const partText = JSON.stringify(part);
  return {
    report,
    id: digestText(text),
    at,
    happenedAt: believableTime(at, receivedAt),
    undatedUntil: isUndated ? receivedAt : undefined,
    text,
    partId: digestText(partText),
    partText,
  };
}

function futureTimeGap({ name }: ReportedJob): Gap {
  return {
    code: "future-time",
    message: `An event of ${name} is dated in the future, so its lineage may be out of date, and it does not count as the latest run.`,
    fix: "Correct the clock or the eventTime of its producer, and run the job again.",
  };
}

function claimed({ measures, ...dataset }: ReportedDataset): ClaimedDataset {
  return measures?.partitions?.length ? { ...dataset, partitioned: true } : dataset;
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
