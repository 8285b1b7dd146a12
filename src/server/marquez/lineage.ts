import type { DatasetId, GraphNode, Link } from "../../model/graph.js";
import type { JobRecord, RunRecord } from "../../model/history.js";
import { notFound } from "../errors.js";
import type { Catalog } from "./catalog.js";
import { fieldId, type Node, nodeId } from "./node-id.js";
import { briefDatasetShapes, briefJobShape, idOf, inputsShape, joinsFields, stateOf } from "./shapes.js";

interface GraphEntry {
  readonly id: string;
  readonly type: "DATASET" | "JOB" | "DATASET_FIELD";
  readonly data: object | undefined;
  readonly inEdges: { origin: string; destination: string }[];
  readonly outEdges: { origin: string; destination: string }[];
}

function sorted(entries: Iterable<GraphEntry>): { graph: GraphEntry[] } {
  return { graph: [...entries].sort((a, b) => (a.id < b.id ? -1 : 1)) };
}

/** As in Marquez, one step leads from a job to every job that shares a dataset with it, in either direction. */
export async function tableLineage(catalog: Catalog, start: Node, depth: number): Promise<object> {
  const { graph, history } = catalog.context;
  const jobs = new Map<string, JobRecord>();
  const datasets = new Set<DatasetId>("dataset" in start ? [start.dataset.id] : []);
  const jobsAt = (
    ids: readonly DatasetId[],
    sides: readonly ("readers" | "writers")[],
  ): Promise<JobRecord[]> => {
    const names = sides.flatMap((side) => ids.flatMap((id) => graph[side](id))).map(({ job }) => job);
    const unseen = new Map(
      names.map((job) => [nodeId("job", job), job] as const).filter(([id]) => !jobs.has(id)),
    );
    return history.jobsNamed([...unseen.values()]);
  };

  let frontier = "job" in start ? [start.job] : await jobsAt([start.dataset.id], ["writers"]);
  if (frontier.length === 0) frontier = await jobsAt([...datasets], ["readers"]);
  for (let step = 0; frontier.length > 0; step++) {
    for (const job of frontier) jobs.set(nodeId("job", job), job);
    const touched = [...new Set(frontier.flatMap((job) => [...job.inputs, ...job.outputs]))];
    for (const id of touched) datasets.add(id);
    frontier = step < depth ? await jobsAt(touched, ["writers", "readers"]) : [];
  }

  const records = [...datasets].map((id) => graph.dataset(id));
  const shapes = await briefDatasetShapes(catalog.context, records);
  const entries = new Map<string, GraphEntry>();
  for (const [index, record] of records.entries()) {
    const id = nodeId("dataset", record);
    entries.set(id, { id, type: "DATASET", data: shapes[index], inEdges: [], outEdges: [] });
  }
  const connect = (origin: string, destination: string): void => {
    entries.get(origin)?.outEdges.push({ origin, destination });
    entries.get(destination)?.inEdges.push({ origin, destination });
  };
  for (const [id, job] of jobs) {
    entries.set(id, { id, type: "JOB", data: await briefJobShape(catalog, job), inEdges: [], outEdges: [] });
    for (const input of job.inputs) connect(nodeId("dataset", graph.dataset(input)), id);
    for (const output of job.outputs) connect(id, nodeId("dataset", graph.dataset(output)));
  }
  return sorted(entries.values());
}

export function columnLineage(catalog: Catalog, start: Node, depth: number, withDownstream: boolean): object {
  const { graph } = catalog.context;
  const fields = fieldsOf(catalog, start);
  const links = new Set<Link>();
  for (const side of withDownstream ? (["linksInto", "linksFrom"] as const) : (["linksInto"] as const)) {
    const seen = new Set(fields.map(({ id }) => id));
    for (let step = 0, frontier = [...seen]; step < depth && frontier.length > 0; step++) {
      const found = frontier.flatMap((id) => graph[side](id)).filter(joinsFields);
      for (const link of found) links.add(link);
      frontier = [...new Set(found.flatMap(({ from, to }) => [from.id, to.id]))].filter(
        (id) => !seen.has(id),
      );
      for (const id of frontier) seen.add(id);
    }
  }

  const idOfField = (node: GraphNode): string => fieldId(graph.dataset(node.dataset), node.column);
  const nodes = new Map([...links].flatMap(({ from, to }) => [from, to]).map((node) => [node.id, node]));
  const entries = new Map<string, GraphEntry>();
  for (const node of nodes.values()) {
    const { namespace, name, columns } = graph.dataset(node.dataset);
    const fieldType = columns.find((column) => column.name === node.column)?.type ?? null;
    const inputs = inputsShape(catalog.context, graph.linksInto(node.id).filter(joinsFields));
    const data = { namespace, dataset: name, datasetVersion: null, field: node.column, fieldType, ...inputs };
    entries.set(idOfField(node), {
      id: idOfField(node),
      type: "DATASET_FIELD",
      data,
      inEdges: [],
      outEdges: [],
    });
  }
  const pairs = new Map([...links].map((link) => [`${link.from.id} ${link.to.id}`, link]));
  for (const { from, to } of pairs.values()) {
    const [source, target] = [idOfField(from), idOfField(to)];
    entries.get(source)?.outEdges.push({ origin: source, destination: target });
    // Here, unlike in its table lineage, Marquez makes the node itself the origin of its incoming edges.
    entries.get(target)?.inEdges.push({ origin: target, destination: source });
  }
  return sorted(entries.values());
}

function fieldsOf({ context: { graph } }: Catalog, start: Node): readonly GraphNode[] {
  const datasets = "job" in start ? start.job.outputs : [start.dataset.id];
  if ("job" in start || start.field === undefined) return datasets.flatMap((id) => graph.nodes(id));
  const { dataset, field } = start;
  const nodes = graph.nodesAt(dataset.id, field).filter(({ column }) => column?.length === field.length);
  if (nodes.length > 0 || dataset.columns.some(({ name }) => name === field)) return nodes;
  throw notFound(`field "${field}" in ${dataset.name}`);
}

/** The run, and then the runs that wrote the versions that it read. */
export async function upstreamRuns(catalog: Catalog, start: RunRecord, depth: number): Promise<object> {
  const runs: object[] = [];
  const queue = new Map([[start.id, { run: start, step: 0 }]]);
  for (const { run, step } of queue.values()) {
    const inputs = await catalog.versionsOf(run, "inputs");
    runs.push({
      job: { ...idOf(run.job), version: run.jobVersion },
      run: { id: run.id, start: run.startedAt ?? null, end: run.endedAt ?? null, status: stateOf(run) },
      inputs: inputs.map(({ dataset, version }) => ({
        ...idOf(dataset),
        version: version?.id ?? null,
        producedByRunId: version?.run.id ?? null,
      })),
    });
    for (const { version } of inputs) {
      if (version && step < depth && !queue.has(version.run.id)) {
        queue.set(version.run.id, { run: version.run, step: step + 1 });
      }
    }
  }
  return { runs };
}
