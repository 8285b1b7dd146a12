import { lastPart } from "../../graph/names.js";
import type { Path } from "../../graph/path.js";
import { uniqueBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Observation } from "../../model/observation.js";
import { levelForJob } from "../../model/policy.js";
import type { BuildNode } from "../../model/project-review.js";
import type { Attribution } from "../change/attribution.js";
import type { Pairs } from "../change/pairs.js";
import { type Shift, through } from "../change/shifts.js";
import type { Edit } from "../change/types.js";
import type { Comparison } from "../gate/judge.js";
import type { Concern } from "../gate/types.js";
import { keepsTable } from "./full-refresh.js";
import { findTable } from "./missing-columns.js";
import { reviewsIn } from "./reviews.js";

function nodesByTable(observations: readonly Observation[]): Map<string, BuildNode> {
  const nodes = reviewsIn(observations).flatMap((review) => review.nodes);
  return new Map(nodes.map((node) => [node.dataset.name, node]));
}

/** By table, the `on_schema_change` of each incremental model whose table the base has built already. */
export function schemaChangeRules(
  base: readonly Observation[],
  head: readonly Observation[],
): Map<string, string> {
  const earlier = nodesByTable(base);
  return new Map(
    [...nodesByTable(head)].flatMap(([table, node]) =>
      node.onSchemaChange && keepsTable(earlier.get(table), node) ? [[table, node.onSchemaChange]] : [],
    ),
  );
}

/**
 * With `on_schema_change: ignore`, the default, an incremental model runs on without a column that its query gains. So
 * the column is missing there, and from each model that takes it through a `*`, and whatever names it fails.
 */
export function readersOfMissingColumns(
  { base, head }: Pairs,
  shifts: readonly Shift[],
): Attribution["faults"] {
  const rules = schemaChangeRules(base.code.observations, head.code.observations);
  const nodes = nodesByTable(head.code.observations);
  const { graph } = head;
  const nameOf = (dataset: number): string => head.withId(dataset)?.record.name ?? "";
  const added = shifts.filter(({ change, isMoot }) => change === "add" && !isMoot);
  const faults: Attribution["faults"] = [];
  // Each shift comes after those that it follows from. The value is the incremental model at fault.
  const missing = new Map<Path | undefined, string>();
  const listsColumnsOf = (table: string, { dataset }: Path): boolean =>
    nodes.get(table)?.listsColumnsOf?.includes(nameOf(dataset)) === true;
  for (const shift of added) {
    const { path, column } = shift;
    const table = nameOf(path.dataset);
    const listed = [...missing.keys()].find((each) => each?.column === column && listsColumnsOf(table, each));
    const model = rules.get(table) === "ignore" ? table : (missing.get(path.previous) ?? missing.get(listed));
    if (model === undefined || column === null || column === ANY_COLUMN) continue;
    missing.set(path, model);

    const ids = graph
      .nodesAt(path.dataset, column)
      .flatMap((node) => (node.column === ANY_COLUMN ? [] : node.id));
    const reads = ids.flatMap((id) => graph.reads(id)).filter(({ written }) => !written);
    for (const { derivation, at, certainty } of reads) {
      const job = graph.derivation(derivation);
      // A macro such as dbt_utils.star names only the columns that the table has when it runs.
      if (listsColumnsOf(nameOf(job.output), path)) continue;
      const reason = `needs a --full-refresh of ${lastPart(model)} to read its new column ${column}`;
      const failing = { ...through(shift, job, null, undefined, at), certain: certainty === "exact" };
      faults.push({ job, fault: { path: failing, reason, at } });
    }
  }
  return faults;
}

/** The changes to its own columns that fail an incremental model's next run, by its `on_schema_change`. */
const FAILS_A_RUN = new Map([
  ["ignore", ["drop", "rename"]],
  ["fail", ["drop", "rename", "add", "type"]],
]);

function describe({ change, column, to }: Edit): string {
  if (change === "rename") return `renames ${column} to ${to}`;
  return `${change === "add" ? "adds" : change === "drop" ? "drops" : "changes the type of"} ${column}`;
}

/** An incremental model's table outlives an edit to the model, and its next run must fit the new query into that table. */
export function incrementalConcerns(comparison: Comparison): Concern[] {
  const { base, head, changes } = comparison;
  const rules = schemaChangeRules(base.observations, head.observations);
  const failing = changes.filter(
    ({ dataset, column, change }) =>
      column !== null && column !== ANY_COLUMN && FAILS_A_RUN.get(rules.get(dataset) ?? "")?.includes(change),
  );
  return uniqueBy(failing, ({ dataset }) => dataset).flatMap((edit) => {
    const { dataset, at } = edit;
    const message = `The incremental model ${dataset} ${describe(edit)}, so it fails until it is built with --full-refresh.`;
    return failedRun(comparison, { message, dataset, at });
  });
}

/** Whether a table's failed run blocks depends on its tier. */
function failedRun(
  { head, policy, approversFor }: Comparison,
  said: Pick<Concern, "message" | "at"> & { readonly dataset: string },
): Concern[] {
  const record = findTable(head, said.dataset);
  if (!record) return [];
  const { tier = "informational", owners = [] } = head.stewards.apply(record);
  const level = levelForJob(policy, tier, "breaks") === "block" ? "block" : "warn";
  return [{ rule: "dbt", level, ...said, approvers: level === "block" ? approversFor(owners) : [] }];
}

/** A snapshot's table holds history that no build can make again, so dbt neither moves it nor rebuilds it. */
export function snapshotConcerns(comparison: Comparison): Concern[] {
  const earlier = nodesByTable(comparison.base.observations);
  const byId = new Map([...earlier.values()].map((node) => [node.id, node]));
  return [...nodesByTable(comparison.head.observations)].flatMap(([dataset, node]): Concern[] => {
    const { id, historyColumns, at } = node;
    if (!historyColumns) return [];
    const had = earlier.get(dataset)?.historyColumns;
    const lacking = historyColumns.filter((column) => had?.includes(column) === false);
    if (lacking.length > 0) {
      const message = `The snapshot ${dataset} needs ${lacking.join(" and ")}, so it fails until its table is altered to match.`;
      return failedRun(comparison, { message, dataset, at });
    }
    const former = had ? undefined : byId.get(id)?.dataset.name;
    if (!former) return [];
    const message = `The snapshot ${dataset} starts with no history, unless its table is moved from ${former} first.`;
    return [{ rule: "dbt", level: "warn", message, dataset, at, approvers: [] }];
  });
}

/**
 * dbt empties a seed's table and inserts the file's columns by name. A full refresh of a seed loses nothing, and many
 * teams always run one, so this is only a warning.
 */
export function seedConcerns({ base, head, changes }: Comparison): Concern[] {
  const [earlier, later] = [nodesByTable(base.observations), nodesByTable(head.observations)];
  const failing = changes.filter(({ dataset, column, change }) => {
    const node = later.get(dataset);
    const isKept = node?.materialized === "seed" && keepsTable(earlier.get(dataset), node);
    return isKept && column !== null && (change === "add" || change === "rename");
  });
  return uniqueBy(failing, ({ dataset }) => dataset).map((edit) => ({
    ...{ rule: "dbt", level: "warn", dataset: edit.dataset, at: edit.at, approvers: [] },
    message: `The seed ${edit.dataset} ${describe(edit)}, so it fails until it is built with --full-refresh.`,
  }));
}
