import type { LineageGraph } from "../../graph/graph.js";
import { keyOf, pathBuilder, refOf } from "../../graph/path.js";
import { TIERS } from "../../model/dataset.js";
import type { DatasetId } from "../../model/graph.js";
import {
  compareText,
  ensure,
  groupBy,
  unique,
  uniqueBy,
  withoutBlanks,
} from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Context } from "../context.js";
import type { DatasetSummary } from "../types.js";
import {
  compareExposures,
  compareTraces,
  followDown,
  holdsValues,
  isSuggested,
  labelsOf,
  type Seed,
  type Trace,
} from "./follow.js";
import { type Decision, hasExpired, type Labels } from "./labels.js";
import type { Copy } from "./types.js";

/** A copy, before its path is built. */
export interface Found extends Pick<Copy, "status" | "decision"> {
  readonly summary: DatasetSummary;
  readonly best: Trace;
  /** Those that give it its labels, the most exposed first. */
  readonly traces: readonly Trace[];
}

/** Where the seeds' values arrive, the most exposed first. */
export function findCopies(
  { graph, stewards }: Context,
  seeds: readonly Seed[],
  labels: Labels,
  valuesOnly = false,
): { found: Found[]; traces: Trace[] } {
  const excuses = (trace: Trace): Decision | undefined => {
    const decision = labels.decision(graph.dataset(trace.dataset), trace.column ?? ANY_COLUMN);
    return decision?.decision === "exception" && decision.downstream && !lapseOf(decision, [trace])
      ? decision
      : undefined;
  };
  const traces = followDown(graph, seeds, { valuesOnly, excuses });
  const summaries = new Map<DatasetId, DatasetSummary>();
  const found = [...groupBy(traces, keyOf).values()].flatMap((arrivals): Found[] => {
    const [best] = arrivals.sort(compareTraces);
    if (!best) return [];
    // That a column is filtered by one label does not give it that label beside those of its values.
    const telling = arrivals.filter(({ exposure }) => holdsValues(exposure) === holdsValues(best.exposure));
    const summary = ensure(summaries, best.dataset, () => stewards.summarise(graph.dataset(best.dataset)));
    return [{ summary, best, traces: telling, ...statusOf(graph, labels, best, telling) }];
  });
  found.sort(
    (a, b) =>
      compareExposures(a.best.exposure, b.best.exposure) ||
      TIERS.indexOf(a.summary.tier) - TIERS.indexOf(b.summary.tier) ||
      a.best.depth - b.best.depth ||
      compareText(a.summary.dataset, b.summary.dataset) ||
      compareText(a.summary.namespace, b.summary.namespace) ||
      compareText(a.summary.environment ?? "", b.summary.environment ?? "") ||
      compareText(a.best.column ?? "", b.best.column ?? ""),
  );
  return { found, traces };
}

function statusOf(
  graph: LineageGraph,
  labels: Labels,
  best: Trace,
  all: readonly Trace[],
): Pick<Copy, "status" | "decision"> {
  const declared = all.filter(({ seed }) => !isSuggested(seed));
  const traces = declared.length > 0 ? declared : all;
  const record = graph.dataset(best.dataset);
  const column = best.column ?? ANY_COLUMN;
  const own = labels.decision(record, column);
  const decided = own ?? (traces.every(({ excused }) => excused) ? best.excused : undefined);
  const lapsed = own?.decision === "exception" ? lapseOf(own, traces) : undefined;
  const decision = decided && {
    decision: withoutBlanks({
      reason: decided.reason,
      by: decided.by,
      at: decided.at,
      until: decided.until,
      lapsed,
    }),
  };
  if (decided?.decision === "exception" && !lapsed) return { status: "exception", ...decision };

  const inherited = unique(traces.flatMap(({ seed }) => labelsOf(seed)));
  const agreed = [
    ...(best.column === null ? [] : labels.declared(record, column)).map(({ label }) => label),
    ...(decided?.decision === "confirm" ? (decided.classifications ?? []) : []),
  ];
  if (inherited.length === 0) return { status: "unclassified", ...decision };
  if (inherited.every((label) => agreed.includes(label))) return { status: "confirmed", ...decision };
  return { status: traces.every(({ seed }) => isSuggested(seed)) ? "suggested" : "inferred", ...decision };
}

function lapseOf(exception: Decision, traces: readonly Trace[]): string | undefined {
  const { until, exposure, classifications } = exception;
  if (hasExpired(exception)) return `it ran out on ${until?.slice(0, 10)}`;
  if (exposure && traces.some((trace) => compareExposures(trace.exposure, exposure) < 0))
    return `it was given while the copy was ${exposure}`;
  const further = traces
    .flatMap(({ seed }) => labelsOf(seed))
    .find((label) => classifications?.includes(label) === false);
  return further && `it was not given for ${further}`;
}

export function copyPresenter(graph: LineageGraph): (found: Found) => Copy {
  const pathTo = pathBuilder(graph);
  return ({ summary, best, traces, ...status }) => ({
    ...summary,
    column: best.column,
    exposure: best.exposure,
    certainty: best.certain ? "exact" : "possible",
    classifications: unique(traces.flatMap(({ seed }) => labelsOf(seed))).sort(compareText),
    ...status,
    sources: uniqueBy(traces, ({ seed }) => seed).map(({ seed, exposure }) => ({
      ...refOf(graph, seed),
      exposure,
    })),
    path: pathTo(best),
  });
}
