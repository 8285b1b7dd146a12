import { crossingsOf, loadCrossings } from "../../graph/crossings.js";
import { dependencyOrder } from "../../graph/order.js";
import type { GraphReader } from "../../graph/reader.js";
import { tableLinks } from "../../graph/tables.js";
import { spread } from "../../graph/trail.js";
import type { DatasetId, DerivationRecord, Link } from "../../model/graph.js";
import { append } from "../../model/knowledge/collections.js";
import { carry, carryFields, type Loss, lossKey } from "./losses.js";

export interface JobsAtRisk {
  /** Each after the jobs that feed it, as far as cycles allow. */
  readonly jobs: readonly DerivationRecord[];
  /** The links to the readers of datasets that are removed or ephemeral. */
  readonly tableLinks: ReadonlyMap<DatasetId, readonly Link[]>;
}

/** Follows the losses as if no job broke, and loads all that settling those jobs can need. */
export async function jobsAtRisk(
  reader: GraphReader,
  losses: readonly Loss[],
  removed: readonly DatasetId[],
  failing: readonly DerivationRecord[],
): Promise<JobsAtRisk> {
  const reach = await spread(
    losses,
    async (frontier) => {
      await loadCrossings(reader, frontier, "downstream");
      await reader.readers.load(frontier.map(({ dataset }) => dataset));
      return frontier.flatMap((loss) => {
        const models = reader.readers.of(loss.dataset).filter(({ traits }) => traits.fieldwise);
        return crossingsOf(reader, loss, "downstream").flatMap((crossing) => {
          const isField = models.some(({ id }) => id === crossing.link.derivation);
          return (isField ? carryFields : carry)(loss, crossing) ?? [];
        });
      });
    },
    lossKey,
  );
  const nodes = [
    ...reach.flatMap((loss) => reader.nodesAt(loss.dataset, loss.column)),
    ...removed.flatMap((id) => reader.nodes.of(id)),
  ].map(({ id }) => id);
  await reader.reads.load(nodes);

  const touched = [...new Set([...reach.map((loss) => loss.dataset), ...removed])];
  await reader.readers.load(touched);
  const jobs = new Map(touched.flatMap((id) => reader.readers.of(id)).map((job) => [job.id, job]));
  for (const job of failing) jobs.set(job.id, job);
  // A job can name a column of a table that is not among its inputs: to write it, or in another statement.
  const naming = nodes.flatMap((id) => reader.reads.of(id)).map((read) => read.derivation);
  await reader.derivations.load(naming);
  for (const id of naming) jobs.set(id, reader.derivation(id));

  const links = await tableLinks(reader, removed);
  let added = [...jobs.values()];
  while (added.length > 0) {
    const inlined = added
      .filter((job) => job.traits.ephemeral || job.traits.fieldwise)
      .map((job) => job.output);
    for (const [id, found] of await tableLinks(reader, inlined)) links.set(id, found);
    added = inlined.flatMap((id) => reader.readers.of(id)).filter((job) => !jobs.has(job.id));
    for (const job of added) jobs.set(job.id, job);
  }

  const byInput = new Map<DatasetId, DerivationRecord[]>();
  for (const job of jobs.values()) for (const input of job.inputs) append(byInput, input, job);
  await reader.datasets.load([...jobs.values()].map((job) => job.output));
  return { jobs: dependencyOrder(jobs.values(), (job) => byInput.get(job.output) ?? []), tableLinks: links };
}
