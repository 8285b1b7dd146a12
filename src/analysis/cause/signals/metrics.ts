import type { Activity, Touch, Write } from "../../../model/activity.js";
import { append } from "../../../model/knowledge/collections.js";
import {
  byJob,
  dated,
  type Episode,
  endOf,
  type Findings,
  merged,
  novelty,
  spanOf,
  startOf,
  successes,
} from "../episode.js";
import { covers } from "../partitions.js";
import { FEWEST_POINTS, type Jump, jumpsIn, type Scale } from "./jumps.js";

interface Measure {
  readonly kind: "volume" | "nulls" | "values";
  readonly name: string;
  readonly scale: Scale;
  readonly strength: number;
  readonly asShare?: boolean;
}

interface Series {
  readonly measure: Measure;
  readonly column?: string;
  readonly looks: { readonly at: number; readonly runId?: string | undefined; readonly value: number }[];
}

/** A count moves by ratios, and a small one by chance alone. */
const COUNT: Scale = {
  place: (value) => Math.log1p(Math.max(value, 0)),
  floor: (usual) => Math.max(Math.log(1.3), 3 / Math.sqrt(Math.max(usual, 0) + 1)),
};
const SHARE: Scale = { place: (value) => value, floor: () => 0.04 };
const amount = (least: number): Scale => ({
  place: (value) => value,
  floor: (usual) => Math.max(least * Math.abs(usual), Number.EPSILON),
});

const volume = (name: string): Measure => ({ kind: "volume", name, scale: COUNT, strength: 0.9 });
const MEASURES = {
  written: volume("The number of rows written"),
  bytes: volume("The number of bytes written"),
  read: volume("The number of rows read from it"),
  rows: volume("The row count"),
  nullShare: { kind: "nulls", name: "The null rate", scale: SHARE, strength: 0.95, asShare: true },
  nulls: { kind: "nulls", name: "The number of nulls", scale: COUNT, strength: 0.85 },
  mean: { kind: "values", name: "The mean", scale: amount(0.3), strength: 0.8 },
  sum: { kind: "values", name: "The sum", scale: amount(0.4), strength: 0.7 },
  median: { kind: "values", name: "The median", scale: amount(0.4), strength: 0.7 },
  max: { kind: "values", name: "The largest value", scale: amount(0.9), strength: 0.6 },
  distinct: { kind: "values", name: "The number of distinct values", scale: COUNT, strength: 0.6 },
} as const satisfies Record<string, Measure>;

/** Jumps in volume, null rate and values, each against the dataset's own history. */
export function metricFindings(activity: Activity, reads: readonly Touch[]): Findings {
  const own = [...writtenSeries(activity.writes), ...measuredSeries(activity)];
  const isJudged = ({ looks }: Series): boolean => looks.length > FEWEST_POINTS;
  const hasVolume = own.some((series) => series.measure.kind === "volume" && isJudged(series));
  const all = [...own, ...(hasVolume ? [] : readSeries(reads))].filter(isJudged);
  return merged(
    all.map(({ measure, column, looks }) => {
      const points = dated(looks, activity.writes);
      const episodes = jumpsIn(points, measure.scale).map((jump, earlier): Episode => {
        const partitions = jump.first.write?.data.partitions ?? [];
        return {
          kind: measure.kind,
          text: jumpText(measure, column, jump, partitions),
          strength: measure.strength * (1 - 0.7 / jump.size) * novelty(earlier),
          ...spanOf(jump),
          lingers: partitions.length > 0 && !isRewritten(partitions, jump.first.at, activity.writes),
          shift: measure.scale.place(jump.first.value) - measure.scale.place(jump.usual),
          column,
          partition: partitions[0],
        };
      });
      return { episodes, checks: [{ kind: measure.kind, column, at: points.at(-1)?.at ?? 0 }] };
    }),
  );
}

function isRewritten(partitions: readonly string[], after: number, writes: readonly Write[]): boolean {
  const later = successes(writes).flatMap((write) =>
    endOf(write) > after ? (write.data.partitions ?? []) : [],
  );
  return partitions.every((partition) => later.some((other) => covers(other, partition)));
}

function jumpText(
  measure: Measure,
  column: string | undefined,
  jump: Jump,
  partitions: readonly string[],
): string {
  const show = (value: number): string =>
    value.toLocaleString(
      "en-US",
      measure.asShare
        ? { style: "percent", maximumFractionDigits: 1 }
        : { maximumSignificantDigits: Math.abs(value) < 1000 ? 3 : undefined, maximumFractionDigits: 0 },
    );
  const { first, usual, basis } = jump;
  const subject = `${measure.name}${column ? ` of ${column}` : ""}${partitions.length === 1 ? ` in ${partitions[0]}` : ""}`;
  return `${subject} ${first.value > usual ? "rose" : "fell"} to ${show(first.value)}, from about ${show(usual)} in the ${basis} measurements before.`;
}

function writtenSeries(writes: readonly Write[]): Series[] {
  return byJob(successes(writes)).map((runs) => {
    const field = runs.some(({ data }) => data.rows !== undefined) ? "rows" : "bytes";
    const looks = runs.flatMap((write) => {
      const value = write.data[field];
      // A backfill writes many partitions at once.
      const parts = Math.max(write.data.partitions?.length ?? 1, 1);
      return value === undefined ? [] : { at: endOf(write), runId: write.run.id, value: value / parts };
    });
    return { measure: field === "rows" ? MEASURES.written : MEASURES.bytes, looks };
  });
}

function readSeries(reads: readonly Touch[]): Series[] {
  return byJob(successes(reads)).map((runs) => ({
    measure: MEASURES.read,
    looks: runs.flatMap((read) =>
      read.data.rows === undefined ? [] : { at: startOf(read), value: read.data.rows },
    ),
  }));
}

function numberIn(holder: unknown, key: string): number | undefined {
  const value = (holder as Readonly<Record<string, unknown>> | null | undefined)?.[key];
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

function measuredSeries({ readings, writes }: Activity): Series[] {
  const looks = new Map<string, Series["looks"]>();
  const written = new Map(writes.map(({ run, data }) => [run.id, data.rows]));
  for (const { metrics, runId, at } of readings) {
    if (!metrics) continue;
    const add = (measure: keyof typeof MEASURES, column: string | null, value: number | undefined): void => {
      if (value === undefined || !Number.isFinite(value)) return;
      const key = JSON.stringify([measure, column]);
      // A run that measures in several events measured once.
      if (runId !== undefined && looks.get(key)?.at(-1)?.runId === runId) looks.get(key)?.pop();
      append(looks, key, { at: Date.parse(at), runId, value });
    };
    add("rows", null, numberIn(metrics, "rowCount"));
    const rows = numberIn(metrics, "rowCount") ?? written.get(runId ?? "");
    for (const [column, stats] of Object.entries(metrics.columnMetrics ?? {})) {
      const [nulls, count, sum] = ["nullCount", "count", "sum"].map((key) => numberIn(stats, key));
      // Producers differ on whether `count` takes in the nulls.
      const total =
        rows ?? (count !== undefined && nulls !== undefined && nulls > count ? count + nulls : count);
      if (total === undefined) add("nulls", column, nulls);
      else if (nulls !== undefined) add("nullShare", column, Math.min(nulls, total) / total);
      if (total === undefined) add("sum", column, sum);
      else if (sum !== undefined) add("mean", column, sum / (total - (nulls ?? 0)));
      if (sum === undefined) add("median", column, numberIn(stats?.quantiles, "0.5"));
      add("max", column, numberIn(stats, "max"));
      add("distinct", column, numberIn(stats, "distinctCount"));
    }
  }
  return [...looks].map(([key, values]) => {
    const [measure, column]: [keyof typeof MEASURES, string | null] = JSON.parse(key);
    return { measure: MEASURES[measure], column: column ?? undefined, looks: values };
  });
}
