import type { QualifiedName } from "../../model/dataset.js";
import type { Facets } from "../../model/history.js";
import { bodies } from "../database/database.js";
import { lastSighting, lastWitness } from "../sightings.js";
import type { Snapshot } from "./snapshot.js";

/** A stream may send any number of events, and a job any number of claims. Facets come from the latest. */
const EVENTS_READ = 200;
const CLAIMS_READ = 20;

interface Faceted extends Partial<QualifiedName> {
  readonly facets?: unknown;
}

/** As much of an OpenLineage event as holds facets. */
export interface RawEvent {
  readonly run?: Faceted | null;
  readonly job?: Faceted | null;
  readonly dataset?: Faceted | null;
  readonly inputs?: readonly (Faceted | null)[] | null;
  readonly outputs?: readonly (Faceted | null)[] | null;
}

/** Oldest first. */
export async function eventsOfRuns(snapshot: Snapshot, runKeys: readonly string[]): Promise<RawEvent[]> {
  return (await eventRows(snapshot, runKeys)).reverse().map(({ body }) => JSON.parse(body));
}

/** The events of the run or other event that last made each of these claims, oldest first. */
export async function eventsOfClaims(snapshot: Snapshot, claims: readonly string[]): Promise<RawEvent[]> {
  const columns = `${lastSighting("f.id", "seen", "@at")} as at, ${lastWitness("f.id", "seen")} as witness`;
  const sightings = await snapshot.ask<{ at: number; witness: string }>(
    `select * from (select ${columns} from facts f where f.id in ?) as last
     where at is not null order by at desc, witness limit ${CLAIMS_READ}`,
    claims,
  );
  const witnesses = sightings.map(({ witness }) => witness);
  const alone = await snapshot.ask<EventRow>(
    "select at, body from events where at in ? and id in ? order by at desc, id desc",
    sightings.map(({ at }) => at),
    witnesses,
  );
  const rows = [...alone, ...(await eventRows(snapshot, witnesses))];
  return bodies(rows.reverse().sort((left, right) => left.at - right.at));
}

interface EventRow {
  readonly at: number;
  readonly body: string;
}

/** Adding 0 keeps the planner on the index of runs, and off that of times. */
function eventRows(snapshot: Snapshot, runKeys: readonly string[]): Promise<EventRow[]> {
  const sql = `select at, body from events where run_id in ? and at + 0 <= @at order by at + 0 desc, id desc limit ${EVENTS_READ}`;
  return snapshot.ask(sql, runKeys);
}

/** A facet replaces its predecessor whole, and one marked `_deleted` removes it. */
export function mergeFacets(holders: readonly (Faceted | null | undefined)[]): Facets {
  const merged = new Map<string, unknown>();
  for (const facets of holders.map((holder) => holder?.facets)) {
    if (typeof facets !== "object" || facets === null) continue;
    for (const [key, facet] of Object.entries(facets)) {
      if (facet?._deleted === true) merged.delete(key);
      else merged.set(key, facet);
    }
  }
  return Object.fromEntries(merged);
}
