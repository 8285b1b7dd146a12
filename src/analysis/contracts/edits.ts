import { type Contract, isBinding, type QualityRule } from "../../model/contract.js";
import { isSameType } from "../../model/data-types.js";
import { durationText } from "../../model/duration.js";
import { comparable } from "./fit.js";
import { rulesOf, ruleText, satisfies } from "./quality.js";
import { endOf } from "./timeliness.js";

/** Whether all that `after` allows, `before` allowed. Bounds only change at their own values, so those are tried. */
function isAsStrict(before: QualityRule, after: QualityRule): boolean {
  const subjectOf = ({ name, metric, column, columns, definition }: QualityRule): string =>
    JSON.stringify([metric ?? definition ?? name, column?.toLowerCase(), columns?.toSorted(), definition]);
  if (subjectOf(before) !== subjectOf(after)) return false;
  const bounds = [before, after].flatMap((rule) => rule.bounds ?? []).map(({ value }) => value);
  const allowed = [0, ...bounds]
    .flatMap((value) => [value - 1e-6, value, value + 1e-6])
    .filter((value) => (value >= 0 || !before.metric) && satisfies(after, value));
  // Nought is the same in rows and in percent.
  const isSameUnit = before.percent === after.percent || allowed.every((value) => value === 0);
  return isSameUnit && allowed.every((value) => satisfies(before, value));
}

/** What a reader could rely on under `before`, and cannot under `after`. */
export function breakingEdits(before: Contract, after: Contract): string[] {
  if (!isBinding(after)) return [`it is now ${after.status === "draft" ? "a draft" : "retired"}`];
  if (before.closed && !after.closed) return ["it is no longer enforced"];
  const edits: string[] = [];
  const columns = new Map(after.columns.map((column) => [column.name.toLowerCase(), column]));
  for (const { name, type, logicalType } of before.columns) {
    const now = columns.get(name.toLowerCase());
    const [was, is] = [type, now?.type].map((each) => comparable(each ?? "", before.standard));
    if (!now) edits.push(`${name} is removed`);
    else if (was && !isSameType(was, is ?? ""))
      edits.push(`${name} goes from ${type} to ${now.type ?? "any type"}`);
    else if (!was && logicalType && logicalType !== now.logicalType)
      edits.push(`${name} goes from ${logicalType} to ${now.logicalType ?? "any type"}`);
  }

  const rules = rulesOf(after);
  for (const rule of rulesOf(before)) {
    const isColumnGone = rule.column !== undefined && !columns.has(rule.column.toLowerCase());
    if (!isColumnGone && !rules.some((other) => isAsStrict(rule, other)))
      edits.push(`${ruleText(rule)}${rule.column ? ` on ${rule.column}` : ""} is no longer promised`);
  }

  const { freshWithinSeconds: fresh, retentionSeconds: kept } = before;
  if (fresh && (after.freshWithinSeconds ?? Number.POSITIVE_INFINITY) > fresh)
    edits.push(`freshness within ${durationText(fresh)} is no longer promised`);
  if (kept && (after.retentionSeconds ?? kept) < kept)
    edits.push(`rows are no longer kept for ${durationText(kept)}`);
  const dates = [
    [before.deprecatedAt, after.deprecatedAt],
    [endOf(before), endOf(after)],
  ];
  const [from, to] = dates.find(([old, next]) => old && next && next < old) ?? [];
  if (from && to) edits.push(`its end comes forward from ${from.slice(0, 10)} to ${to.slice(0, 10)}`);
  return edits;
}

/** By semantic versioning, a breaking edit raises the first number that is not nought. */
export function bumpOf(before: string | undefined, after: string | undefined): "none" | "minor" | "major" {
  const [old = [], next = []] = [before, after].map((version) => (version?.match(/\d+/g) ?? []).map(Number));
  if (after === undefined || before === after) return "none";
  if (old.length === 0 || next.length === 0) return "major";
  const differs = next.findIndex((number, index) => number !== (old[index] ?? 0));
  if (differs < 0 || (next[differs] ?? 0) < (old[differs] ?? 0)) return "none";
  const isSemantic = /^v?\d+\.\d+(\.\d+)?($|[-+])/.test(before ?? "");
  return isSemantic && old.slice(0, differs).some(Boolean) ? "minor" : "major";
}
