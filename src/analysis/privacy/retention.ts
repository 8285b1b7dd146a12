import type { LineageGraph } from "../../graph/graph.js";
import { refOf } from "../../graph/path.js";
import type { DatasetKind } from "../../model/dataset.js";
import { compareText, ensure } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import type { Found } from "./copies.js";
import { holdsValues, type Seed } from "./follow.js";
import type { Labels, Retention } from "./labels.js";
import type { RetentionFinding } from "./types.js";

/** They show what something else holds, so they need no retention period of their own. */
export const HOLDS_NOTHING: readonly DatasetKind[] = ["view", "query", "metric", "test"];

/** Copies that may outlive their source. Those known to come first. */
export function retentionFindings(
  graph: LineageGraph,
  labels: Labels,
  copies: readonly Found[],
): { findings: RetentionFinding[]; gaps: Gap[] } {
  const gaps: Gap[] = [];
  const periodOf = (dataset: number, column: string | null): Required<Retention> | undefined => {
    const record = graph.dataset(dataset);
    const { text, seconds } = labels.retention(record, column ?? ANY_COLUMN) ?? {};
    if (text === undefined || seconds !== undefined)
      return text === undefined ? undefined : { text, seconds: seconds ?? 0 };
    gaps.push({
      code: "unreadable-retention",
      message: `The retention of ${record.name}, "${text}", is not a length of time, so it was not compared.`,
      fix: "Write it like 30d, 6 months, P2Y or forever.",
      at: record.at,
      dataset: record.name,
    });
    return undefined;
  };
  const limits = new Map<Seed, { period: Required<Retention> | undefined }>();
  const findings = new Map<string, RetentionFinding>();
  for (const { summary, best, traces, status } of copies) {
    if (!holdsValues(best.exposure) || status === "exception" || HOLDS_NOTHING.includes(summary.kind))
      continue;
    const [strictest] = traces
      .flatMap(({ seed, exposure }) => {
        const { period } = ensure(limits, seed, () => ({ period: periodOf(seed.dataset, seed.column) }));
        return period && Number.isFinite(period.seconds) ? { ...period, seed, exposure } : [];
      })
      .sort((a, b) => a.seconds - b.seconds);
    const kept = strictest && periodOf(best.dataset, best.column);
    if (!strictest || (kept && kept.seconds <= strictest.seconds)) continue;
    const key = [best.dataset, kept?.text, strictest.seed.dataset, strictest.text].join();
    ensure(
      findings,
      key,
      (): RetentionFinding => ({
        ...summary,
        columns: [],
        exposure: strictest.exposure,
        finding: kept ? "longer" : "unstated",
        ...(kept && { retention: kept.text }),
        source: refOf(graph, strictest.seed),
        sourceRetention: strictest.text,
      }),
    ).columns.push(best.column ?? ANY_COLUMN);
  }
  return { findings: [...findings.values()].sort((a, b) => compareText(a.finding, b.finding)), gaps };
}
