import type { Comparison, Contract, QualityRule } from "../../model/contract.js";
import type { QualityResult } from "../../model/history.js";
import { compareText, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { CheckedPromise } from "./types.js";

/** OpenLineage's `dataQualityMetrics`, as one run reported them. */
export interface Metrics {
  readonly at: string;
  readonly values: Readonly<Record<string, unknown>>;
}

type Finding = Pick<CheckedPromise, "outcome" | "observed"> & { readonly at: string };

const HOLDS: Record<Comparison, (value: number, bound: number) => boolean> = {
  "=": (value, bound) => value === bound,
  "!=": (value, bound) => value !== bound,
  ">": (value, bound) => value > bound,
  ">=": (value, bound) => value >= bound,
  "<": (value, bound) => value < bound,
  "<=": (value, bound) => value <= bound,
};
/** What dbt, Great Expectations and Airflow call the test that finds none of each fault. */
const TESTS_OF = new Map([
  ["nullValues", /(^|_)(not_null(?!_proportion)|not_be_null|null_check)(_|$)/i],
  ["duplicateValues", /^(source_)?unique(?!_combination)(_|$)|_to_be_unique$/i],
]);
const NONE = [{ is: "=", value: 0 }] as const;

export function satisfies({ bounds = [], negated = false }: QualityRule, value: number): boolean {
  return bounds.every((bound) => HOLDS[bound.is](value, bound.value)) !== negated;
}

export function ruleText({ name, metric, columns, bounds = [], negated, percent }: QualityRule): string {
  const limits = bounds.map(({ is, value }) => `${is} ${value}${percent ? "%" : ""}`).join(" and ");
  const subject = (metric ?? name) + (columns ? ` of (${columns.join(", ")})` : "");
  return [subject, negated ? `not (${limits})` : limits].filter(Boolean).join(" ");
}

/** Its quality rules, and what `required` and `unique` amount to. */
export function rulesOf({ columns, quality }: Contract): QualityRule[] {
  const implied = columns.flatMap(({ name: column, required, unique, at }): QualityRule[] =>
    [required && "nullValues", unique && "duplicateValues"].flatMap((metric) =>
      metric ? [{ name: metric, metric, column, bounds: NONE, at }] : [],
    ),
  );
  return uniqueBy([...quality, ...implied], (rule) =>
    JSON.stringify([rule.column, ruleText(rule), rule.definition]),
  );
}

function entryOf(holder: unknown, key: string): unknown {
  const entries = typeof holder === "object" && holder !== null ? Object.entries(holder) : [];
  return entries.find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1];
}

function numberIn(holder: unknown, key: string): number {
  const value = entryOf(holder, key);
  return typeof value === "number" ? value : Number.NaN;
}

function measured(rule: QualityRule, { at, values }: Metrics): Finding[] {
  const column = entryOf(values.columnMetrics, rule.column ?? "");
  const [rows, nulls] = [numberIn(values, "rowCount"), numberIn(column, "nullCount")];
  const duplicates = Math.max(rows - nulls - numberIn(column, "distinctCount"), 0);
  const counts = { rowCount: rows, nullValues: nulls, duplicateValues: duplicates };
  const count = numberIn(counts, rule.metric ?? "");
  const value = rule.percent && count !== 0 ? (100 * count) / rows : count;
  if (!Number.isFinite(value) || !rule.bounds) return [];
  const observed = `${Number(value.toFixed(3))}${rule.percent ? "%" : ""}`;
  return [{ outcome: satisfies(rule, value) ? "kept" : "broken", observed, at }];
}

function tested(rule: QualityRule, { name, column, status, failures, at }: QualityResult): Finding[] {
  const isSameColumn = column?.toLowerCase() === rule.column?.toLowerCase();
  const isNamed = name.toLowerCase() === rule.name.toLowerCase() && (isSameColumn || !column || !rule.column);
  const isAlike = isSameColumn && column !== undefined && TESTS_OF.get(rule.metric ?? "")?.test(name);
  if (!isNamed && !isAlike) return [];
  if (status === "error" || status === "skip")
    return [{ outcome: "unknown", observed: `the test ${name} did not run`, at }];
  const observed = `the test ${name} ${status === "pass" ? "passed" : "failed"}`;
  if (isNamed) return [{ outcome: status === "pass" ? "kept" : "broken", observed, at }];
  // Another tool's test says that there are none, or some, and perhaps how many.
  const count = status === "pass" ? (failures ?? 0) : failures;
  if (count !== undefined && (count === 0 || (!rule.percent && rule.metric === "nullValues")))
    return [{ outcome: satisfies(rule, count) ? "kept" : "broken", observed, at }];
  return [
    {
      outcome: satisfies(rule, 0) && !satisfies(rule, 1e-9) && !satisfies(rule, 1) ? "broken" : "unknown",
      observed,
      at,
    },
  ];
}

/** knockon runs no query: each rule is judged by the latest metric or test result that speaks to it. */
export function qualityPromises(
  contract: Contract,
  metrics: readonly Metrics[],
  tests: readonly QualityResult[],
): CheckedPromise[] {
  return rulesOf(contract).map((rule) => {
    const [latest] = [
      ...metrics.flatMap((each) => measured(rule, each)),
      ...tests.flatMap((test) => tested(rule, test)),
    ].sort((a, b) => compareText(b.at, a.at) || compareText(a.outcome, b.outcome));
    return withoutBlanks({
      kind: "quality",
      column: rule.column,
      promised: ruleText(rule),
      outcome: latest?.outcome ?? "unknown",
      observed: latest ? `${latest.observed} on ${latest.at.slice(0, 10)}` : "no run has measured it",
      at: rule.at,
    });
  });
}
