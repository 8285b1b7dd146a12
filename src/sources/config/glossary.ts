import * as z from "zod";
import type { Place } from "../../model/lineage.js";
import type { RuleObservation } from "../../model/observation.js";
import { present, textsOf } from "../files/json.js";
import type { KeyPath } from "./problems.js";

const text = z.string().min(1);
const texts = z.union([text, z.array(text).min(1)]);

const holder = z.union([
  text.regex(/.\.[^.]/, "must be dataset.column").describe("`dataset.column`."),
  z.strictObject({
    dataset: text.describe("A glob over dataset names. It may match any dotted suffix."),
    namespace: text.optional(),
    columns: texts.optional().describe("Without these, the whole dataset."),
  }),
]);

export const glossarySchema = z.array(
  z.strictObject({
    term: text
      .regex(/[\p{L}\p{N}]/u, "must hold a letter or a digit")
      .describe("What the business calls it."),
    kind: z.enum(["term", "metric"]).optional().describe("All columns of a metric must be worked out alike."),
    description: z.string().optional(),
    synonyms: texts.optional(),
    owner: texts.optional(),
    columns: z.union([holder, z.array(holder).min(1)]).describe("Where it is held. The first defines it."),
  }),
);

export function termRules(
  glossary: z.infer<typeof glossarySchema>,
  placeOf: (path: KeyPath) => Place,
): RuleObservation[] {
  return glossary.flatMap(({ term: name, kind = "term", description, synonyms, owner, columns }, index) =>
    [columns].flat().map((given): RuleObservation => {
      const held =
        typeof given === "string"
          ? {
              dataset: given.slice(0, given.lastIndexOf(".")),
              columns: given.slice(given.lastIndexOf(".") + 1),
            }
          : given;
      const about = present({ description, synonyms: textsOf(synonyms), owners: textsOf(owner) });
      return {
        type: "rule",
        match: held.dataset,
        ...present({ namespace: "namespace" in held ? held.namespace : undefined }),
        term: { name, kind, columns: textsOf(held.columns), ...about },
        at: placeOf(["glossary", index]),
      };
    }),
  );
}
