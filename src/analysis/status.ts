import type { DatasetRecord } from "../model/graph.js";
import type { DatasetStatus, QualityResult, RunRecord, RunState } from "../model/history.js";
import type { Writable } from "../model/knowledge/collections.js";
import type { Freshness } from "../model/run.js";
import { freshnessPromise } from "./contracts/timeliness.js";

export interface RunBrief {
  readonly id: string;
  readonly state: RunState;
  /** When it ended, or was last heard of. */
  readonly at: string;
}

/** How a dataset is doing. Whatever no source has reported is absent. */
export interface Status {
  readonly lastRun?: RunBrief;
  readonly lastSuccess?: RunBrief;
  readonly quality?: {
    /** The worst among the latest results of its tests. */
    readonly result: QualityResult["status"];
    readonly passed: number;
    readonly total: number;
    readonly failing: QualityResult[];
  };
  readonly freshness?: Freshness & { readonly at: string };
  /** It is known to be past its freshness promise, however well its last run went. */
  readonly overdue?: true;
  readonly schemaVersion?: number;
}

const WORST_FIRST = ["fail", "error", "warn", "pass", "skip"] as const;

export function summariseStatus(status: DatasetStatus): Status {
  const { lastRun, lastSuccess, quality, freshness, schemaVersion } = status;
  const summary: Writable<Status> = {};
  if (lastRun) summary.lastRun = briefOf(lastRun);
  if (lastSuccess) summary.lastSuccess = briefOf(lastSuccess);
  const result = WORST_FIRST.find((outcome) => quality.some((test) => test.status === outcome));
  if (result) {
    const passed = quality.filter((test) => test.status === "pass").length;
    const failing = quality.filter((test) => test.status !== "pass" && test.status !== "skip");
    summary.quality = { result, passed, total: quality.length, failing };
  }
  if (freshness) summary.freshness = freshness;
  if (schemaVersion !== undefined) summary.schemaVersion = schemaVersion;
  return summary;
}

/** The summary, held against the dataset's freshness promise at this time. */
export function judgeStatus(
  status: DatasetStatus,
  dataset: Pick<DatasetRecord, "kind" | "freshWithinSeconds">,
  now: string | undefined,
): Status {
  const limit = dataset.freshWithinSeconds;
  const isOverdue =
    limit !== undefined &&
    now !== undefined &&
    freshnessPromise(limit, dataset, status, now).outcome === "broken";
  return isOverdue ? { ...summariseStatus(status), overdue: true } : summariseStatus(status);
}

function briefOf({ id, state, endedAt, updatedAt }: RunRecord): RunBrief {
  return { id, state, at: endedAt ?? updatedAt };
}
