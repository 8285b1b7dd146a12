import { uniqueBy } from "../../model/knowledge/collections.js";
import { columnOf } from "../change/version.js";
import type { Comparison, Side } from "../gate/judge.js";
import type { Concern } from "../gate/types.js";
import { schemaChangeRules } from "./incremental.js";
import { findTable } from "./missing-columns.js";

/**
 * Without a catalog the types of a source are unknown, so a new cast is not seen as a change of type. An incremental
 * model's table keeps the old type all the same, and its next run fails if the new one does not fit.
 */
export function retypedConcerns({ base, head, changes }: Comparison): Concern[] {
  const rules = schemaChangeRules(base.observations, head.observations);
  const concerns: Concern[] = [];
  for (const { dataset, column, change, at } of changes) {
    const rule = rules.get(dataset);
    if (change !== "values" || column === null || rule === undefined || rule === "sync_all_columns") continue;
    const findType = (side: Side): string | undefined =>
      columnOf(findTable(side, dataset) ?? { columns: [] }, column)?.type;
    const [was, is] = [findType(base), findType(head)];
    if (was !== undefined || is === undefined) continue;
    const message = `The incremental model ${dataset} now makes ${column} as ${is}. If its table has another type, it may fail until it is built with --full-refresh.`;
    concerns.push({ rule: "dbt", level: "warn", message, dataset, at, approvers: [] });
  }
  return uniqueBy(concerns, ({ dataset }) => dataset ?? "");
}
