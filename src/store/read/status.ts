import type { DatasetStatus, QualityResult, RunRecord } from "../../model/history.js";
import { compareText, groupBy, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import { nameId } from "../../model/knowledge/names.js";
import { lastWitness } from "../sightings.js";
import type { Measurement } from "../write/events.js";
import type { Dataset } from "./datasets.js";
import { claimsSaying, latestRunKey, mentionsAs, runsWithKeys } from "./runs.js";
import { timelinesOf } from "./schema-versions.js";
import { iso, type Snapshot } from "./snapshot.js";

/** A test that is in none of a dataset's latest measurements is no longer run. */
export const MEASUREMENTS_IN_STATUS = 500;

type TimedMeasurement = Measurement & { readonly at: number };

export async function statusOf(snapshot: Snapshot, datasets: readonly Dataset[]): Promise<DatasetStatus[]> {
  const timelines = await timelinesOf(snapshot, unique(datasets));
  const runs = await lastRunsOf(snapshot, datasets);
  const measured = await snapshot.ask<{ name_id: string }>(
    "select distinct name_id from measurements where name_id in ?",
    datasets.flatMap(({ identity }) => identity.names.map(nameId)),
  );
  const measuredIds = new Set(measured.map((row) => row.name_id));

  const statuses: DatasetStatus[] = [];
  for (const dataset of datasets) {
    const { names, mentions } = dataset.identity;
    const isMeasured = measuredIds.size > 0 && names.some((name) => measuredIds.has(nameId(name)));
    const measurements = isMeasured ? await measurementsOf(snapshot, dataset, MEASUREMENTS_IN_STATUS) : [];
    const fresh = measurements.find(({ freshness }) => freshness);
    const { first, versions = [] } = timelines.get(dataset) ?? {};
    const times = [first ?? 0, ...mentions.map(({ seen }) => seen)].filter(
      (time) => time > 0 && time <= snapshot.at,
    );
    statuses.push(
      withoutBlanks({
        dataset: dataset.id,
        createdAt: times.length > 0 ? iso(times.reduce((a, b) => Math.min(a, b))) : undefined,
        updatedAt: times.length > 0 ? iso(times.reduce((a, b) => Math.max(a, b))) : undefined,
        ...runs.get(dataset),
        quality: uniqueBy(qualityIn(measurements), ({ name, column }) => JSON.stringify([name, column])),
        freshness: fresh?.freshness && { ...fresh.freshness, at: iso(fresh.at) },
        schemaVersion: versions.at(-1)?.version,
      }),
    );
  }
  return statuses;
}

/** Newest first. */
export async function measurementsOf(
  snapshot: Snapshot,
  { identity }: Dataset,
  limit: number,
): Promise<TimedMeasurement[]> {
  const rows = await snapshot.ask<{ at: number; body: string }>(
    "select at, body from measurements where name_id in ? and at <= @at order by at desc, id limit ?",
    identity.names.map(nameId),
    limit,
  );
  return rows.map(({ at, body }) => ({ ...JSON.parse(body), at }));
}

/** A run that repeats a result in several events gave it once. */
export function qualityIn(measurements: readonly TimedMeasurement[]): QualityResult[] {
  const results = measurements.flatMap(({ assertions = [], at, runId }) =>
    assertions.map((assertion) => withoutBlanks({ ...assertion, at: iso(at), runId })),
  );
  return uniqueBy(results, ({ name, column, status, at, runId }) =>
    JSON.stringify([name, column, status, runId ?? at]),
  );
}

async function lastRunsOf(
  snapshot: Snapshot,
  datasets: readonly Dataset[],
): Promise<Map<Dataset, Pick<DatasetStatus, "lastRun" | "lastSuccess">>> {
  const sayings = await claimsSaying(
    snapshot,
    datasets.flatMap((dataset) => mentionsAs("writing", dataset)),
  );
  const rows = await snapshot.ask<{ id: string; last: string | null; success: string | null }>(
    `select f.id, ${latestRunKey("fact_id", "f.id")} as last,
       ${lastWitness("f.id", "confirmed")} as success
     from facts f where f.id in ?`,
    unique(sayings.map(({ claim }) => claim)),
  );
  const runs = await runsWithKeys(
    snapshot,
    rows.flatMap(({ last, success }) => [last, success]),
  );
  const byClaim = new Map(rows.map((row) => [row.id, row]));
  const byMention = groupBy(sayings, ({ mention }) => mention);
  return new Map(
    datasets.map((dataset) => {
      const claims = mentionsAs("writing", dataset)
        .flatMap((mention) => byMention.get(mention) ?? [])
        .flatMap(({ claim }) => byClaim.get(claim) ?? []);
      const latest = (which: "last" | "success", time: (run: RunRecord) => string): RunRecord | undefined =>
        claims
          .flatMap((claim) => runs.get(claim[which]) ?? [])
          .sort((a, b) => compareText(time(b), time(a)) || compareText(b.id, a.id))[0];
      const lastRun = latest("last", (run) => run.createdAt);
      return [dataset, { lastRun, lastSuccess: latest("success", (run) => run.endedAt ?? "") }];
    }),
  );
}
