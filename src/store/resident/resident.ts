import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../database/database.js";
import { isTransient } from "../database/errors.js";
import { isHeapNearlyFull } from "../headroom.js";
import { suspectsAt } from "../incidents.js";
import { edgeReviews, lastHeardFrom } from "../read/intake.js";
import { Snapshot } from "../read/snapshot.js";
import type { GraphQuestion } from "../store.js";
import { Follower } from "./follower.js";
import { vitalsOf } from "./vitals.js";

/** With more stems than this to read, the store answers sooner than the index could. */
const MOST_BEHIND = 2000;
/** How long a question waits for another to be done with the index. */
const PATIENCE_MS = 2000;
const SHORTEST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
/** Once it is level, following takes about a tenth of the time. */
const PAUSE_PER_WORK = 9;
const MOST_TIMES_FULL = 10;

/** The current graph in memory. Before each question it catches up with that question's snapshot of the store. */
export class Resident {
  /** Resolves when it has first read the whole store, or is stopped. */
  readonly ready: Promise<void>;
  private follower?: Follower;
  private lastTurn: Promise<void> = Promise.resolve();
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>;

  constructor(
    private readonly database: Database,
    private readonly onError: (error: unknown) => void,
  ) {
    let becomeReady = (): void => {};
    this.ready = new Promise((resolve) => {
      becomeReady = resolve;
    });
    this.running = this.keepUp(becomeReady).finally(becomeReady);
  }

  /** Nothing, if the store had better answer: the index is far behind, or busy for long. */
  async read<Result>(question: GraphQuestion<Result>): Promise<{ readonly answer: Result } | undefined> {
    if (!this.follower || this.follower.behind > MOST_BEHIND) return undefined;
    return this.inTurn(PATIENCE_MS, async (snapshot, follower) => {
      while (follower.behind > 0) {
        if (follower.behind > MOST_BEHIND) return undefined;
        await this.work(follower);
      }
      const { statusOf, usage } = vitalsOf(follower.entries, snapshot);
      return {
        answer: await question(follower.graph, {
          statusOf,
          usage,
          suspects: () => suspectsAt(snapshot),
          edgeReviews: () => edgeReviews(snapshot),
          lastHeardFrom: (namespace) => lastHeardFrom(snapshot, namespace),
        }),
      };
    });
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async keepUp(becomeReady: () => void): Promise<void> {
    const { signal } = this.stopping;
    let timesFull = 0;
    for (let isReady = false; !signal.aborted; ) {
      let pause = LONGEST_PAUSE_MS;
      try {
        await this.inTurn(undefined, async (_, follower) => {
          if (!isReady && isHeapNearlyFull()) {
            // A large question may be what fills it, and that is soon refused.
            if (++timesFull < MOST_TIMES_FULL) return;
            throw new Error("The graph does not fit. Raise --max-old-space-size in NODE_OPTIONS.");
          }
          const start = performance.now();
          if (follower.behind > 0) await this.work(follower);
          const spent = performance.now() - start;
          pause =
            follower.behind > 0 ? 0 : Math.min(SHORTEST_PAUSE_MS + spent * PAUSE_PER_WORK, LONGEST_PAUSE_MS);
          isReady ||= follower.behind === 0;
        });
      } catch (error) {
        if (!isTransient(error)) {
          // It would only fail again. The store goes on answering.
          this.stopping.abort();
          this.follower = undefined;
          this.onError(error);
        }
      }
      if (isReady) becomeReady();
      await (pause === 0 ? nextTurn() : sleep(pause, undefined, { signal, ref: !isReady }).catch(() => {}));
    }
  }

  private async work(follower: Follower): Promise<void> {
    try {
      await follower.work();
    } catch (error) {
      // Only reading can fail for a while. Anything else may have left the index half changed.
      if (!isTransient(error)) this.follower = undefined;
      throw error;
    }
  }

  /** The snapshot is taken within the turn, so none is older than the index. */
  private async inTurn<Result>(
    patience: number | undefined,
    use: (snapshot: Snapshot, follower: Follower) => Promise<Result>,
  ): Promise<Result | undefined> {
    const earlier = this.lastTurn;
    let release = (): void => {};
    const done = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.lastTurn = earlier.then(() => done);
    try {
      if (!(await settlesWithin(earlier, patience))) return undefined;
      return await this.database.read(async (session) => {
        const snapshot = new Snapshot(session, {});
        if (!(await this.follower?.follow(snapshot))) this.follower = undefined;
        this.follower ??= await Follower.start(snapshot);
        return use(snapshot, this.follower);
      });
    } finally {
      release();
    }
  }
}

function settlesWithin(promise: Promise<void>, patience: number | undefined): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = patience === undefined ? undefined : setTimeout(resolve, patience, false);
    void promise.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
