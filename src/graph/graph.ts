/**
 * The lineage graph, as every analysis sees it: datasets, their columns (nodes), the links between columns, and the
 * jobs (derivations) that make those links. `IndexedGraph` reads it from the store's index, `FilteredGraph` hides or
 * amends part of another graph, and `walk` follows links through either.
 */
import type {
  DatasetId,
  DatasetRecord,
  DerivationId,
  DerivationRecord,
  GraphNode,
  Link,
  NodeId,
  ReadLink,
} from "../model/graph.js";
import { ensure, groupBy } from "../model/knowledge/collections.js";
import type { Gap } from "../model/lineage.js";
import type { OwnerObservation, RuleObservation } from "../model/observation.js";
import type { FindUnreadCode } from "../model/unread/types.js";
import type { Adjacency } from "./adjacency.js";
import { rootOf, sharesFields } from "./names.js";

export type Direction = "downstream" | "upstream";

/** A rule of knockon.yml, with the path of the document that gave it. */
export type StoredRule = RuleObservation & { readonly document: string };

const nodesByRoot = new WeakMap<readonly GraphNode[], Map<string | null, GraphNode[]>>();

/**
 * One consistent view of the graph. Lists come in an order that depends on names and not on ids, so that an answer is
 * the same whatever the order of scans. They are shared, and must not be changed.
 *
 * @example
 * const [orders] = graph.datasetsEndingIn("orders");
 * const links = graph.nodesAt(orders.id, "amount").flatMap((node) => graph.linksFrom(node.id));
 * links.map(({ to }) => `${graph.dataset(to.dataset).name}.${to.column}`); // ["mart.revenue.total"]
 */
export abstract class LineageGraph {
  abstract dataset(id: DatasetId): DatasetRecord;
  /** By namespace and name. */
  abstract allDatasets(): readonly DatasetRecord[];
  /** Datasets with a name, alias or label whose last dotted part is this, in any letter case. */
  abstract datasetsEndingIn(lastPart: string): readonly DatasetRecord[];
  /** The other datasets that `datasetsEndingIn` gives for its name. */
  abstract namesakes(id: DatasetId): readonly DatasetRecord[];
  /**
   * At least the datasets whose names, columns, descriptions, tags or owners hold every one of these texts, in any
   * case. Nothing, if the texts are too common or too odd to look up, or if over `most` might hold them.
   */
  abstract datasetsHolding(
    texts: readonly string[],
    most?: number,
  ): Promise<readonly DatasetRecord[] | undefined>;

  /** The columns that links, reads and alignments use. A column that nothing touches has no node. */
  abstract nodes(dataset: DatasetId): readonly GraphNode[];
  /** Those of `nodes` that links may enter. Finding them reads nothing about the dataset's readers. */
  abstract targets(dataset: DatasetId): readonly GraphNode[];
  abstract linksFrom(node: NodeId): readonly Link[];
  abstract linksInto(node: NodeId): readonly Link[];
  /** The same as `linksIntoDataset`, but made anew and not kept, so that a whole export can afford them. */
  abstract readLinksInto(dataset: DatasetId): readonly Link[];
  /** The places where code names the column. */
  abstract reads(node: NodeId): readonly ReadLink[];
  /** The places where the jobs that write a dataset name columns. Like `readLinksInto`, they are not kept. */
  abstract readsByWriters(dataset: DatasetId): readonly ReadLink[];

  abstract derivation(id: DerivationId): DerivationRecord;
  abstract readers(dataset: DatasetId): readonly DerivationRecord[];
  abstract writers(dataset: DatasetId): readonly DerivationRecord[];

  /** Gaps that no walk would meet: those of no derivation, and all unbounded ones. */
  abstract looseGaps(): readonly Gap[];
  /** In the order in which they apply. */
  abstract rules(): readonly StoredRule[];
  abstract owners(): readonly OwnerObservation[];
  /** A graph that is limited to some namespaces has none, since nothing tells whose a file is. */
  abstract readonly findUnreadCode: FindUnreadCode | undefined;

  /** The same links as integers, before any filter. `walk` uses them wherever `isFiltered` is false. */
  abstract readonly adjacency: Adjacency;
  /** Whether a filter may have changed which links leave this dataset. */
  abstract isFiltered(dataset: DatasetId): boolean;
  /** The link at this position of the adjacency's `edges`. */
  abstract linkAt(edge: number): Link;
  /**
   * The links into a dataset as integers, after any filter, for reports on the whole estate. They are laid out as the
   * incoming edges of `layout.ts`, and `adjacency.nodes` has the names of their ends. Skip rows that are `ONLY_NAMED`.
   */
  abstract edgesInto(dataset: DatasetId): Int32Array;
  /** A filter gives gaps to jobs that have none in the adjacency. */
  abstract readonly addsGaps: boolean;
  /**
   * Each dataset whose record has changed, in the order of the changes. Graphs that give the same records share this
   * list from question to question, so a cache of what follows from a record can hang on it.
   */
  abstract readonly recordChanges: readonly DatasetId[];

  /**
   * The nodes of this column, of the fields inside it and of those around it, but not of its siblings. Going upstream,
   * only `targets` are looked at.
   */
  nodesAt(dataset: DatasetId, column: string | null, direction?: Direction): readonly GraphNode[] {
    const all = direction === "upstream" ? this.targets(dataset) : this.nodes(dataset);
    const byRoot = ensure(nodesByRoot, all, () => groupBy(all, (node) => foldedRoot(node.column)));
    const related = byRoot.get(foldedRoot(column)) ?? [];
    if (column === null || related.every((node) => node.column === column)) return related;
    return related.filter(
      ({ column: other }) =>
        other !== null &&
        sharesFields(other, column) &&
        !this.#differByCase(dataset, rootOf(column), rootOf(other)),
    );
  }

  /** Every link into a dataset, by the column that it enters. */
  linksIntoDataset(dataset: DatasetId): Link[] {
    return this.targets(dataset).flatMap((node) => this.linksInto(node.id));
  }

  readersWithGaps(dataset: DatasetId): readonly DerivationRecord[] {
    return this.readers(dataset).filter(({ gaps }) => gaps.length > 0);
  }

  /** Tools spell one column in different cases, so case counts only where a table has both spellings. */
  #differByCase(dataset: DatasetId, a: string, b: string): boolean {
    if (a === b) return false;
    const { columns } = this.dataset(dataset);
    return [a, b].every((name) => columns.some((column) => column.name === name));
  }
}

function foldedRoot(column: string | null): string | null {
  return column === null ? null : rootOf(column).toLowerCase();
}
