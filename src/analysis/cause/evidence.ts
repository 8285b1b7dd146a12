import type { Activity, Touch } from "../../model/activity.js";
import type { DatasetId } from "../../model/graph.js";
import type { History } from "../../model/history.js";
import { append, groupBy } from "../../model/knowledge/collections.js";
import type { Context } from "../context.js";
import type { Cone } from "./cone.js";
import {
  byJob,
  DAY,
  type Episode,
  endOf,
  type Findings,
  median,
  merged,
  startOf,
  successes,
} from "./episode.js";
import { codeEpisodes, schemaEpisodes } from "./signals/changes.js";
import { handoverEpisodes, type PartitionsWritten } from "./signals/handovers.js";
import { metricFindings } from "./signals/metrics.js";
import { periodOf, runFindings } from "./signals/runs.js";
import { freshnessFindings, testFindings } from "./signals/tests.js";

export const RUNS_CONSIDERED = 100;
/** A store that has heard nothing for this long is a record of the past, and not a pipeline that has stopped. */
const LONGEST_SILENCE = 3 * DAY;
/** The same for one pipeline in a store where others go on. */
const LONGEST_OUTAGE = 35 * DAY;

export interface Dossier extends Findings {
  readonly activity: Activity;
  /** The first and last times at which it was read on the way to what the asset now holds. */
  readonly consumed: readonly [from: number, to: number];
}

export interface Evidence {
  /** Absent when nothing upstream has ever reported. */
  readonly now: number | undefined;
  /** `now` is the time of the last report, which is long ago. */
  readonly isPast: boolean;
  /** How often things happen in this pipeline. Ages are counted in it. */
  readonly cycle: number;
  readonly dossiers: ReadonlyMap<DatasetId, Dossier>;
}

export async function gatherEvidence(
  { graph, stewards, history }: Context & { readonly history: History },
  cone: Cone,
  at: string | undefined,
  clock: number,
): Promise<Evidence> {
  const window = { limit: RUNS_CONSIDERED, until: at };
  const activities = new Map<DatasetId, Activity>();
  for (const [index, activity] of (await history.activitiesOf(cone.order, window)).entries())
    activities.set(cone.order[index] ?? 0, activity);
  const writes = [...activities.values()].flatMap((activity) => activity.writes);
  const runsOnTheWay = new Map(writes.map(({ run, data }) => [run.id, data.partitions]));

  const lastReport = [...activities.values()].map(lastReportIn).reduce((a, b) => Math.max(a, b));
  const isLive =
    clock - Date.parse((await history.lastEventTime()) ?? "") < LONGEST_SILENCE &&
    clock - lastReport < LONGEST_OUTAGE;
  const now = at ? Date.parse(at) : isLive ? Math.max(clock, lastReport) : lastReport;

  const dossiers = new Map<DatasetId, Dossier>();
  const readTimes = new Map<DatasetId, number[]>();
  for (const [id, activity] of activities) {
    const reads = (await history.readsOf(id, window)).filter(({ run }) => runsOnTheWay.has(run.id));
    const { freshWithinSeconds } = stewards.summarise(graph.dataset(id));
    const times = readTimes.get(id) ?? [Math.max(now, clock)];
    const consumed = [
      times.reduce((a, b) => Math.min(a, b)),
      times.reduce((a, b) => Math.max(a, b)),
    ] as const;
    dossiers.set(id, {
      activity,
      consumed,
      ...findingsIn(activity, reads, runsOnTheWay, freshWithinSeconds, now),
    });
    const done = successes(activity.writes);
    for (const time of consumed) {
      const write = done.findLast((each) => endOf(each) <= time);
      for (const parent of cone.parents.get(id) ?? [])
        append(readTimes, parent, write ? startOf(write) : time);
    }
  }
  discountSharedReleases(dossiers);
  const periods = byJob(writes).flatMap((runs) => periodOf(successes(runs)) ?? []);
  const own = periodOf(successes([...activities.values()][0]?.writes ?? [])) ?? 0;
  return {
    now: Number.isFinite(now) ? now : undefined,
    isPast: !at && !isLive && clock - lastReport >= LONGEST_SILENCE,
    cycle: Math.max(own, periods.length > 0 ? median(periods) : DAY),
    dossiers,
  };
}

/** Drops the trouble that was over and replaced by then. Earlier runs still set what is normal. */
export function evidenceSince(evidence: Evidence, since: number): Evidence {
  const dossiers = [...evidence.dossiers].map(([id, dossier]): [DatasetId, Dossier] => [
    id,
    { ...dossier, episodes: dossier.episodes.filter(({ end = since, lingers }) => lingers || end >= since) },
  ]);
  return { ...evidence, dossiers: new Map(dossiers) };
}

/** A version that many jobs took on together is a repository's, and says little about any one of them. */
function discountSharedReleases(dossiers: Map<DatasetId, Dossier>): void {
  const isRelease = ({ kind, sqlChanged, run }: Episode): boolean =>
    kind === "code" && !sqlChanged && run?.codeVersion !== undefined;
  const releases = groupBy(
    [...dossiers.values()].flatMap(({ episodes }) => episodes.filter(isRelease)),
    ({ run }) => run?.codeVersion,
  );
  for (const [id, dossier] of dossiers) {
    const episodes = dossier.episodes.map((episode) => {
      const alike = isRelease(episode) ? (releases.get(episode.run?.codeVersion) ?? []) : [episode];
      const jobs = new Set(
        alike
          .filter(({ start }) => Math.abs(start - episode.start) < DAY / 2)
          .map(({ run }) => run?.job.name),
      );
      return { ...episode, strength: episode.strength / Math.min(jobs.size, 4) ** 0.25 };
    });
    dossiers.set(id, { ...dossier, episodes });
  }
}

function lastReportIn({ writes, readings }: Activity): number {
  return Math.max(...writes.map(endOf), ...readings.slice(-1).map(({ at }) => Date.parse(at)));
}

function findingsIn(
  activity: Activity,
  reads: readonly Touch[],
  written: PartitionsWritten,
  promise: number | undefined,
  now: number,
): Findings {
  const runs = runFindings(activity.writes, now);
  const handovers = handoverEpisodes(activity.writes, reads, written);
  const freshness = freshnessFindings(activity, promise, now);
  const isDuringFailure = ({ kind, start, lastGood }: Episode): boolean =>
    kind === "missing" &&
    runs.episodes.some(
      (other) => other.kind === "failed" && other.start <= start && other.start > (lastGood ?? start),
    );
  return merged([
    runs,
    freshness,
    metricFindings(activity, reads),
    testFindings(activity),
    {
      episodes: [
        ...handovers.filter((each) => !isDuringFailure(each)),
        ...schemaEpisodes(activity),
        ...codeEpisodes(activity),
      ],
      checks: [],
    },
  ]);
}
