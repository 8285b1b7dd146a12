import { nodesAround } from "../graph/crossings.js";
import type { LineageGraph } from "../graph/graph.js";
import { isWithin } from "../graph/names.js";
import { refOf } from "../graph/path.js";
import type { QualifiedName } from "../model/dataset.js";
import type { DerivationRecord } from "../model/graph.js";
import type { History, Page, SchemaVersion } from "../model/history.js";
import { compareText, groupBy, unique } from "../model/knowledge/collections.js";
import type { Gap, Place, Read, Ref, WriteMode } from "../model/lineage.js";
import type { Origin } from "../model/observation.js";
import type { Usage } from "../model/usage.js";
import type { Asset } from "./asset/resolve.js";
import type { Context } from "./context.js";
import {
  compareNames,
  describeDataset,
  type ExportedDataset,
  type ExportedEdge,
  mergedEdges,
} from "./export.js";
import { withAcceptances } from "./gaps/accepted.js";
import { relevantGaps } from "./gaps/relevance.js";
import { tiesOf } from "./glossary/terms.js";
import { judgeStatus, type Status } from "./status.js";
import { staleBehind } from "./trust/stale.js";

/** How one job makes one dataset, and the evidence for that. */
export interface Step {
  readonly job: QualifiedName;
  readonly inputs: QualifiedName[];
  readonly output: QualifiedName & { readonly kind: ExportedDataset["kind"] };
  readonly origin: Origin;
  readonly mode: WriteMode;
  readonly confirmed: boolean;
  readonly firstSeen: string;
  readonly lastSeen: string;
  readonly at?: Place;
}

export interface ColumnDetail {
  readonly name: string;
  readonly incoming: ExportedEdge[];
  readonly outgoing: ExportedEdge[];
  /** Where code names it. */
  readonly reads: (Omit<Read, "at"> & { readonly job: QualifiedName; readonly at?: Place })[];
}

export interface AssetDetail extends ExportedDataset {
  readonly asset: Ref;
  readonly labels: string[];
  /** The business terms that it holds. A `null` column is the whole dataset. */
  readonly terms: { readonly term: string; readonly column: string | null; readonly description?: string }[];
  readonly contacts: { readonly owner: string; readonly contacts: Record<string, string> }[];
  readonly meta?: Readonly<Record<string, unknown>>;
  readonly at?: Place;
  readonly writtenBy: Step[];
  readonly readBy: Step[];
  /** When the asset is a column. */
  readonly column?: ColumnDetail;
  /** The open incidents that reach it. */
  readonly suspect?: string[];
  readonly status?: Status;
  /** Absent where nothing is known of it. */
  readonly usage?: Usage;
  /** The latest few, each with its differences from the one before. */
  readonly schemaVersions?: Page<SchemaVersion>;
  readonly gaps: Gap[];
}

const MOST_SCHEMA_VERSIONS = 10;

export async function showAsset(
  context: Context & { readonly history?: History },
  asset: Asset,
): Promise<AssetDetail> {
  const { graph, stewards, history } = context;
  const record = graph.dataset(asset.dataset);
  const writers = graph.writers(record.id);
  const described = describeDataset(graph, stewards, record);
  const itself = [record.id];
  const loose = relevantGaps(graph, {
    datasets: itself,
    written: itself,
    readersMatter: true,
    derivations: [],
  });
  const [status] = (await history?.statusOf([record.id])) ?? [];
  const [usage] = (await history?.usage.of([record.id])) ?? [];
  const schemaVersions = await history?.schemaVersions(record.id, { limit: MOST_SCHEMA_VERSIONS });
  return {
    asset: refOf(graph, asset),
    ...described,
    labels: [...record.labels],
    terms: tiesOf(stewards, record)
      .filter(({ column }) => asset.column === null || column === null || isWithin(column, asset.column))
      .map(({ name, column, description }) => ({ term: name, column, ...(description && { description }) })),
    contacts: described.owners.map((owner) => ({ owner, contacts: stewards.contactsOf(owner) })),
    ...(record.meta && { meta: record.meta }),
    ...(record.at && { at: record.at }),
    writtenBy: stepsOf(graph, writers),
    readBy: stepsOf(graph, graph.readers(record.id)),
    ...(asset.column !== null && { column: detailOf(graph, asset, asset.column) }),
    ...(status && { status: judgeStatus(status, described, context.now) }),
    ...(usage && { usage }),
    ...(schemaVersions && { schemaVersions }),
    gaps: withAcceptances(
      [
        ...asset.gaps,
        ...(await staleBehind(context, [record.id])),
        ...writers.flatMap((job) => job.gaps),
        ...loose,
      ],
      stewards.acceptances(),
    ),
  };
}

function stepsOf(graph: LineageGraph, jobs: readonly DerivationRecord[]): Step[] {
  const nameOf = (id: number): QualifiedName => {
    const { namespace, name } = graph.dataset(id);
    return { namespace, name };
  };
  // Each arm of a template's `if` is a derivation of its own, and together they are one job's step.
  const arms = groupBy(jobs, ({ job, output, origin, mode, at, id }) =>
    JSON.stringify(origin === "code" ? [job, output, mode, at] : id),
  );
  return [...arms.values()]
    .flatMap((alike) =>
      alike.slice(0, 1).map((first) => ({ ...first, inputs: unique(alike.flatMap(({ inputs }) => inputs)) })),
    )
    .map(({ job, inputs, output, origin, mode, confirmed, firstSeen, lastSeen, at }) => ({
      job,
      inputs: inputs.map(nameOf).sort(compareNames),
      output: { ...nameOf(output), kind: graph.dataset(output).kind },
      origin,
      mode,
      confirmed,
      firstSeen,
      lastSeen,
      ...(at && { at }),
    }))
    .sort((a, b) => compareNames(a.output, b.output) || compareNames(a.job, b.job));
}

function detailOf(graph: LineageGraph, asset: Asset, name: string): ColumnDetail {
  const nodes = nodesAround(graph, asset);
  const ids = nodes.map((node) => node.id);
  const reads = nodes
    .filter((node) => isWithin(node.column ?? "", name))
    .flatMap((node) => graph.reads(node.id));
  return {
    name,
    incoming: mergedEdges(
      graph,
      ids.flatMap((id) => graph.linksInto(id)),
    ),
    outgoing: mergedEdges(
      graph,
      ids.flatMap((id) => graph.linksFrom(id)),
    ),
    reads: reads
      .map(({ node, derivation, ...read }) => ({
        ...refOf(graph, node),
        job: graph.derivation(derivation).job,
        ...read,
      }))
      .sort(
        (a, b) => compareText(a.at?.file ?? "", b.at?.file ?? "") || (a.at?.line ?? 0) - (b.at?.line ?? 0),
      ),
  };
}
