import { rootOf } from "../../graph/names.js";
import type { DatasetRecord } from "../../model/graph.js";
import type { ColumnDifference, RunRecord } from "../../model/history.js";

/** Something that is not as it was before the change. */
export interface Difference {
  readonly text: string;
  readonly column?: string;
  readonly at: string;
  /** For a difference between schemas, its kind. */
  readonly schema?: ColumnDifference["change"];
}

const LEAST_BASELINE = 3;
/** With a shorter baseline, only a move of this share counts. */
const LARGE_MOVE = 0.2;
/** A value may stray from the earlier range by this many of the largest earlier steps. */
const STEPS_ALLOWED = 3;
const COLUMN_METRICS = ["nullCount", "distinctCount", "count", "sum", "min", "max"];

interface Measure {
  readonly value: number;
  readonly column?: string;
}

/** The row counts and column metrics that `run` left far from what the `earlier` runs did. */
export function shiftsIn(record: DatasetRecord, run: RunRecord, earlier: readonly RunRecord[]): Difference[] {
  const baseline = earlier.map((each) => measuresOf(record, each));
  return [...measuresOf(record, run)].flatMap(([name, { value, column }]) => {
    const series = baseline.flatMap((measures) => measures.get(name)?.value ?? []);
    if (!isShift(series, value)) return [];
    const text = `${name} went from ${series.at(-1)} to ${value} in run ${run.id}`;
    return { text, at: run.endedAt ?? run.updatedAt, ...(column !== undefined && { column }) };
  });
}

function isShift(series: readonly number[], value: number): boolean {
  const last = series.at(-1);
  if (last === undefined) return false;
  const steps = series.slice(1).map((each, index) => Math.abs(each - (series[index] ?? each)));
  const least = series.length < LEAST_BASELINE ? Math.abs(last) * LARGE_MOVE : 0;
  const slack = Math.max(least, STEPS_ALLOWED * Math.max(0, ...steps));
  return value < Math.min(...series) - slack || value > Math.max(...series) + slack;
}

function measuresOf(record: DatasetRecord, run: RunRecord): Map<string, Measure> {
  const names = [record, ...record.aliases].map(({ name }) => name.toLowerCase());
  const { rows, metrics } = run.outputs.find(({ name }) => names.includes(name.toLowerCase())) ?? {};
  const measures = new Map<string, Measure>();
  const add = (name: string, value: unknown, column?: string): void => {
    if (typeof value === "number") measures.set(name, { value, column });
  };
  add("rows written", rows);
  add("row count", metrics?.rowCount);
  for (const [column, values] of Object.entries(Object(metrics?.columnMetrics))) {
    for (const metric of COLUMN_METRICS)
      add(`${metric} of ${column}`, Object(values)[metric], rootOf(column));
  }
  return measures;
}
