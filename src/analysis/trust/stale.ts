import type { AmendJobs } from "../../graph/reader.js";
import { durationText } from "../../model/duration.js";
import type { DatasetId, DerivationRecord } from "../../model/graph.js";
import type { History } from "../../model/history.js";
import { ensure, unique } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { RuleObservation } from "../../model/observation.js";
import type { SourcePromise } from "../../model/trust.js";
import type { Context } from "../context.js";
import { freshnessPromise } from "../contracts/timeliness.js";
import { globMatcher } from "../stewardship.js";

export const STALE_SOURCE = "stale-source";

export interface Promised extends SourcePromise {
  readonly match: string;
  matches(text: string): boolean;
}

export function sourcePromises(rules: readonly RuleObservation[]): Promised[] {
  return rules.flatMap(({ source, match }) => {
    if (!source) return [];
    const [itself, inside] = [globMatcher(match), globMatcher(`${match.replace(/\/$/, "")}/**`)];
    return { ...source, match, matches: (text) => itself(text) || (source.of === "files" && inside(text)) };
  });
}

export function secondsSince(time: string, now: string): number {
  return (Date.parse(now) - Date.parse(time)) / 1000;
}

/** `name` is a job namespace, or the glob of the files. */
export function silence({ of, withinSeconds }: SourcePromise, name: string): Gap & { fix: string } {
  const period = durationText(withinSeconds);
  return {
    code: STALE_SOURCE,
    message: `${of === "events" ? `No event has come from ${name}` : `${name} has not been scanned`} within the promised ${period}, so its lineage may be out of date.`,
    fix:
      of === "events"
        ? "Check that its jobs run, and that their events reach knockon."
        : "Run `knockon scan`.",
  };
}

/** Gives each job from a source that is past its promise a gap, which every answer that meets the job then has. */
export function staleJobWarner(
  rules: readonly RuleObservation[],
  history: Pick<History, "lastHeardFrom">,
  now: string,
): AmendJobs | undefined {
  const promises = sourcePromises(rules);
  if (promises.length === 0) return undefined;
  const heard = new Map<string, Promise<string | undefined>>();
  const warningFor = async ({ job, origin, at, lastSeen }: DerivationRecord): Promise<Gap | undefined> => {
    if (origin === "log") return undefined;
    const [kind, name] = origin === "run" ? ["events", job.namespace] : ["files", at?.file ?? ""];
    const promise = promises.findLast(({ of, matches }) => of === kind && matches(name));
    if (!promise || secondsSince(lastSeen, now) <= promise.withinSeconds) return undefined;
    if (promise.of === "files") return silence(promise, promise.match);
    // A yearly job is no sign that its source has gone quiet.
    const last = await ensure(heard, name, () => history.lastHeardFrom(name));
    return last && secondsSince(last, now) <= promise.withinSeconds ? undefined : silence(promise, name);
  };
  return async (found) => {
    const jobs: DerivationRecord[] = [];
    for (const job of found) {
      const warning = await warningFor(job);
      jobs.push(warning ? { ...job, gaps: [...job.gaps, warning] } : job);
    }
    return jobs;
  };
}

/** A warning for each of these loaded datasets that is known to be past its freshness promise. */
export async function staleDatasets(
  { reader, stewards, history, now }: Context,
  ids: readonly DatasetId[],
): Promise<Map<DatasetId, Gap & { fix: string }>> {
  const stale = new Map<DatasetId, Gap & { fix: string }>();
  if (!history || !now) return stale;
  const promised = unique(ids)
    .map((id) => stewards.apply(reader.dataset(id)))
    .filter((record) => record.freshWithinSeconds !== undefined);
  const statuses = promised.length > 0 ? await history.statusOf(promised.map(({ id }) => id)) : [];
  for (const [index, record] of promised.entries()) {
    const promise = freshnessPromise(record.freshWithinSeconds ?? 0, record, statuses[index] ?? {}, now);
    if (promise.outcome !== "broken") continue;
    stale.set(record.id, {
      code: STALE_SOURCE,
      message: `${record.name} is promised ${promise.promised}, but ${promise.observed.startsWith("last") ? "was " : ""}${promise.observed}. What is made from it is stale too.`,
      fix: "Rerun what loads it. If that has run, its events or freshness results are not reaching knockon.",
      dataset: record.name,
    });
  }
  return stale;
}

export async function staleWarnings(context: Context, ids: readonly DatasetId[]): Promise<Gap[]> {
  return [...(await staleDatasets(context, ids)).values()];
}

/** An answer about one asset must not cost a walk of the estate. `upstream` looks at them all. */
const MOST_ANCESTORS = 100;

/** Warnings about these datasets, and about the nearest of those that they are made from. */
export async function staleBehind(context: Context, ids: readonly DatasetId[]): Promise<Gap[]> {
  const { reader } = context;
  const reached = new Set(ids);
  const most = reached.size + MOST_ANCESTORS;
  for (let frontier = [...reached]; frontier.length > 0 && reached.size < most; ) {
    await reader.writers.load(frontier);
    const inputs = unique(frontier.flatMap((id) => reader.writers.of(id).flatMap((job) => job.inputs)));
    frontier = inputs.filter((id) => !reached.has(id)).slice(0, most - reached.size);
    for (const id of frontier) reached.add(id);
  }
  await reader.datasets.load(reached);
  return staleWarnings(context, [...reached]);
}
