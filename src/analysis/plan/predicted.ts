import type { RunRecord } from "../../model/history.js";
import { failureText, hasOtherCause } from "./failures.js";
import { endOf, startOf } from "./runs.js";
import type { Signs } from "./signs.js";
import type { PlannedConsumer } from "./types.js";

export interface Ruling {
  readonly list: "seen" | "notSeen" | "unmeasured" | "spared" | "worse" | "unexplained" | "earlier";
  readonly evidence: string[];
}

export interface Circumstances {
  /** An input that has failed, is late or waits for one that has. */
  readonly holdUp?: string;
  /** Every input of the plan that it reads has been seen to be well. */
  readonly inputsWell: boolean;
  /** The plan is only to make the data again, so that a rebuild is the predicted effect. */
  readonly refill: boolean;
  /** Nothing shows that the change was made, so it may be yet to come. */
  readonly assumed: boolean;
  readonly namesChange: (run: RunRecord) => boolean;
  readonly now: string;
}

/** A job is overdue when this many of its longest pauses have passed. */
const PAUSES_ALLOWED = 1.5;

/** Compares what one consumer was predicted to do with what it did. */
export function rulingOn(consumer: PlannedConsumer, signs: Signs, around: Circumstances): Ruling {
  const { effect, wouldBe } = consumer;
  const { failure, after, differences } = signs;
  if (failure) return onFailure(consumer, failure, signs, around);
  const last = after.at(-1);
  const ran = last && `run ${last.id} succeeded at ${endOf(last)}`;
  const waits = effect === "blocked" || wouldBe === "blocked";
  if (waits && around.holdUp !== undefined) {
    const stale = ran ? `${ran}, on stale data` : overdue(signs.before, around.now);
    if (stale) return { list: "seen", evidence: [`${stale}, as ${around.holdUp} is held up`] };
  }
  const texts = differences.map(({ text }) => text);
  if (effect === "breaks" || effect === "blocked") {
    if (ran && (effect === "breaks" || around.inputsWell))
      return { list: "spared", evidence: [ran, ...texts] };
  } else if (texts.length > 0) return { list: "seen", evidence: texts };
  else if (ran && around.refill) return { list: "seen", evidence: [`it was rebuilt: ${ran}`] };
  else if (ran && effect === "possible") return { list: "spared", evidence: [ran] };
  else if (ran) {
    const evidence = [`${ran}, and no schema, metric or test shows a difference`];
    return { list: around.assumed ? "notSeen" : "unmeasured", evidence };
  }
  if (ran) return { list: "notSeen", evidence: [`${ran}, but what it waits for has not been seen`] };
  if (signs.before.length > 0) return { list: "notSeen", evidence: ["it has not run since"] };
  return { list: "unmeasured", evidence: ["no run of it has ever been observed"] };
}

function onFailure(
  { effect, wouldBe }: PlannedConsumer,
  failure: RunRecord,
  { earlierFailure }: Signs,
  { namesChange, holdUp }: Circumstances,
): Ruling {
  const evidence = [failureText(failure)];
  const named = namesChange(failure);
  if (earlierFailure && !(named && !namesChange(earlierFailure))) {
    return { list: "earlier", evidence: [...evidence, `before the change, ${failureText(earlierFailure)}`] };
  }
  if (hasOtherCause(failure)) return { list: "unexplained", evidence };
  const expected = [effect, wouldBe];
  if (expected.includes("breaks") || (expected.includes("blocked") && holdUp !== undefined)) {
    return { list: "seen", evidence };
  }
  if (!named) return { list: "unexplained", evidence };
  return { list: effect === "possible" ? "seen" : "worse", evidence };
}

function overdue(before: readonly RunRecord[], now: string): string | undefined {
  const starts = before.map((run) => Date.parse(startOf(run)));
  const pauses = starts.slice(1).map((start, index) => start - (starts[index] ?? start));
  const last = before.at(-1);
  if (!last || pauses.length === 0) return undefined;
  const due = Date.parse(startOf(last)) + PAUSES_ALLOWED * Math.max(...pauses);
  return Date.parse(now) > due ? `it is overdue, having last run at ${endOf(last)}` : undefined;
}
