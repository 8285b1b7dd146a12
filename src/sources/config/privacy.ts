import * as z from "zod";
import type { Place } from "../../model/lineage.js";
import type { RuleObservation } from "../../model/observation.js";
import { parseRetention } from "../../model/privacy.js";
import { present, textsOf } from "../files/json.js";
import type { KeyPath } from "./problems.js";

const text = z.string().min(1);
const texts = z.union([text, z.array(text).min(1)]);

const scope = {
  match: texts.describe("A glob over dataset names. It may match any dotted suffix."),
  namespace: text.optional().describe("Match only in this namespace."),
  columns: texts.optional().describe("Names or globs. Without these, every column."),
};

export const privacyKeys = {
  classifications: z
    .array(
      z.strictObject({ ...scope, label: texts.describe("Such as pii. `public` turns a suggestion down.") }),
    )
    .optional()
    .describe("Which columns are sensitive. Their copies inherit the labels."),
  retention: z
    .array(
      z.strictObject({
        ...scope,
        keep: z
          .string()
          .refine(
            (period) => parseRetention(period) !== undefined,
            "must be a length of time, such as 30d, 6 months, 2y or forever",
          ),
      }),
    )
    .optional()
    .describe("How long data is kept. Later entries outrank earlier ones."),
  exceptions: z
    .array(
      z.strictObject({
        ...scope,
        reason: text,
        until: z
          .string()
          .refine((day) => z.iso.date().safeParse(day).success, "must be a date, such as 2030-01-31")
          .optional()
          .describe("The day on which it runs out."),
        downstream: z.boolean().optional().describe("It also covers the copies that are made from these."),
      }),
    )
    .optional()
    .describe("Copies of sensitive data that are accepted. `knockon check` reads them from the base."),
};

type PrivacyData = z.infer<z.ZodObject<typeof privacyKeys>>;

export function privacyRules(data: PrivacyData, placeOf: (path: KeyPath) => Place): RuleObservation[] {
  const rules = <Entry extends z.infer<z.ZodObject<typeof scope>>>(
    key: keyof PrivacyData,
    entries: readonly Entry[] = [],
    says: (entry: Entry) => RuleObservation["privacy"],
  ): RuleObservation[] =>
    entries.flatMap((entry, index) =>
      textsOf(entry.match).map((match) => ({
        type: "rule",
        match,
        ...present({ namespace: entry.namespace }),
        privacy: { ...present({ columns: textsOf(entry.columns) }), ...says(entry) },
        at: placeOf([key, index]),
      })),
    );
  return [
    ...rules("classifications", data.classifications, ({ label }) => ({
      classifications: textsOf(label).map((each) => each.toLowerCase()),
    })),
    ...rules("retention", data.retention, ({ keep }) => ({ retention: keep })),
    ...rules("exceptions", data.exceptions, ({ reason, until, downstream }) => ({
      exception: { reason, ...present({ until, downstream }) },
    })),
  ];
}
