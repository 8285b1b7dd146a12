import type { Measure } from "../analysis/health/types.js";
import { durationText } from "../model/duration.js";

/** Rounded down, so that 100% means all. */
export function amountText(unit: Measure["unit"], amount: number): string {
  if (unit === "share") return `${Math.floor(amount * 1000 + 1e-9) / 10}%`;
  return unit === "seconds" ? durationText(amount) : amount.toLocaleString("en-US");
}

export function measureText({ unit, value }: Measure): string {
  return value === null ? "no evidence" : amountText(unit, value);
}

export function thresholdText({ unit, threshold }: Measure): string {
  return threshold === undefined
    ? ""
    : `at ${unit === "share" ? "least" : "most"} ${amountText(unit, threshold)}`;
}
