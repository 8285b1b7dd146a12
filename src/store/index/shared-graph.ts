import { setTimeout as sleep } from "node:timers/promises";
import type { DatasetId, GraphView } from "../../model/graph.js";
import type { Database } from "../database/database.js";
import { isTransient } from "../database/errors.js";
import { StoredHistory } from "../read/history.js";
import { isCurrent, Snapshot } from "../read/snapshot.js";
import type { Question } from "../store.js";
import { LoadedGraph } from "./loaded-graph.js";
import { type Position, readPosition } from "./update.js";

/** How long a question waits for those on an older revision to end, where the whole graph is kept in memory. */
const PATIENCE_MS = 250;
/** Loading gives way to questions and events this often. */
const LOADING_STRETCH_MS = 40;
const LOOK_AGAIN_MS = 2000;
const OTHER_VIEW_KEPT_MS = 60_000;

/**
 * The one graph that a store's questions share, so that what one has read the next need not read again. Any number of
 * them may use it at once, as long as the store is at the same revision. It moves on only between questions. One that
 * cannot wait for that gets a graph of its own.
 */
export class SharedGraph {
  #loaded = new LoadedGraph();
  /** Questions are let in one by one, so that none has a snapshot that is older than the graph. */
  #lastAdmission: Promise<void> = Promise.resolve();
  #onIdle: (() => void)[] = [];
  #keeping: Promise<void> | undefined;
  readonly #stopping = new AbortController();

  /** The latest other view that was asked about. It is built from history, and a page asks several things of it. */
  #other: { readonly key: string; readonly graph: SharedGraph; readonly expiry: NodeJS.Timeout } | undefined;

  constructor(
    private readonly database: Database,
    private readonly view: GraphView = {},
  ) {}

  read<T>(view: GraphView, question: Question<T>): Promise<T> {
    if (isCurrent(view)) return this.#read(question);
    const key = JSON.stringify([view.asOf, view.since, view.confirmedOnly === true]);
    const graph = this.#other?.key === key ? this.#other.graph : new SharedGraph(this.database, view);
    this.#forgetOtherView();
    this.#other = {
      key,
      graph,
      expiry: setTimeout(() => this.#forgetOtherView(), OTHER_VIEW_KEPT_MS).unref(),
    };
    return graph.#read(question);
  }

  #forgetOtherView(): void {
    clearTimeout(this.#other?.expiry);
    this.#other = undefined;
  }

  async #read<T>(question: Question<T>): Promise<T> {
    const deadline = Date.now() + (this.#keeping ? PATIENCE_MS : 0);
    for (;;) {
      const shared = await this.#tryShared(question);
      if (shared) return shared.answer;
      if (await this.#isIdleBy(deadline)) continue;
      return this.#readAlone(this.#loaded.position ? this.#loaded.fork() : new LoadedGraph(), question);
    }
  }

  /** Reads the whole graph, and goes on reading what changes. It resolves once all is read. */
  keepInMemory(onError: (error: unknown) => void): Promise<void> {
    return new Promise((resolve) => {
      this.#keeping = Promise.all([
        this.#keeping,
        this.#keepUp(resolve).catch(onError).finally(resolve),
      ]).then(() => undefined);
    });
  }

  async stop(): Promise<void> {
    this.#forgetOtherView();
    this.#stopping.abort();
    await this.#keeping;
  }

  async #keepUp(onLoaded: () => void): Promise<void> {
    const { signal } = this.#stopping;
    let [graph, next, wasLoaded] = [this.#loaded.graph, 0, false];
    const loadSome: Question<boolean> = async (_, history) => {
      if (graph !== this.#loaded.graph) [graph, next] = [this.#loaded.graph, 0];
      const records = graph.allDatasets();
      const ids: DatasetId[] = [];
      for (
        const until = performance.now() + LOADING_STRETCH_MS;
        next < records.length && performance.now() < until;
      ) {
        const id = records[next++]?.id ?? 0;
        graph.adjacency.connect(id);
        graph.namesakes(id);
        ids.push(id);
      }
      await history.usage.totals(ids);
      return next >= records.length;
    };
    while (!signal.aborted) {
      const outcome = await this.#tryShared(loadSome).catch((error) => {
        if (!isTransient(error)) throw error;
      });
      if (outcome?.answer) onLoaded();
      wasLoaded ||= outcome?.answer === true;
      const pause = outcome?.answer === false ? 0 : wasLoaded ? LOOK_AGAIN_MS : LOADING_STRETCH_MS;
      await sleep(pause, undefined, { signal, ref: !wasLoaded }).catch(() => undefined);
    }
  }

  /** Nothing, if questions on an older revision are using the graph. */
  async #tryShared<T>(question: Question<T>): Promise<{ readonly answer: T } | undefined> {
    const earlier = this.#lastAdmission;
    let admitNext = (): void => {};
    this.#lastAdmission = new Promise((resolve) => {
      admitNext = resolve;
    });
    await earlier;
    try {
      return await this.database.read(async (session) => {
        const position = await readPosition(session);
        if (this.#loaded.source.snapshots.length > 0 && !this.#loaded.isAt(position)) return undefined;
        const answer = await answerOn(
          this.#loaded,
          new Snapshot(session, this.view),
          position,
          question,
          (loaded) => {
            this.#loaded = loaded;
            admitNext();
          },
        );
        return { answer };
      });
    } finally {
      admitNext();
      if (this.#loaded.source.snapshots.length === 0) for (const wake of this.#onIdle.splice(0)) wake();
    }
  }

  #readAlone<T>(loaded: LoadedGraph, question: Question<T>): Promise<T> {
    return this.database.read(async (session) =>
      answerOn(loaded, new Snapshot(session, this.view), await readPosition(session), question),
    );
  }

  #isIdleBy(deadline: number): Promise<boolean> {
    if (this.#loaded.source.snapshots.length === 0) return Promise.resolve(true);
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, deadline - Date.now(), false);
      this.#onIdle.push(() => {
        clearTimeout(timer);
        resolve(true);
      });
    });
  }
}

/** Brings a graph to the snapshot, or makes a new one if that cannot be done, and asks the question of it. */
async function answerOn<T>(
  loaded: LoadedGraph,
  snapshot: Snapshot,
  position: Position,
  question: Question<T>,
  onReady?: (loaded: LoadedGraph) => void,
): Promise<T> {
  const { snapshots } = loaded.source;
  snapshots.push(snapshot);
  try {
    if (await loaded.moveTo(snapshot, position)) {
      onReady?.(loaded);
      return await question(loaded.graph, new StoredHistory(snapshot, loaded.graph, loaded.history));
    }
  } finally {
    snapshots.splice(snapshots.indexOf(snapshot), 1);
  }
  return answerOn(new LoadedGraph(), snapshot, position, question, onReady);
}
