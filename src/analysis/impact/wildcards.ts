import { hasSuffix } from "../../graph/names.js";
import type { DatasetId, DatasetRecord, LineageGraph } from "../../model/graph.js";
import { unique } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";

/** A date or a number ends the name of a BigQuery shard. */
export function isShard({ namespace, name }: DatasetRecord): boolean {
  return namespace.startsWith("bigquery") && /\d$/.test(name);
}

/**
 * BigQuery's `events_*` reads every table whose name starts so, and the graph holds it as a table of its own.
 * `candidates` holds at least the shards among `reached`.
 */
export async function wildcardsOver(
  graph: LineageGraph,
  candidates: readonly DatasetId[],
  reached: readonly DatasetId[],
): Promise<Gap[]> {
  const shards = (await graph.datasets(candidates)).filter(isShard);
  if (shards.length === 0) return [];
  const reachedIds = new Set(reached);
  const patterns = unique(shards.flatMap(({ name }) => patternsFor(endingOf(name))));
  const gaps: Gap[] = [];
  for (const pattern of patterns) {
    for (const wildcard of await graph.datasetsEndingIn(pattern)) {
      const shard = reachedIds.has(wildcard.id) ? undefined : shards.find((each) => covers(wildcard, each));
      if (!shard) continue;
      gaps.push({
        code: "wildcard-table",
        message: `${shard.name} is also read as ${wildcard.name}, whose consumers are not in this answer.`,
        fix: `Ask about ${wildcard.name} too, or tie the two under edges in knockon.yml.`,
        dataset: shard.name,
      });
    }
  }
  return gaps;
}

function patternsFor(ending: string): string[] {
  return Array.from({ length: ending.length + 1 }, (_, length) => `${ending.slice(0, length)}*`);
}

function covers(wildcard: DatasetRecord, shard: DatasetRecord): boolean {
  const prefix = wildcard.name.slice(0, -1);
  const extra = endingOf(shard.name).length - (endingOf(wildcard.name).length - 1);
  const start = shard.name.slice(0, shard.name.length - extra);
  return wildcard.namespace === shard.namespace && (hasSuffix(start, prefix) || hasSuffix(prefix, start));
}
