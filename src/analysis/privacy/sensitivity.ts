import { upstreamReader } from "../../graph/forward.js";
import { isLasting } from "../../graph/keepsakes.js";
import type { GraphReader } from "../../graph/reader.js";
import type { Spot } from "../../graph/trail.js";
import type { DatasetId } from "../../model/graph.js";
import { ensure, unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Context } from "../context.js";
import { deckOf } from "../impact/cards.js";
import type { Stewards } from "../stewardship.js";
import { byLabels, compareTraces, followDown, isSuggested, type Seed } from "./follow.js";
import { Labels } from "./labels.js";
import { withInherited } from "./seeds.js";

interface Reached {
  /** The consumers that have labels of their own. */
  readonly labelled: readonly DatasetId[];
  /** Those that are affected. */
  columnsOf(dataset: DatasetId): readonly string[];
}

/**
 * Why each consumer of a change is sensitive, if it is: by its own labels, or because an affected column holds
 * the values of a classified one that is changed, affected, or upstream of the change.
 */
export async function sensitivityOf(
  { reader, stewards }: Context,
  changes: readonly Spot[],
  { labelled, columnsOf }: Reached,
): Promise<Map<DatasetId, string>> {
  const labels = new Labels(stewards);
  const reasons = new Map<DatasetId, string>();
  const changed = changes.flatMap(({ dataset, column }) =>
    (column === null ? reader.dataset(dataset).columns : [{ name: column }]).map(({ name }) => ({
      dataset,
      column: name,
    })),
  );
  const isClean = await hasNoLabelAbove(reader, stewards, changes);
  const inherited = isClean ? [] : await withInherited(upstreamReader(reader), changed, labels);
  const seeds: Seed[] = inherited.filter((seed) => seed.classifications.length > 0 && !isSuggested(seed));
  await reader.datasets.load(labelled);
  for (const dataset of labelled) {
    const columns = columnsOf(dataset);
    const record = reader.dataset(dataset);
    for (const column of [...columns, ANY_COLUMN]) {
      const classifications = labels.declared(record, column);
      const [first] = classifications;
      if (first && columns.includes(column)) seeds.push({ dataset, column, classifications });
      if (first && !reasons.has(dataset))
        reasons.set(dataset, `${first.from === "tag" ? "tagged" : "classified"} ${first.label}`);
    }
  }
  if (seeds.length === 0) return reasons;
  const affected = new Map<DatasetId, readonly string[]>();
  const traces = await followDown(reader, seeds, { valuesOnly: true, nameOf: byLabels });
  for (const { dataset, column, exposure, seed } of traces.sort(compareTraces)) {
    if (reasons.has(dataset) || !ensure(affected, dataset, () => columnsOf(dataset)).includes(column ?? ""))
      continue;
    const label = seed.classifications[0]?.label;
    reasons.set(dataset, exposure === "unknown" ? `may hold ${label}` : `holds ${exposure} ${label}`);
  }
  return reasons;
}

/** In memory, a look at every table upstream costs far less than following the columns. In the store it does not. */
async function hasNoLabelAbove(
  reader: GraphReader,
  stewards: Stewards,
  changes: readonly Spot[],
): Promise<boolean> {
  if (!isLasting(reader)) return false;
  const { graph } = reader;
  const deck = deckOf(reader, stewards);
  const seen = new Set<DatasetId>();
  for (let frontier = unique(changes.map(({ dataset }) => dataset)); frontier.length > 0; ) {
    await deck.load(graph, frontier);
    if (frontier.some((id) => deck.isLabelled(id))) return false;
    for (const id of frontier) seen.add(id);
    const inputs = (await graph.derivationsWriting(frontier)).flatMap((job) => job.inputs);
    frontier = unique(inputs).filter((id) => !seen.has(id));
  }
  return true;
}
