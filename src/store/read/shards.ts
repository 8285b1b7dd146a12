import { compareText, ensure, unique } from "../../model/knowledge/collections.js";
import type { RecipeInput } from "../../model/knowledge/fact.js";
import type { Identity } from "../../model/knowledge/identity.js";
import { type Name, nameKey, stemOf } from "../../model/knowledge/names.js";
import { droppedBy } from "../../model/knowledge/schema.js";
import {
  isInRanges,
  isWildcard,
  matchShard,
  mayBeShard,
  qualifiersAgree,
  wildcardStemsOver,
} from "../../model/knowledge/wildcards.js";
import { indexKey, keysStartingWith } from "../database/database.js";
import type { Dataset, DatasetIndex } from "./datasets.js";
import { droppedAt, exists } from "./describe.js";

export interface Shard {
  readonly dataset: Dataset;
  readonly suffix: string;
  /** False where the wildcard names no project, and several projects have such shards. */
  readonly certain: boolean;
}

/** Whether a wildcard that matches its name would read it. A table that was dropped may have been made again. */
export function isShard(identity: Identity): boolean {
  if (!mayBeShard(identity) || !exists(identity) || droppedBy(identity.mentions) !== undefined) return false;
  const dropped = droppedAt(identity);
  return (
    dropped === undefined ||
    identity.mentions.some(({ mention, seen }) => mention.type !== "use" && seen > dropped)
  );
}

/**
 * Matches BigQuery's wildcard tables with their shards. The store holds only the edges from the wildcard, and the
 * index lends them to the shards that it finds, so a shard may arrive before or after its readers.
 */
export class Shards {
  /** By a wildcard's stem, the datasets whose names start as it does. */
  private readonly candidates = new Map<string, readonly Dataset[]>();
  private readonly matches = new Map<string, ReadonlyMap<Dataset, Shard>>();

  constructor(private readonly index: DatasetIndex) {}

  async load(stems: readonly string[]): Promise<void> {
    for (const stem of stems) {
      if (!isWildcard(stem) || this.candidates.has(stem)) continue;
      const found = await this.index.stemsWhere(
        "stem >= ? and stem < ?",
        ...keysStartingWith(stem.slice(0, -1)),
      );
      const datasets = await this.index.inFamilies(found);
      this.candidates.set(
        stem,
        datasets.filter(({ identity }) => isShard(identity)),
      );
    }
  }

  /** The shards of a loaded name, in the order of their suffixes. A name that is no wildcard has none. */
  of(name: Name): ReadonlyMap<Dataset, Shard> {
    if (!isWildcard(name.name)) return NO_SHARDS;
    return ensure(this.matches, nameKey(name), () => this.match(name));
  }

  /** Those that a job's bound on `_TABLE_SUFFIX` lets it read. */
  readBy(input: RecipeInput): Shard[] {
    return [...this.of(input).values()].filter(({ suffix }) => isInRanges(suffix, input.suffixes));
  }

  /** The tables that a loaded wildcard of this stem could match. */
  candidatesFor(stem: string): readonly Dataset[] {
    return this.candidates.get(stem) ?? [];
  }

  /** For each of these datasets that is a shard, the names of the wildcards through which something may read it. */
  async wildcardsOver(datasets: readonly Dataset[]): Promise<Map<Dataset, Name[]>> {
    const shards = datasets.filter(({ identity }) => isShard(identity));
    if (shards.length === 0) return new Map();
    const stems = unique(shards.flatMap(({ identity }) => identity.names.map(({ name }) => stemOf(name))));
    const found = await this.index.stemsWhere(
      "stem in ?",
      unique(stems.flatMap(wildcardStemsOver)).map(indexKey),
    );
    const names = (await this.index.inFamilies(found)).flatMap(({ identity }) => [
      ...identity.names,
      ...identity.possibleNames,
    ]);
    await this.load(found);
    return new Map(shards.map((shard) => [shard, names.filter((name) => this.of(name).has(shard))]));
  }

  private match(name: Name): Map<Dataset, Shard> {
    const found = (this.candidates.get(stemOf(name.name)) ?? []).flatMap((dataset) => {
      const match = matchShard(name, dataset.identity);
      return match ? { dataset, ...match } : [];
    });
    const qualifiers = unique(found.map(({ qualifier }) => qualifier));
    const certain = qualifiers.every((one) => qualifiers.every((other) => qualifiersAgree(one, other)));
    found.sort((a, b) => compareText(a.suffix, b.suffix) || compareText(a.qualifier, b.qualifier));
    return new Map(found.map(({ dataset, suffix }) => [dataset, { dataset, suffix, certain }]));
  }
}

const NO_SHARDS: ReadonlyMap<Dataset, Shard> = new Map();
