import { setTimeout as sleep } from "node:timers/promises";
import { KnockonError } from "../model/errors.js";
import type { Database, Session } from "./database/database.js";
import { FOREVER, NOW } from "./database/schema.js";
import { type Kept, latestWitnesses } from "./prune-kept.js";
import { MEASUREMENTS_IN_STATUS } from "./read/status.js";
import { Writer } from "./write/writer.js";

export interface PruneOptions {
  /** In milliseconds, compared with events' own times. */
  readonly before: number;
  readonly dryRun?: boolean;
  /** Ends the work after the transaction under way. */
  readonly signal?: AbortSignal;
}

export interface PruneCounts {
  runs: number;
  events: number;
  measurements: number;
}

type EventKey = { readonly at: number; readonly id: string };

/** Small, since intake waits for each transaction. */
const AT_ONCE = 500;
const PATIENCE_MS = 120_000;
const SPELL_MS = 500;
/** SQLite's writers poll for the lock, and without a pause would never find it free. */
const PAUSE_MS = 55;

/**
 * Removes old raw events, runs and measurements. Lineage is made of claims and their sightings, and neither is
 * touched. What is left of an event is its id, so that it is still a duplicate when it is sent again.
 */
export async function prune(database: Database, options: PruneOptions): Promise<PruneCounts> {
  const { before, dryRun, signal } = options;
  const counts: PruneCounts = { runs: 0, events: 0, measurements: 0 };
  const kept = await database.read(latestWitnesses);
  const transact = <T>(work: (session: Session) => Promise<T>): Promise<T> =>
    dryRun ? database.read(work) : writePatiently(database, work, signal);
  const step = { before, kept, counts, dryRun };
  for (const sweep of [sweepRuns, sweepLoneEvents, sweepMeasurements]) {
    let after: EventKey | undefined = { at: -FOREVER, id: "" };
    while (after && !signal?.aborted) {
      const from: EventKey = after;
      after = await transact((session) => sweep(session, from, step));
      if (after && !dryRun) await sleep(PAUSE_MS);
    }
  }
  if (!dryRun && counts.runs + counts.events + counts.measurements > 0) {
    await transact((session) => {
      const writer = new Writer(session);
      writer.notePruning();
      return writer.logChanges();
    });
  }
  return counts;
}

interface Step extends Omit<PruneOptions, "signal"> {
  readonly kept: Kept;
  readonly counts: PruneCounts;
}

/** Waits in short spells, since this process's events queue behind it and must get their own answer in time. */
async function writePatiently<T>(
  database: Database,
  work: (session: Session) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await database.write(SPELL_MS, work);
    } catch (error) {
      const isBusy = error instanceof KnockonError && error.code === "overloaded";
      if (!isBusy || signal?.aborted || Date.now() > deadline) throw error;
    }
  }
}

/** A run that has not ended stays: its next event adds to what the earlier ones said. */
async function sweepRuns(session: Session, after: EventKey, step: Step): Promise<EventKey | undefined> {
  const page = await session.all<EventKey & { parent_id: string; updated_at: number; ended_at: number }>(
    `select created_at as at, id, parent_id, updated_at, ended_at from runs
     where created_at >= ? and created_at < ? and (created_at, id) > (?, ?) order by created_at, id limit ${AT_ONCE}`,
    ...[after.at, step.before, after.at, after.id],
  );
  const old = page.filter(
    ({ id, updated_at, ended_at }) => updated_at < step.before && ended_at < NOW && !step.kept.ids.has(id),
  );
  const events = await session.all<EventKey & { run_id: string; received_at: number }>(
    "select at, id, run_id, received_at from events where run_id in ?",
    old.map(({ id }) => id),
  );
  const stirred = new Set(
    events.filter((each) => each.received_at > step.kept.asOf).map((each) => each.run_id),
  );
  const doomed = old.filter(({ id }) => !stirred.has(id));
  step.counts.runs += doomed.length;
  await removeEvents(
    session,
    events.filter(({ run_id }) => !stirred.has(run_id)),
    step,
  );
  if (!step.dryRun) {
    // Which appends stand together depends on their runs' parent.
    await session.upsert(
      "pruned_runs",
      doomed.flatMap(({ id, parent_id }) => (parent_id ? { id, parent_id } : [])),
    );
    await session.remove("runs", doomed);
  }
  return page[AT_ONCE - 1];
}

/** Job and dataset events, which belong to no run. */
async function sweepLoneEvents(session: Session, after: EventKey, step: Step): Promise<EventKey | undefined> {
  const page = await session.all<EventKey & { run_id: string; received_at: number }>(
    `select at, id, run_id, received_at from events where (at, id) > (?, ?) and at < ? order by at, id limit ${AT_ONCE}`,
    ...[after.at, after.id, step.before],
  );
  const { ids, asOf } = step.kept;
  await removeEvents(
    session,
    page.filter(({ id, run_id, received_at }) => run_id === "" && received_at <= asOf && !ids.has(id)),
    step,
  );
  return page[AT_ONCE - 1];
}

async function removeEvents(session: Session, events: readonly EventKey[], step: Step): Promise<void> {
  step.counts.events += events.length;
  if (step.dryRun || events.length === 0) return;
  await session.insert(
    "pruned_events",
    events.map(({ id }) => ({ id })),
  );
  await session.remove("events", events);
  await session.insert("prunings", [{ horizon: step.before }]);
}

/** Each dataset keeps as many as its status reads, since a test's last result may be any of them. */
async function sweepMeasurements(
  session: Session,
  after: EventKey,
  step: Step,
): Promise<EventKey | undefined> {
  const names = await session.all<{ id: string; at: number | null }>(
    `select id, (select m.at from measurements m where m.name_id = names.id order by m.at desc
       limit 1 offset ${MEASUREMENTS_IN_STATUS - 1}) as at
     from (select distinct name_id as id from measurements where name_id > ? order by 1 limit ${AT_ONCE}) as names
     order by id`,
    after.id,
  );
  let removed = 0;
  for (const { id, at } of names) {
    if (at === null) continue;
    const old = "from measurements where name_id = ? and at < ?";
    const horizon = Math.min(at, step.before);
    const [{ total = 0 } = {}] = await session.all<{ total?: number }>(
      `select count(*) as total ${old}`,
      id,
      horizon,
    );
    step.counts.measurements += total;
    if (!step.dryRun) await session.run(`delete ${old}`, id, horizon);
    removed += total;
    if (removed >= AT_ONCE) return { at: 0, id };
  }
  const last = names[AT_ONCE - 1];
  return last && { at: 0, id: last.id };
}
