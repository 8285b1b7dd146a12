import { crossingsOf, loadCrossings } from "../graph/crossings.js";
import { upstreamReader } from "../graph/forward.js";
import type { GraphReader } from "../graph/reader.js";
import {
  derivationsOn,
  extend,
  isBetter,
  pathBuilder,
  refOf,
  type Spot,
  spread,
  startAt,
  type Trail,
} from "../graph/trail.js";
import type { DatasetId, Link } from "../model/graph.js";
import { append, compareText } from "../model/knowledge/collections.js";
import { ANY_COLUMN, type Certainty, type Edge, type Gap, type Ref } from "../model/lineage.js";
import type { Asset } from "./asset/resolve.js";
import { blindSpots } from "./blind-spots.js";
import type { Context } from "./context.js";
import { pageOf, passes } from "./filters.js";
import { staleWarnings } from "./trust/stale.js";
import type { DatasetSummary, Filters, Hidden } from "./types.js";
import { unknownFiltersUpstream } from "./unknown-filters.js";

export interface UpstreamFilters extends Filters {
  /** Follow only the edges that carry values, and not conditions, joins or filters. */
  readonly direct?: boolean;
  /** For a column, also follow what decides which rows its dataset has. */
  readonly rows?: boolean;
}

export interface Ancestor extends DatasetSummary {
  readonly columns: string[];
  readonly rows: boolean;
  readonly certainty: Certainty;
  /** No known job makes it from another dataset. */
  readonly source: boolean;
  readonly depth: number;
  /** From this dataset to the asset. */
  readonly path: Edge[];
}

export interface Upstream {
  readonly asset: Ref;
  /** Nearest first. */
  readonly upstream: Ancestor[];
  readonly hidden: Hidden;
  readonly gaps: Gap[];
}

export async function upstreamOf(
  context: Context,
  asset: Asset,
  filters: UpstreamFilters = {},
): Promise<Upstream> {
  const { stewards } = context;
  const reader = upstreamReader(context.reader);
  const arrivals = await walkUpstream(reader, asset, filters);
  const byDataset = new Map<DatasetId, Trail[]>();
  for (const trail of arrivals) if (trail.dataset !== asset.dataset) append(byDataset, trail.dataset, trail);
  const datasets = [asset.dataset, ...byDataset.keys()];
  await reader.writers.load(datasets);

  const found = [...byDataset].map(([id, trails]) => ({
    summary: stewards.summarise(reader.dataset(id)),
    best: trails.reduce((best, trail) => (isBetter(trail, best) ? trail : best)),
    trails,
  }));
  const listed = found
    .filter(({ summary, best }) => passes(filters, summary, best.depth, best.certain))
    .sort((a, b) => a.best.depth - b.best.depth || compareText(a.summary.dataset, b.summary.dataset));
  const page = pageOf(listed, filters);
  const pathTo = pathBuilder(reader, "upstream");
  // A job that could not be read has no link to meet, and is just where a source may hide.
  const writers = datasets.flatMap((id) => reader.writers.of(id).map((job) => job.id));
  const derivations = new Set([...derivationsOn(arrivals), ...writers]);
  const columnsOf = (id: DatasetId): string[] | undefined =>
    asset.column === null || id === asset.dataset
      ? undefined
      : byDataset.get(id)?.flatMap(({ column }) => column ?? []);
  // Only a walk through columns that goes on to a table's rows would have listed its filter columns.
  const decidingRows =
    asset.column === null || filters.direct
      ? []
      : arrivals.flatMap(({ dataset, column }) => (column === null ? reader.writers.of(dataset) : []));
  const met = await unknownFiltersUpstream(reader, decidingRows);
  return {
    asset: refOf(reader, asset),
    upstream: page.map(({ summary, best, trails }) => ({
      ...summary,
      columns: [...new Set(trails.flatMap(({ column }) => column ?? []))].sort(compareText),
      rows: trails.some(({ column }) => column === null),
      certainty: best.certain ? "exact" : "possible",
      source: reader.writers.of(best.dataset).every((job) => job.inputs.every((id) => id === best.dataset)),
      depth: best.depth,
      path: pathTo(best),
    })),
    hidden: { byFilters: found.length - listed.length, byPaging: listed.length - page.length },
    gaps: [
      ...asset.gaps,
      ...(await staleWarnings({ ...context, reader }, datasets)),
      ...(await blindSpots(reader, stewards, {
        direction: "upstream",
        datasets,
        derivations,
        columnsOf,
        met,
      })),
    ],
  };
}

export function walkUpstream(
  reader: GraphReader,
  asset: Spot,
  { direct, rows }: UpstreamFilters,
): Promise<Trail[]> {
  const follows = (link: Link): boolean => !direct || link.type === "DIRECT" || link.subtype === "OPAQUE";
  const seeds = [startAt(asset)];
  if (asset.column === null)
    return spread(
      seeds,
      (frontier) => wholeTables(reader, frontier, follows),
      (trail) => trail.dataset,
    );
  if (rows) seeds.push(startAt({ dataset: asset.dataset, column: null }));
  return walkColumnsUpstream(reader, seeds, follows);
}

export function walkColumnsUpstream(
  reader: GraphReader,
  seeds: readonly Trail[],
  follows: (link: Link) => boolean = () => true,
): Promise<Trail[]> {
  return spread(seeds, async (frontier) => {
    await loadCrossings(reader, frontier, "upstream");
    // Any column may be among those that a star or a table-level link stands for.
    const unnamed = frontier.filter((trail) => trail.column === ANY_COLUMN);
    const named = frontier
      .filter((trail) => trail.column !== ANY_COLUMN)
      .flatMap((trail) => sourcesOf(reader, trail, follows));
    const guessed = await wholeTables(reader, unnamed, (link) => follows(link) && !link.inert);
    return [...named, ...guessed.map((trail) => ({ ...trail, certain: false }))];
  });
}

function sourcesOf(reader: GraphReader, trail: Trail, follows: (link: Link) => boolean): Trail[] {
  const crossings = crossingsOf(reader, trail, "upstream").filter(
    ({ link }) => follows(link) && !link.inert && !isOverruled(reader, trail, link),
  );
  // When one job has stars over several tables with unknown columns, the column is in just one of them.
  const stars = crossings
    .map(({ link }) => link)
    .filter((link) => link.star && link.to.column === ANY_COLUMN);
  const isShared = (link: Link): boolean =>
    stars.includes(link) &&
    stars.some((other) => other.derivation === link.derivation && other.from.dataset !== link.from.dataset);
  return crossings.map(({ link, trail: next }) => (isShared(link) ? { ...next, certain: false } : next));
}

async function wholeTables(
  reader: GraphReader,
  frontier: readonly Trail[],
  follows: (link: Link) => boolean,
): Promise<Trail[]> {
  await reader.open(frontier.map((trail) => trail.dataset));
  await reader.linksInto.load(
    frontier.flatMap((trail) => reader.nodes.of(trail.dataset)).map(({ id }) => id),
  );
  return frontier.flatMap((trail) =>
    reader.nodes
      .of(trail.dataset)
      .flatMap((node) => reader.linksInto.of(node.id))
      .filter(follows)
      .map((link) => extend(trail, link, link.from, link.certainty === "exact")),
  );
}

/** A column that a job makes by name does not also come through its star. */
function isOverruled(reader: GraphReader, { dataset, column }: Trail, link: Link): boolean {
  if (link.to.column !== ANY_COLUMN || link.subtype === "OPAQUE") return false;
  return reader
    .nodesAt(dataset, column)
    .some((node) => reader.linksInto.of(node.id).some(({ derivation }) => derivation === link.derivation));
}
