import type { DatasetStatus, QualityResult, RunRecord, RunState } from "../model/history.js";
import type { Freshness } from "../model/run.js";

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
  readonly schemaVersion?: number;
}

const WORST_FIRST = ["fail", "error", "warn", "pass", "skip"] as const;

export function summariseStatus(status: DatasetStatus): Status {
  const { lastRun, lastSuccess, quality, freshness, schemaVersion } = status;
  const result = WORST_FIRST.find((outcome) => quality.some((test) => test.status === outcome));
  const passed = quality.filter((test) => test.status === "pass").length;
  const failing = quality.filter((test) => test.status !== "pass" && test.status !== "skip");
  return {
    ...(lastRun && { lastRun: briefOf(lastRun) }),
    ...(lastSuccess && { lastSuccess: briefOf(lastSuccess) }),
    ...(result && { quality: { result, passed, total: quality.length, failing } }),
    ...(freshness && { freshness }),
    ...(schemaVersion !== undefined && { schemaVersion }),
  };
}

function briefOf({ id, state, endedAt, updatedAt }: RunRecord): RunBrief {
  return { id, state, at: endedAt ?? updatedAt };
}
