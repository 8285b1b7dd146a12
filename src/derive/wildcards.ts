import type { TableSchema } from "../model/dataset.js";
import { uniqueBy, withoutBlanks } from "../model/knowledge/collections.js";
import type { Ledger } from "../model/knowledge/fact.js";
import { filingStem, type Mention } from "../model/knowledge/mention.js";
import { isWildcard, mayNameShard, wildcardStemsOver } from "../model/knowledge/wildcards.js";

/**
 * Ties the stems of BigQuery's wildcard tables to those of their shards, while facts are derived. A wildcard has
 * its shards' columns, so a script that reads it comes after those that define them, and is analysed again when
 * they change.
 */
export class WildcardStems {
  private readonly wildcards = new Set<string>();
  /** The stems under which something describes a table that could be a shard. */
  private readonly shards = new Set<string>();
  private readonly searched = new Set<string>();

  constructor(private readonly ledger: Ledger) {}

  note(mention: Mention): void {
    const describes = mention.type === "ddl" || mention.type === "report" || mention.type === "profile";
    if (describes && mayNameShard(mention)) this.shards.add(filingStem(mention));
  }

  /** The stored stems that the wildcards among these match, for each wildcard that is met for the first time. */
  async storedShards(stems: readonly string[]): Promise<string[]> {
    const found: string[][] = [];
    for (const stem of stems) {
      if (!isWildcard(stem) || this.wildcards.has(stem)) continue;
      this.wildcards.add(stem);
      found.push(await this.ledger.stemsStartingWith(stem.slice(0, -1)));
    }
    return found.flat();
  }

  /** The wildcards that stored scripts read, and that match one of these stems. */
  async storedWildcards(stems: Iterable<string>): Promise<string[]> {
    const patterns = new Set([...stems].filter((stem) => this.shards.has(stem)).flatMap(wildcardStemsOver));
    const unsearched = [...patterns].filter((pattern) => !this.searched.has(pattern));
    for (const pattern of unsearched) this.searched.add(pattern);
    return unsearched.length > 0 ? this.ledger.stemsUsedAmong(unsearched) : [];
  }

  /** The wildcards met so far that match this stem. */
  over(stem: string): string[] {
    if (this.wildcards.size === 0 || isWildcard(stem)) return [];
    return wildcardStemsOver(stem).filter((pattern) => this.wildcards.has(pattern));
  }

  /** The stems that a wildcard matches, the last first: by their dates, that is the newest. */
  under(wildcard: string): string[] {
    if (!isWildcard(wildcard)) return [];
    const prefix = wildcard.slice(0, -1);
    return [...this.shards]
      .filter((stem) => stem.startsWith(prefix))
      .sort()
      .reverse();
  }
}

/** Every column that some shard has. No key holds across shards. */
export function mergeShardSchemas(schemas: readonly TableSchema[]): TableSchema | undefined {
  const columns = uniqueBy(
    schemas.flatMap((schema) => schema.columns),
    ({ name }) => name,
  );
  if (columns.length === 0) return undefined;
  return withoutBlanks({ columns, partial: schemas.some(({ partial }) => partial) || undefined });
}
