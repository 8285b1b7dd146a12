import { crossingsOf } from "../graph/crossings.js";
import type { LineageGraph } from "../graph/graph.js";
import {
  type ColumnRef,
  derivationsOn,
  extend,
  isBetter,
  type Path,
  pathBuilder,
  refOf,
  startAt,
} from "../graph/path.js";
import { walk } from "../graph/walk.js";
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
  const { graph, stewards } = context;
  const arrivals = walkUpstream(graph, asset, filters);
  const byDataset = new Map<DatasetId, Path[]>();
  for (const path of arrivals) if (path.dataset !== asset.dataset) append(byDataset, path.dataset, path);
  const datasets = [asset.dataset, ...byDataset.keys()];

  const found = [...byDataset].map(([id, paths]) => ({
    summary: stewards.summarise(graph.dataset(id)),
    best: paths.reduce((best, path) => (isBetter(path, best) ? path : best)),
    paths,
  }));
  const listed = found
    .filter(({ summary, best }) => passes(filters, summary, best.depth, best.certain))
    .sort((a, b) => a.best.depth - b.best.depth || compareText(a.summary.dataset, b.summary.dataset));
  const page = pageOf(listed, filters);
  const pathTo = pathBuilder(graph, "upstream");
  // A job that could not be read has no link to meet, and is just where a source may hide.
  const writers = datasets.flatMap((id) => graph.writers(id).map((job) => job.id));
  const derivations = new Set([...derivationsOn(arrivals), ...writers]);
  const columnsOf = (id: DatasetId): string[] | undefined =>
    asset.column === null || id === asset.dataset
      ? undefined
      : byDataset.get(id)?.flatMap(({ column }) => column ?? []);
  // Only a walk through columns that goes on to a table's rows would have listed its filter columns.
  const decidingRows =
    asset.column === null || filters.direct
      ? []
      : arrivals.flatMap(({ dataset, column }) => (column === null ? graph.writers(dataset) : []));
  const met = unknownFiltersUpstream(graph, decidingRows);
  return {
    asset: refOf(graph, asset),
    upstream: page.map(({ summary, best, paths }) => ({
      ...summary,
      columns: [...new Set(paths.flatMap(({ column }) => column ?? []))].sort(compareText),
      rows: paths.some(({ column }) => column === null),
      certainty: best.certain ? "exact" : "possible",
      source: graph.writers(best.dataset).every((job) => job.inputs.every((id) => id === best.dataset)),
      depth: best.depth,
      path: pathTo(best),
    })),
    hidden: { byFilters: found.length - listed.length, byPaging: listed.length - page.length },
    gaps: [
      ...asset.gaps,
      ...(await staleWarnings(context, datasets)),
      ...blindSpots(graph, stewards, {
        direction: "upstream",
        datasets,
        derivations,
        columnsOf,
        met,
      }),
    ],
  };
}

export function walkUpstream(
  graph: LineageGraph,
  asset: ColumnRef,
  { direct, rows }: UpstreamFilters,
): Path[] {
  const follows = (link: Link): boolean => !direct || link.type === "DIRECT" || link.subtype === "OPAQUE";
  const seeds = [startAt(asset)];
  if (asset.column === null)
    return walk(graph, seeds, { byTable: true, follow: (from) => wholeTable(graph, from, follows) }).arrivals;
  if (rows) seeds.push(startAt({ dataset: asset.dataset, column: null }));
  return walkColumnsUpstream(graph, seeds, follows);
}

export function walkColumnsUpstream(
  graph: LineageGraph,
  seeds: readonly Path[],
  follows: (link: Link) => boolean = () => true,
): Path[] {
  const follow = (from: Path): Path[] => {
    if (from.column !== ANY_COLUMN) return sourcesOf(graph, from, follows);
    // Any column may be among those that a star or a table-level link stands for.
    return wholeTable(graph, from, (link) => follows(link) && !link.inert).map((path) => ({
      ...path,
      certain: false,
    }));
  };
  return walk(graph, seeds, { follow }).arrivals;
}

function sourcesOf(graph: LineageGraph, path: Path, follows: (link: Link) => boolean): Path[] {
  const crossings = crossingsOf(graph, path, "upstream").filter(
    ({ link }) => follows(link) && !link.inert && !isOverruled(graph, path, link),
  );
  // When one job has stars over several tables with unknown columns, the column is in just one of them.
  const stars = crossings
    .map(({ link }) => link)
    .filter((link) => link.star && link.to.column === ANY_COLUMN);
  const isShared = (link: Link): boolean =>
    stars.includes(link) &&
    stars.some((other) => other.derivation === link.derivation && other.from.dataset !== link.from.dataset);
  return crossings.map(({ link, path: next }) => (isShared(link) ? { ...next, certain: false } : next));
}

function wholeTable(graph: LineageGraph, from: Path, follows: (link: Link) => boolean): Path[] {
  return graph
    .linksIntoDataset(from.dataset)
    .filter(follows)
    .map((link) => extend(from, link, link.from, link.certainty === "exact"));
}

/** A column that a job makes by name does not also come through its star. */
function isOverruled(graph: LineageGraph, { dataset, column }: Path, link: Link): boolean {
  if (link.to.column !== ANY_COLUMN || link.subtype === "OPAQUE") return false;
  return graph
    .nodesAt(dataset, column, "upstream")
    .some((node) => graph.linksInto(node.id).some(({ derivation }) => derivation === link.derivation));
}
