import type { Entry } from "./entries.js";

/** The families that have to be read again, by stem. */
export class Backlog {
  readonly due = new Set<string>();
  /** Named by the change log, so a dataset that is new among them may have readers that do not know it. */
  readonly logged = new Set<string>();
  /** Their links must be read again even if their jobs seem the same. */
  readonly forced = new Set<string>();
  /** Whether a dropped or retired dataset is gone depends on its readers. By a reader's stem, those that wait on it. */
  readonly watchers = new Map<string, Set<Entry>>();

  add(stems: Iterable<string>, why?: "logged" | "forced"): void {
    for (const stem of stems) {
      this.due.add(stem);
      if (why) this[why].add(stem);
    }
  }
}
