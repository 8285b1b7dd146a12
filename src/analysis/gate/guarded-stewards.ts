import { TIERS, type Tier } from "../../model/dataset.js";
import type { DatasetRecord } from "../../model/graph.js";
import { unique } from "../../model/knowledge/collections.js";
import type { OwnerObservation, RuleObservation } from "../../model/observation.js";
import type { Policy } from "../../model/policy.js";
import { recordOf } from "../change/edits.js";
import type { Pair, Pairs } from "../change/pairs.js";
import { keysOf } from "../change/version.js";
import { Stewards } from "../stewardship.js";
import type { ExternalLineage, StoredDataset } from "./external-lineage.js";

function rankOf(tier: Tier = "informational"): number {
  return TIERS.indexOf(tier);
}

/** Without its place, which differs from one store to another. */
function textOf(said: RuleObservation | OwnerObservation): string {
  return JSON.stringify({ ...said, at: undefined, document: undefined }, (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value,
  );
}

/** Owners and tiers that a change can tighten and cannot loosen. */
export class GuardedStewards extends Stewards {
  readonly #stored: Stewards;
  /** Owners whose say does not come from the change. */
  readonly #established: Set<string>;
  readonly #storedDatasets = new Map<string, StoredDataset>();

  constructor(
    private readonly pairs: Pairs,
    private readonly base: Stewards,
    head: Stewards,
    external: readonly ExternalLineage[],
    { approvers = [] }: Policy,
  ) {
    // A change that takes a term out of the glossary is still told in it.
    super([...head.rules, ...base.termRules()], head.owners);
    const named = [...base.rules, ...pairs.base.code.observations.filter((each) => each.type === "dataset")];
    this.#established = new Set([...approvers, ...named.flatMap(({ owners }) => owners ?? [])]);
    // A store may have scanned the change itself.
    const own = new Set([base, head].flatMap(({ rules, owners }) => [...rules, ...owners]).map(textOf));
    this.#stored = new Stewards(
      external.flatMap(({ rules }) => rules).filter((rule) => !own.has(textOf(rule))),
      external.flatMap(({ owners }) => owners).filter((owner) => !own.has(textOf(owner))),
    );
    for (const dataset of external.flatMap(({ datasets }) => datasets)) {
      for (const key of keysOf(dataset)) this.#storedDatasets.set(key, dataset);
      for (const owner of this.#stored.apply({ ...dataset, id: 0 }).owners ?? [])
        this.#established.add(owner);
    }
  }

  stored(record: Parameters<typeof keysOf>[0]): StoredDataset | undefined {
    return keysOf(record)
      .map((key) => this.#storedDatasets.get(key))
      .find(Boolean);
  }

  override apply(record: DatasetRecord): DatasetRecord {
    return this.#weigh(record, this.pairs.recordBefore(record.id), super.apply(record));
  }

  /** None, since the new code's rules must not count. A check applies the base's once it has all its gaps. */
  override acceptances(): RuleObservation[] {
    return [];
  }

  /** The new code may no longer have it at all. */
  applyTo(pair: Pair): DatasetRecord {
    const after = (pair.head ?? pair.remains)?.record;
    const before = recordOf(pair);
    return after ? this.apply(after) : this.#weigh(before, before, this.base.apply(before));
  }

  override contactsOf(owner: string): Record<string, string> {
    const says = ({ owners }: Stewards): boolean => owners.some((entry) => entry.owner === owner);
    const trusted = [this.base, this.#stored].find(says);
    // The change could otherwise name its own author as the reviewer for an owner that has none.
    return trusted?.contactsOf(owner) ?? (this.#established.has(owner) ? {} : super.contactsOf(owner));
  }

  #weigh(record: DatasetRecord, before: DatasetRecord | undefined, now: DatasetRecord): DatasetRecord {
    const bare = { ...record, owners: undefined, tier: undefined };
    const known = this.stored(record) ?? (before && this.stored(before));
    // The store may have an owner only from scanning the change.
    const owners = known?.owners?.filter((owner) => !before || !record.owners?.includes(owner));
    const stored = this.#stored.apply(known ? { ...known, id: record.id, owners } : bare);
    const ruled = this.base.apply(before ?? { ...bare, owners: stored.owners });
    const opinions = [ruled, stored];
    const [tier] = [...opinions, now].map((each) => each.tier).sort((a, b) => rankOf(a) - rankOf(b));
    const isPromoted = opinions.every((each) => rankOf(now.tier) < rankOf(each.tier));
    const trusted = opinions.find((each) => each.owners?.length)?.owners;
    return {
      ...now,
      tier,
      owners: trusted ?? (isPromoted || (!before && !known) ? now.owners : undefined),
      tags: unique([...opinions, now].flatMap(({ tags }) => tags ?? [])),
      freshWithinSeconds: now.freshWithinSeconds ?? stored.freshWithinSeconds,
    };
  }
}
