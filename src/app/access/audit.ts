import { setTimeout as pause } from "node:timers/promises";
import type { AuditEntry } from "../../model/access.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import { redactText } from "../../redact/text.js";
import { Turns } from "../../store/database/database.js";
import type { Store } from "../../store/store.js";
import { newId } from "./secrets.js";

const LONGEST_DETAIL = 300;
const GATHER_MS = 200;
/** While the store is away. Past this, the oldest go to the server's log. */
const MOST_WAITING = 100_000;

type Entry = Omit<AuditEntry, "at">;

/** Entries wait until the store takes them, and all that wait go in one transaction. */
export class AuditLog {
  readonly #waiting: (AuditEntry & { id: string })[] = [];
  readonly #turns = new Turns();
  readonly #writer = newId();
  #count = 0;
  #due = false;

  constructor(
    private readonly store: Store,
    private readonly onTrouble: (error: unknown, lost?: AuditEntry) => void,
  ) {}

  /** Resolves once it is durable. */
  record(entry: Entry): Promise<void> {
    this.note(entry);
    return this.flush();
  }

  /** It is stored a moment later, so that a stream of events does not pay for two commits each. */
  note(entry: Entry): void {
    const id = `${this.#writer}${String(this.#count++).padStart(12, "0")}`;
    this.#waiting.push(withoutBlanks({ id, at: new Date().toISOString(), ...entry }));
    if (this.#waiting.length > MOST_WAITING) this.onTrouble(undefined, this.#waiting.shift());
    this.#flushSoon();
  }

  flush(): Promise<void> {
    return this.#turns.take(async () => {
      const entries = this.#waiting.splice(0);
      if (entries.length === 0) return;
      await this.store.access.addAudit(entries).catch((error) => {
        for (const entry of entries) this.#waiting.push(entry);
        throw error;
      });
    });
  }

  /** What the store still cannot take goes to the server's log. */
  async close(): Promise<void> {
    await this.flush().catch((error) => {
      for (const entry of this.#waiting.splice(0)) this.onTrouble(error, entry);
    });
  }

  #flushSoon(): void {
    if (this.#due) return;
    this.#due = true;
    void pause(GATHER_MS, undefined, { ref: false })
      .then(() => this.flush())
      .catch((error) => this.onTrouble(error))
      .finally(() => {
        this.#due = false;
        if (this.#waiting.length > 0) this.#flushSoon();
      });
  }
}

/** Its plain values, and the length of each list of larger things. */
export function detailsOf(input: object): NonNullable<AuditEntry["details"]> {
  const entries = Object.entries(input).flatMap(([key, value]) => {
    // What is sent as an event may be a text, and hold anything.
    const isPlain = key !== "events" && [value].flat().every((item) => typeof item !== "object");
    if (typeof value === "number" || typeof value === "boolean") return [[key, value]];
    if (isPlain)
      return String(value ?? "") ? [[key, redactText(String(value)).slice(0, LONGEST_DETAIL)]] : [];
    return Array.isArray(value) ? [[key, value.length]] : [];
  });
  return Object.fromEntries(entries);
}
