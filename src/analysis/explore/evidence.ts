import { edgeOf } from "../../graph/path.js";
import type { DatasetId } from "../../model/graph.js";
import type { History, JobSql } from "../../model/history.js";
import { uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Measures } from "../../model/run.js";
import type { Context } from "../context.js";
import { linksAmong } from "./lineage.js";
import type { JobCode, Series, WitnessedEdge } from "./types.js";

const LINES_EACH_SIDE = 1000;
const MOST_POINTS = 90;
const MOST_RESULTS = 1000;

/** Each job's edges from one dataset into another, with where they came from and when they were seen. */
export function edgesBetween({ graph }: Context, from: DatasetId, to: DatasetId): WitnessedEdge[] {
  const steps = linksAmong(graph, [to]).filter((step) => step.from.dataset === from);
  return steps.map((step) => {
    const { job, origins, firstSeen, lastSeen, confirmed } = graph.derivation(step.derivation);
    return { ...edgeOf(graph, step), job, origins: [...origins], firstSeen, lastSeen, confirmed };
  });
}

/** The SQL of each job that writes a dataset. `line` says which part of a very long script is wanted. */
export async function codeOf(
  { graph }: Context,
  history: History,
  dataset: DatasetId,
  line: number | undefined,
): Promise<JobCode[]> {
  const writers = uniqueBy(graph.writers(dataset), ({ job }) => JSON.stringify([job.namespace, job.name]));
  const found: JobCode[] = [];
  for (const { job, at } of writers) {
    const sql = await history.sqlOf(job);
    if (sql) found.push({ job, ...excerpt(sql, line ?? at?.line ?? 1) });
  }
  return found;
}

function excerpt({ text, file, writtenAs }: JobSql, line: number): Omit<JobCode, "job"> {
  const lines = text.split(/\r\n?|\n/);
  const centre = Math.min(lines.length, (writtenAs?.lines.indexOf(line) ?? -1) + 1 || line);
  const start = lines.length > 2 * LINES_EACH_SIDE ? Math.max(0, centre - 1 - LINES_EACH_SIDE) : 0;
  const end = start + 2 * LINES_EACH_SIDE;
  return withoutBlanks({
    text: lines.slice(start, end).join("\n"),
    firstLine: start + 1,
    cut: start > 0 || end < lines.length,
    file,
    writtenAs: writtenAs && { file: writtenAs.file, lines: writtenAs.lines.slice(start, end) },
  });
}

export async function seriesOf(history: History, dataset: DatasetId): Promise<Series> {
  const versions = await history.datasetVersions(dataset, { limit: MOST_POINTS });
  const quality = await history.qualityResults(dataset, { limit: MOST_RESULTS });
  return {
    versions: versions.items.toReversed().map(({ createdAt, run, rows, metrics }) => {
      const counted = rows ?? metrics?.rowCount;
      return withoutBlanks({
        at: createdAt,
        runId: run.id,
        rows: typeof counted === "number" ? counted : undefined,
        nulls: nullShares(metrics, counted),
      });
    }),
    quality: quality.items.toReversed(),
  };
}

/** From OpenLineage's quality metrics, which may hold anything. */
function nullShares(metrics: Measures["metrics"], written: unknown): Record<string, number> | undefined {
  const shares = Object.entries(Object(metrics?.columnMetrics)).flatMap(([column, measured]) => {
    const share = Object(measured).nullCount / Number(metrics?.rowCount ?? written);
    return share >= 0 && share <= 1 ? [[column, share] as const] : [];
  });
  return shares.length > 0 ? Object.fromEntries(shares) : undefined;
}
