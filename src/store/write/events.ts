import { ensure, uniqueBy } from "../../model/knowledge/collections.js";
import type { Fact } from "../../model/knowledge/fact.js";
import { jobId, nameId, nameIn } from "../../model/knowledge/names.js";
import type { Measures } from "../../model/run.js";
import { indexKey, type Row, type Session } from "../database/database.js";
import { FOREVER } from "../database/schema.js";
import { claimIdOf, RunLog } from "../run-log.js";
import { type Arrival, claimOf, type Part } from "./arrival.js";
import { saveJobs } from "./derivations.js";
import { factRow } from "./documents.js";
import { markRunsWithPrompts, protectPrompts } from "./prompts.js";

export interface EventChanges {
  /** The events that had not come before. Of equal ones in `arrivals`, the first. */
  readonly fresh: ReadonlySet<Arrival>;
  /** Claims that nothing had made before, which are stored and have yet to be derived. */
  readonly claims: Fact[];
  /** Known claims whose new times may change a schema. */
  readonly stirred: string[];
  /** All claims whose times changed. */
  readonly sighted: string[];
}

export interface Measurement extends Pick<Measures, "assertions" | "freshness" | "metrics"> {
  readonly runId?: string;
}

/** A run that repeats a known claim costs its event, its run and its times: nothing is parsed or derived. */
export async function recordEvents(session: Session, arrivals: readonly Arrival[]): Promise<EventChanges> {
  const given = uniqueBy(arrivals, ({ id }) => id);
  const { protectedArrivals: distinct, runsWithPrompts } = await protectPrompts(session, given);
  const receivedAt = Date.now();
  const inserting = session.insertNew(
    "events",
    distinct.map(({ id, at, text, report }) => ({
      ...{ at, id, run_id: report.run ? indexKey(report.run.id) : "" },
      ...{ received_at: receivedAt, body: text },
    })),
  );
  // Asked alongside, so that the usual answer of none costs no further wait.
  const ids = distinct.map(({ id }) => id);
  const asking = session.all<{ id: string }>("select id from pruned_events where id in ?", ids);
  const [newIds, pruned] = await Promise.all([inserting, asking]);
  const replayed = new Set(pruned.flatMap(({ id }) => (newIds.delete(id) ? id : [])));
  await session.remove(
    "events",
    distinct.flatMap(({ at, id }) => (replayed.has(id) ? { at, id } : [])),
  );
  const fresh = distinct.filter(({ id }) => newIds.has(id));
  const { made, withdrawn, revoked } = await recordRuns(session, fresh);
  await markRunsWithPrompts(session, runsWithPrompts);
  await session.insert("measurements", fresh.flatMap(measurementsOf));

  const sighted = [...new Set([...made.keys(), ...withdrawn])];
  const known = await session.all<{ id: string; dissent: string | null }>(
    "select f.id, d.fact_id as dissent from facts f left join dissenters d on d.fact_id = f.id where f.id in ?",
    sighted,
  );
  for (const { id } of known) made.delete(id);
  const isReplacedByNew = (id: string): boolean => made.size > 0 && withdrawn.has(id);
  const stirred = known
    .filter(({ id, dissent }) => dissent !== null || revoked.has(id) || isReplacedByNew(id))
    .map(({ id }) => id);
  const claims = await recordClaims(session, made, fresh);
  return { fresh: new Set(given.filter(({ id }) => newIds.has(id))), claims, stirred, sighted };
}

interface Claims {
  /** Each with its parts. */
  readonly made: Map<string, readonly string[]>;
  /** Those that a run made before these events. */
  readonly withdrawn: Set<string>;
  /** Those of a run that had seemed to succeed, and has now failed. */
  readonly revoked: Set<string>;
}

async function recordRuns(session: Session, arrivals: readonly Arrival[]): Promise<Claims> {
  const claims: Claims = { made: new Map(), withdrawn: new Set(), revoked: new Set() };
  const keys = arrivals.flatMap(({ report }) => (report.run ? [indexKey(report.run.id)] : []));
  const stored = await session.all<{ id: string; fact_id: string; body: string }>(
    "select id, fact_id, body from runs where id in ?",
    keys,
  );
  const logs = new Map<string, RunLog>();
  const succeeded = new Map<string, string>();
  const outdated = new Map<string, Row>();
  for (const { id, fact_id, body } of stored) {
    const log = RunLog.parse(body);
    logs.set(id, log);
    claims.withdrawn.add(fact_id);
    if (log.state === "COMPLETE") succeeded.set(id, fact_id);
    for (const { confirmed, at } of log.sightings) {
      outdated.set(`${fact_id} ${confirmed} ${at} ${id}`, { fact_id, confirmed, at, witness: id });
    }
  }

  const sightings: Row[] = [];
  for (const arrival of arrivals) {
    const { run } = arrival.report;
    if (run) ensure(logs, indexKey(run.id), () => new RunLog(run.id)).add(arrival);
    else {
      const claim = claimIdOf([arrival.partId]);
      claims.made.set(claim, [arrival.partId]);
      sightings.push({ fact_id: claim, confirmed: 0, at: arrival.happenedAt, witness: arrival.id });
    }
  }
  const runs = [...logs].map(([id, log]) => {
    const { parts } = log;
    const claim = claimIdOf(parts);
    claims.made.set(claim, parts);
    const earlier = succeeded.get(id);
    if (earlier && log.state !== "COMPLETE") claims.revoked.add(earlier);
    for (const { confirmed, at } of log.sightings) {
      const stands = outdated.delete(`${claim} ${confirmed} ${at} ${id}`);
      if (!stands) sightings.push({ fact_id: claim, confirmed, at, witness: id });
    }
    return {
      ...{ id, job_id: jobId(log.job), fact_id: claim, parent_id: indexKey(log.parentRunId ?? "") },
      ...{ state: log.state, created_at: log.first, updated_at: log.last, ended_at: log.end?.at ?? FOREVER },
      body: log.serialise(),
    };
  });
  await session.upsert("runs", runs);
  await session.remove("sightings", [...outdated.values()]);
  await session.insert("sightings", sightings);
  return claims;
}

async function recordClaims(
  session: Session,
  unknown: ReadonlyMap<string, readonly string[]>,
  arrivals: readonly Arrival[],
): Promise<Fact[]> {
  if (unknown.size === 0) return [];
  const needed = new Set([...unknown.values()].flat());
  const arrived = arrivals.filter(({ partId }) => needed.delete(partId));
  const rows = arrived.map(({ partId, partText }) => ({ id: partId, body: partText }));
  const stored = await session.all<{ id: string; body: string }>("select id, body from parts where id in ?", [
    ...needed,
  ]);
  const parts = new Map([...rows, ...stored].map(({ id, body }): [string, Part] => [id, JSON.parse(body)]));
  const claims = [...unknown].map(([id, partIds]) => ({
    id,
    document: "",
    subject: claimOf(partIds.flatMap((partId) => parts.get(partId) ?? [])),
  }));
  await session.insert("parts", rows);
  await session.insert("facts", claims.map(factRow));
  await saveJobs(
    session,
    claims.flatMap(({ subject }) => subject.job ?? []),
  );
  return claims;
}

function measurementsOf({ report, id, happenedAt: at }: Arrival): Row[] {
  return [...report.inputs, ...report.outputs].flatMap((dataset, index) => {
    const { assertions, freshness, metrics } = dataset.measures ?? {};
    if (!assertions?.length && !freshness && !metrics) return [];
    const body = JSON.stringify({
      assertions,
      freshness,
      metrics,
      runId: report.run?.id,
    } satisfies Measurement);
    const name = nameIn(dataset, dataset.environment ?? report.environment);
    return [{ name_id: nameId(name), at, id: `${id}${index}`, body }];
  });
}
