import { lastPart } from "../../graph/names.js";
import type { DatasetRecord } from "../../model/graph.js";
import { uniqueBy } from "../../model/knowledge/collections.js";
import type { Context } from "../context.js";
import { isCalled, termKey, type Tie, tiesOf } from "./terms.js";

/** Where knockon.yml ties a term, in its order. Only a glob costs a pass over all datasets. */
export async function configuredTies(context: Context, text: string): Promise<Tie[]> {
  const { reader, stewards } = context;
  const term = stewards.termCalled(text);
  const ties: Tie[] = [];
  for (const rule of term ? stewards.termRules() : []) {
    if (termKey(rule.term?.name ?? "") !== termKey(term?.name ?? "")) continue;
    const records = /[*?[{]/.test(rule.match)
      ? await reader.graph.allDatasets()
      : await reader.graph.datasetsEndingIn(lastPart(rule.match));
    for (const record of records) ties.push(...tiesOf(stewards, record).filter((tie) => tie.rule === rule));
  }
  return uniqueBy(ties, ({ dataset, column }) => `${dataset} ${column}`);
}

export function statedTies({ stewards }: Context, records: readonly DatasetRecord[], text: string): Tie[] {
  const name = stewards.termCalled(text)?.name ?? text;
  return records.flatMap((record) => tiesOf(stewards, record).filter((tie) => isCalled(tie, name)));
}
