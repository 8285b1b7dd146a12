import { lastPart } from "../../graph/names.js";
import type { Path } from "../../graph/path.js";
import { groupBy, uniqueBy } from "../../model/knowledge/collections.js";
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
export function incrementalConcerns({ base, head, changes, policy, approversFor }: Comparison): Concern[] {
  const rules = schemaChangeRules(base.observations, head.observations);
  const failing = changes.filter(
    ({ dataset, column, change }) =>
      column !== null && column !== ANY_COLUMN && FAILS_A_RUN.get(rules.get(dataset) ?? "")?.includes(change),
  );
  const concerns: Concern[] = [];
  for (const [dataset, [edit]] of groupBy(failing, (each) => each.dataset)) {
    const record = findTable(head, dataset);
    if (!record || !edit) continue;
    const { tier = "informational", owners = [] } = head.stewards.apply(record);
    const level = levelForJob(policy, tier, "breaks") === "block" ? "block" : "warn";
    const message = `The incremental model ${dataset} ${describe(edit)}, so it fails until it is built with --full-refresh.`;
    const approvers = level === "block" ? approversFor(owners) : [];
    concerns.push({ rule: "dbt", level, message, dataset, at: edit.at, approvers });
  }
  return concerns;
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
