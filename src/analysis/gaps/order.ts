import { compareText, uniqueBy } from "../../model/knowledge/collections.js";
import { ACCEPTED_GAPS, type Gap } from "../../model/lineage.js";
import { isAnyTable } from "./relevance.js";

/** These come in the order of the tables that they name, the nearest to the change first, and keep it. */
const UNREAD_CODE = ["unread-file", "unread-run"];

/** From the likeliest to hide something. Any other code comes at `undefined`. */
const LIKELIEST_FIRST: readonly (readonly string[] | undefined)[] = [
  // A consumer is known to be there, and the answer lacks it.
  ["unscanned-edits", "hidden-by-access", "split-identity", "unmatched-table"],
  UNREAD_CODE,
  // Code that was not followed.
  [
    "syntax",
    "missing-source",
    "unreadable-file",
    "dynamic-sql",
    "foreign-code",
    "unknown-routine",
    "call-limit",
    "jinja",
  ],
  undefined,
  // The answer lists every candidate, and only its certainty suffers.
  ["ambiguous-table", "ambiguous-column", "unknown-column", "unexpanded-star", "small-groups"],
];

function rank({ code, unbounded }: Gap): number {
  if (code === ACCEPTED_GAPS) return 2 * LIKELIEST_FIRST.length;
  const listed = LIKELIEST_FIRST.findIndex((codes) => codes?.includes(code));
  const own = listed < 0 ? LIKELIEST_FIRST.indexOf(undefined) : listed;
  // One that could concern any dataset is less likely to concern these than one that names them.
  return unbounded && own > 0 ? LIKELIEST_FIRST.length + own : own;
}

/** A scope only serves to choose gaps, and may be hundreds of words long. */
function withoutScope(gap: Gap): Gap {
  if (!gap.scope) return gap;
  const { scope, unbounded, ...rest } = gap;
  const isOpen = [...(scope.reads ?? []), ...(scope.writes ?? [])].some(isAnyTable);
  return unbounded && isOpen ? { ...rest, unbounded } : rest;
}

export function gapKey({ code, message, at }: Gap): string {
  return JSON.stringify([code, message, at?.file, at?.line, at?.column]);
}

/** Gaps as an answer gives them: once each, the likeliest first, and then by place. */
export function sortedGaps(gaps: readonly Gap[]): Gap[] {
  const sorted = gaps
    .map(withoutScope)
    .sort((a, b) => rank(a) - rank(b) || (UNREAD_CODE.includes(a.code) ? 0 : byPlace(a, b)));
  return uniqueBy(sorted, gapKey);
}

function byPlace(a: Gap, b: Gap): number {
  return (
    compareText(a.at?.file ?? "", b.at?.file ?? "") ||
    (a.at?.line ?? 0) - (b.at?.line ?? 0) ||
    (a.at?.column ?? 0) - (b.at?.column ?? 0) ||
    compareText(a.message, b.message)
  );
}
