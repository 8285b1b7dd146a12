import type { QualifiedName } from "../../model/dataset.js";
import type { RunRecord } from "../../model/history.js";
import type { Finding } from "../../model/knowledge/fact.js";
import { jobId, type Name, nameId, stemOf } from "../../model/knowledge/names.js";
import type { LogExcerpt, LogPart } from "../../model/query-log.js";
import type { Refusal } from "../../model/run.js";
import type { UnreadFolder } from "../../model/unread/types.js";
import { indexKey } from "../database/database.js";
import { NOW } from "../database/schema.js";
import { RunLog } from "../run-log.js";
import { replaceUnreadFolders } from "../unread.js";
import type { Arrival } from "./arrival.js";
import { type DocumentEdit, documentId, replaceDocuments } from "./documents.js";
import { type EventChanges, recordEvents } from "./events.js";
import { exchangeExcerpt } from "./excerpts.js";
import { saveFindings } from "./findings.js";
import { type FileVersion, saveImport } from "./imports.js";
import { type LogChanges, recordLog } from "./logs.js";
import { type Change, Preview } from "./preview.js";
import { recordRefusals } from "./refusals.js";
import { replacedPlaceholders, type Withdrawals, type Withdrawn, withdrawRuns } from "./withdrawals.js";

/** A graph in memory, or the index, that falls further behind than this has to start afresh. */
const CHANGES_KEPT = 10_000;

/** All that can be done to a store, inside one transaction. */
export class Writer extends Preview {
  private changed = false;
  private readonly changedFacts = new Set<string>();
  private readonly change: Omit<Change, "facts"> = {};
  private time?: number;

  async replaceDocuments(edit: DocumentEdit): Promise<void> {
    const { read, unchanged, gone } = edit;
    const at = await this.now();
    await this.session.run(
      "update documents set scanned_at = ? where id in ?",
      at,
      unchanged.map(documentId),
    );
    this.changed ||= read.length + gone.length > 0;
    return replaceDocuments(this.session, edit, at);
  }

  /** No server holds these in memory, so they make no revision. `gone` are paths. */
  replaceUnreadFolders(folders: readonly UnreadFolder[], gone: readonly string[]): Promise<void> {
    return replaceUnreadFolders(this.session, folders, gone);
  }

  saveImport(version: FileVersion, report: object): Promise<void> {
    return saveImport(this.session, version, report);
  }

  async runsWithIds(ids: readonly string[]): Promise<RunRecord[]> {
    const sql = "select body from runs where id in ?";
    const rows = await this.session.all<{ body: string }>(sql, ids.map(indexKey));
    return rows.map(({ body }) => RunLog.parse(body).record(NOW));
  }

  async recordEvents(arrivals: readonly Arrival[]): Promise<EventChanges> {
    const changes = await recordEvents(this.session, arrivals);
    this.changed ||= changes.fresh.size > 0;
    for (const claim of changes.sighted) this.changedFacts.add(claim);
    return changes;
  }

  async recordLog(part: LogPart): Promise<LogChanges> {
    const changes = await recordLog(this.session, part);
    this.changed ||= changes.sighted.length + changes.facts.length > 0;
    this.change.usage = true;
    for (const query of changes.sighted) this.changedFacts.add(query);
    return changes;
  }

  exchangeExcerpt(excerpt: LogExcerpt): Promise<LogExcerpt[]> {
    return exchangeExcerpt(this.session, excerpt);
  }

  replacedPlaceholders(periods: readonly number[], fresh: readonly string[]): Promise<Withdrawals> {
    return replacedPlaceholders(this.session, periods, fresh);
  }

  async withdrawRuns(withdrawals: Withdrawals): Promise<Withdrawn> {
    const withdrawn = await withdrawRuns(this.session, withdrawals);
    this.changed ||= withdrawn.changed.length > 0;
    for (const query of withdrawn.changed) this.changedFacts.add(query);
    return withdrawn;
  }

  recordRefusals(refusals: readonly Refusal[]): Promise<void> {
    return recordRefusals(this.session, refusals);
  }

  async saveFindings(findings: ReadonlyMap<string, Finding>, removed: readonly string[]): Promise<void> {
    const nothing: Finding = { document: "", mentions: [], outputs: [], notes: [] };
    const all = new Map([...findings, ...removed.map((id) => [id, nothing] as const)]);
    if (all.size === 0) return;
    this.changed = true;
    for (const id of all.keys()) this.changedFacts.add(id);
    if ([...findings.values()].some(({ readings }) => readings)) this.change.usage = true;
    const unsaid = await saveFindings(this.session, all, await this.now());
    this.change.unsaid = unsaid.concat(this.change.unsaid ?? []);
  }

  /** Marks the claims that must be settled whenever a run makes them, and unmarks those that `agree`. */
  async markDissenters(dissenters: ReadonlySet<string>, agree: readonly string[]): Promise<void> {
    await this.session.run("delete from dissenters where fact_id in ?", agree);
    await this.session.insert(
      "dissenters",
      [...dissenters].map((id) => ({ fact_id: id })),
    );
  }

  /** A dataset is retired under each of its names. */
  async retire(subject: { job: QualifiedName } | { names: readonly Name[] }, time?: number): Promise<void> {
    const at = time ?? (await this.now());
    const ids = "job" in subject ? [`job:${jobId(subject.job)}`] : subject.names.map(nameId);
    await this.session.insert(
      "retirements",
      ids.map((id) => ({ subject: id, at })),
    );
    this.changed = true;
    if (!("job" in subject)) return this.touch(subject.names);
    const sql = "select distinct fact_id from derivations where job_id = ?";
    for (const row of await this.session.all<{ fact_id: string }>(sql, jobId(subject.job)))
      this.changedFacts.add(row.fact_id);
  }

  /** Says that these datasets, or the links into them, have changed in a way that no fact tells. */
  touch(names: readonly Pick<Name, "name">[]): void {
    this.changed = true;
    this.change.stems = names.map(({ name }) => stemOf(name)).concat(this.change.stems ?? []);
  }

  /** Says that old runs were removed, so that what is kept of them in memory is read again. */
  notePruning(): void {
    this.changed = true;
    this.change.pruned = true;
  }

  /** Nothing was derived: at most, runs have made claims that were known already. */
  get isOnlyRepeats(): boolean {
    return !this.change.unsaid && !this.change.stems;
  }

  /** The last step before the commit. Writers take turns, so revisions are in commit order and have no holes. */
  async logChanges(): Promise<void> {
    if (!this.changed) return;
    const { session } = this;
    const body = JSON.stringify({ facts: [...this.changedFacts], ...this.change } satisfies Change);
    await session.run("update state set revision = revision + 1 where id = 1");
    await session.run(
      "insert into changes values ((select revision from state where id = 1), ?, ?)",
      Date.now(),
      body,
    );
    await session.run(
      `delete from changes where revision = (select revision - ${CHANGES_KEPT} from state where id = 1)`,
    );
  }

  /** Later than any earlier scan's time even if clocks disagree, so that no interval is empty or reversed. */
  private async now(): Promise<number> {
    if (this.time !== undefined) return this.time;
    this.time = Math.max(Date.now(), (await this.scannedAt()) + 1);
    await this.session.run("update state set scanned_at = ?", this.time);
    return this.time;
  }
}
