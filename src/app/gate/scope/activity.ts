/**
 * Events and query logs that are kept with the code tell of consumers as a store does. There may be very many, so only
 * those about the tables that a check asks for are analysed and stored.
 */
import { append, ensure, unique } from "../../../model/knowledge/collections.js";
import { endingOf } from "../../../model/knowledge/names.js";
import type { LogPart, QueryRuns } from "../../../model/query-log.js";
import { objectOf, objectsOf, textOf } from "../../../sources/files/json.js";
import type { Discovery, EventEntry } from "../../../sources/types.js";
import { parseScript } from "../../../sql/index.js";

/** All the events of one job, or one logged query. Names are endings: last parts, in lower case. */
interface Item {
  readonly events: EventEntry[];
  readonly query?: QueryRuns;
  /** Texts that hold the name of every dataset that it tells of. */
  readonly texts: Set<string>;
  /** Those that it is plain to see that it reads and writes. */
  readonly reads: string[];
  readonly writes: string[];
  /** What it says of its outputs depends on the schemas of its inputs. */
  hasSql: boolean;
  /** It may concern a dataset whose name it does not spell out. */
  isAlwaysKept: boolean;
}

export type ActivityFiles = Pick<Discovery, "eventFiles" | "logs">;

const WORD = /[\p{L}\p{N}_]+/gu;
/** A wildcard table, or a name that is written with escapes. */
const HIDES_A_NAME = /\w\*|%[0-9a-f]{2}/i;
const NAMELESS_KEYS = /^(eventTime|eventType|runId|_?producer|_?schemaURL)$/;

export class Activity {
  readonly #byWord = new Map<string, Item[]>();
  readonly #left: Set<Item>;
  readonly #reached = new Set<string>();
  readonly #needed = new Set<string>();
  #chosen: Item[] = [];

  private constructor(
    items: readonly Item[],
    /** What the logs say besides their queries. It is handed out with the first of those. */
    private readonly logParts: LogPart[],
  ) {
    this.#left = new Set(items);
    const wordsOf = new Map<string, string[]>();
    for (const item of items) {
      for (const text of item.texts) {
        if (HIDES_A_NAME.test(text)) item.isAlwaysKept = true;
        for (const word of ensure(wordsOf, text, () => unique(text.toLowerCase().match(WORD) ?? [])))
          append(this.#byWord, word, item);
      }
    }
    for (const item of items) if (item.isAlwaysKept) this.#choose(item);
  }

  /** With fewer than `fewest` jobs and queries, all are kept. */
  static async read({ eventFiles, logs = [] }: ActivityFiles, fewest: number): Promise<Activity> {
    const [entries, parts] = [[] as Iterable<EventEntry>[], [] as LogPart[]];
    for (const file of eventFiles) entries.push((await file.read()).entries);
    for (const log of logs) parts.push(...(await log.read()).parts);
    const items = [...groupByJob(entries), ...listQueries(parts)];
    if (items.length < fewest) for (const item of items) item.isAlwaysKept = true;
    return new Activity(
      items,
      parts.map((part) => ({ ...part, queries: [] })),
    );
  }

  /** Chooses all that tells of these datasets, and of those that are plainly downstream of them. */
  reach(endings: Iterable<string>): void {
    const queue = [...endings];
    for (const ending of queue) {
      if (this.#reached.has(ending)) continue;
      this.#reached.add(ending);
      for (const item of this.#naming(ending)) {
        this.#choose(item);
        this.need(item.reads);
        if (item.reads.includes(ending)) for (const written of item.writes) queue.push(written);
      }
    }
  }

  /** Chooses all that tells of these datasets, with what decides their columns. */
  need(endings: Iterable<string>): void {
    const queue = [...endings];
    for (const ending of queue) {
      if (this.#needed.has(ending)) continue;
      this.#needed.add(ending);
      for (const item of this.#naming(ending)) {
        this.#choose(item);
        if (item.hasSql && item.writes.includes(ending)) for (const read of item.reads) queue.push(read);
      }
    }
  }

  /** What has been chosen since the last call, ready to be scanned. Nothing if there is no such thing. */
  takeChosen(): ActivityFiles | undefined {
    const chosen = this.#chosen;
    if (chosen.length === 0) return undefined;
    this.#chosen = [];
    const entries = chosen.flatMap(({ events }) => events);
    const parts = [
      { queries: chosen.flatMap(({ query }) => query ?? []), coverage: [] },
      ...this.logParts.splice(0),
    ];
    const counts = { rows: 0, failed: 0, refused: 0, repeated: 0 };
    return {
      eventFiles: [{ file: "", format: "openlineage", read: async () => ({ entries, notices: [] }) }],
      logs: [{ read: async () => ({ parts, counts, notices: [] }) }],
    };
  }

  #choose(item: Item): void {
    if (this.#left.delete(item)) this.#chosen.push(item);
  }

  /** Any text that holds a name holds its longest word. */
  #naming(ending: string): Item[] {
    const [word] = (ending.match(WORD) ?? []).sort((a, b) => b.length - a.length);
    return word === undefined || ending.includes("*") ? [...this.#left] : (this.#byWord.get(word) ?? []);
  }
}

function newItem(query?: QueryRuns): Item {
  return { events: [], query, texts: new Set(), reads: [], writes: [], hasSql: false, isAlwaysKept: false };
}

/** A job's events stay together: a later run may no longer read a table, and a failure may name none. */
function groupByJob(files: readonly Iterable<EventEntry>[]): Item[] {
  const [byJob, byRun] = [new Map<unknown, Item>(), new Map<unknown, Item>()];
  const endingsIn = (datasets: unknown): string[] =>
    objectsOf(datasets).map(({ name }) => endingOf(textOf(name) ?? ""));
  for (const entries of files) {
    for (const entry of entries) {
      if (!("event" in entry)) continue;
      const { job, run, inputs, outputs, dataset } = objectOf(entry.event);
      const { name, facets } = objectOf(job);
      const runId = textOf(objectOf(run).runId);
      const item = byRun.get(runId) ?? ensure(byJob, name ?? entry, () => newItem());
      if (runId !== undefined) byRun.set(runId, item);
      item.events.push(entry);
      collectTexts(entry.event, item.texts);
      const [reads, writes] = [endingsIn(inputs), endingsIn([outputs, dataset].flat())];
      for (const read of reads) if (!item.reads.includes(read)) item.reads.push(read);
      for (const written of writes) if (!item.writes.includes(written)) item.writes.push(written);
      const { sql, sourceCode } = objectOf(facets);
      if (sql) item.hasSql = true;
      // Its code is searched for names in all their forms, such as `OrderItem` for `order_items`.
      if (reads.length === 0 && (sql || sourceCode)) item.isAlwaysKept = true;
    }
  }
  return [...byJob.values()];
}

function collectTexts(event: unknown, texts: Set<string>): void {
  const pending = [event];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value === "string") texts.add(value);
    else if (typeof value === "object" && value !== null)
      for (const [key, inner] of Object.entries(value)) if (!NAMELESS_KEYS.test(key)) pending.push(inner);
  }
}

function listQueries(parts: readonly LogPart[]): Item[] {
  const calls = new Map<Item, ReadonlySet<string>>();
  const routineWords = new Set<string>();
  const items = parts.flatMap(({ queries }) =>
    queries.map((runs) => {
      const item = newItem(runs);
      const { sql, tables, referenced = [], dashboard, cutOff, unreadRows } = runs.query;
      const outline = sql && parseScript(sql.text, sql.dialect).outline(sql);
      const read = [
        ...(outline?.reads ?? []),
        ...(tables?.inputs.map(({ name }) => name) ?? []),
        ...referenced,
      ];
      // The tables that the warehouse lists for a query may be what its views are made of.
      const views = referenced.length > 0 ? (outline?.reads ?? []) : [];
      const written = [
        ...(outline?.writes ?? []),
        ...views,
        sql?.target ?? [],
        tables?.output?.name ?? [],
      ].flat();
      for (const name of read) item.reads.push(endingOf(name));
      for (const name of written) item.writes.push(endingOf(name));
      for (const name of [...item.reads, ...item.writes, dashboard ?? ""]) item.texts.add(name);
      item.hasSql = sql !== undefined;
      // These may have a gap that could concern any table.
      item.isAlwaysKept = (!!sql && !outline) || !!cutOff || !!unreadRows || tables?.inputs.length === 0;
      if (outline) calls.set(item, outline.calls);
      else if (sql)
        for (const [, name = ""] of sql.text.toLowerCase().matchAll(ROUTINE)) routineWords.add(name);
      return item;
    }),
  );
  for (const [item, called] of routineWords.size > 0 ? calls : [])
    if ([...called].some((name) => routineWords.has(name))) item.isAlwaysKept = true;
  return items;
}

/** The last word before the parameters of a routine that a logged statement creates. */
const ROUTINE = /\b(?:function|macro)\b[^(]{0,300}?([\p{L}\p{N}_$]+)["`\]\s]*\(/gu;
