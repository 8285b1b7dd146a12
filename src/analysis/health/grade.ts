import type { Tier } from "../../model/dataset.js";
import { groupBy, withoutBlanks } from "../../model/knowledge/collections.js";
import { MEASURES, type MeasureName } from "../../model/measures.js";
import { quantile } from "./collection.js";
import type { Mark } from "./estate.js";
import type { Measure } from "./types.js";

export type Thresholds = ReadonlyMap<MeasureName, number>;

const TIER_WEIGHTS: Record<Tier, number> = { critical: 10, important: 3, informational: 1 };
const WEIGHTED: readonly MeasureName[] = ["asset-coverage", "column-coverage", "run-coverage"];

export function grade(
  names: readonly MeasureName[],
  marks: readonly Mark[],
  thresholds: Thresholds,
): Measure[] {
  const byMeasure = groupBy(marks, ({ measure }) => measure);
  return names.map((name) => {
    const measured = measure(name, byMeasure.get(name) ?? []);
    const { value, unit } = measured;
    const threshold = thresholds.get(name);
    if (threshold === undefined) return measured;
    // What could not be measured has not met its threshold: a typo in a tier's rule must not turn CI green.
    const failed = value === null || (unit === "share" ? value < threshold : value > threshold);
    return { ...measured, threshold, failed };
  });
}

function measure(name: MeasureName, marks: readonly Mark[]): Measure {
  const heading = { name, ...MEASURES[name] };
  const sum = (amount: (mark: Mark) => number): number =>
    marks.reduce((total, mark) => total + amount(mark), 0);
  const part = sum((mark) => mark.part);
  if (heading.unit === "count") return { ...heading, value: part };
  if (heading.unit === "seconds")
    return {
      ...heading,
      value:
        quantile(
          marks.map((mark) => mark.part),
          0.5,
        ) ?? null,
    };
  const whole = sum((mark) => mark.whole ?? 0);
  const weight = ({ asset }: Mark): number =>
    asset && WEIGHTED.includes(name) ? TIER_WEIGHTS[asset.tier] : 1;
  const value =
    whole === 0
      ? null
      : sum((mark) => weight(mark) * mark.part) / sum((mark) => weight(mark) * (mark.whole ?? 0));
  return withoutBlanks({ ...heading, value, part, whole });
}
