import type { LineageGraph } from "../../graph/graph.js";
import type { DatasetId } from "../../model/graph.js";
import { unique } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import type { UsageLog } from "../../model/usage.js";
import { mayBeUnknownView, warehouseKey } from "./unknown-views.js";

export function viewNamesFor(table: string): string[] {
  return ["v", "vw", "view"].flatMap((mark) => [`${mark}_${table}`, `${table}_${mark}`]);
}

/**
 * Any name that is only ever read could be a view over any table, and a blind spot for each would bury every answer.
 * So an impact names only those that are called after the changed table, as `v_orders` is after `orders`.
 */
export async function likelyViewGaps(
  graph: LineageGraph,
  usage: UsageLog | undefined,
  changed: readonly DatasetId[],
): Promise<Gap[]> {
  const gaps: Gap[] = [];
  for (const table of unique(changed).map((id) => graph.dataset(id))) {
    for (const name of viewNamesFor(endingOf(table.name))) {
      for (const view of graph.datasetsEndingIn(name)) {
        if (warehouseKey(view) !== warehouseKey(table)) continue;
        const jobs = graph.readers(view.id);
        if (!mayBeUnknownView(graph, view) || jobs.some(({ output }) => output === table.id)) continue;
        if (jobs.length === 0 && !(await usage?.readings([view.id]))?.length) continue;
        gaps.push({
          code: "unknown-view",
          message: `${view.name} is in use, and its definition is unknown. By its name, it may be a view of ${table.name}.`,
          fix: "Scan its CREATE VIEW or CREATE TABLE, such as a dump of the schema.",
          dataset: view.name,
        });
      }
    }
  }
  return gaps;
}
