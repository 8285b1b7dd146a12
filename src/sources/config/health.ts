import * as z from "zod";
import { parseDuration } from "../../model/duration.js";
import type { Place } from "../../model/lineage.js";
import { MEASURE_NAMES, MEASURES, parseThreshold, THRESHOLD_EXAMPLES } from "../../model/measures.js";
import type { RuleObservation } from "../../model/observation.js";
import { duration } from "./duration.js";
import type { KeyPath } from "./problems.js";

const text = z.string().min(1);

const thresholds = z.strictObject(
  Object.fromEntries(
    MEASURE_NAMES.map((name) => {
      const { title, unit } = MEASURES[name];
      const limit = z
        .union([z.string(), z.number()])
        .refine(
          (given) => parseThreshold(name, String(given)) !== undefined,
          `must be ${THRESHOLD_EXAMPLES[unit]}`,
        );
      return [name, limit.optional().describe(`${title}: at ${unit === "share" ? "least" : "most"} this.`)];
    }),
  ),
);

const source = z
  .strictObject({
    events: text.optional().describe("A glob over the namespaces of jobs that send events."),
    files: text.optional().describe("A folder, or a glob over scanned files."),
    freshness: duration.describe("It is heard from, or scanned, at least this often."),
  })
  .refine(
    ({ events, files }) => (events === undefined) !== (files === undefined),
    "needs `events` or `files`, and not both",
  );

export const healthSchema = z.strictObject({
  thresholds: thresholds.optional().describe("`knockon health` exits with 1 when one is missed."),
  sources: z
    .array(source)
    .optional()
    .describe("Answers that rest on a source past its promise get a warning."),
});

export function sourceRules(
  { sources = [] }: z.infer<typeof healthSchema>,
  placeOf: (path: KeyPath) => Place,
): RuleObservation[] {
  return sources.map(({ events, files = "", freshness }, index) => ({
    type: "rule",
    match: events ?? files.replace(/^\.\//, ""),
    source: { of: events === undefined ? "files" : "events", withinSeconds: parseDuration(freshness) ?? 0 },
    at: placeOf(["health", "sources", index]),
  }));
}
