import type { DatasetId, DerivationId, GraphNode, Link } from "../model/graph.js";
import { ANY_COLUMN } from "../model/lineage.js";
import type { Terrain } from "./chart.js";
import type { GraphReader } from "./reader.js";
import { extend, spread, type Trail } from "./trail.js";

/** For each dataset, one link to each job that reads it. */
export async function tableLinks(
  reader: GraphReader,
  datasets: readonly DatasetId[],
): Promise<Map<DatasetId, Link[]>> {
  await reader.open(datasets);
  await reader.readers.load(datasets);
  const tableNodes = (id: DatasetId): GraphNode[] => [
    ...reader.nodesAt(id, null),
    ...reader.nodesAt(id, ANY_COLUMN),
  ];
  await reader.linksFrom.load(datasets.flatMap(tableNodes).map((node) => node.id));
  const links = new Map(datasets.map((id) => [id, bestLinks(reader, tableNodes(id))]));

  // Nearly every job has a link from its input's rows, which saves reading the links of every column.
  const unexplained = datasets.filter(
    (id) => (links.get(id) ?? []).filter(isCertain).length < reader.readers.of(id).length,
  );
  await reader.linksFrom.load(unexplained.flatMap((id) => reader.nodes.of(id)).map((node) => node.id));
  for (const id of unexplained) links.set(id, bestLinks(reader, reader.nodes.of(id)));
  for (const [id, found] of links) links.set(id, withoutSingleFields(reader, id, found));
  return links;
}

/** A BI model does not wait for a table that only some fields need. Those who use such a field read it too. */
function withoutSingleFields(reader: GraphReader, dataset: DatasetId, links: Link[]): Link[] {
  const models = new Set(reader.readers.of(dataset).flatMap((job) => (job.traits.fieldwise ? job.id : [])));
  return models.size === 0 ? links : links.filter((link) => !models.has(link.derivation) || feedsWhole(link));
}

export function feedsWhole({ to }: Link): boolean {
  return to.column === null || to.column === ANY_COLUMN;
}

function bestLinks(reader: GraphReader, nodes: readonly GraphNode[]): Link[] {
  const merit = (link: Link): number => 2 * Number(isCertain(link)) + Number(link.to.column === null);
  const best = new Map<DerivationId, Link>();
  for (const link of nodes.flatMap((node) => reader.linksFrom.of(node.id))) {
    const known = best.get(link.derivation);
    if (!known || merit(link) > merit(known)) best.set(link.derivation, link);
  }
  return [...best.values()];
}

/** Table-level lineage pairs every input of a job with every output, so even its tables may be unrelated. */
function isCertain(link: Link): boolean {
  return link.certainty === "exact" && link.subtype !== "OPAQUE";
}

export function crossTable(trail: Trail, link: Link): Trail {
  return extend(trail, link, link.to, isCertain(link));
}

/** From each dataset to those that wait for it. */
export const WAITS: Terrain = {
  keyOf: () => null,
  async survey(reader, spots) {
    const links = await tableLinks(
      reader,
      spots.map(({ dataset }) => dataset),
    );
    return (from) =>
      (links.get(from.dataset) ?? [])
        .filter((link) => link.to.dataset !== from.dataset)
        .map((link) => crossTable(from, link));
  },
};

/** Every arrival at a dataset that waits for one of these. */
export async function waitingFor(reader: GraphReader, seeds: readonly Trail[]): Promise<Trail[]> {
  const arrivals = await spread(
    seeds,
    async (frontier) => frontier.flatMap(await WAITS.survey(reader, frontier)),
    (trail) => trail.dataset,
  );
  return arrivals.slice(seeds.length);
}
