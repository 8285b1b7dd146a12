/** Lineage between columns: where a change of values or rows goes, through stars too. */
import type { DatasetId, Link } from "../model/graph.js";
import { ANY_COLUMN } from "../model/lineage.js";
import { crossingsOf, excludes, keepsNames } from "./crossings.js";
import type { LineageGraph } from "./graph.js";
import { CARRIES_DATA } from "./layout.js";
import { rootOf } from "./names.js";
import { type Path, startAt } from "./path.js";
import type { WalkRules } from "./walk.js";

/** Paths that start at each of a dataset's columns, and at its rows. */
export function startEverywhere(graph: LineageGraph, dataset: DatasetId): Path[] {
  return graph.nodes(dataset).map(startAt);
}

/** With `follows`, only the links that it accepts are crossed, and the walk's `arrivals` are complete. */
export function valuesDownstream(graph: LineageGraph, follows?: (link: Link) => boolean): WalkRules {
  return {
    plainEdges: follows ? undefined : CARRIES_DATA,
    follow: (from) =>
      crossingsOf(graph, from, "downstream").flatMap(({ link, path }) =>
        link.inert || follows?.(link) === false ? [] : path,
      ),
    behindStar: (arrival) => behindStar(graph, arrival),
    stateOf: starState,
  };
}

/** What `*` stands for depends on the link that brought it. */
export function starState({ column, step }: Path): string | undefined {
  if (column !== ANY_COLUMN) return undefined;
  return step && keepsNames(step) ? JSON.stringify(step.except ?? []) : String(step?.subtype);
}

/** The named columns that an arrival at `*` may stand for. Each takes the arrival's place on the path. */
export function behindStar<T extends Path>(graph: LineageGraph, path: T): T[] {
  const named = graph
    .nodes(path.dataset)
    .flatMap(({ column }) => (column === null || column === ANY_COLUMN ? [] : [column]));
  if (path.step && keepsNames(path.step)) return throughStar(graph, path, named);
  const columns = path.step?.subtype === "OPAQUE" ? [...named, null] : named;
  return columns.map((column) => ({ ...path, column, certain: false }));
}

/** A column that the job does not make by name came through a star; with several stars, through which is unknown. */
function throughStar<T extends Path>(graph: LineageGraph, path: T, named: readonly string[]): T[] {
  const linksInto = (column: string): Link[] =>
    graph.nodesAt(path.dataset, column).flatMap((node) => graph.linksInto(node.id));
  const stars = linksInto(ANY_COLUMN);
  const own = stars.filter((link) => link.derivation === path.step?.derivation);
  const certain =
    path.certain && new Set(own.filter((link) => link.star).map((link) => link.from.dataset)).size <= 1;
  return named
    .filter((column) => !linksInto(rootOf(column)).some((link) => link.derivation === path.step?.derivation))
    .filter((column) => !own.every((link) => excludes(link, column)))
    .map((column) => ({ ...path, column, certain }));
}
