import type { Status } from "../analysis/status.js";
import type { Hidden } from "../analysis/types.js";
import type { Edge, Place, Ref } from "../model/lineage.js";

export function count(amount: number, one: string, many = `${one}s`): string {
  // `toLocaleString` takes a hundredth of a second on its first call, which a short command would notice.
  const digits = Number.isSafeInteger(amount)
    ? String(amount).replace(/\B(?=(\d{3})+$)/g, ",")
    : amount.toLocaleString("en-US");
  return `${digits} ${amount === 1 ? one : many}`;
}

export function someOf(names: readonly string[], most: number): string {
  if (names.length <= most + 1) return names.join(", ");
  return `${names.slice(0, most).join(", ")} and ${names.length - most} more`;
}

export function placeText(at: Place | undefined): string {
  if (!at) return "";
  return at.file === undefined ? `line ${at.line}` : `${at.file}:${at.line}`;
}

const LONGEST_PLACE = 40;

/** For places that only give context. The line at fault is always given whole. */
export function briefPlaceText(at: Place | undefined, full = false): string {
  const text = placeText(at);
  return full || text.length <= LONGEST_PLACE ? text : text.replace(/^.*\//, "…/");
}

export function refText({ dataset, column }: Ref): string {
  return `${dataset ?? "(result)"}${column === null ? "" : `.${column}`}`;
}

/** Tells a dataset's rows from the dataset itself. */
export function endText(ref: Ref): string {
  return ref.column === null ? `${refText(ref)} (rows)` : refText(ref);
}

/** Names datasets by their last part, or by as many parts as it takes to tell these apart. */
export function shortener(names: Iterable<string | null>): (ref: Ref) => Ref {
  const suffixes = (name: string): string[] =>
    /[/ ]|\.sql(?:#\d+)?$/i.test(name)
      ? [name]
      : name.split(/\.(?!v\d+$)/).map((_, index, parts) => parts.slice(-index - 1).join("."));
  const uses = new Map<string, number>();
  for (const name of new Set(names)) {
    for (const suffix of suffixes(name ?? "")) uses.set(suffix, (uses.get(suffix) ?? 0) + 1);
  }
  return (ref) => ({
    ...ref,
    dataset: ref.dataset && (suffixes(ref.dataset).find((suffix) => uses.get(suffix) === 1) ?? ref.dataset),
  });
}

export function edgeKind({ subtype, certainty, masking, inert, star }: Edge): string {
  const kind = subtype === "OPAQUE" ? "table level" : subtype.toLowerCase().replace("_", " ");
  const notes = [certainty === "possible" && "possible", masking && "masked", inert && "unused"];
  return [star ? "through *" : kind, ...notes.filter(Boolean)].join(", ");
}

export function columnsText(
  { columns, rows }: { columns: readonly string[]; rows: boolean },
  most: number,
): string {
  const named = columns.filter((column) => column !== "*");
  const parts = [someOf(named, most), named.length < columns.length && "unknown columns", rows && "its rows"];
  return parts.filter(Boolean).join("; ");
}

export function timeText(time: string): string {
  return `${time.slice(0, 16).replace("T", " ")} UTC`;
}

/** Empty when nothing has run or been tested, and the schema has never changed. */
export function statusText(status: Status | undefined): string {
  const { lastRun, lastSuccess, quality, freshness, schemaVersion } = status ?? {};
  if (!lastRun && !quality && !freshness && (schemaVersion ?? 1) === 1) return "";
  const states = {
    NEW: "announced",
    RUNNING: "running as of",
    FAIL: "failed",
    ABORT: "aborted",
    COMPLETE: "",
  };
  const parts = [
    lastRun && (lastSuccess ? `last success ${timeText(lastSuccess.at)}` : "no successful run"),
    lastRun && lastRun.state !== "COMPLETE" && `last run ${states[lastRun.state]} ${timeText(lastRun.at)}`,
    quality && `quality ${quality.result} (${quality.passed} of ${count(quality.total, "test")} passed)`,
    freshness && `freshness ${freshness.status}`,
    schemaVersion !== undefined && `schema v${schemaVersion}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function suspectText({ suspect }: { readonly suspect?: readonly string[] }): string {
  return suspect ? `suspect (${suspect.join(", ")})` : "";
}

/** The stops of a path in order, with a note where a very long one leaves some out. */
export function pathStops(path: readonly Edge[], nameEnd: (end: Ref, at?: Place) => string): string[] {
  return path.flatMap(({ from, to, at, omittedBefore }, index) => [
    ...(omittedBefore ? [omittedText(omittedBefore)] : index === 0 ? [nameEnd(from)] : []),
    nameEnd(to, at),
  ]);
}

export function omittedText(steps: number): string {
  return `… ${count(steps, "more step")}`;
}

export function hiddenText({ byFilters, byPaging, byAccess = 0 }: Hidden): string {
  const parts = [
    byAccess > 0 && `Your access hides ${count(byAccess, "affected asset")}.`,
    byFilters > 0 && `Filters hide ${count(byFilters, "dataset")}.`,
    byPaging > 0 && `Other pages hold ${count(byPaging, "dataset")}.`,
  ];
  return parts.filter(Boolean).join(" ");
}
