import type { Tier } from "../../model/dataset.js";
import type { DatasetRecord } from "../../model/graph.js";
import { ensure } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import { type Tie, tiesOf } from "../glossary/terms.js";
import { Labels } from "../privacy/labels.js";
import type { Stewards } from "../stewardship.js";
import type { DatasetSummary } from "../types.js";

/** What every impact needs to know of a consumer. Answers share it, so they copy what they show. */
export interface Card {
  readonly summary: DatasetSummary;
  // Copies from the summary, which save reading it.
  readonly tier: Tier;
  readonly isTest: boolean;
  readonly freshWithinSeconds: number | undefined;
  /** `null` stands for nobody. */
  readonly owners: readonly (string | null)[];
  readonly isLabelled: boolean;
  readonly ties: readonly Tie[];
  /** A hash of its name and tier. */
  readonly seal: string;
  /** 30 bits of that hash, which sort faster than a name. */
  readonly order: number;
}

export function cardOf(summary: DatasetSummary, isLabelled = false, ties: readonly Tie[] = []): Card {
  const seal = digest([summary.namespace, summary.dataset, summary.environment, summary.tier]);
  const { tier, kind, freshWithinSeconds } = summary;
  const owners = summary.owners.length > 0 ? summary.owners : [null];
  const order = Buffer.from(seal, "base64url").readUInt32BE() >>> 2;
  return {
    summary,
    tier,
    isTest: kind === "test",
    freshWithinSeconds,
    owners,
    isLabelled,
    ties,
    seal,
    order,
  };
}

const kept = new WeakMap<Stewards, WeakMap<DatasetRecord, Card>>();

/** Matching the rules costs more than the walk, so a card is kept for as long as its record and its stewards. */
export function cardsBy(stewards: Stewards): (record: DatasetRecord) => Card {
  const cards = ensure(kept, stewards, () => new WeakMap());
  const labels = new Labels(stewards);
  return (record) => {
    let card = cards.get(record);
    if (!card) {
      card = cardOf(stewards.summarise(record), !labels.isUnlabelled(record), tiesOf(stewards, record));
      cards.set(record, card);
    }
    return card;
  };
}
