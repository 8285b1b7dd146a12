import { crossingsOf } from "../../graph/crossings.js";
import type { LineageGraph } from "../../graph/graph.js";
import { dependencyOrder } from "../../graph/order.js";
import { tableLinks } from "../../graph/tables.js";
import { walk } from "../../graph/walk.js";
import type { DatasetId, DerivationRecord, Link } from "../../model/graph.js";
import { append, groupBy } from "../../model/knowledge/collections.js";
import { carry, carryFields, type Loss } from "./losses.js";

export interface JobsAtRisk {
  /** Each after the jobs that feed it, as far as cycles allow. */
  readonly jobs: readonly DerivationRecord[];
  /** The links to the readers of datasets that are removed or ephemeral. */
  readonly tableLinks: ReadonlyMap<DatasetId, readonly Link[]>;
  /** By table, the jobs that fill it by position, and so rely on the columns that another job's star gives it. */
  readonly positionalWriters: ReadonlyMap<DatasetId, readonly DerivationRecord[]>;
}

/** Follows the losses as if no job broke, to find every job that may. */
export function jobsAtRisk(
  graph: LineageGraph,
  losses: readonly Loss[],
  removed: readonly DatasetId[],
  failing: readonly DerivationRecord[],
): JobsAtRisk {
  const { arrivals: reach } = walk(graph, losses, {
    follow: (loss) =>
      crossingsOf(graph, loss, "downstream").flatMap(
        (crossing) =>
          (graph.derivation(crossing.link.derivation).traits.fieldwise ? carryFields : carry)(
            loss,
            crossing,
          ) ?? [],
      ),
    stateOf: ({ kind }) => kind,
  });
  const nodes = [
    ...reach.flatMap((loss) => graph.nodesAt(loss.dataset, loss.column)),
    ...removed.flatMap((id) => graph.nodes(id)),
  ].map(({ id }) => id);

  const touched = [...new Set([...reach.map((loss) => loss.dataset), ...removed])];
  const jobs = new Map(touched.flatMap((id) => graph.readers(id)).map((job) => [job.id, job]));
  for (const job of failing) jobs.set(job.id, job);
  // A job can name a column of a table that is not among its inputs: to write it, or in another statement.
  const naming = nodes.flatMap((id) => graph.reads(id)).map((read) => read.derivation);
  for (const id of naming) jobs.set(id, graph.derivation(id));

  const narrowed = new Set(
    reach.flatMap(({ step, kind, dataset }) => (step && kind === "drop" ? dataset : [])),
  );
  const writers = [...narrowed].flatMap((id) => graph.writers(id)).filter(linesUpWithOutput);
  for (const job of writers) jobs.set(job.id, job);

  const links = new Map(removed.map((id) => [id, tableLinks(graph, id)]));
  let added = [...jobs.values()];
  while (added.length > 0) {
    const inlined = added
      .filter((job) => job.traits.ephemeral || job.traits.fieldwise)
      .map((job) => job.output);
    for (const id of inlined) links.set(id, tableLinks(graph, id));
    added = inlined.flatMap((id) => graph.readers(id)).filter((job) => !jobs.has(job.id));
    for (const job of added) jobs.set(job.id, job);
  }

  const byInput = new Map<DatasetId, DerivationRecord[]>();
  for (const job of jobs.values()) for (const input of job.inputs) append(byInput, input, job);
  for (const job of writers) append(byInput, job.output, job);
  return {
    jobs: dependencyOrder(jobs.values(), (job) => byInput.get(job.output) ?? []),
    tableLinks: links,
    positionalWriters: groupBy(writers, ({ output }) => output),
  };
}

function linesUpWithOutput({ alignments, output }: DerivationRecord): boolean {
  return alignments.some(({ sides }) => sides.flat().some(({ dataset }) => dataset === output));
}
