import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { KnockonError } from "../model/errors.js";
import type { Database } from "./database/database.js";

/** Health checks are open to anyone, so they must not cause a write each. */
const TRUSTED_FOR_MS = 2000;
const PATIENCE_MS = 250;
const LONGEST_WAIT_MS = 1000;
/** A disk that had no room for a commit of events often still has room for one page. */
const BYTES_AFTER_FAILURE = 2 ** 20;
const ROW = "write-probe";

/** Finds out whether the database takes writes, by making one. */
export class WriteProbe {
  private hasFailed = false;
  private last?: { readonly outcome: Promise<void>; endedAt: number };

  constructor(private readonly open: () => Database) {}

  /** Passes on the outcome of a real write, and takes note of it. */
  async watch<T>(write: Promise<T>): Promise<T> {
    try {
      return await write;
    } catch (error) {
      if (error instanceof KnockonError && error.code === "store-unavailable") {
        if (!this.hasFailed) this.last = undefined;
        this.hasFailed = true;
      }
      throw error;
    }
  }

  /** Throws if nothing can be written. A store that is only busy with another writer is healthy. */
  check(): Promise<void> {
    if (!this.last || Date.now() - this.last.endedAt > (this.hasFailed ? PATIENCE_MS : TRUSTED_FOR_MS)) {
      const attempt = { outcome: this.write(), endedAt: Number.POSITIVE_INFINITY };
      const end = (): number => (attempt.endedAt = Date.now());
      attempt.outcome.then(end, end);
      this.last = attempt;
    }
    // The probe may be queued behind a long scan of this process.
    return Promise.race([this.last.outcome, sleep(LONGEST_WAIT_MS, undefined, { ref: false })]);
  }

  private async write(): Promise<void> {
    const database = this.open();
    const body = JSON.stringify(randomBytes(this.hasFailed ? BYTES_AFTER_FAILURE : 8).toString("base64"));
    try {
      // In two commits, since SQLite need not write a page that the same commit frees.
      await database.write(PATIENCE_MS, (session) => session.upsert("parts", [{ id: ROW, body }]));
      await database.write(PATIENCE_MS, (session) => session.remove("parts", [{ id: ROW }]));
      this.hasFailed = false;
    } catch (error) {
      if (error instanceof KnockonError && error.code === "overloaded") return;
      this.hasFailed = true;
      throw error;
    }
  }
}
