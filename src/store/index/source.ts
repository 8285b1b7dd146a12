import { type GraphSource, type IndexRow, type Notes, nameTerm, type Wiring } from "../../graph/index-row.js";
import { ensure, unique } from "../../model/knowledge/collections.js";
import type { FindUnreadCode } from "../../model/unread/types.js";
import { indexKey, type Parameter } from "../database/database.js";
import type { Snapshot } from "../read/snapshot.js";
import { findUnreadCode } from "../unread.js";
import { isSmall, stemsHolding } from "../words.js";
import { termsOfRow } from "./rows.js";

/** By key. Nothing stands for a dataset that is gone. */
export type Rows = Map<string, IndexRow | undefined>;

const ROWS = "select key, record, wiring, jobs from graph_rows";
const SCANS = "select id, scanned_at from documents where scanned_at > ?";
type Scan = { id: string; scanned_at: number };
/** A question that asks when this many documents were scanned will ask about most, so then all are read at once. */
const MOST_SCAN_LOOKUPS = 500;

/**
 * Gives a graph its rows and edge sets, without waiting. SQLite can be asked for each one as it is needed. PostgreSQL
 * cannot, so there all are read beforehand and held. Rows that were resolved in memory are held on either.
 */
export class IndexSource implements GraphSource {
  notes: Notes = { gaps: [], rules: [], owners: [] };
  /** Those of the questions under way. They are all of one revision. */
  readonly snapshots: Snapshot[] = [];
  /** The stored rows are not to be read: all are held. */
  holdsAll = false;
  #rows: Rows = new Map();
  /** Keys are only ever added, since the graph checks each row that it is given. */
  #terms = new Map<string, Set<string>>();
  #sets = new Map<string, { readonly topology: string; readonly details: string }>();
  #scans = new Map<string, number>();
  #scanLookups = 0;

  /** A copy that can move on to a later revision by itself. */
  fork(): IndexSource {
    const copy = Object.assign(new IndexSource(), { notes: this.notes, holdsAll: this.holdsAll });
    copy.#rows = new Map(this.#rows);
    copy.#terms = this.#terms;
    copy.#sets = new Map(this.#sets);
    copy.#scans = new Map(this.#scans);
    copy.#scanLookups = this.#scanLookups;
    return copy;
  }

  row(key: string): IndexRow | undefined {
    if (this.holdsAll || this.#rows.has(key)) return this.#rows.get(key);
    return this.#now<IndexRow>(`${ROWS} where key = ? and record <> ''`, key)[0];
  }

  *allRows(): Iterable<IndexRow> {
    if (!this.holdsAll)
      for (const row of this.#now<IndexRow>(`${ROWS} where record <> ''`))
        if (!this.#rows.has(row.key)) yield row;
    for (const row of this.#rows.values()) if (row) yield row;
  }

  keysUnder(term: string): readonly string[] {
    const sql = "select key from graph_terms where term = ?";
    const stored = this.holdsAll ? [] : this.#now<{ key: string }>(sql, indexKey(term)).map(({ key }) => key);
    const held = this.#terms.get(term);
    return held ? unique([...stored, ...held]) : stored;
  }

  async keysHolding(texts: readonly string[], most?: number): Promise<readonly string[] | "all" | undefined> {
    const { session } = this.#snapshot;
    if (texts.length === 0 && most && (await isSmall(session, most))) return "all";
    const stems = await stemsHolding(session, texts, most);
    return stems && unique(stems.flatMap((stem) => this.keysUnder(nameTerm(stem))));
  }

  topology(set: string): string {
    return this.#partOfSet(set, "topology");
  }

  details(set: string): string {
    return this.#partOfSet(set, "details");
  }

  scannedAt(document: string): number | undefined {
    if (!this.#snapshot.session.allNow || this.#scanLookups > MOST_SCAN_LOOKUPS)
      return this.#scans.get(document);
    if (this.#scanLookups++ === MOST_SCAN_LOOKUPS)
      for (const { id, scanned_at } of this.#now<Scan>(SCANS, -1)) this.#scans.set(id, scanned_at);
    return this.#now<{ at: number }>("select scanned_at as at from documents where id = ?", document)[0]?.at;
  }

  readonly findUnreadCode: FindUnreadCode = (hashes) => findUnreadCode(this.#snapshot, hashes);

  /** The stored rows with these keys, and those that were written after this revision. */
  async readRows(after: number, keys: readonly string[]): Promise<Rows> {
    const rows: Rows = new Map(keys.map((key) => [key, undefined]));
    const snapshot = this.#snapshot;
    const later = await snapshot.ask<{ key: string }>("select key from graph_rows where revision > ?", after);
    for await (const part of snapshot.inParts<IndexRow>(
      `${ROWS} where key in ?`,
      unique([...keys, ...later.map(({ key }) => key)]),
    ))
      for (const row of part) rows.set(row.key, row.record === "" ? undefined : row);
    return rows;
  }

  /**
   * Reads what these rows refer to, where it could not be read later, and gives the step that puts them in place.
   * Rows that are `stored` need not be held if they can be read again.
   */
  async prepare(rows: Rows, kind: "stored" | "resolved"): Promise<() => void> {
    const snapshot = this.#snapshot;
    const canAsk = snapshot.session.allNow !== undefined;
    const setsOf = (row: IndexRow | undefined): string[] =>
      row && !canAsk ? (JSON.parse(row.wiring) as Wiring).jobs.map(({ set }) => set) : [];
    const rewired = [...rows].filter(([key, row]) => !canAsk && row?.wiring !== this.#rows.get(key)?.wiring);
    const sets: { id: string; topology: string; details: string }[] = [];
    const sql = "select id, topology, details from edge_sets where id in ?";
    for await (const part of snapshot.inParts<(typeof sets)[number]>(
      sql,
      rewired.flatMap(([, row]) => setsOf(row)),
    ))
      for (const set of part) sets.push(set);
    return () => {
      for (const [key] of rewired) for (const set of setsOf(this.#rows.get(key))) this.#sets.delete(set);
      for (const set of sets) this.#sets.set(set.id, set);
      for (const [key, row] of rows) {
        if (kind === "stored" && !this.holdsAll) this.#rows.delete(key);
        else this.#hold(key, row);
      }
    };
  }

  /** Reads when documents were scanned, where that could not be read later. */
  async readScans(after: number): Promise<void> {
    const snapshot = this.#snapshot;
    if (snapshot.session.allNow && this.#scanLookups <= MOST_SCAN_LOOKUPS) return;
    for (const row of await snapshot.ask<Scan>(SCANS, after)) this.#scans.set(row.id, row.scanned_at);
  }

  #hold(key: string, row: IndexRow | undefined): void {
    const before = this.#rows.get(key);
    this.#rows.set(key, row);
    if (!row || (before?.wiring === row.wiring && before.record === row.record)) return;
    for (const term of termsOfRow(row)) ensure(this.#terms, term, () => new Set()).add(key);
  }

  #partOfSet(set: string, part: "topology" | "details"): string {
    const text = (this.#sets.get(set) ??
      this.#now<Record<string, string>>(`select ${part} from edge_sets where id = ?`, set)[0])?.[part];
    if (text === undefined)
      throw new Error(`The graph refers to the edge set ${set}, which the store does not have.`);
    return text;
  }

  get #snapshot(): Snapshot {
    const [snapshot] = this.snapshots;
    if (!snapshot) throw new Error("The graph was used after its question had been answered.");
    return snapshot;
  }

  #now<Result>(sql: string, ...parameters: Parameter[]): Result[] {
    return this.#snapshot.session.allNow?.<Result>(sql, ...parameters) ?? [];
  }
}
