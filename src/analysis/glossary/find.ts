import { lastPart } from "../../graph/names.js";
import type { ColumnRef } from "../../graph/path.js";
import { uniqueBy } from "../../model/knowledge/collections.js";
import { termKey } from "../../model/trust.js";
import type { Asset, AssetOptions } from "../asset/resolve.js";
import { isIn } from "../asset/spelling.js";
import type { Context } from "../context.js";
import { isGlob } from "../stewardship.js";
import { isCalled, type Tie, tiesOf } from "./terms.js";

export const OTHER_HOLDERS = "term-elsewhere";

/** A term as an ASSET: the first place that holds it, and the others. */
export function termAsset(
  context: Context,
  text: string,
  { namespace, environment }: AssetOptions,
  statedBy: Tie["statedBy"],
): Asset | undefined {
  const { graph, stewards } = context;
  const all = (statedBy === "config" ? configuredTies : statedTies)(context, text);
  const ties = all.filter(({ dataset }) => {
    const record = stewards.apply(graph.dataset(dataset));
    const isElsewhere =
      environment && record.environment && record.environment.toLowerCase() !== environment.toLowerCase();
    return isIn(record, namespace) && !isElsewhere;
  });
  const [first, ...others] = ties.map(({ dataset, column }) => ({ dataset, column }));
  if (!first) return undefined;
  if (others.length === 0) return { ...first, gaps: [] };
  const nameOf = ({ dataset, column }: ColumnRef): string =>
    [graph.dataset(dataset).name, column ?? []].flat().join(".");
  const message = `${ties[0]?.name} is taken as ${nameOf(first)}. It is also held in ${others.map(nameOf).join(", ")}.`;
  return {
    ...first,
    others,
    gaps: [{ code: OTHER_HOLDERS, message, fix: "Name one of those to ask about it." }],
  };
}

/** Where knockon.yml ties a term, in its order. Only a glob costs a pass over all datasets. */
function configuredTies(context: Context, text: string): Tie[] {
  const { graph, stewards } = context;
  const term = stewards.termCalled(text);
  const ties: Tie[] = [];
  for (const rule of term ? stewards.termRules() : []) {
    if (termKey(rule.term?.name ?? "") !== termKey(term?.name ?? "")) continue;
    const records = isGlob(rule.match) ? graph.allDatasets() : graph.datasetsEndingIn(lastPart(rule.match));
    for (const record of records) ties.push(...tiesOf(stewards, record).filter((tie) => tie.rule === rule));
  }
  return uniqueBy(ties, ({ dataset, column }) => `${dataset} ${column}`);
}

function statedTies({ graph, stewards }: Context, text: string): Tie[] {
  const name = stewards.termCalled(text)?.name ?? text;
  const records = graph.allDatasets();
  return records.flatMap((record) => tiesOf(stewards, record).filter((tie) => isCalled(tie, name)));
}
