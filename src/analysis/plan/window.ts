import type { RunRecord } from "../../model/history.js";
import { compareText } from "../../model/knowledge/collections.js";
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

export const WINDOW_HISTORY_MS = 28 * DAY * HOUR_MS;

function hourOf(time: string): number {
  return Math.floor(Date.parse(time) / HOUR_MS);
}

/** The two hours in which the fewest of these runs were under way. */
export function quietestWindow(runs: readonly RunRecord[], unobserved: number, now: string): QuietWindow {
  const starts = runs.map(startOf).sort(compareText);
  const [from, to] = [starts[0], starts.at(-1)];
  const days = new Set(starts.map((start) => start.slice(0, 10))).size;
  const observed: WindowBasis = { runs: runs.length, days, ...(from && to && { from, to }), unobserved };
  if (days < LEAST_DAYS) {
    const found = days === 0 ? "no run of these datasets was observed" : `runs were observed on only ${days}`;
    const reason = `Too little history: it takes runs on ${LEAST_DAYS} days, and ${found}.`;
    return { known: false, reason, observed };
  }
  const daily = quietestIn(DAY, runs);
  const weekly = days >= LEAST_DAYS_FOR_WEEKDAY ? quietestIn(WEEK, runs) : undefined;
  const best = weekly && 2 * weekly.load < daily.load / 7 ? weekly : daily;
  const nextHour = hourOf(now) + 1;
  const wait = (best.start - (nextHour % best.period) + best.period) % best.period;
  return {
    known: true,
    ...(best === weekly && { weekday: WEEKDAYS[Math.floor(best.start / DAY)] }),
    startHour: best.start % DAY,
    hours: WINDOW_HOURS,
    next: new Date((nextHour + wait) * HOUR_MS).toISOString(),
    runs: best.load,
    observed,
  };
}

interface Slot {
  readonly period: number;
  readonly start: number;
  readonly load: number;
}

function quietestIn(period: number, runs: readonly RunRecord[]): Slot {
  const loads = new Array<number>(period).fill(0);
  for (const run of runs) {
    const first = hourOf(startOf(run)) - WINDOW_HOURS + 1;
    const last = Math.min(hourOf(endOf(run)), first + period - 1);
    for (let hour = first; hour <= last; hour++) loads[hour % period] = (loads[hour % period] ?? 0) + 1;
  }
  const load = Math.min(...loads);
  // The start of the longest lull leaves the most time to mend things before the next run.
  const lulls = loads.map((_, start) => {
    let length = 0;
    while (length < period && loads[(start + length) % period] === load) length++;
    return length;
  });
  return { period, start: lulls.indexOf(Math.max(...lulls)), load };
}
