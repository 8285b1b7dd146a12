import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { connectTo } from "../../src/store/database/connect.js";
import { post } from "../support/command.js";
import { runEvent, runId } from "../support/workspace.js";

export const PATIENTLY = { timeout: 120_000, interval: 100 };

export const eventOf = (run) =>
  runEvent(`job${run % 7}`, [`d.s.in${run % 7}`], [`d.s.out${run % 7}`], { run });

/** Senders behind a load balancer: each sends its event again, to the next server, until it is acknowledged. */
export function load(urls: string[]) {
  const acknowledged = [];
  const failures = [];
  let [next, turn, stopped, abandoned] = [0, 0, false, false];
  onTestFinished(() => {
    stopped = abandoned = true;
  });

  async function attempt(run) {
    try {
      const response = await post(`${urls[turn++ % urls.length]}/api/v1/lineage`, eventOf(run));
      const body = await response.text();
      return response.ok ? undefined : { status: response.status, ...JSON.parse(body).error };
    } catch {
      return { code: "no reply" };
    }
  }

  const senders = Array.from({ length: 6 }, async () => {
    while (!stopped) {
      const run = next++;
      for (let failure = await attempt(run); failure && !abandoned; failure = await attempt(run)) {
        failures.push(failure);
        await sleep(50);
      }
      acknowledged.push(runId(run));
      await sleep(5);
    }
  });
  const grown = (list, count) =>
    expect.poll(() => list.length, PATIENTLY).toBeGreaterThan(list.length + count);
  return {
    ...{ acknowledged, failures },
    more: (count) => grown(acknowledged, count),
    moreFailures: (count) => grown(failures, count),
    async stop() {
      stopped = true;
      await Promise.all(senders);
    },
  };
}

/** Each of these runs has one event, one row and one success, and there are no others. */
export async function expectOnceEach(location: string, runIds: string[]) {
  const database = await connectTo(location, false);
  const queries = [
    "select run_id as id from events",
    "select id from runs",
    "select witness as id from sightings where confirmed = 1",
  ];
  const tables = await database
    .read((session) => Promise.all(queries.map((sql) => session.all(sql))))
    .finally(() => database.close());
  for (const rows of tables) expect(rows.map(({ id }) => id).sort()).toEqual([...runIds].sort());
}
