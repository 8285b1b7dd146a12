import type { LineageGraph } from "../../graph/graph.js";
import { lastPart } from "../../graph/names.js";
import { edgeOf, refOf } from "../../graph/path.js";
import type { QualifiedName } from "../../model/dataset.js";
import type { DatasetId, DatasetRecord, DerivationRecord, GraphNode } from "../../model/graph.js";
import type { DatasetStatus, History } from "../../model/history.js";
import { groupBy, unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type {
  JobObservation,
  OwnerObservation,
  RuleObservation,
  Stewardship,
} from "../../model/observation.js";
import { hashWord } from "../../model/unread/hashes.js";
import type { UnreadCode } from "../../model/unread/types.js";
import type { Reading, Usage } from "../../model/usage.js";
import type { Context } from "../context.js";
import { REJECTED_EDGE } from "../trust/reviewed-graph.js";
import { hashesToFind } from "../unread/naming.js";

export interface OwnJob {
  readonly job: string;
  /** The last part of the name of a dataset that it writes. */
  readonly ending: string;
  /** The whole name, for a script. Other repositories have files at the same path, which write other tables. */
  readonly output?: string;
}

export interface ExternalLineageRequest {
  /** The last parts of the names of the datasets that a change may reach. The client tells namesakes apart. */
  readonly endings: readonly string[];
  /** The client's own jobs, of which the store has only an earlier version. */
  readonly own: readonly OwnJob[];
  /** The columns of those datasets in the client's code, of which the store may know nothing. */
  readonly columns?: readonly string[];
  /** The versions of the event files and query logs that lie beside the client's code. */
  readonly files?: readonly { readonly path: string; readonly fingerprint: string }[];
}

// Through Omit, the wire schema would take the inherited optional fields for required ones.
export interface StoredDataset
  extends Pick<
      DatasetRecord,
      | "namespace"
      | "name"
      | "kind"
      | "labels"
      | "aliases"
      | "columns"
      | "partial"
      | "borrowed"
      | "dropped"
      | "at"
    >,
    Stewardship {
  readonly status?: Omit<DatasetStatus, "dataset">;
  readonly usage?: Usage;
  /** The logged SELECTs that read it. */
  readonly readings: Omit<Reading, "dataset">[];
}

/** What a store knows downstream of a change, outside the checked code, in a form that can be laid beside the changed code. */
export interface ExternalLineage {
  readonly jobs: JobObservation[];
  readonly datasets: StoredDataset[];
  readonly rules: RuleObservation[];
  readonly owners: OwnerObservation[];
  /** Those that could hide a reader of anything, and the rejected edges on the way. */
  readonly gaps: Gap[];
  /** The unread files and runs that may name one of the datasets. */
  readonly unreadCode?: UnreadCode[];
  /** The store has taken in all of the request's `files`, so the client need not read them. */
  readonly hasFiles?: boolean;
}

export async function findExternalLineage(
  { graph, stewards, history }: Context,
  { endings, own }: ExternalLineageRequest,
  /** A name that the client may not see matches nothing, or the answer would confirm a guess at it. */
  mayName: (name: QualifiedName) => boolean = () => true,
): Promise<ExternalLineage> {
  const known = groupBy(own, ({ ending }) => ending.toLowerCase());
  const isOwn = ({ job, output }: DerivationRecord): boolean => {
    if (!mayName(graph.dataset(output))) return false;
    const namesakes = known.get(lastPart(graph.dataset(output).name).toLowerCase()) ?? [];
    // A file goes by a longer path in a store that lives elsewhere.
    const name = `.${graph.dataset(output).name}`.toLowerCase();
    const mayBe = (other: string): boolean => name.endsWith(other) || other.endsWith(name);
    return namesakes.some(
      (each) =>
        `/${job.name}`.endsWith(`/${each.job}`) &&
        (each.output === undefined || mayBe(`.${each.output.toLowerCase()}`)),
    );
  };
  const reached = new Set<DatasetId>();
  for (const ending of unique(endings))
    for (const { id } of graph.datasetsEndingIn(ending).filter(mayName)) reached.add(id);

  // Those that add rows to a table break with its columns, as its readers do.
  const writers = [...reached].flatMap((id) => graph.writers(id));
  const jobs = new Map(
    writers.filter((job) => job.mode === "append" && !isOwn(job)).map((job) => [job.id, job]),
  );
  for (let frontier = [...reached]; frontier.length > 0; ) {
    const readers = frontier.flatMap((id) => graph.readers(id));
    const others = readers.filter((job) => !isOwn(job));
    for (const job of others) jobs.set(job.id, job);
    frontier = unique(others.map(({ output }) => output)).filter((id) => !reached.has(id));
    for (const id of frontier) reached.add(id);
  }

  const stated = restate(graph, [...jobs.values()]);
  const ids = unique([...reached, ...[...jobs.values()].flatMap(({ inputs }) => inputs)]);
  const statuses = (await history?.statusOf(ids)) ?? [];
  const usages = (await history?.usage.of(ids)) ?? [];
  const readings = groupBy((await history?.usage.readings([...reached])) ?? [], ({ dataset }) => dataset);
  const datasets = ids.map((each, index): StoredDataset => {
    const { id, contracts: _, seenSchemas: __, meta: ___, ...record } = graph.dataset(each);
    return withoutBlanks({
      ...record,
      status: statuses[index],
      usage: usages[index],
      readings: readings.get(id) ?? [],
    });
  });
  const gaps = graph.looseGaps().filter(({ unbounded, code }) => unbounded || code === REJECTED_EDGE);
  const unreadCode = await graph.findUnreadCode?.(
    async () => new Set([...datasets.flatMap(hashesToFind), ...endings.map(hashWord)]),
  );
  return { jobs: stated, datasets, ...stewards.about(ids.map((id) => graph.dataset(id))), gaps, unreadCode };
}

/** What an impact asks of a store, answered for another graph's datasets. */
export function historyOf(
  storedAs: (id: DatasetId) => StoredDataset | undefined,
): Pick<History, "usage" | "statusOf"> {
  return {
    statusOf: async (ids) =>
      ids.flatMap((dataset) => {
        const status = storedAs(dataset)?.status;
        return status ? { ...status, dataset } : [];
      }),
    usage: {
      of: async (ids) => ids.map((id) => storedAs(id)?.usage),
      totals: async (ids) => ids.map((id) => storedAs(id)?.usage),
      readings: async (ids) =>
        ids.flatMap(
          (dataset) => storedAs(dataset)?.readings.map((reading) => ({ ...reading, dataset })) ?? [],
        ),
    },
  };
}

/** Each job as an observation that states the lineage that the store has for it. */
function restate(graph: LineageGraph, jobs: readonly DerivationRecord[]): JobObservation[] {
  const touched = unique(jobs.flatMap(({ inputs, output }) => [...inputs, output]));
  const nodesOf = (ids: readonly DatasetId[]): number[] =>
    unique(ids).flatMap((id) => graph.nodes(id).map((node) => node.id));
  const [written, all] = [nodesOf(jobs.map(({ output }) => output)), nodesOf(touched)];
  const links = groupBy(
    written.flatMap((id) => graph.linksInto(id)),
    ({ derivation }) => derivation,
  );
  const reads = groupBy(
    all.flatMap((id) => graph.reads(id)),
    ({ derivation }) => derivation,
  );

  return jobs.map(({ id, job, output, inputs, spareShards, origin, mode, traits, alignments, gaps, at }) => {
    // The wildcard's own edges find its shards again. Stated one by one, each shard would seem to be needed.
    const shards = new Set(spareShards);
    const isNamed = ({ dataset }: GraphNode): boolean => !shards.has(dataset);
    const { namespace, name, environment } = graph.dataset(output);
    const lineage = {
      output: { namespace, name },
      mode,
      edges: (links.get(id) ?? []).filter(({ from }) => isNamed(from)).map((link) => edgeOf(graph, link)),
      reads: (reads.get(id) ?? [])
        .filter(({ node }) => isNamed(node))
        .map(({ node, certainty, written, at: place }) => ({
          ...refOf(graph, node),
          ...{ certainty, written, at: place ?? at ?? NOWHERE },
        })),
      alignments: alignments.map((alignment) => ({
        ...alignment,
        sides: alignment.sides.map((side) => side.filter(isNamed).map((node) => refOf(graph, node))),
      })),
      gaps,
    };
    const borrowsNames = inputs.some((input) => graph.dataset(input).borrowed) || undefined;
    return withoutBlanks({
      type: "job",
      job,
      origin,
      environment,
      stated: [lineage],
      traits,
      borrowsNames,
      at,
    });
  });
}

/** A stated read must have a place, and one from an event has none. It is taken off again when it is read. */
export const NOWHERE = { line: 0, column: 0 } as const;
