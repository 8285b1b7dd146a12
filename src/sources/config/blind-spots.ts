import * as z from "zod";
import type { Place } from "../../model/lineage.js";
import type { RuleObservation } from "../../model/observation.js";
import { present, textsOf } from "../files/json.js";
import type { KeyPath } from "./problems.js";

const text = z.string().regex(/\S/, "must not be blank");
const texts = z.union([text, z.array(text).min(1)]);

const acceptance = z
  .strictObject({
    code: texts.optional().describe("The kind of blind spot, as `--full` shows it, such as dynamic-sql."),
    files: texts.optional().describe("Files, folders or globs, from the folder of this file."),
    dataset: texts.optional().describe("A glob over the names of datasets whose lineage is incomplete."),
    reason: text.describe("Why it hides nothing that matters. Answers show it."),
  })
  .refine(
    ({ files, dataset }) => files !== undefined || dataset !== undefined,
    'needs `files` or `dataset`; for every file, write files: "**"',
  );

export const acceptancesSchema = z.array(acceptance);

export function acceptanceRules(
  acceptances: z.infer<typeof acceptancesSchema>,
  placeOf: (path: KeyPath) => Place,
): RuleObservation[] {
  return acceptances.map(({ code, files, dataset, reason }, index) => ({
    type: "rule",
    match: "*",
    accepts: {
      ...present({ codes: textsOf(code), files: textsOf(files), datasets: textsOf(dataset) }),
      reason,
    },
    at: placeOf(["accepted_blind_spots", index]),
  }));
}
