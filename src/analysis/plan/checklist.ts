import { uniqueBy } from "../../model/knowledge/collections.js";
import type { Affected } from "../impact/types.js";
import { keyOf } from "./names.js";
import type { PlannedChange, PlannedConsumer, Prediction } from "./types.js";

const MOST_COLUMNS = 6;

/** What to do before the change, and what to look at after it. */
export function checklistOf(
  id: string,
  { notify, tests, gaps }: Prediction,
  changes: readonly PlannedChange[],
  consumers: readonly PlannedConsumer[],
): string[] {
  const namesOnly = changes.every(
    ({ change }) => change === "drop" || change === "rename" || change === "add",
  );
  const owners = notify.flatMap(({ owner }) => owner ?? []);
  const ownerless = consumers.filter((consumer) => consumer.owners.length === 0).length;
  const testsThat = (wanted: (test: Affected) => boolean): string =>
    tests.flatMap((test) => (wanted(test) ? test.dataset : [])).join(", ");
  const [broken, others] = [true, false].map((is) => testsThat((test) => (test.effect === "breaks") === is));
  return [
    owners.length > 0 && `Before: tell ${owners.join(", ")}.`,
    ownerless > 0 && `Before: find whom to tell about the consumers that have no owner (${ownerless}).`,
    gaps.length > 0 && `Before: look into the blind spots (${gaps.length}), which may hide consumers.`,
    ...consumers.map(
      ({ effect, dataset, reason }) => effect === "breaks" && `Before: mend ${dataset}: ${reason}.`,
    ),
    broken && `Before: mend the tests ${broken}.`,
    ...uniqueBy([...changes, ...consumers], keyOf).map(
      ({ dataset, status }) =>
        (status?.lastRun?.state === "FAIL" || status?.quality?.failing.length) &&
        `Before: note that ${dataset} is already in trouble, which will hide what the change does to it.`,
    ),
    ...consumers.map((consumer) => `After: ${afterwards(consumer, namesOnly)}.`),
    others && `After: run the tests ${others}.`,
    `After: run knockon verify ${id}.`,
  ].filter((item): item is string => typeof item === "string" && item !== "");
}

function afterwards(
  { effect, dataset, kind, columns, rows, status }: PlannedConsumer,
  namesOnly: boolean,
): string {
  if (kind === "query") return `ask whether the queries of ${dataset} still give what they should`;
  if (effect === "breaks") return `see that the next run of ${dataset} succeeds`;
  if (effect === "blocked") return `see that ${dataset} is fresh again`;
  if (namesOnly && !rows) return `see that ${dataset} has the columns that it should`;
  const named = columns.filter((column) => column !== "*");
  const more = named.length > MOST_COLUMNS ? [`${named.length - MOST_COLUMNS} more columns`] : [];
  const parts = [...(rows ? ["the row count"] : []), ...named.slice(0, MOST_COLUMNS), ...more];
  const baseline = status?.lastSuccess ? `those of run ${status.lastSuccess.id}` : "those before the change";
  return `compare the values of ${dataset}${parts.length > 0 ? ` (${parts.join(", ")})` : ""} with ${baseline}`;
}
