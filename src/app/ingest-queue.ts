import { setImmediate as nextTurn } from "node:timers/promises";
import { KnockonError } from "../model/errors.js";
import type { Refusal } from "../model/run.js";
import { isTransient } from "../store/database/errors.js";
import type { Store } from "../store/store.js";
import type { Arrival } from "../store/write/arrival.js";
import { apply } from "./apply.js";

export interface IntakeLimits {
  /** How much event text may wait, in characters. One request is always let in. */
  readonly waiting: number;
  /** How much goes into one commit. */
  readonly group: number;
  /** How long to wait for another writer, in milliseconds. OpenLineage's clients give up after five seconds. */
  readonly patience: number;
}

const LIMITS: IntakeLimits = { waiting: 64 * 2 ** 20, group: 8 * 2 ** 20, patience: 4000 };
/** What a request costs beyond its text, so that many small ones are bounded too. */
const OVERHEAD = 2048;

interface Request {
  readonly arrivals: readonly Arrival[];
  readonly refusals: readonly Refusal[];
  readonly size: number;
  resolve(fresh: number): void;
  reject(error: unknown): void;
}

/** Group commit: all that arrives while one transaction is being made durable goes into the next. */
export class IntakeQueue {
  private readonly waiting: Request[] = [];
  private size = 0;
  private draining = false;

  constructor(
    private readonly store: Store,
    private readonly limits = LIMITS,
  ) {}

  /** Resolves to the number of events that were new. */
  submit(arrivals: readonly Arrival[], refusals: readonly Refusal[]): Promise<number> {
    const size = arrivals.reduce((sum, { text }) => sum + text.length, OVERHEAD * (1 + refusals.length));
    if (this.size > 0 && this.size + size > this.limits.waiting) {
      const fix = "Send these again in a moment.";
      return Promise.reject(new KnockonError("overloaded", "Too many events are waiting to be stored.", fix));
    }
    this.size += size;
    const outcome = new Promise<number>((resolve, reject) => {
      this.waiting.push({ arrivals, refusals, size, resolve, reject });
    });
    if (!this.draining) void this.store.keepOpenFor(this.drain());
    return outcome;
  }

  private async drain(): Promise<void> {
    this.draining = true;
    while (this.waiting.length > 0) {
      // Lets the requests that are already on their sockets join this group.
      await nextTurn();
      let size = 0;
      const overflow = this.waiting.findIndex((request, index) => {
        size += request.size;
        return index > 0 && size > this.limits.group;
      });
      const group = this.waiting.splice(0, overflow < 0 ? this.waiting.length : overflow);
      await this.commit(group);
      for (const request of group) this.size -= request.size;
    }
    this.draining = false;
  }

  private async commit(group: readonly Request[]): Promise<void> {
    try {
      const fresh = await this.store.write(
        async (writer) => {
          const { fresh, claims, stirred } = await writer.recordEvents(
            group.flatMap(({ arrivals }) => arrivals),
          );
          await apply(writer, { facts: claims, stirred });
          await writer.recordRefusals(group.flatMap(({ refusals }) => refusals));
          return fresh;
        },
        { patience: this.limits.patience },
      );
      for (const { arrivals, resolve } of group) resolve(arrivals.filter((each) => fresh.has(each)).length);
    } catch (error) {
      // A fault in one request must not fail the strangers that it was grouped with.
      if (group.length > 1 && !isTransient(error)) for (const request of group) await this.commit([request]);
      else for (const { reject } of group) reject(error);
    }
  }
}
