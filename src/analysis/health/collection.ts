import { durationText } from "../../model/duration.js";
import type { History } from "../../model/history.js";
import { compareText, groupBy } from "../../model/knowledge/collections.js";
import type { RuleObservation } from "../../model/observation.js";
import type { EventSource } from "../../model/trust.js";
import { secondsSince, silence, sourcePromises } from "../trust/stale.js";
import { type Estate, found, type Mark } from "./estate.js";

const DAY = 86_400;
const LONG_LAG = 3600;
/** Fewer active hours than this show no rhythm. */
const FEWEST_HOURS = 5;
const REFUSALS_COUNT_FOR = 7 * DAY;
const ALL = { limit: Number.MAX_SAFE_INTEGER };

export function quantile(values: readonly number[], share: number): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

/** How lineage is arriving. None of it belongs to one dataset. */
export async function collection(
  estate: Estate,
  history: History,
  rules: readonly RuleObservation[],
  now: string,
): Promise<Mark[]> {
  const { sources, lagSeconds } = await history.intake();
  return [
    ...lag(lagSeconds),
    ...silentSources(estate, sources, rules, now),
    ...(await refusals(history, now)),
    ...(await unendedRuns(history, now)),
  ];
}

function lag(seconds: readonly number[]): Mark[] {
  const part = quantile(seconds, 0.95);
  if (part === undefined) return [];
  if (part <= LONG_LAG) return [{ measure: "collection-lag", part }];
  const message = `The slowest of the latest events took ${durationText(part)} or more to arrive.`;
  const fix = "Send events to `knockon serve` as they happen, or scan their files more often.";
  return [{ ...found("collection-lag", undefined, message, fix), part }];
}

function silentSources(
  estate: Estate,
  sources: readonly EventSource[],
  rules: readonly RuleObservation[],
  now: string,
): Mark[] {
  const promises = sourcePromises(rules);
  const silent = ({ message, fix }: { message: string; fix: string }): Mark =>
    found("silent-sources", undefined, message, fix);
  const ofEvents = sources.flatMap(({ namespace, heardAt }) => {
    const quiet = secondsSince(heardAt[0] ?? now, now);
    const promise = promises.findLast(({ of, matches }) => of === "events" && matches(namespace));
    if (promise) return quiet > promise.withinSeconds ? silent(silence(promise, namespace)) : [];
    const longest = Math.max(
      0,
      ...heardAt.slice(1).map((time, index) => secondsSince(time, heardAt[index] ?? time)),
    );
    if (heardAt.length < FEWEST_HOURS || quiet <= Math.max(2 * longest, DAY)) return [];
    return silent({
      message: `No event has come from ${namespace} for ${durationText(quiet)}. Its longest pause before was ${durationText(Math.round(longest))}.`,
      fix: "Check that its jobs run, and that their events reach knockon. If they are gone, `knockon retire --job` them.",
    });
  });
  const scanned = [...estate.values()].flatMap(({ writers }) =>
    writers.filter(({ origin }) => origin !== "run" && origin !== "log"),
  );
  const ofPromises = promises.flatMap((promise) => {
    const { of, match, matches, withinSeconds } = promise;
    const own = of === "files" ? scanned.filter(({ at }) => matches(at?.file ?? "")) : [];
    const isKept =
      of === "events"
        ? sources.some(({ namespace }) => matches(namespace))
        : own.length > 0 && own.every(({ lastSeen }) => secondsSince(lastSeen, now) <= withinSeconds);
    return isKept ? [] : silent(silence(promise, match));
  });
  return [...ofEvents, ...ofPromises];
}

async function refusals(history: History, now: string): Promise<Mark[]> {
  const recent = (await history.refusedEvents(ALL)).items.filter(
    ({ receivedAt }) => receivedAt <= now && secondsSince(receivedAt, now) <= REFUSALS_COUNT_FOR,
  );
  return [...groupBy(recent, ({ reason }) => reason.replace(/"[^"]*"|\d+/g, ""))].map(([, alike]) => {
    const message = `${alike.length === 1 ? "An event was" : `${alike.length} events were`} refused in the last 7 days: ${alike[0]?.reason}`;
    const fix = "`knockon refused` shows them. Mend the producer, and send them again.";
    return { ...found("refused-events", undefined, message, fix), part: alike.length };
  });
}

async function unendedRuns(history: History, now: string): Promise<Mark[]> {
  const { items } = await history.runs({ state: "RUNNING", ...ALL });
  // A stream never ends, and is not meant to.
  const jobs = await history.jobsNamed(
    [...groupBy(items, ({ job }) => JSON.stringify(job)).values()].flatMap(([run]) => run?.job ?? []),
  );
  const exempt = new Set(
    jobs
      .filter((job) => job.retiredAt || /stream|service/i.test(job.processing ?? ""))
      .map(({ namespace, name }) => `${namespace} ${name}`),
  );
  const quiet = items.filter(({ updatedAt }) => secondsSince(updatedAt, now) > DAY);
  return [...groupBy(quiet, ({ job }) => `${job.namespace} ${job.name}`)]
    .filter(([key]) => !exempt.has(key))
    .sort(([a], [b]) => compareText(a, b))
    .map(([, runs]) => {
      const [latest] = runs;
      const message = `${runs.length === 1 ? "A run" : `${runs.length} runs`} of ${latest?.job.name} in ${latest?.job.namespace} started and never ended. The latest is ${latest?.id}.`;
      const fix = "Have the job send COMPLETE, FAIL or ABORT however it ends, with the run id of its START.";
      return { ...found("unended-runs", undefined, message, fix), part: runs.length };
    });
}
