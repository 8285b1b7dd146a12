import { believableTime, isFarFuture } from "../../model/clock.js";
import { groupBy } from "../../model/knowledge/collections.js";
import type { Session } from "../database/database.js";
import type { CodeStep } from "../database/schema.js";
import { RunLog } from "../run-log.js";

interface EventTimes {
  readonly at: number;
  readonly id: string;
  readonly run_id: string;
  readonly received_at: number;
}

const EVENTS = "select at, id, run_id, received_at from events";

/** Version 1 believed every event's time. Those that are still in the future get the time that they would today. */
export const redateFutureRuns: CodeStep = async (session) => {
  const ahead = await session.all<EventTimes>(`${EVENTS} where at > ?`, Date.now());
  const wrong = ahead.filter(({ at, received_at }) => believableTime(at, received_at) !== at);
  for (const { at, id, run_id, received_at } of wrong) {
    const time = believableTime(at, received_at);
    if (run_id === "")
      await session.run("update sightings set at = ? where at = ? and witness = ?", time, at, id);
  }
  await redateMeasurements(session, wrong);
  for (const key of groupBy(wrong, ({ run_id }) => run_id).keys())
    if (key !== "") await redateRun(session, key);
};

/** A measurement's id is that of its event, and then a number. */
async function redateMeasurements(session: Session, events: readonly EventTimes[]): Promise<void> {
  const byTime = groupBy(events, ({ at }) => at);
  const sql = "select name_id, at, id from measurements where at in ?";
  type Key = { name_id: string; at: number; id: string };
  for (const { name_id, at, id } of await session.all<Key>(sql, [...byTime.keys()])) {
    const event = byTime.get(at)?.find((each) => id.startsWith(each.id));
    if (!event) continue;
    const update = "update measurements set at = ? where name_id = ? and at = ? and id = ?";
    await session.run(update, believableTime(at, event.received_at), name_id, at, id);
  }
}

async function redateRun(session: Session, key: string): Promise<void> {
  const [run] = await session.all<{ fact_id: string; ended_at: number; body: string }>(
    "select * from runs where id = ?",
    key,
  );
  if (!run) return;
  const log = RunLog.parse(run.body);
  const sightings = () => log.sightings.map((each) => ({ ...each, fact_id: run.fact_id, witness: key }));
  await session.remove("sightings", sightings());
  const events = await session.all<EventTimes>(`${EVENTS} where run_id = ?`, key);
  log.redate(
    events.map(({ at, received_at }) => ({
      at,
      happenedAt: believableTime(at, received_at),
      undatedUntil: isFarFuture(at, received_at) ? received_at : undefined,
    })),
  );
  await session.insert("sightings", sightings());
  const times = { created_at: log.first, updated_at: log.last, ended_at: log.end?.at ?? run.ended_at };
  await session.upsert("runs", [{ ...run, ...times, body: log.serialise() }]);
}
