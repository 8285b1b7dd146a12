import type { IndexRow } from "../../graph/index-row.js";
import { IndexedGraph } from "../../graph/indexed-graph.js";
import { unique } from "../../model/knowledge/collections.js";
import { type HistoryCache, newHistoryCache } from "../read/history-cache.js";
import { readNotes } from "../read/notes.js";
import type { Snapshot } from "../read/snapshot.js";
import type { Change } from "../write/preview.js";
import {
  changesBetween,
  isSameRow,
  type RowChanges,
  resolveAll,
  resolveStems,
  stemsChangedBy,
} from "./changes.js";
import { IndexSource, type Rows } from "./source.js";
import { INDEX_VERSION, type Position } from "./update.js";

/**
 * A graph in memory, at one position of the store. It is the stored index, with the commits that the index lacks
 * resolved in memory. So a question sees every event that was acknowledged, and never has to write.
 */
export class LoadedGraph {
  readonly graph: IndexedGraph;
  readonly history: HistoryCache = newHistoryCache();
  /** Absent until it has been loaded, and while it moves. */
  position: Position | undefined;
  /** The keys of the rows that were resolved in memory, and differ from the stored ones. */
  #provisional = new Set<string>();
  /** False where the stored index is of no use: for a view of the past, and until an outdated one is built anew. */
  #usesIndex = true;
  #hasStarted = false;

  constructor(readonly source = new IndexSource()) {
    this.graph = new IndexedGraph(source);
  }

  /** A copy that shares what has been read, and can move on while questions are under way on this one. */
  fork(): LoadedGraph {
    const copy = new LoadedGraph(this.source.fork());
    copy.position = this.position;
    copy.#provisional = new Set(this.#provisional);
    copy.#usesIndex = this.#usesIndex;
    return copy;
  }

  /** Whether a question on a snapshot at this position can use it as it is. */
  isAt({ revision, at, scanned_at, logs }: Position): boolean {
    const own = this.position;
    return own?.revision === revision && own.at === at && own.scanned_at === scanned_at && own.logs === logs;
  }

  /** Moves to the snapshot that its source has. False if it cannot get there from where it is. */
  async moveTo(snapshot: Snapshot, to: Position): Promise<boolean> {
    const { source, graph, history, position: from } = this;
    if (this.isAt(to)) return true;
    // An error left it halfway.
    if (!from && this.#hasStarted) return false;
    this.#hasStarted = true;
    const changes = from && (await this.#changesSince(snapshot, from, to));
    if (from && !changes) return false;
    const recordChanges = graph.recordChanges.length;
    this.position = undefined;
    if (from && changes) await this.#catchUp(snapshot, from, to, changes);
    else await this.#load(snapshot, to);
    if (from?.scanned_at !== to.scanned_at) {
      await source.readScans(from?.scanned_at ?? 0);
      graph.forgetJobs();
    }
    if (from?.logs !== to.logs || changes?.some(({ usage }) => usage)) history.usage = undefined;
    if (!changes || graph.recordChanges.length > recordChanges || (await touchNotes(snapshot, changes)))
      source.notes = await readNotes(snapshot);
    this.position = to;
    return true;
  }

  async #changesSince(snapshot: Snapshot, from: Position, to: Position): Promise<Change[] | undefined> {
    if (this.graph.adjacency.isMostlyStale || from.index_version !== to.index_version) return undefined;
    if (from.index_built !== to.index_built || !snapshot.isCurrent) return undefined;
    const [known] = await snapshot.ask<{ at: number }>(
      "select at from changes where revision = ?",
      from.revision,
    );
    return (known?.at ?? 0) === from.at ? changesBetween(snapshot, from.revision, to.revision) : undefined;
  }

  async #load(snapshot: Snapshot, { indexed, revision, index_version }: Position): Promise<void> {
    const { source } = this;
    const unindexed =
      snapshot.isCurrent &&
      index_version === INDEX_VERSION &&
      (await changesBetween(snapshot, indexed, revision));
    this.#usesIndex = Boolean(unindexed);
    source.holdsAll = !unindexed || !snapshot.session.allNow;
    if (!unindexed) return this.#take(resolveAll(snapshot));
    if (source.holdsAll) (await source.prepare(await source.readRows(-1, []), "stored"))();
    await this.#resolve(snapshot, unindexed);
  }

  async #catchUp(
    snapshot: Snapshot,
    from: Position,
    to: Position,
    changes: readonly Change[],
  ): Promise<void> {
    const { source, history } = this;
    if (changes.some(({ pruned }) => pruned)) history.statuses.clear();
    if (!this.#usesIndex || to.indexed === from.indexed) return this.#resolve(snapshot, changes);
    const rows = await source.readRows(from.indexed, [...this.#provisional]);
    (await source.prepare(rows, "stored"))();
    this.graph.replaceRows(rows);
    this.#provisional.clear();
    // A run may change a dataset's status and leave its row as it was.
    if (to.indexed > from.revision) history.statuses.clear();
    await this.#resolve(snapshot, (await changesBetween(snapshot, to.indexed, to.revision)) ?? changes);
  }

  async #resolve(snapshot: Snapshot, changes: readonly Change[]): Promise<void> {
    if (changes.length === 0) return;
    const { source } = this;
    const earlier = async (terms: readonly string[]): Promise<IndexRow[]> =>
      unique(terms.flatMap((term) => source.keysUnder(term))).flatMap((key) => source.row(key) ?? []);
    await this.#take(resolveStems(snapshot, await stemsChangedBy(snapshot, changes), earlier));
  }

  async #take(parts: AsyncIterable<RowChanges>): Promise<void> {
    const { source, graph, history } = this;
    const all: Rows = new Map();
    for await (const { resolved, removed } of parts) {
      const rows: Rows = new Map(removed.map(({ key }) => [key, undefined]));
      for (const { row, before } of resolved) {
        history.statuses.delete(row.key);
        if (!isSameRow(row, before)) rows.set(row.key, row);
      }
      (await source.prepare(rows, "resolved"))();
      for (const [key, row] of rows) all.set(key, row);
    }
    for (const key of this.#usesIndex ? all.keys() : []) this.#provisional.add(key);
    graph.replaceRows(all);
  }
}

/** Rules, owners and loose gaps change when something is derived, or when a claim that has notes is made or taken back. */
async function touchNotes(snapshot: Snapshot, changes: readonly Change[]): Promise<boolean> {
  if (changes.some(({ unsaid }) => unsaid)) return true;
  const facts = unique(changes.flatMap((change) => change.facts));
  return (await snapshot.ask("select 1 from notes where fact_id in ? limit 1", facts)).length > 0;
}
