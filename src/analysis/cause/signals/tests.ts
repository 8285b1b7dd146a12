import type { Activity } from "../../../model/activity.js";
import { groupBy } from "../../../model/knowledge/collections.js";
import type { Assertion } from "../../../model/run.js";
import {
  clockText,
  dated,
  type Episode,
  endOf,
  type Findings,
  merged,
  novelty,
  quoted,
  spanOf,
  spanText,
  streaksOf,
  successes,
} from "../episode.js";

const STRENGTHS = { fail: 0.9, error: 0.5, warn: 0.45, pass: 0, skip: 0 } as const;
const OUTCOMES = {
  fail: "failed",
  error: "could not run",
  warn: "gave a warning",
  pass: "",
  skip: "",
} as const;
/** A test that has failed this often, and never passed, tells nothing about today. */
const CHRONIC_FAILURES = 5;

export function testFindings({ readings, writes }: Activity): Findings {
  const results = [
    ...readings.flatMap(({ assertions = [], at, runId }) =>
      assertions.map((test) => ({ test, runId, at: Date.parse(at) })),
    ),
    ...writes.flatMap((write) =>
      (write.run.tests ?? []).map((test) => ({ test, runId: write.run.id, at: endOf(write) })),
    ),
  ]
    .filter(({ test }) => test.status !== "skip")
    .sort((a, b) => a.at - b.at);
  const tests = groupBy(results, ({ test }) => JSON.stringify([test.name, test.column]));
  return merged(
    [...tests.values()].map((own) => {
      const looks = dated(own, writes);
      const episodes = streaksOf(looks, ({ test }) => test.status !== "pass").map(
        (streak, earlier): Episode => {
          const { test } = streak.first;
          const isChronic = !streak.before && streak.items.length >= CHRONIC_FAILURES;
          const strength = Math.max(...streak.items.map((look) => STRENGTHS[look.test.status]));
          return {
            kind: "assertion",
            text: testText(test) + (isChronic ? " It has never been seen to pass." : ""),
            strength: strength * novelty(2 * earlier) * (isChronic ? 0.6 : 1),
            ...spanOf(streak),
            column: test.column,
            test: test.name,
          };
        },
      );
      return {
        episodes,
        checks: looks
          .slice(-1)
          .map(({ at, test }) => ({ kind: "assertion", at, column: test.column, test: test.name })),
      };
    }),
  );
}

function testText({ name, status, column, failures, message }: Assertion): string {
  const rows = failures ? ` for ${failures.toLocaleString("en-US")} ${failures === 1 ? "row" : "rows"}` : "";
  return `The test ${name}${column ? ` on ${column}` : ""} ${OUTCOMES[status]}${rows}${message ? `: ${quoted(message)}` : "."}`;
}

/** Freshness results, and the dataset's own promise. */
export function freshnessFindings(
  { readings, writes }: Activity,
  promiseSeconds: number | undefined,
  now: number,
): Findings {
  const results = readings.flatMap(({ freshness, at }) =>
    freshness && freshness.status !== "unknown" ? { ...freshness, at: Date.parse(at) } : [],
  );
  const episodes = streaksOf(results, ({ status }) => status !== "pass").map(
    ({ first, items, after }): Episode => {
      const loaded = first.loadedAt ? Date.parse(first.loadedAt) : undefined;
      return {
        kind: "late",
        text: `Its freshness check ${first.status === "warn" ? "gave a warning" : "failed"}${loaded ? `: the newest row is from ${clockText(loaded)}` : ""}.`,
        strength: items.some(({ status }) => status === "error") ? 0.9 : 0.6,
        start: first.at,
        earliest: loaded ?? Number.NEGATIVE_INFINITY,
        end: after?.at,
      };
    },
  );
  const checks = results.slice(-1).map(({ at }) => ({ kind: "late" as const, at }));
  const last = successes(writes).at(-1);
  const due = last && promiseSeconds ? endOf(last) + promiseSeconds * 1000 : now;
  if (last && due < now) {
    episodes.push({
      kind: "missing",
      text: `It is promised to be at most ${spanText(due - endOf(last))} old, and was last written ${spanText(now - endOf(last))} earlier.`,
      strength: 0.8,
      start: due,
      earliest: endOf(last) + 1,
      job: last.run.job,
    });
  }
  return { episodes, checks };
}
