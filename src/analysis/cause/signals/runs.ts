import type { Write } from "../../../model/activity.js";
import {
  byJob,
  clockText,
  DAY,
  type Episode,
  endOf,
  type Findings,
  HOUR,
  median,
  merged,
  novelty,
  quoted,
  spanText,
  spreadOf,
  startOf,
  streaksOf,
  successes,
} from "../episode.js";

const MINUTE = 60_000;
const WEEK = 7 * DAY;
const USUAL_PERIODS = [1, 5, 10, 15, 30, 60, 120, 180, 240, 360, 720, 1440, 10_080].map((m) => m * MINUTE);
const FEWEST_RUNS = 3;
const RUNS_THAT_SET_THE_TIME = 7;

/** Failed, unfinished, late and missing runs of the jobs that write a dataset. */
export function runFindings(writes: readonly Write[], now: number): Findings {
  return merged(
    byJob(writes).map((runs): Findings => {
      const failures = [...failuresOf(runs), ...unfinished(runs, now)];
      const done = successes(runs);
      const period = periodOf(done);
      const last = done.at(-1);
      // A run that failed is not missing as well.
      const delays = (period ? delaysOf(done, period, now) : []).filter(
        (delay) =>
          delay.kind === "late" ||
          !failures.some(
            ({ start }) => start > (delay.lastGood ?? 0) && start <= delay.start + (period ?? 0) / 2,
          ),
      );
      const judged = last && done.length >= FEWEST_RUNS;
      const kinds = period ? (["failed", "late"] as const) : (["failed"] as const);
      return {
        episodes: [...failures, ...delays],
        checks: judged ? kinds.map((kind) => ({ kind, at: endOf(last) })) : [],
      };
    }),
  );
}

function failuresOf(runs: readonly Write[]): Episode[] {
  const ended = runs.filter(({ run }) => run.endedAt).sort((a, b) => endOf(a) - endOf(b));
  return streaksOf(ended, ({ run }) => run.state !== "COMPLETE").map(({ first, items, before, after }) => {
    const { run } = first;
    const error = items.find((each) => each.run.error)?.run.error;
    const times = items.length > 1 ? `, ${items.length} times in a row` : "";
    return {
      kind: "failed",
      text: `${run.job.name} ${run.state === "ABORT" ? "was aborted" : "failed"}${times}${error ? `: ${quoted(error.message)}` : "."}`,
      strength: 0.95,
      start: endOf(first),
      earliest: startOf(first),
      lastGood: before && startOf(before),
      end: after && endOf(after),
      run,
      partition: first.data.partitions?.[0],
    };
  });
}

/** A stream never ends, so a run is only stuck if its job's earlier ones did. */
function unfinished(runs: readonly Write[], now: number): Episode[] {
  const last = runs.at(-1);
  const done = successes(runs);
  const before = done.at(-1);
  if (last?.run.state !== "RUNNING" || !before || done.length < 2) return [];
  const usual = Math.max(...done.map((each) => endOf(each) - startOf(each)));
  const running = now - startOf(last);
  if (running <= (usual > 0 ? Math.max(2 * usual, usual + 10 * MINUTE) : HOUR)) return [];
  const comparison = usual > 0 ? `, and has never taken more than ${spanText(usual)}` : "";
  return [
    {
      kind: "late",
      text: `${last.run.job.name} has not finished after ${spanText(running)}${comparison}.`,
      strength: 0.85,
      start: startOf(last) + usual,
      earliest: startOf(last),
      lastGood: startOf(before),
      run: last.run,
    },
  ];
}

/** How often a job succeeds, if most of its runs keep to it. */
export function periodOf(done: readonly Write[]): number | undefined {
  const ends = done.map(endOf);
  const gaps = ends.slice(1).map((end, index) => end - (ends[index] ?? 0));
  if (gaps.length < FEWEST_RUNS - 1) return undefined;
  const middle = median(gaps);
  const period = USUAL_PERIODS.find((usual) => Math.abs(middle - usual) <= 0.12 * usual) ?? middle;
  const kept = gaps.filter((gap) => Math.abs(gap - period) <= 0.2 * period).length;
  return period > 0 && kept >= Math.max(2, gaps.length / 2) ? period : undefined;
}

function delaysOf(done: readonly Write[], period: number, now: number): Episode[] {
  const ends = done.map(endOf);
  const duration = median(done.map((each) => endOf(each) - startOf(each)));
  const episodes: Episode[] = [];
  for (let index = FEWEST_RUNS; index <= done.length; index++) {
    const [previous, write] = [done[index - 1], done[index]];
    if (!previous) continue;
    const { due, slack } = nextDue(ends.slice(Math.max(0, index - RUNS_THAT_SET_THE_TIME), index), period);
    const arrival = write ? endOf(write) : now;
    let expected = due;
    while (expected < arrival && isRestTime(expected, ends, period)) expected += period;
    if (arrival - expected <= slack) continue;
    const { job } = previous.run;
    const isLate = write !== undefined && arrival - expected < 0.75 * period;
    const rhythm = `It runs every ${spanText(period).replace(/^1 /, "")}`;
    episodes.push({
      kind: isLate ? "late" : "missing",
      text: isLate
        ? `${job.name} finished ${spanText(arrival - expected)} late. ${rhythm}, and was due at ${clockText(expected)}.`
        : `${job.name} missed its run due at ${clockText(expected)}. ${rhythm}, and last succeeded before that at ${clockText(endOf(previous))}.`,
      strength: (isLate ? 0.7 : 0.85) * novelty(episodes.length / 2),
      start: expected,
      earliest: expected - duration - slack,
      lastGood: startOf(previous),
      end: write && arrival,
      lingers: isLate && index === done.length - 1,
      run: isLate ? write.run : undefined,
      job,
    });
  }
  return episodes;
}

/** The next time in the rhythm of these ends, whichever of them were late or run again. */
function nextDue(ends: readonly number[], period: number): { due: number; slack: number } {
  const last = ends.at(-1) ?? 0;
  const around = (anchor: number): number[] =>
    ends.map((end) => end + Math.round((anchor - end) / period) * period);
  const distance = (anchor: number): number =>
    around(anchor).reduce((sum, end) => sum + Math.abs(end - anchor), 0);
  const times = around(ends.reduce((best, end) => (distance(end) < distance(best) ? end : best)));
  const usual = median(times);
  const slack = Math.max(5 * spreadOf(times), Math.min(0.25 * period, HOUR), 0.04 * period);
  return { due: usual + Math.ceil((last - usual) / period + 0.25) * period, slack };
}

/** Nights and weekends: the job did not run at this time of the last day or week either, and then went on. */
export function isRestTime(time: number, ends: readonly number[], period: number): boolean {
  const [first = 0] = ends;
  const last = ends.findLast((end) => end < time) ?? 0;
  const wasIdle = (then: number): boolean => !ends.some((end) => Math.abs(end - then) < period / 2);
  return [DAY, WEEK].some(
    (cycle) => cycle > period && time - cycle > first && time - cycle < last && wasIdle(time - cycle),
  );
}
