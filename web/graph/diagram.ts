import type { Lineage } from "../../src/analysis/explore/types.js";
import type { DatasetKind, Tier } from "../../src/model/dataset.js";
import { ensure, groupBy, uniqueBy } from "../../src/model/knowledge/collections.js";
import type { Edge, Gap } from "../../src/model/lineage.js";
import type { Named } from "../shell/router.js";
import type { Look } from "../ui/badges.js";

export type Side = "upstream" | "downstream";

export interface Table {
  readonly id: string;
  readonly named: Named;
  readonly kind: DatasetKind;
  readonly tier?: Tier;
  readonly owners?: readonly string[];
  /** What the answer says of it: its effect, say. */
  readonly badge?: Look;
  /** An open incident reaches it. */
  readonly suspect?: boolean;
  /** It is somebody who runs queries, of whom the store has no page. */
  readonly isReader?: boolean;
  /** Those that it opens into. */
  readonly columns: readonly string[];
  readonly gaps: readonly Gap[];
  /** How many of its neighbours the answer left out. */
  readonly unlisted?: Record<Side, number>;
}

/** All that ties two tables. With `edges`, it is drawn between their columns. */
export interface Tie {
  readonly from: string;
  readonly to: string;
  readonly direct: boolean;
  readonly exact: boolean;
  readonly jobs: readonly string[];
  readonly edges: readonly Edge[];
}

/** What any answer becomes in order to be drawn. Tables that matter most come first. */
export interface Diagram {
  readonly roots: readonly string[];
  readonly tables: readonly Table[];
  readonly ties: readonly Tie[];
}

export function idOf({ namespace, dataset, environment }: Named): string {
  return JSON.stringify([namespace, dataset, environment]);
}

export function edgeKey({ from, to, subtype }: Edge): string {
  return JSON.stringify([
    from.namespace,
    from.dataset,
    from.column,
    to.namespace,
    to.dataset,
    to.column,
    subtype,
  ]);
}

export function isExact({ certainty, subtype }: Edge): boolean {
  return certainty === "exact" && subtype !== "OPAQUE";
}

export function lineageDiagram({ datasets, links }: Lineage, { counted = true } = {}): Diagram {
  const ids = datasets.map(idOf);
  const between = links.filter(({ from, to }) => from !== to);
  const entering = groupBy(between, ({ to }) => to);
  const leaving = groupBy(between, ({ from }) => from);
  return {
    roots: ids.slice(0, 1),
    tables: datasets.map((dataset, index) => {
      const { namespace, environment, sources, consumers } = dataset;
      const unlisted = {
        upstream: Math.max(0, sources - (entering.get(index)?.length ?? 0)),
        downstream: Math.max(0, consumers - (leaving.get(index)?.length ?? 0)),
      };
      const named = { namespace, dataset: dataset.dataset, environment };
      const suspect = Boolean(dataset.suspect?.length);
      return { ...dataset, id: idOf(named), named, suspect, ...(counted && { unlisted }) };
    }),
    ties: links.map(({ from, to, type, certainty, jobs, edges = [] }) => ({
      from: ids[from] ?? "",
      to: ids[to] ?? "",
      direct: type === "DIRECT",
      exact: certainty === "exact",
      jobs: jobs.map(({ name }) => name),
      edges,
    })),
  };
}

/** The first diagram, with what else the second has. */
export function overlay(top: Diagram, base: Diagram): Diagram {
  const counts = new Map(base.tables.map(({ id, unlisted }) => [id, unlisted]));
  return {
    roots: [...new Set([...base.roots, ...top.roots])],
    tables: uniqueBy([...top.tables, ...base.tables], ({ id }) => id).map((table) => ({
      ...table,
      unlisted: counts.get(table.id),
    })),
    ties: uniqueBy([...top.ties, ...base.ties], ({ from, to }) => from + to),
  };
}

/** A diagram of these edges. `known` says more about some of their tables, and gives their order. */
export function edgeDiagram(
  roots: readonly Named[],
  edges: readonly Edge[],
  known: readonly (Partial<Table> & { readonly named: Named })[],
  gaps: readonly Gap[],
): Diagram {
  // The ends of an edge have no environment.
  const idOfEnd = ({ namespace, dataset }: Named): string => idOf({ namespace, dataset });
  const gapsOf = groupBy(gaps, ({ dataset }) => dataset);
  const tables = new Map<string, Table>();
  const add = ({ named: { namespace, dataset, environment }, ...more }: (typeof known)[number]): string => {
    const id = idOfEnd({ namespace, dataset });
    const own = dataset === null ? [] : (gapsOf.get(dataset) ?? []);
    const named = { namespace, dataset, environment };
    return ensure(tables, id, () => ({ kind: "table" as const, columns: [], gaps: own, ...more, id, named }))
      .id;
  };
  known.forEach(add);
  const rootIds = roots.map((named) => add({ named }));
  const pairs = groupBy(
    uniqueBy(edges, edgeKey),
    ({ from, to }) => add({ named: from }) + add({ named: to }),
  );
  const ties = [...pairs.values()].flatMap((group) =>
    group.slice(0, 1).map(({ from, to }) => ({
      from: idOfEnd(from),
      to: idOfEnd(to),
      direct: group.some(({ type }) => type === "DIRECT"),
      exact: group.some(isExact),
      jobs: [],
      edges: group,
    })),
  );
  return { roots: [...new Set(rootIds)], tables: [...tables.values()], ties };
}

/** Only the ties that pass, and the tables that they still join to a root on these sides. */
export function narrowed(diagram: Diagram, sides: readonly Side[], passes: (tie: Tie) => boolean): Diagram {
  const ties = diagram.ties.filter(passes);
  const kept = new Set(sides.flatMap((side) => [...reach(diagram.roots, neighboursOf(ties, side))]));
  const only = (side: Side, table: Table): number =>
    sides.includes(side) ? (table.unlisted?.[side] ?? 0) : 0;
  return {
    roots: diagram.roots,
    tables: diagram.tables
      .filter(({ id }) => kept.has(id))
      .map((table) => ({
        ...table,
        unlisted: { upstream: only("upstream", table), downstream: only("downstream", table) },
      })),
    ties: ties.filter(({ from, to }) => kept.has(from) && kept.has(to)),
  };
}

export function neighboursOf(ties: readonly Tie[], side: Side): (id: string) => string[] {
  const [near, far] = side === "downstream" ? (["from", "to"] as const) : (["to", "from"] as const);
  const groups = groupBy(ties, (tie) => tie[near]);
  return (id) => (groups.get(id) ?? []).map((tie) => tie[far]);
}

export function reach<Item>(starts: Iterable<Item>, next: (item: Item) => Iterable<Item>): Set<Item> {
  const reached = new Set(starts);
  for (const item of reached) for (const other of next(item)) reached.add(other);
  return reached;
}
