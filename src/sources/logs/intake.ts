import { isFarFuture } from "../../model/clock.js";
import { append, ensure } from "../../model/knowledge/collections.js";
import { foldCase, PLATFORMS } from "../../model/platform.js";
import type { LogExcerpt, Warehouse } from "../../model/query-log.js";
import type { Omission } from "../../model/usage.js";
import { redactSql } from "../../redact/sql.js";
import { detached, type Shape, Shapes } from "../../sql/logged/shapes.js";
import type { Notice } from "../types.js";
import type { LogEntry, Sink, Stamp } from "./entry.js";
import { excerptsOf } from "./excerpts.js";
import { Jobs } from "./jobs.js";
import { type Call, type Defaults, hashOf, Journal, type LogFile, newLogFile } from "./journal.js";
import { rowsInOrder } from "./order.js";
import type { LogOutcome } from "./parts.js";
import { differsFromText } from "./referenced.js";
import { replay } from "./replay.js";

const REFUSALS_TOLD = 5;
const NO_SQL: Shape = { text: "", statements: [] };
/** As in `{"dashboard-luid": "x"}`, `dashboardId=7` and `dashboard='sales'`. */
const DASHBOARD_TAG =
  /\bdashboard(?:[-_ ]?(?:id|luid|uid|slug|name|title))?\\?["']?\s*[:=]\s*(?:\\?["']([^"'\\]{1,100})|([\w.-]{1,100}))/i;
const OUTER_COMMENTS = /^(?:\s*(?:--.*|\/\*[\s\S]*?\*\/))+|(?:\/\*[^*]*\*\/|\n--.*)[\s;]*$/g;

export class RowCounts {
  rows = 0;
  failed = 0;
  refused = 0;
  /** Those that the scan's own files hold twice. */
  repeated = 0;
  private readonly told: Notice[] = [];

  refuse(message: string): void {
    this.rows++;
    if (++this.refused <= REFUSALS_TOLD) this.told.push({ code: "bad-row", message });
  }

  notices(): Notice[] {
    const more = this.refused - REFUSALS_TOLD;
    const message = `${more} more ${more === 1 ? "row was" : "rows were"} left out.`;
    return more > 0 ? [...this.told, { code: "bad-row", message }] : this.told;
  }
}

/** Takes the entries of one warehouse's logs of one format, and keeps of each only a few numbers. */
export class Intake implements Sink {
  omits?: Omission;
  beneathViews?: boolean;
  /** Lineage that the warehouse states is replayed apart from SQL, as it may tell of the same queries. */
  private readonly journals = [new Journal(), new Journal()] as const;
  private readonly shapes: Shapes;
  private readonly files = new Map<string, LogFile>();
  private readonly calls = new Map<Shape, Map<string, Call>>();
  private readonly defaults = new Map<string, Defaults>();
  private readonly users = new Map<string, number>();
  private readonly readAt = Date.now();
  /** The rows that are dated far in the future, by file. */
  private readonly futureRows = new Map<LogFile, { journal: Journal; row: number; line: number }[]>();

  constructor(
    private readonly warehouse: Warehouse,
    private readonly counts: RowCounts,
    private readonly isSummary: boolean,
    private readonly notices: Notice[],
  ) {
    this.shapes = new Shapes(warehouse.dialect, (text) => redactSql(text, warehouse.dialect));
  }

  open(name: string, modifiedAt: number): void {
    this.files.set(name, newLogFile(name, Math.min(modifiedAt, this.readAt)));
  }

  tell(notice: Notice): void {
    this.notices.push(notice);
  }

  refuse(problem: string, { file, line }: Pick<Stamp, "file" | "line">, mayHoldQuery = true): void {
    const own = this.files.get(file);
    if (own && mayHoldQuery) own.unreadLine ??= line;
    this.counts.refuse(`${file}:${line}: ${problem} The row was left out.`);
  }

  add(entry: LogEntry, stamp: Stamp): void {
    const { outcome, text, tables, user = "" } = entry;
    const file = this.files.get(stamp.file);
    if (!file) throw new Error(`${stamp.file} was not opened.`);
    if (text === undefined && !tables && outcome === "success") {
      this.refuse("It has no SQL.", stamp, false);
      return;
    }
    if (Number.isNaN(entry.count)) {
      this.refuse("Its count of runs is not a whole number.", stamp);
      return;
    }
    const at = stamp.at ?? file.modifiedAt;
    const isFuture = isFarFuture(at, this.readAt);
    if (!isFuture) noteTime(file, at, stamp.at !== undefined);
    if (outcome !== "failure") this.counts.rows++;
    if (outcome === "failed" || outcome === "unfinished") {
      this.counts.failed++;
      return;
    }
    const journal = this.journals[entry.stated ? 1 : 0];
    const row = journal.length++;
    journal.at.set(row, at);
    if (isFuture) append(this.futureRows, file, { journal, row, line: stamp.line });
    journal.line.set(row, stamp.line);
    journal.call.set(row, this.callOf(entry, file, journal).index);
    journal.key.set(row, entry.id === undefined ? 0 : hashOf(entry.id));
    // Without a connection's id, a user's queries are the nearest thing to one.
    journal.session.set(row, entry.session === undefined ? -hashOf(user) : hashOf(entry.session));
    journal.sequence.set(row, entry.sequence ?? 0);
    if (!this.users.has(user)) this.users.set(detached(user), this.users.size);
    journal.user.set(row, this.users.get(user) ?? 0);
    if (entry.count !== undefined && entry.count !== 1) journal.counts.set(row, entry.count);
  }

  finish(): LogOutcome {
    this.redateFutureRows();
    const excerpts: LogExcerpt[] = [];
    const replayed = this.journals.flatMap((journal, index) => {
      if (journal.length === 0) return [];
      for (const user of this.users.keys()) journal.users.push(user);
      const { warehouse, isSummary, omits } = this;
      const stated = index === 1;
      const jobs = new Jobs(journal, warehouse, {
        stated,
        omits,
        isSummary,
        beneathViews: stated || this.beneathViews,
      });
      const rows = rowsInOrder(journal, warehouse.dialect, isSummary, this.counts);
      replay(journal, rows, jobs);
      if (!isSummary) excerpts.push(...excerptsOf(journal, rows, warehouse, stated));
      return jobs;
    });
    return { warehouse: this.warehouse, replayed, excerpts, files: [...this.files.values()] };
  }

  /** Such a row still counts as a use. It takes its file's earliest time, so that it outranks none of the others. */
  private redateFutureRows(): void {
    for (const [file, rows] of this.futureRows) {
      if (!Number.isFinite(file.from)) noteTime(file, file.modifiedAt, false);
      for (const { journal, row } of rows) journal.at.set(row, file.from);
      const which = rows.length === 1 ? "This row is" : `This row and ${rows.length - 1} more are`;
      const message = `${file.name}:${rows[0]?.line}: ${which} dated in the future, and taken to be of ${new Date(file.from).toISOString()}. Check the clock of the database, and the export's format of dates.`;
      this.tell({ code: "future-time", message });
    }
  }

  private callOf(entry: LogEntry, file: LogFile, journal: Journal): Call {
    const { text, database = "", schema = "", target, tables, referenced, outcome, stated } = entry;
    const shape = text === undefined ? NO_SQL : this.shapes.of(text, entry.cutOff);
    const dashboard = dashboardOf(entry);
    let key = `${file.name}\0${database}\0${schema}`;
    if (dashboard || target || tables || stated || outcome !== "success")
      key += JSON.stringify([dashboard, target, tables, stated, outcome]);
    if (referenced) key += referenced.join("\0");
    const calls = ensure(this.calls, shape, () => new Map());
    const known = calls.get(key);
    if (known) return known;
    const adding = referenced && differsFromText(referenced, shape) ? referenced.toSorted() : undefined;
    const call: Call = {
      ...structuredClone({ target, tables, dashboard, referenced: adding }),
      ...{ index: journal.calls.length, file, shape, ownSchema: schema !== "" },
      defaults: this.defaultsOf(database, schema),
      outcome: outcome === "failure" ? outcome : "success",
    };
    journal.calls.push(call);
    calls.set(detached(key), call);
    return call;
  }

  private defaultsOf(database: string, schema: string): Defaults {
    const { dialect, defaultDatabase, defaultSchema } = this.warehouse;
    const { tableCase, nameParts } = PLATFORMS[dialect];
    const spelled = (name: string): string | undefined => {
      // People's own tables spell names as they type them. A name in mixed case must have been quoted.
      const isExact = tableCase === "lower" ? name !== name.toUpperCase() : name !== name.toLowerCase();
      return name === "" ? undefined : foldCase(detached(name), tableCase, isExact);
    };
    return ensure(this.defaults, detached(`${database}\0${schema}`), () =>
      nameParts === 2
        ? { schema: spelled(schema || database) ?? defaultSchema }
        : { database: spelled(database) ?? defaultDatabase, schema: spelled(schema) ?? defaultSchema },
    );
  }
}

function noteTime(file: LogFile, at: number, dated: boolean): void {
  if (file.previous !== 0) file.trend += Math.sign(at - file.previous);
  file.previous = at;
  file.dated = dated;
  file.from = Math.min(file.from, at);
  file.to = Math.max(file.to, at);
}

function dashboardOf({ dashboard, tag, text = "" }: LogEntry): string | undefined {
  const comments =
    dashboard === undefined && text.includes("ashboard") ? text.match(OUTER_COMMENTS)?.join(" ") : undefined;
  const found = (tag && DASHBOARD_TAG.exec(tag)) || (comments && DASHBOARD_TAG.exec(comments)) || undefined;
  const name = (dashboard ?? found?.[1] ?? found?.[2])?.toLowerCase();
  return name === "null" ? undefined : name;
}
