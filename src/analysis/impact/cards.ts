import { hash } from "node:crypto";
import type { LineageGraph } from "../../graph/graph.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { ensure } from "../../model/knowledge/collections.js";
import { IntList } from "../../model/knowledge/int-list.js";
import { type Tie, tiesOf } from "../glossary/terms.js";
import { Labels } from "../privacy/labels.js";
import type { Stewards } from "../stewardship.js";
import type { DatasetSummary } from "../types.js";
import {
  CARD_SIZE,
  HAS_TERMS,
  HAS_VALUES_ONLY_READER,
  IS_CRITICAL,
  IS_IMPORTANT,
  IS_LABELLED,
  IS_QUERY,
  IS_TEST,
  IS_WRITTEN,
  OWNERS,
  PROMISE_POINTS,
  SEAL,
  SEAL_SIZE,
  TRAITS,
} from "./layout.js";
import { promisePoints } from "./points.js";

/** What every impact needs to know of a consumer. Answers share it, so they copy what they show. */
export interface Card {
  readonly summary: DatasetSummary;
  readonly ties: readonly Tie[];
}

/** The cards of datasets. What a pass over all consumers needs of each is kept as integers too, side by side. */
export class Deck {
  /** By dataset. */
  readonly numbers = new IntList();
  /** What a card's `OWNERS` stands for. */
  readonly ownerLists: (readonly string[])[] = [];
  readonly #cards: (Card | undefined)[] = [];
  readonly #ownerNumbers = new Map<string, number>();
  #changesSeen = 0;

  constructor(readonly stewards: Stewards) {}

  load(graph: LineageGraph, ids: readonly DatasetId[]): void {
    const { recordChanges } = graph;
    for (; this.#changesSeen < recordChanges.length; this.#changesSeen++)
      this.#forget(recordChanges[this.#changesSeen] ?? 0);
    const labels = new Labels(this.stewards);
    for (const id of ids)
      if (this.numbers.at(id * CARD_SIZE + TRAITS) === 0) this.#add(graph.dataset(id), labels);
  }

  cardOf(dataset: DatasetId): Card {
    const card = this.#cards[dataset];
    if (!card) throw new Error(`The card of dataset ${dataset} was used before it was loaded.`);
    return card;
  }

  isLabelled(dataset: DatasetId): boolean {
    return (this.numbers.at(dataset * CARD_SIZE + TRAITS) & IS_LABELLED) !== 0;
  }

  #forget(dataset: DatasetId): void {
    if (dataset >= this.#cards.length) return;
    this.#cards[dataset] = undefined;
    this.numbers.data[dataset * CARD_SIZE + TRAITS] = 0;
  }

  write({ summary, ties }: Card, into: Int32Array, start: number): void {
    const { namespace, dataset, environment, tier, kind, owners } = summary;
    into[start + TRAITS] =
      IS_WRITTEN |
      (tier === "critical" ? IS_CRITICAL : 0) |
      (tier === "important" ? IS_IMPORTANT : 0) |
      (kind === "test" ? IS_TEST : 0) |
      (ties.length > 0 ? HAS_TERMS : 0);
    into[start + PROMISE_POINTS] = promisePoints(summary.freshWithinSeconds);
    into[start + OWNERS] = ensure(
      this.#ownerNumbers,
      JSON.stringify(owners),
      () => this.ownerLists.push(owners) - 1,
    );
    const seal = hash("sha256", JSON.stringify([namespace, dataset, environment, tier]), "buffer");
    for (let word = 0; word < SEAL_SIZE; word++) into[start + SEAL + word] = seal.readInt32BE(4 * word);
  }

  #add(record: DatasetRecord, labels: Labels): void {
    const { numbers, stewards } = this;
    while (this.#cards.length <= record.id) {
      this.#cards.push(undefined);
      numbers.extend(CARD_SIZE);
    }
    const card = { summary: stewards.summarise(record), ties: tiesOf(stewards, record) };
    const start = record.id * CARD_SIZE;
    this.#cards[record.id] = card;
    this.write(card, numbers.data, start);
    numbers.data[start + TRAITS] =
      numbers.at(start + TRAITS) |
      (labels.isUnlabelled(record) ? 0 : IS_LABELLED) |
      (record.hasValuesOnlyReader ? HAS_VALUES_ONLY_READER : 0) |
      (record.kind === "query" ? IS_QUERY : 0);
  }
}

const decks = new WeakMap<object, Deck>();

/** Matching the rules costs more than the walk, so a card is kept for as long as its record and its stewards. */
export function deckOf(graph: LineageGraph, stewards: Stewards): Deck {
  const kept = decks.get(graph.recordChanges);
  if (kept?.stewards === stewards) return kept;
  const deck = new Deck(stewards);
  decks.set(graph.recordChanges, deck);
  return deck;
}
