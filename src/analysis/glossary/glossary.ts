import { refOf } from "../../graph/path.js";
import { KnockonError } from "../../model/errors.js";
import type { DatasetRecord } from "../../model/graph.js";
import { compareText, groupBy, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import { termKey } from "../../model/trust.js";
import type { Context } from "../context.js";
import { sortedGaps } from "../gaps/order.js";
import { nearest } from "../nearest.js";
import { definitionsOf } from "./definitions.js";
import { isCalled, type Tie, tiesOf } from "./terms.js";
import type { Glossary, Term } from "./types.js";

export function glossaryOf(context: Context, only?: string): Glossary {
  const { terms, gaps } = allTerms(context, context.graph.allDatasets());
  if (only === undefined) return { terms, gaps };
  const found = terms.filter((term) => isCalled(term, only.replace(/^term:/i, "")));
  if (found.length > 0) return { terms: found, gaps };
  const near = nearest(
    only,
    terms.map(({ name }) => name),
  );
  throw new KnockonError(
    "unknown-asset",
    `The glossary has no term "${only}".`,
    near.length > 0 ? `Did you mean ${near.join(", ")}?` : "`knockon glossary` lists them all.",
  );
}

export function allTerms(context: Context, records: readonly DatasetRecord[]): Glossary {
  const { stewards } = context;
  const ranks = new Map(stewards.termRules().map((rule, rank) => [rule, rank]));
  const rankOf = ({ rule }: Tie): number => (rule && ranks.get(rule)) ?? ranks.size;
  const ties = records.flatMap((record) => tiesOf(stewards, record)).sort((a, b) => rankOf(a) - rankOf(b));
  const terms: Term[] = [];
  for (const [, own] of [...groupBy(ties, ({ name }) => termKey(name))].sort(([a], [b]) => compareText(a, b)))
    terms.push(termOf(context, own));
  const byRule = groupBy(ties, ({ rule }) => rule);
  const gaps = stewards.termRules().flatMap((rule): Gap[] => {
    const { term, match, at } = rule;
    const found = new Set((byRule.get(rule) ?? []).map(({ column }) => column?.toLowerCase()));
    const wanted = term?.columns.length ? term.columns : [undefined];
    return wanted
      .filter((column) => !found.has(column?.toLowerCase()))
      .map((column) => ({
        code: "unmatched-term",
        message: `The term ${term?.name} is tied to ${match}${column ? `.${column}` : ""}, which is not in the graph.`,
        fix: "Correct it under `glossary` in knockon.yml, or scan what defines it.",
        ...(at && { at }),
      }));
  });
  return { terms, gaps: sortedGaps(gaps) };
}

function termOf({ graph, stewards }: Context, ordered: readonly Tie[]): Term {
  const ties = uniqueBy(ordered, ({ dataset, column }) => `${dataset} ${column}`);
  const name = ties[0]?.name ?? "";
  const kind = ordered.some((tie) => tie.kind === "metric") ? "metric" : "term";
  // Two environments hold the same metric in different tables, and that is no conflict.
  const byEnvironment = groupBy(ties, ({ dataset }) => stewards.apply(graph.dataset(dataset)).environment);
  const anywhere = byEnvironment.get(undefined) ?? [];
  const rivals = [...byEnvironment].map(([environment, own]) => (environment ? [...own, ...anywhere] : own));
  let definitions: Term["definitions"];
  for (const holders of kind === "metric" ? rivals.filter(({ length }) => length > 1) : []) {
    const found = definitionsOf(graph, holders);
    if (found.length > (definitions?.length ?? 1)) definitions = found;
  }
  return withoutBlanks({
    name,
    kind,
    description: ordered.find(({ description }) => description)?.description,
    synonyms: unique(ordered.flatMap(({ synonyms = [] }) => synonyms)).filter((each) => each !== name),
    owners: unique(ordered.flatMap(({ owners = [] }) => owners)),
    columns: ties.map((tie) => withoutBlanks({ ...refOf(graph, tie), statedBy: tie.statedBy, at: tie.at })),
    definitions,
  });
}
