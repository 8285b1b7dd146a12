import type { RunRecord } from "../../model/history.js";
import { compareText } from "../../model/knowledge/collections.js";
import type { Usage } from "../../model/usage.js";
import { endOf, startOf } from "./runs.js";
import type { QuietWindow, WindowBasis } from "./types.js";

const HOUR_MS = 3_600_000;
const DAY = 24;
const WEEK = 7 * DAY;
const WINDOW_HOURS = 2;
const LEAST_DAYS = 7;
/** One quiet Sunday may be chance. */
const LEAST_DAYS_FOR_WEEKDAY = 14;
/** From the day on which the clock's hours begin. */
const WEEKDAYS = ["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"];
const MONDAY = WEEKDAYS.indexOf("Monday") * DAY;

export const WINDOW_HISTORY_MS = 28 * DAY * HOUR_MS;

function hourOf(time: string): number {
  return Math.floor(Date.parse(time) / HOUR_MS);
}

/** The two hours with the least share of these runs and reads. The two weigh the same, however many each are. */
export function quietestWindow(
  runs: readonly RunRecord[],
  usages: readonly Usage[],
  unobserved: number,
  now: string,
): QuietWindow {
  const timed = usages.filter(({ byHour }) => byHour !== undefined);
  const reads = new Array<number>(WEEK).fill(0);
  for (const { byHour = [] } of timed) {
    for (const [hour, count] of byHour.entries()) add(reads, hour + MONDAY, count);
  }
  const starts = runs.map(startOf);
  const times = [...starts, ...timed.flatMap(({ window }) => [window.from ?? window.to, window.to])].sort(
    compareText,
  );
  const [from, to] = [times[0], times.at(-1)];
  const runDays = new Set(starts.map((start) => start.slice(0, 10))).size;
  const days = timed.reduce((most, { window }) => Math.max(most, Math.floor(window.days ?? 0)), runDays);
  const observed: WindowBasis = {
    runs: runs.length,
    reads: sum(reads),
    days,
    ...(from && to && { from, to }),
    unobserved,
  };
  if (days < LEAST_DAYS) {
    const found =
      times.length === 0 ? "no run or read of these datasets was observed" : `there are only ${days}`;
    const reason = `Too little history: it takes ${LEAST_DAYS} days of runs or query logs, and ${found}.`;
    return { known: false, reason, observed };
  }
  const daily = quietestIn(DAY, runs, reads);
  const weekly = days >= LEAST_DAYS_FOR_WEEKDAY ? quietestIn(WEEK, runs, reads) : undefined;
  const best = weekly && 2 * weekly.load < daily.load / 7 ? weekly : daily;
  const nextHour = hourOf(now) + 1;
  const wait = (best.start - (nextHour % best.period) + best.period) % best.period;
  return {
    known: true,
    ...(best === weekly && { weekday: WEEKDAYS[Math.floor(best.start / DAY)] }),
    startHour: best.start % DAY,
    hours: WINDOW_HOURS,
    next: new Date((nextHour + wait) * HOUR_MS).toISOString(),
    runs: best.runs,
    reads: best.reads,
    observed,
  };
}

interface Slot {
  readonly period: number;
  readonly start: number;
  readonly load: number;
  readonly runs: number;
  readonly reads: number;
}

function quietestIn(period: number, runs: readonly RunRecord[], reads: readonly number[]): Slot {
  // By the hour at which a window would open.
  const running = new Array<number>(period).fill(0);
  const reading = new Array<number>(period).fill(0);
  for (const run of runs) {
    const first = hourOf(startOf(run)) - WINDOW_HOURS + 1;
    const last = Math.min(hourOf(endOf(run)), first + period - 1);
    for (let hour = first; hour <= last; hour++) add(running, hour, 1);
  }
  for (const [hour, count] of reads.entries()) {
    for (let before = 0; before < WINDOW_HOURS; before++) add(reading, hour + period - before, count);
  }
  // Shares over a common denominator, so that equal loads stay equal.
  const [perRun, perRead] = [sum(reads) || 1, runs.length || 1];
  const loads = running.map((count, start) => count * perRun + (reading[start] ?? 0) * perRead);
  const load = Math.min(...loads);
  // The start of the longest lull leaves the most time to mend things before the next run.
  const lulls = loads.map((_, start) => {
    let length = 0;
    while (length < period && loads[(start + length) % period] === load) length++;
    return length;
  });
  const start = lulls.indexOf(Math.max(...lulls));
  return { period, start, load, runs: running[start] ?? 0, reads: reading[start] ?? 0 };
}

function add(cycle: number[], hour: number, count: number): void {
  cycle[hour % cycle.length] = (cycle[hour % cycle.length] ?? 0) + count;
}

function sum(counts: readonly number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
