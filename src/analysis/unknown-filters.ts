import type { LineageGraph } from "../graph/graph.js";
import { neighbours } from "../graph/order.js";
import type { DatasetId, DerivationRecord } from "../model/graph.js";
import { reachable } from "../model/knowledge/collections.js";
import { ANY_COLUMN, type Gap } from "../model/lineage.js";
import type { Doubt } from "./usage/liveness.js";

export const UNKNOWN_FILTERS = "unknown-filters";

/**
 * Some events list only the columns whose values a job passes on. Such a job may filter or join on any other column
 * of its inputs, and so lose rows or fail when that one changes. Gives a gap for each such reader of `tables`, in
 * which some column changes, unless all that it feeds is in the answer anyway.
 */
export function unknownFiltersDownstream(
  graph: LineageGraph,
  tables: readonly DatasetId[],
  isInAnswer: (dataset: DatasetId) => boolean,
): Gap[] {
  const gaps: Gap[] = [];
  for (const table of tables) {
    for (const job of graph.readers(table)) {
      if (!inputsWithUnknownFilters(graph, job).includes(table)) continue;
      if (feedsMore(graph, job.output, isInAnswer)) gaps.push(describeGap(graph, job));
    }
  }
  return gaps;
}

/** Gives a gap for each of these jobs that has sources which an answer about what is upstream cannot list. */
export function unknownFiltersUpstream(graph: LineageGraph, jobs: readonly DerivationRecord[]): Gap[] {
  const gaps: Gap[] = [];
  for (const job of jobs)
    if (inputsWithUnknownFilters(graph, job).length > 0) gaps.push(describeGap(graph, job));
  return gaps;
}

/** Such a job keeps every column of its inputs from being called unused, as long as its own output is in use. */
export function doubtsFromUnknownFilters(graph: LineageGraph, live: ReadonlySet<DatasetId>): Doubt[] {
  const doubts: Doubt[] = [];
  for (const job of [...live].flatMap((id) => graph.writers(id))) {
    const inputs = inputsWithUnknownFilters(graph, job);
    if (inputs.length === 0) continue;
    doubts.push({
      reads: inputs.map((dataset) => ({ dataset, columns: [{ column: ANY_COLUMN }] })),
      explain: async () => [describeGap(graph, job)],
    });
  }
  return doubts;
}

/** Scanned or logged SQL for the same step shows what the event leaves out. */
function inputsWithUnknownFilters(graph: LineageGraph, job: DerivationRecord): DatasetId[] {
  if (!job.traits.valuesOnly) return [];
  const analysed = graph.writers(job.output).filter(({ origin }) => origin === "code" || origin === "log");
  return job.inputs.filter((input) => !analysed.some(({ inputs }) => inputs.includes(input)));
}

function feedsMore(
  graph: LineageGraph,
  start: DatasetId,
  isInAnswer: (dataset: DatasetId) => boolean,
): boolean {
  const reached = reachable([start], (id) => (isInAnswer(id) ? neighbours(graph, id, "downstream") : []));
  return ![...reached].every(isInAnswer);
}

function describeGap(graph: LineageGraph, { job, output }: DerivationRecord): Gap {
  const { name } = graph.dataset(output);
  return {
    code: UNKNOWN_FILTERS,
    message: `The events of ${job.name} say where the values of ${name} come from, but not which columns it filters or joins on.`,
    fix: "Scan the job's SQL or send it in the `sql` facet. Or send the `lineage` facet, which is taken to be complete.",
    dataset: name,
  };
}
