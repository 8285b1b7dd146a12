import { KnockonError } from "../../model/errors.js";
import { reportMigrationProgress } from "../../model/migration-progress.js";
import type { Database, Session } from "../database/database.js";
import { INDEX_VERSION, readPosition, updateIndex } from "./update.js";

/** The index is brought up to date after this long without events, and under constant intake at least this often. */
const QUIET_MS = 1000;
const LONGEST_DELAY_MS = 30_000;
/** Well within what the change log keeps. */
const MOST_WRITES_DELAYED = 3000;
const PATIENCE_MS = 60_000;

/**
 * Decides when the stored index is written. Any write that derives something updates it in the same transaction. Runs
 * that repeat known claims are most of a server's intake and mostly change only times, so they are indexed together a
 * little later. Until then a question resolves them in memory, so nothing is lost if that never happens.
 */
export class IndexKeeper {
  #delayed: { readonly since: number; writes: number; readonly timer: NodeJS.Timeout } | undefined;

  constructor(private readonly database: Database) {}

  /** After a migration, or an upgrade that resolves names in another way. */
  async buildIfOutdated(): Promise<void> {
    const { database } = this;
    const { location } = database;
    const { revision, index_version } = await database.read(readPosition);
    if (revision === 0 || index_version === INDEX_VERSION) return;
    await this.#tryUpdate(PATIENCE_MS, (done) =>
      reportMigrationProgress({ location, step: "indexing the graph", done }),
    );
    reportMigrationProgress({ location, done: 0 });
  }

  async afterWrite(session: Session, isOnlyRepeats: boolean): Promise<void> {
    const delayed = this.#delayed;
    const isOverdue =
      delayed && (Date.now() - delayed.since > LONGEST_DELAY_MS || delayed.writes > MOST_WRITES_DELAYED);
    if (!isOnlyRepeats || isOverdue) {
      this.#forgetDelay();
      return updateIndex(session);
    }
    this.#delayed ??= {
      since: Date.now(),
      writes: 0,
      timer: setTimeout(() => void this.flush(), QUIET_MS).unref(),
    };
    this.#delayed.writes++;
    this.#delayed.timer.refresh();
  }

  /** Indexes what was put off. */
  async flush(): Promise<void> {
    if (!this.#delayed) return;
    this.#forgetDelay();
    await this.#tryUpdate(0);
  }

  #forgetDelay(): void {
    clearTimeout(this.#delayed?.timer);
    this.#delayed = undefined;
  }

  /** A store that is busy, lost or read-only goes without: its questions work in memory, and the next write indexes. */
  async #tryUpdate(patience: number, onProgress?: (done: number) => void): Promise<void> {
    try {
      await this.database.write(patience, (session) => updateIndex(session, onProgress));
    } catch (error) {
      if (!(error instanceof KnockonError)) throw error;
    }
  }
}
