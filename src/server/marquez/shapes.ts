import type { StoredContext } from "../../app/questions.js";
import type { Column, QualifiedName } from "../../model/dataset.js";
import type { DatasetRecord, Link } from "../../model/graph.js";
import type {
  DatasetVersion,
  JobRecord,
  JobVersion,
  NamespaceRecord,
  RunRecord,
} from "../../model/history.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Catalog } from "./catalog.js";

// Marquez writes null for what it lacks, and its clients expect every key.

const RUN_STATES = {
  NEW: "NEW",
  RUNNING: "RUNNING",
  COMPLETE: "COMPLETED",
  FAIL: "FAILED",
  ABORT: "ABORTED",
} as const;
const LATEST_RUNS = 10;
const NEVER = new Date(0).toISOString();

export function idOf({ namespace, name }: QualifiedName): QualifiedName {
  return { namespace, name };
}

export function stateOf({ state }: RunRecord): string {
  return RUN_STATES[state];
}

export function namespaceShape(namespace: NamespaceRecord): object {
  return { ...namespace, ownerName: "anonymous", description: null, isHidden: false };
}

/** Where a dataset lives is its namespace, so each namespace is a source. */
export function sourceShape(namespace: NamespaceRecord): object {
  const type = namespace.name
    .split(":")[0]
    ?.toUpperCase()
    .replace(/^POSTGRES$/, "POSTGRESQL");
  return { type, ...namespace, connectionUrl: namespace.name, description: null };
}

function commonShape({ stewards }: StoredContext, record: DatasetRecord, columns: readonly Column[]): object {
  const { namespace, name, kind, tags = [], description = null } = stewards.apply(record);
  return {
    type: kind === "topic" ? "STREAM" : "DB_TABLE",
    name,
    physicalName: name,
    namespace,
    sourceName: namespace,
    fields: columns.map((column) => ({
      name: column.name,
      type: column.type ?? null,
      tags: column.tags ?? [],
      description: column.description ?? null,
    })),
    tags,
    description,
  };
}

/** As the nodes of a lineage graph have them. */
export async function briefDatasetShapes(
  context: StoredContext,
  records: readonly DatasetRecord[],
): Promise<object[]> {
  const statuses = await context.history.statusOf(records.map(({ id }) => id));
  const times = await context.history.describedAt(records.map(({ id }) => id));
  return records.map((record, index) => {
    const { createdAt = NEVER, updatedAt = createdAt } = times[index] ?? {};
    const { lastSuccess } = statuses[index] ?? {};
    const written = lastSuccess?.outputs.find(({ name }) => name.toLowerCase() === record.name.toLowerCase());
    return {
      id: idOf(record),
      ...commonShape(context, record, record.columns),
      createdAt,
      updatedAt,
      lastModifiedAt: lastSuccess?.endedAt ?? null,
      lastLifecycleState: written?.lifecycle ?? "",
    };
  });
}

export async function datasetShape({ context }: Catalog, record: DatasetRecord): Promise<object> {
  const { graph, history } = context;
  const [brief] = await briefDatasetShapes(context, [record]);
  const nodes = graph.nodes(record.id);
  const columnLineage = nodes
    .map(({ id, column }) => ({
      name: column,
      ...inputsShape(context, graph.linksInto(id).filter(joinsFields)),
    }))
    .filter(({ inputFields }) => inputFields.length > 0);
  return {
    ...brief,
    columnLineage: columnLineage.length > 0 ? columnLineage : null,
    facets: await history.datasetFacets(record.id),
    currentVersion: (await history.datasetVersions(record.id, { limit: 1 })).items[0]?.id ?? null,
    deleted: record.dropped ?? false,
  };
}

/** Marquez has no node for a dataset's rows, or for unknown columns. */
export function joinsFields({ from, to }: Link): boolean {
  return [from, to].every(({ column }) => column !== null && column !== ANY_COLUMN);
}

export function inputsShape({ graph }: StoredContext, links: readonly Link[]): { inputFields: object[] } {
  const describe = (link: Link | undefined): object => ({
    transformationDescription: link?.expression ?? null,
    transformationType: link?.masking ? "MASKED" : (link?.subtype ?? null),
  });
  const distinct = new Map(links.toReversed().map((link) => [link.from.id, link]));
  const inputFields = [...distinct.values()].reverse().map((link) => {
    const { namespace, name } = graph.dataset(link.from.dataset);
    return { namespace, dataset: name, field: link.from.column, ...describe(link) };
  });
  return { ...describe(links[0]), inputFields };
}

export async function datasetVersionShape(
  catalog: Catalog,
  record: DatasetRecord,
  version: DatasetVersion,
): Promise<object> {
  return {
    id: { ...idOf(record), version: version.id },
    ...commonShape(catalog.context, record, version.columns),
    createdAt: version.createdAt,
    version: version.id,
    lifecycleState: version.lifecycle ?? "",
    createdByRun: await runShape(catalog, version.run),
    facets: await catalog.context.history.datasetFacets(record.id),
  };
}

export async function runShape(catalog: Catalog, run: RunRecord): Promise<object> {
  const { startedAt = null, endedAt = null } = run;
  const versions = async (side: "inputs" | "outputs"): Promise<object[]> =>
    (await catalog.versionsOf(run, side)).map(({ dataset, version }) => ({
      datasetVersionId: { ...idOf(dataset), version: version?.id ?? null },
      facets: {},
    }));
  return {
    id: run.id,
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
    nominalStartTime: run.nominalStart ?? null,
    nominalEndTime: run.nominalEnd ?? null,
    state: stateOf(run),
    startedAt,
    endedAt,
    durationMs: startedAt && endedAt ? Date.parse(endedAt) - Date.parse(startedAt) : null,
    args: {},
    jobVersion: { ...idOf(run.job), version: run.jobVersion },
    inputDatasetVersions: await versions("inputs"),
    outputDatasetVersions: await versions("outputs"),
    facets: (await catalog.context.history.runFacets(run.id)).run,
  };
}

/** As the nodes of a lineage graph have them. */
export async function briefJobShape(catalog: Catalog, job: JobRecord): Promise<object> {
  const { graph } = catalog.context;
  const parentPrefix = job.parent && `${job.parent.name}.`;
  return {
    id: idOf(job),
    type: { STREAMING: "STREAM", SERVICE: "SERVICE" }[job.processing?.toUpperCase() ?? ""] ?? "BATCH",
    ...idOf(job),
    simpleName:
      parentPrefix && job.name.startsWith(parentPrefix) ? job.name.slice(parentPrefix.length) : job.name,
    parentJobName: job.parent?.name ?? null,
    createdAt: job.createdAt,
    updatedAt: job.updatedAt,
    inputs: job.inputs.map((id) => idOf(graph.dataset(id))),
    outputs: job.outputs.map((id) => idOf(graph.dataset(id))),
    location: urlOrNull(job.location),
    description: job.description ?? null,
    latestRun: job.latestRun ? await runShape(catalog, job.latestRun) : null,
  };
}

export async function jobShape(catalog: Catalog, job: JobRecord): Promise<object> {
  const { history } = catalog.context;
  const runs = await history.runs({ job: idOf(job), limit: LATEST_RUNS });
  return {
    ...(await briefJobShape(catalog, job)),
    latestRuns: await inTurn(runs.items, (run) => runShape(catalog, run)),
    facets: await history.jobFacets(idOf(job)),
    currentVersion: job.latestRun?.jobVersion ?? null,
    labels: [],
    tags: job.tags ?? [],
  };
}

export async function jobVersionShape(catalog: Catalog, version: JobVersion): Promise<object> {
  const run = version.latestRunId && (await catalog.context.history.run(version.latestRunId));
  return {
    id: { ...idOf(version.job), version: version.version },
    ...idOf(version.job),
    version: version.version,
    createdAt: version.createdAt,
    location: urlOrNull(version.job.location),
    inputs: version.inputs.map(idOf),
    outputs: version.outputs.map(idOf),
    latestRun: run ? await runShape(catalog, run) : null,
  };
}

function urlOrNull(location: string | undefined): string | null {
  return location !== undefined && URL.canParse(location) ? location : null;
}

/** One snapshot is one connection, so there is nothing to gain from asking at once. */
export async function inTurn<T, R>(items: Iterable<T>, shape: (item: T) => Promise<R>): Promise<R[]> {
  const shaped: R[] = [];
  for (const item of items) shaped.push(await shape(item));
  return shaped;
}
