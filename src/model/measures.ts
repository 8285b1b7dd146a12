import { parseDuration } from "./duration.js";

export type MeasureUnit = "share" | "count" | "seconds";

/** What `health` measures, in the order in which it is told. */
export const MEASURES = {
  "critical-lineage": { unit: "share", title: "Critical assets traced by column to source" },
  "asset-coverage": { unit: "share", title: "Assets with lineage" },
  "column-coverage": { unit: "share", title: "Columns with exact lineage" },
  "run-coverage": { unit: "share", title: "Assets confirmed by a run" },
  "unowned-critical": { unit: "count", title: "Critical assets with no owner" },
  orphans: { unit: "count", title: "Orphans" },
  unidentified: { unit: "count", title: "Unidentified datasets" },
  "split-identities": { unit: "count", title: "Likely split identities" },
  cycles: { unit: "count", title: "Cycles" },
  drift: { unit: "count", title: "Drift between code and runs" },
  "metric-conflicts": { unit: "count", title: "Metrics with two definitions" },
  "declared-edges": { unit: "count", title: "Edges declared by hand" },
  "reviewed-edges": { unit: "share", title: "Inferred edges reviewed" },
  "collection-lag": { unit: "seconds", title: "Collection lag, 95th percentile" },
  "silent-sources": { unit: "count", title: "Silent sources" },
  "stale-sources": { unit: "count", title: "Datasets past their freshness promise" },
  "refused-events": { unit: "count", title: "Refused events" },
  "unended-runs": { unit: "count", title: "Runs that never ended" },
  "lineage-defects": { unit: "count", title: "Consumers that lineage missed" },
  "time-to-impact": { unit: "seconds", title: "Incident start to impact list, median" },
  "caught-before-merge": { unit: "share", title: "Breaking changes caught before merge" },
} as const satisfies Record<string, { unit: MeasureUnit; title: string }>;

export type MeasureName = keyof typeof MEASURES;
export const MEASURE_NAMES = Object.keys(MEASURES) as MeasureName[];

export const THRESHOLD_EXAMPLES: Record<MeasureUnit, string> = {
  share: "a percentage such as 95%",
  count: "a whole number such as 0",
  seconds: "a duration such as 15m",
};

/** A share needs its percent sign, since 1 could be all or a hundredth. */
export function parseThreshold(measure: MeasureName, text: string): number | undefined {
  const { unit } = MEASURES[measure];
  if (unit === "seconds") return parseDuration(text);
  if (unit === "count") return /^\d{1,15}$/.test(text) ? Number(text) : undefined;
  const percent = Number(/^(\d+(?:\.\d+)?) ?%$/.exec(text)?.[1]);
  return percent <= 100 ? percent / 100 : undefined;
}
