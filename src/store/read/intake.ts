import { compareText, groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import type { EdgeReview, Intake } from "../../model/trust.js";
import { bodies } from "../database/database.js";
import { iso, type Snapshot } from "./snapshot.js";

const HOUR = 3_600_000;
const EVENTS_TIMED = 1000;
const HOURS_KEPT = 500;

type Heard = { namespace: string; at: number };

export async function edgeReviews(snapshot: Snapshot): Promise<EdgeReview[]> {
  return bodies(await snapshot.ask("select body from edge_reviews where at <= @at order by at, id"));
}

export async function lastHeardFrom(
  snapshot: Snapshot,
  isWanted: (namespace: string) => boolean,
): Promise<Map<string, string>> {
  const all = await snapshot.ask<{ namespace: string }>("select distinct namespace from jobs");
  const rows = await snapshot.ask<{ namespace: string; at: number | null }>(
    `select j.namespace, max((select r.updated_at from runs r where r.job_id = j.id and r.created_at <= @at
       order by r.created_at desc limit 1)) as at
     from jobs j where j.namespace in ? group by j.namespace`,
    all.map(({ namespace }) => namespace).filter(isWanted),
  );
  return new Map(
    rows.flatMap(({ namespace, at }) => (at ? [[namespace, iso(Math.min(at, snapshot.at))]] : [])),
  );
}

export async function intakeOf(snapshot: Snapshot): Promise<Intake> {
  const jobs = await snapshot.ask<{ id: string }>("select id from jobs");
  const sql = `select j.namespace, max(r.updated_at) as at from runs r join jobs j on j.id = r.job_id
     where j.id in ? and r.created_at <= @at
       and not exists (select 1 from retirements t where t.subject = 'job:' || j.id and t.at >= r.updated_at)
     group by j.namespace, r.updated_at / ${HOUR}`;
  // In parts, since one query over every run would hold up a server for many seconds.
  const parts: Heard[][] = [];
  for await (const part of snapshot.inParts<Heard>(
    sql,
    jobs.map(({ id }) => id),
  ))
    parts.push(part);
  const hours = uniqueBy(
    parts.flat().sort((a, b) => compareText(a.namespace, b.namespace) || b.at - a.at),
    ({ namespace, at }) => `${namespace} ${Math.trunc(at / HOUR)}`,
  );
  const events = await snapshot.ask<{ at: number; received_at: number }>(
    `select at, received_at from events where at <= @at order by at desc limit ${EVENTS_TIMED}`,
  );
  return {
    sources: [...groupBy(hours, ({ namespace }) => namespace)].map(([namespace, rows]) => ({
      namespace,
      heardAt: rows.slice(0, HOURS_KEPT).map(({ at }) => iso(Math.min(at, snapshot.at))),
    })),
    lagSeconds: events.map(({ at, received_at }) => Math.max(received_at - at, 0) / 1000),
  };
}
