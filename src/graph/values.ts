import type { DatasetId, Link } from "../model/graph.js";
import { ANY_COLUMN } from "../model/lineage.js";
import type { Terrain } from "./chart.js";
import { crossingsOf, excludes, keepsNames, loadCrossings } from "./crossings.js";
import { rootOf } from "./names.js";
import type { GraphReader } from "./reader.js";
import { spread, startAt, type Trail } from "./trail.js";

/** Trails that start at each of a dataset's columns, and at its rows. Open the dataset first. */
export function startEverywhere(reader: GraphReader, dataset: DatasetId): Trail[] {
  return reader.nodes.of(dataset).map(startAt);
}

/** Where a change of values or rows goes. */
export const VALUES: Terrain = {
  // What `*` stands for depends on the link that brought it.
  keyOf: (trail) => (trail.column === ANY_COLUMN ? `${ANY_COLUMN}\0${starKey(trail)}` : trail.column),
  behindStars,
  async survey(reader, spots) {
    await loadCrossings(reader, spots, "downstream");
    return (from) =>
      crossingsOf(reader, from, "downstream").flatMap(({ link, trail }) => (link.inert ? [] : trail));
  },
};

/** Every arrival of a change of values or rows, the seeds among them. A `Sweep` over `VALUES` costs far less. */
export function valuesDownstream(
  reader: GraphReader,
  seeds: readonly Trail[],
  follows: (link: Link) => boolean = () => true,
): Promise<Trail[]> {
  return spread(
    seeds,
    async (frontier) => {
      await loadCrossings(reader, frontier, "downstream");
      const crossed = frontier
        .flatMap((trail) => crossingsOf(reader, trail, "downstream"))
        .filter(({ link }) => !link.inert && follows(link))
        .map(({ trail }) => trail);
      const unnamed = frontier.filter((trail) => trail.column === ANY_COLUMN && trail.hop);
      return [...crossed, ...(await behindStars(reader, unnamed))];
    },
    (trail) => `${trail.dataset}${trail.column === null ? "" : ":"}${VALUES.keyOf(trail)}`,
  );
}

export function starKey({ hop }: Trail): string {
  return hop && keepsNames(hop) ? JSON.stringify(hop.except ?? []) : String(hop?.subtype);
}

/** The named columns that an arrival at `*` may stand for. Each takes the arrival's place on the path. */
export async function behindStars<T extends Trail>(
  reader: GraphReader,
  arrivals: readonly T[],
): Promise<T[]> {
  const starred = arrivals.filter(({ hop }) => hop && keepsNames(hop));
  await reader.linksInto.load(
    starred.flatMap((trail) => reader.nodes.of(trail.dataset)).map((node) => node.id),
  );
  return arrivals.flatMap((trail) => {
    const named = reader.nodes
      .of(trail.dataset)
      .flatMap(({ column }) => (column === null || column === ANY_COLUMN ? [] : [column]));
    if (trail.hop && keepsNames(trail.hop)) return throughStar(reader, trail, named);
    const columns = trail.hop?.subtype === "OPAQUE" ? [...named, null] : named;
    return columns.map((column) => ({ ...trail, column, certain: false }));
  });
}

/** A column that the job does not make by name came through a star; with several stars, through which is unknown. */
function throughStar<T extends Trail>(reader: GraphReader, trail: T, named: readonly string[]): T[] {
  const linksInto = (column: string): Link[] =>
    reader.nodesAt(trail.dataset, column).flatMap((node) => reader.linksInto.of(node.id));
  const stars = linksInto(ANY_COLUMN);
  const own = stars.filter((link) => link.derivation === trail.hop?.derivation);
  const certain =
    trail.certain && new Set(own.filter((link) => link.star).map((link) => link.from.dataset)).size <= 1;
  return named
    .filter((column) => !linksInto(rootOf(column)).some((link) => link.derivation === trail.hop?.derivation))
    .filter((column) => !own.every((link) => excludes(link, column)))
    .map((column) => ({ ...trail, column, certain }));
}
