/**
 * The one walk that follows links from column to column, or from table to table. It goes breadth first, and takes all
 * certain paths before any doubtful one, so that a short doubtful path never hides a long certain one.
 *
 * A step is normally worked out by the walk's rules, from `Link` objects. Most columns are plain, though: no `*`, nested
 * field or filter is involved. Where the rules say that such a column's edges can be taken as they are, the walk reads
 * them from the adjacency as integers, and builds no object until a path is asked for.
 */
import type { DatasetId, DerivationId, NodeId } from "../model/graph.js";
import { IntList } from "../model/knowledge/int-list.js";
import { ANY_COLUMN } from "../model/lineage.js";
import type { LineageGraph } from "./graph.js";
import {
  CERTAIN,
  CONNECTED,
  DATASET,
  DOUBTFUL,
  EDGE_FLAGS,
  EDGE_SIZE,
  END_EDGE,
  FIRST_EDGE,
  HASH_HIGH,
  HASH_LOW,
  JOB,
  JOB_HAS_GAPS,
  MARK,
  NODE_FLAGS,
  PLAIN_COLUMN,
  PLAIN_TABLE,
  TARGET,
} from "./layout.js";
import { type ColumnRef, costOf, extend, isCertain, type Path } from "./path.js";
import { type Arrival, Reached } from "./reached.js";

/** What one kind of walk follows. Its paths may carry more than a `Path` does, such as whose values they hold. */
export interface WalkRules<P extends Path = Path> {
  /** The paths that go one link further. */
  follow(from: P): readonly P[];
  /** The named columns that an arrival at `*` may stand for. They take its place, and are no step further. */
  behindStar?(arrival: P): readonly P[];
  /** A column is left once for each state in which it is reached. By default all arrivals go on alike. */
  stateOf?(path: P): string | undefined;
  /** Leave each dataset once, whichever column is entered. */
  readonly byTable?: boolean;
  /**
   * From a plain column or table, `follow` gives just the edges that have this flag of `layout.ts`, and no state. Only
   * for rules whose paths carry nothing more than a `Path`.
   */
  readonly plainEdges?: number;
}

/** A column that a walk came to. Its path is built only if it is asked for. */
export interface Visit extends ColumnRef {
  /** That of its path, as `costOf` gives it. */
  readonly cost: number;
  path(): Path;
}

export function visitAlong(path: Path): Visit {
  return { dataset: path.dataset, column: path.column, cost: costOf(path), path: () => path };
}

/**
 * A visit is five integers. `STEP` is the edge that led to it or, if it is negative, the complement of its path's
 * position in `arrivals`. `FROM` is the visit that the step left, or -1.
 */
const NODE = 0,
  FROM = 1,
  STEP = 2,
  COST = 3,
  ORIGIN = 4,
  VISIT_SIZE = 5;

/** A node's mark is the walk's number, above these flags. */
const VISITED = 1,
  ENTERED = 2,
  MARK_BITS = 2;

/** @example walk(graph, [startAt({ dataset, column: "amount" })], valuesDownstream(graph)).arrivals */
export function walk<P extends Path>(graph: LineageGraph, seeds: readonly P[], rules: WalkRules<P>): Walk<P> {
  return new Walk(graph, seeds, rules);
}

export class Walk<P extends Path = Path> {
  /** The seeds, and then each arrival that the rules gave, repeated ones too. Without `plainEdges`, that is all. */
  readonly arrivals: P[] = [];
  /** All that steps bring to each dataset other than the one that their path started from. */
  readonly reached = new Reached();
  /** The arrivals that `reached` leaves out: the seeds, what stars stand for, and returns to the start. */
  readonly others: Path[] = [];
  /** At least the jobs on the way that have gaps. */
  readonly jobsWithGaps = new Set<DerivationId>();
  readonly #visits = new IntList(256);
  /** The doubtful visits, which wait until all certain ones are made. Nothing, once they are. */
  #waiting: IntList | undefined = new IntList();
  readonly #mark: number;
  readonly #statesVisited = new Set<string>();
  /** By visit, for those that were reached by an edge. */
  readonly #paths = new Map<number, Path>();

  constructor(
    private readonly graph: LineageGraph,
    seeds: readonly P[],
    private readonly rules: WalkRules<P>,
  ) {
    this.#mark = graph.adjacency.startWalk() << MARK_BITS;
    for (const seed of seeds) this.#arriveWithoutStep(seed);
    this.#spreadFrom(0);
    const [waiting = new IntList(), firstDoubtful] = [this.#waiting, this.#visits.length];
    this.#waiting = undefined;
    for (let at = 0; at < waiting.length; at += VISIT_SIZE) {
      const [node = 0, from = 0, step = 0, cost = 0, origin = 0] = waiting.data.subarray(at, at + VISIT_SIZE);
      this.#offer(node, from, step, cost, origin);
    }
    this.#spreadFrom(firstDoubtful);
  }

  /** The columns that steps enter in the dataset at this position of `reached`, in no order. `null` is the rows. */
  columnsAt(index: number): (string | null)[] {
    return this.reached.nodesAt(index).map((node) => this.graph.adjacency.nodes.columnOf(node));
  }

  pathTo({ visit, step }: Arrival): Path {
    return step < 0 ? this.#given(step) : this.#across(this.#pathOf(visit), step);
  }

  /** The first visit to each column of these datasets. */
  visitsIn(isWanted: (dataset: DatasetId) => boolean): Visit[] {
    const { nodes } = this.graph.adjacency;
    const visits = this.#visits;
    const found: Visit[] = [];
    for (let visit = 0; visit < visits.length; visit += VISIT_SIZE) {
      const dataset = nodes.datasetOf(visits.at(visit + NODE));
      if (!isWanted(dataset)) continue;
      const column = nodes.columnOf(visits.at(visit + NODE));
      found.push({ dataset, column, cost: visits.at(visit + COST), path: this.#pathLater(visit) });
    }
    return found;
  }

  #pathLater(visit: number): () => Path {
    return () => this.#pathOf(visit);
  }

  #spreadFrom(first: number): void {
    const visits = this.#visits;
    for (let start = first, end = visits.length; start < end; start = end, end = visits.length) {
      const atStars: P[] = [];
      for (let visit = start; visit < end; visit += VISIT_SIZE) {
        if (this.#isPlain(visits.at(visit + NODE))) {
          this.#takeEdges(visit);
          continue;
        }
        // Only rules whose paths are no more than a `Path` let edges be taken, so the path is always a `P`.
        const path = this.#pathOf(visit) as P;
        for (const next of this.rules.follow(path)) this.#takeStep(visit, path, next);
        if (path.column === ANY_COLUMN && path.step) atStars.push(path);
      }
      for (const star of atStars)
        for (const named of this.rules.behindStar?.(star) ?? []) this.#arriveWithoutStep(named);
    }
  }

  #isPlain(node: NodeId): boolean {
    const { graph, rules } = this;
    const { nodes } = graph.adjacency;
    if (rules.plainEdges === undefined) return false;
    if (!nodes.has(node, CONNECTED)) graph.adjacency.connect(nodes.datasetOf(node));
    const flags = nodes.table.at(node + NODE_FLAGS);
    return (
      (flags & (rules.byTable ? PLAIN_TABLE : PLAIN_COLUMN)) !== 0 && !graph.isFiltered(nodes.datasetOf(node))
    );
  }

  /** A large impact spends more time here than anywhere else, so this reads the arrays directly. */
  #takeEdges(visit: number): void {
    const { reached, graph } = this;
    const [nodes, edges, mark] = [graph.adjacency.nodes.table.data, graph.adjacency.edges.data, this.#mark];
    const node = this.#visits.at(visit + NODE);
    const before = this.#visits.at(visit + COST);
    const origin = this.#visits.at(visit + ORIGIN);
    const source = nodes[node + DATASET] ?? 0;
    const wanted = this.rules.plainEdges ?? 0;
    // A node's edges come in runs: to one dataset, with one certainty.
    let runDataset = -1;
    let runCertainty = -1;
    let entry = -1;
    let cost = 0;
    for (
      let edge = nodes[node + FIRST_EDGE] ?? 0, end = nodes[node + END_EDGE] ?? 0;
      edge < end;
      edge += EDGE_SIZE
    ) {
      const flags = edges[edge + EDGE_FLAGS] ?? 0;
      if (!(flags & wanted)) continue;
      if (flags & JOB_HAS_GAPS || graph.addsGaps) this.jobsWithGaps.add(edges[edge + JOB] ?? 0);
      const target = edges[edge + TARGET] ?? 0;
      const dataset = nodes[target + DATASET] ?? 0;
      if (dataset !== runDataset || (flags & CERTAIN) !== runCertainty) {
        runDataset = dataset;
        runCertainty = flags & CERTAIN;
        cost = (dataset === source ? before : before + 1) | (runCertainty ? 0 : DOUBTFUL);
        entry = dataset === origin ? -1 : reached.enter(dataset, source, cost, visit, edge);
      }
      if (nodes[target + MARK] === (mark | ENTERED | VISITED) && entry >= 0) continue;
      if (entry < 0) this.others.push(this.pathTo({ visit, step: edge }));
      else this.#enter(entry, target);
      this.#offer(target, visit, edge, cost, origin);
    }
  }

  #takeStep(visit: number, from: P, path: P): void {
    const { graph } = this;
    const step = ~(this.arrivals.push(path) - 1);
    if (this.rules.plainEdges !== undefined && path.step) {
      const { derivation, to } = path.step;
      if (graph.derivation(derivation).gaps.length > 0) this.jobsWithGaps.add(derivation);
      if (path.dataset === path.origin) this.others.push(path);
      else {
        const entry = this.reached.enter(path.dataset, from.dataset, costOf(path), visit, step);
        // The link's own end, and not a field or a guess behind it, is the column that the dataset shows.
        this.#enter(entry, graph.adjacency.nodes.named(to.dataset, this.rules.byTable ? null : to.column));
      }
    }
    this.#offer(this.#nodeOf(path), visit, step, costOf(path), path.origin);
  }

  #arriveWithoutStep(path: P): void {
    this.others.push(path);
    this.#offer(this.#nodeOf(path), -1, ~(this.arrivals.push(path) - 1), costOf(path), path.origin);
  }

  #nodeOf({ dataset, column }: Path): NodeId {
    return this.graph.adjacency.nodes.named(dataset, this.rules.byTable ? null : column);
  }

  #enter(entry: number, node: NodeId): void {
    const nodes = this.graph.adjacency.nodes.table.data;
    const mark = Math.max(nodes[node + MARK] ?? 0, this.#mark);
    if (mark & ENTERED) return;
    nodes[node + MARK] = mark | ENTERED;
    this.reached.addNode(entry, node, nodes[node + HASH_HIGH] ?? 0, nodes[node + HASH_LOW] ?? 0);
  }

  /** Makes a visit, unless the node has had one in this state. */
  #offer(node: NodeId, from: number, step: number, cost: number, origin: DatasetId): void {
    const nodes = this.graph.adjacency.nodes.table.data;
    const state = step < 0 ? this.rules.stateOf?.(this.#given(step)) : undefined;
    const key = state === undefined ? undefined : `${node} ${state}`;
    const mark = Math.max(nodes[node + MARK] ?? 0, this.#mark);
    if (key === undefined ? mark & VISITED : this.#statesVisited.has(key)) return;
    const list = (cost >= DOUBTFUL && this.#waiting) || this.#visits;
    if (list === this.#visits) {
      if (key === undefined) nodes[node + MARK] = mark | VISITED;
      else this.#statesVisited.add(key);
    }
    const visit = list.extend(VISIT_SIZE);
    const { data } = list;
    data[visit + NODE] = node;
    data[visit + FROM] = from;
    data[visit + STEP] = step;
    data[visit + COST] = cost;
    data[visit + ORIGIN] = origin;
  }

  #given(step: number): P {
    const path = this.arrivals[~step];
    if (!path) throw new Error("A step leads from nowhere.");
    return path;
  }

  /** Builds the paths of earlier visits first, in a loop, since a chain may be longer than the call stack. */
  #pathOf(last: number): Path {
    const visits = this.#visits;
    const unbuilt: number[] = [];
    let visit = last;
    for (; visits.at(visit + STEP) >= 0 && !this.#paths.has(visit); visit = visits.at(visit + FROM))
      unbuilt.push(visit);
    let path = this.#paths.get(visit) ?? this.#given(visits.at(visit + STEP));
    for (const each of unbuilt.reverse()) {
      path = this.#across(path, visits.at(each + STEP));
      this.#paths.set(each, path);
    }
    return path;
  }

  #across(from: Path, edge: number): Path {
    const link = this.graph.linkAt(edge);
    return extend(from, link, link.to, isCertain(link));
  }
}
