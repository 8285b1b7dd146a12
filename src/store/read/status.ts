import { type Entry, nameIdsOf } from "../../graph/datasets.js";
import type { DatasetStatus, DescribedAt, QualityResult, RunRecord } from "../../model/history.js";
import { compareText, groupBy, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import { lastWitness } from "../sightings.js";
import type { Measurement } from "../write/events.js";
import type { Dataset } from "./datasets.js";
import { claimsSaying, latestRunKey, runsWithKeys } from "./runs.js";
import { timelinesOf } from "./schema-versions.js";
import { iso, type Snapshot } from "./snapshot.js";

/** A test that is in none of a dataset's latest measurements is no longer run. */
export const MEASUREMENTS_IN_STATUS = 500;

type TimedMeasurement = Measurement & { readonly at: number };

const MOST_STATUSES_KEPT = 20_000;

/** One for each dataset, in order. `kept` has those that earlier questions read. */
export async function statusOf(
  snapshot: Snapshot,
  entries: readonly Entry[],
  kept: Map<string, DatasetStatus>,
): Promise<DatasetStatus[]> {
  const statuses = new Map(entries.map((entry) => [entry, kept.get(entry.row.key)]));
  const due = [...statuses.keys()].filter((entry) => !statuses.get(entry));
  if (due.length > 0) {
    const runs = await lastRunsOf(snapshot, due);
    const sql = "select distinct name_id from measurements where name_id in ?";
    const measured = new Set(
      (await snapshot.ask<{ name_id: string }>(sql, due.flatMap(nameIdsOf))).map((row) => row.name_id),
    );
    if (kept.size > MOST_STATUSES_KEPT) kept.clear();
    for (const entry of due) {
      const ids = measured.size > 0 ? nameIdsOf(entry).filter((id) => measured.has(id)) : [];
      const measurements = ids.length > 0 ? await measurementsOf(snapshot, ids, MEASUREMENTS_IN_STATUS) : [];
      const fresh = measurements.find(({ freshness }) => freshness);
      const status = withoutBlanks({
        dataset: entry.id,
        ...runs.get(entry),
        quality: uniqueBy(qualityIn(measurements), ({ name, column }) => JSON.stringify([name, column])),
        freshness: fresh?.freshness && { ...fresh.freshness, at: iso(fresh.at) },
        schemaVersion: entry.wiring.history.schemaVersion,
      });
      statuses.set(entry, status);
      kept.set(entry.row.key, status);
    }
  }
  return entries.flatMap((entry) => statuses.get(entry) ?? []);
}

/** When a source first and last described each dataset. */
export async function describedAt(snapshot: Snapshot, datasets: readonly Dataset[]): Promise<DescribedAt[]> {
  const timelines = await timelinesOf(snapshot, unique(datasets));
  return datasets.map((dataset) => {
    const times = [timelines.get(dataset)?.first ?? 0, ...dataset.identity.mentions.map(({ seen }) => seen)]
      .filter((time) => time > 0 && time <= snapshot.at)
      .sort((a, b) => a - b);
    const [first, last] = [times[0], times.at(-1)];
    return first && last ? { createdAt: iso(first), updatedAt: iso(last) } : {};
  });
}

/** Newest first. */
export async function measurementsOf(
  snapshot: Snapshot,
  nameIds: readonly string[],
  limit: number,
): Promise<TimedMeasurement[]> {
  const rows = await snapshot.ask<{ at: number; body: string }>(
    "select at, body from measurements where name_id in ? and at <= @at order by at desc, id limit ?",
    nameIds,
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
  datasets: readonly Entry[],
): Promise<Map<Entry, Pick<DatasetStatus, "lastRun" | "lastSuccess">>> {
  const sayings = await claimsSaying(
    snapshot,
    datasets.flatMap((dataset) => dataset.wiring.history.writtenAs ?? []),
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
      const claims = (dataset.wiring.history.writtenAs ?? [])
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
