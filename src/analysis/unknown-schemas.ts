import type { Direction, LineageGraph } from "../graph/graph.js";
import { jobsOnward, relatives } from "../graph/order.js";
import type { DatasetRecord } from "../model/graph.js";
import type { Gap } from "../model/lineage.js";
import { globOfTemplate } from "../model/placeholders.js";
import type { Namesakes } from "./namesakes.js";
import { globMatcher } from "./stewardship.js";

/**
 * Code may leave a table's schema to the session, as in `orders`, or to a template, as in `{{ schema }}.orders`.
 * That is too little to join it with a `mart.orders`, so the walk stops at one though the lineage may go on from the
 * other. `namesakes` pairs a table of the answer with one of the same last name that is not in it.
 */
export function unknownSchemaGaps(
  graph: LineageGraph,
  namesakes: readonly Namesakes[],
  direction: Direction,
): Gap[] {
  const pairs = namesakes.filter(([table, twin]) => mayShareSchema(table, twin));
  const isOnlyRead = ({ id, partial, at }: DatasetRecord): boolean =>
    partial && !at && graph.writers(id).length === 0;
  const isDownstream = direction === "downstream";
  const gaps: Gap[] = [];
  for (const [table, twin] of pairs) {
    const [read, other] = isOnlyRead(twin) ? [twin, table] : [table, twin];
    const isTemplated = [table, twin].some(({ name }) => globOfTemplate(name) !== name);
    if (!isOnlyRead(read) || jobsOnward(graph, twin.id, direction).length === 0) continue;
    if (!isTemplated && (other.name.includes(".") || graph.writers(other.id).length === 0)) continue;
    // A table is not the same as one that it is built from, as a staging `orders` is from `raw.orders`.
    if (relatives(graph, [other.id], "upstream").has(read.id)) continue;
    const setting = isTemplated
      ? "give the placeholder's value under `params`"
      : "set `default_schema` for its source";
    gaps.push({
      code: "split-identity",
      message: `${table.name} may be the same table as ${twin.name}, whose ${isDownstream ? "consumers" : "sources"} are not in this answer.`,
      fix: `To settle it, ${setting} in knockon.yml, and scan again.`,
      dataset: table.name,
    });
  }
  return gaps;
}

function mayShareSchema(a: DatasetRecord, b: DatasetRecord): boolean {
  const isTable = ({ kind }: DatasetRecord): boolean => kind === "table" || kind === "view";
  if (a.namespace !== b.namespace || a.environment !== b.environment || !isTable(a) || !isTable(b))
    return false;
  const [own = [], other = []] = [a, b].map(({ name }) =>
    globOfTemplate(name).toLowerCase().split(".").reverse(),
  );
  // A table whose own name is unknown has a gap of its own.
  if (own[0]?.includes("*")) return false;
  return own.every((part, index) => {
    const counterpart = other[index];
    return counterpart === undefined || globMatcher(part)(counterpart) || globMatcher(counterpart)(part);
  });
}
