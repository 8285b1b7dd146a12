import type { AffectedTerm, Glossary, Term } from "../analysis/glossary/types.js";
import { gapLines } from "./gaps.js";
import { dim, heading, type Line, styled } from "./terminal.js";
import { count, endText, placeText, refText, someOf } from "./words.js";

const MOST_TERMS = 5;
const MOST_PLACES = 3;
const VERBS = { breaks: "breaks", blocked: "holds up", changes: "affects", possible: "may affect" } as const;

/** `affects Net revenue, in the report vat_return (critical)`. `name` escapes what users wrote. */
export function termSentence(
  { term, effect, shownIn = [] }: AffectedTerm,
  name = (text: string) => text,
): string {
  const places = shownIn.map(
    ({ dataset, kind, tier }) =>
      `${dataset.startsWith(`${kind}:`) ? "" : `the ${kind.replace("_", " ")} `}${name(dataset)}${tier === "critical" ? " (critical)" : ""}`,
  );
  return `${VERBS[effect]} ${name(term)}${places.length > 0 ? `, in ${someOf(places, MOST_PLACES)}` : ""}`;
}

export function* termLines(terms: readonly AffectedTerm[], full: boolean): Generator<Line> {
  if (terms.length === 0) return;
  yield* heading("In business terms");
  const shown = full ? terms : terms.slice(0, MOST_TERMS);
  for (const term of shown) yield ["  ", termSentence(term)];
  if (shown.length < terms.length)
    yield ["  ", dim(`and ${terms.length - shown.length} more: --full lists them all`)];
}

export function* glossaryText({ terms, gaps }: Glossary, full: boolean): Generator<Line> {
  const conflicts = terms.filter(({ definitions }) => definitions).length;
  if (terms.length === 0) yield ["No term is known. Add some under `glossary` in knockon.yml."];
  else if (terms.length > 1)
    yield [
      styled("bold", count(terms.length, "term")),
      conflicts > 0 && styled("red", `, ${conflicts} with more than one definition`),
    ];
  for (const [index, term] of terms.entries())
    yield* [...(index > 0 || terms.length > 1 ? [[]] : []), ...entryLines(term, full)];
  yield* gapLines(gaps, full);
}

function* entryLines(term: Term, full: boolean): Generator<Line> {
  const { name, kind, owners, synonyms, description, columns, definitions = [] } = term;
  const facts = [kind, owners.join(", "), synonyms.length > 0 && `also ${synonyms.join(", ")}`];
  yield [styled("bold", name), dim(`  ${facts.filter(Boolean).join(" · ")}`)];
  if (description) yield ["  ", description];
  yield ["  ", dim("held in  "), someOf(columns.map(refText), full ? Number.POSITIVE_INFINITY : MOST_PLACES)];
  if (definitions.length > 0) yield ["  ", styled("red", `${definitions.length} definitions`)];
  for (const { columns: holders, inputs, expression, at } of definitions) {
    yield [
      "    ",
      holders.map(refText).join(", "),
      expression && ` = ${expression}`,
      styled("cyan", `  ${placeText(at)}`),
    ];
    yield ["      ", dim(`from ${inputs.map(endText).join(", ")}`)];
  }
}
