import { FilteredGraph } from "../../graph/filtered-graph.js";
import type { LineageGraph } from "../../graph/graph.js";
import { relatives } from "../../graph/order.js";
import { durationText } from "../../model/duration.js";
import type { DatasetId, DerivationRecord } from "../../model/graph.js";
import type { History } from "../../model/history.js";
import { unique } from "../../model/knowledge/collections.js";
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
export async function withStaleWarnings(
  graph: LineageGraph,
  rules: readonly RuleObservation[],
  history: Pick<History, "lastHeardFrom">,
  now: string,
): Promise<LineageGraph> {
  const promises = sourcePromises(rules);
  if (promises.length === 0) return graph;
  const ofEvents = promises.filter(({ of }) => of === "events");
  const heard =
    ofEvents.length > 0
      ? await history.lastHeardFrom((name) => ofEvents.some(({ matches }) => matches(name)))
      : undefined;
  return new WarnedGraph(graph, ({ job, origin, at, lastSeen }) => {
    if (origin === "log") return undefined;
    const [kind, name] = origin === "run" ? ["events", job.namespace] : ["files", at?.file ?? ""];
    const promise = promises.findLast(({ of, matches }) => of === kind && matches(name));
    if (!promise || secondsSince(lastSeen, now) <= promise.withinSeconds) return undefined;
    if (promise.of === "files") return silence(promise, promise.match);
    // A yearly job is no sign that its source has gone quiet.
    const last = heard?.get(name);
    return last && secondsSince(last, now) <= promise.withinSeconds ? undefined : silence(promise, name);
  });
}

class WarnedGraph extends FilteredGraph {
  override readonly addsGaps = true;

  constructor(
    base: LineageGraph,
    private readonly warningFor: (job: DerivationRecord) => Gap | undefined,
  ) {
    super(base);
  }

  protected override filterJob(job: DerivationRecord): DerivationRecord {
    const warning = this.warningFor(job);
    return warning ? { ...job, gaps: [...job.gaps, warning] } : job;
  }
}

/** A warning for each of these datasets that is known to be past its freshness promise. */
export async function staleDatasets(
  { graph, stewards, history, now }: Context,
  ids: readonly DatasetId[],
): Promise<Map<DatasetId, Gap & { fix: string }>> {
  const stale = new Map<DatasetId, Gap & { fix: string }>();
  if (!history || !now) return stale;
  const promised = unique(ids)
    .map((id) => stewards.apply(graph.dataset(id)))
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
  const most = new Set(ids).size + MOST_ANCESTORS;
  return staleWarnings(context, [...relatives(context.graph, ids, "upstream", most)]);
}
