import type { ColumnRef } from "../../graph/path.js";
import type { DatasetId } from "../../model/graph.js";
import { ensure } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Context } from "../context.js";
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
export function sensitivityOf(
  { graph, stewards }: Context,
  changes: readonly ColumnRef[],
  { labelled, columnsOf }: Reached,
): Map<DatasetId, string> {
  const labels = new Labels(stewards);
  const reasons = new Map<DatasetId, string>();
  const changed = changes.flatMap(({ dataset, column }) =>
    (column === null ? graph.dataset(dataset).columns : [{ name: column }]).map(({ name }) => ({
      dataset,
      column: name,
    })),
  );
  const inherited = withInherited(graph, changed, labels);
  const seeds: Seed[] = inherited.filter((seed) => seed.classifications.length > 0 && !isSuggested(seed));
  for (const dataset of labelled) {
    const columns = columnsOf(dataset);
    const record = graph.dataset(dataset);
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
  const traces = followDown(graph, seeds, { valuesOnly: true, nameOf: byLabels });
  for (const { dataset, column, exposure, seed } of traces.sort(compareTraces)) {
    if (reasons.has(dataset) || !ensure(affected, dataset, () => columnsOf(dataset)).includes(column ?? ""))
      continue;
    const label = seed.classifications[0]?.label;
    reasons.set(dataset, exposure === "unknown" ? `may hold ${label}` : `holds ${exposure} ${label}`);
  }
  return reasons;
}
