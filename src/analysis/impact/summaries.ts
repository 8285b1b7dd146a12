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
  HAS_TERMS,
  HAS_VALUES_ONLY_READER,
  IS_CRITICAL,
  IS_IMPORTANT,
  IS_LABELLED,
  IS_QUERY,
  IS_TEST,
  IS_WRITTEN,
  NAME_HASH,
  NAME_HASH_SIZE,
  OWNERS,
  PROMISE_POINTS,
  SUMMARY_SIZE,
  TRAITS,
} from "./layout.js";
import { promisePoints } from "./points.js";

/** What every impact needs to know of a consumer. Answers share it, so they copy what they show. */
export interface ConsumerSummary {
  readonly summary: DatasetSummary;
  readonly ties: readonly Tie[];
}

/** The summaries of datasets. What a pass over all consumers needs of each is kept as integers too, side by side. */
export class SummaryCache {
  /** By dataset. */
  readonly numbers = new IntList();
  /** What a summary's `OWNERS` stands for. */
  readonly ownerLists: (readonly string[])[] = [];
  readonly #byDataset: (ConsumerSummary | undefined)[] = [];
  readonly #ownerNumbers = new Map<string, number>();
  #changesSeen = 0;

  constructor(readonly stewards: Stewards) {}

  load(graph: LineageGraph, ids: readonly DatasetId[]): void {
    const { recordChanges } = graph;
    for (; this.#changesSeen < recordChanges.length; this.#changesSeen++)
      this.#forget(recordChanges[this.#changesSeen] ?? 0);
    const labels = new Labels(this.stewards);
    for (const id of ids)
      if (this.numbers.at(id * SUMMARY_SIZE + TRAITS) === 0) this.#add(graph.dataset(id), labels);
  }

  get(dataset: DatasetId): ConsumerSummary {
    const own = this.#byDataset[dataset];
    if (!own) throw new Error(`The summary of dataset ${dataset} was used before it was loaded.`);
    return own;
  }

  #forget(dataset: DatasetId): void {
    if (dataset >= this.#byDataset.length) return;
    this.#byDataset[dataset] = undefined;
    this.numbers.data[dataset * SUMMARY_SIZE + TRAITS] = 0;
  }

  write({ summary, ties }: ConsumerSummary, into: Int32Array, start: number): void {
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
    const nameHash = hash("sha256", JSON.stringify([namespace, dataset, environment, tier]), "buffer");
    for (let word = 0; word < NAME_HASH_SIZE; word++)
      into[start + NAME_HASH + word] = nameHash.readInt32BE(4 * word);
  }

  #add(record: DatasetRecord, labels: Labels): void {
    const { numbers, stewards } = this;
    while (this.#byDataset.length <= record.id) {
      this.#byDataset.push(undefined);
      numbers.extend(SUMMARY_SIZE);
    }
    const own = { summary: stewards.summarise(record), ties: tiesOf(stewards, record) };
    const start = record.id * SUMMARY_SIZE;
    this.#byDataset[record.id] = own;
    this.write(own, numbers.data, start);
    numbers.data[start + TRAITS] =
      numbers.at(start + TRAITS) |
      (labels.isUnlabelled(record) ? 0 : IS_LABELLED) |
      (record.hasValuesOnlyReader ? HAS_VALUES_ONLY_READER : 0) |
      (record.kind === "query" ? IS_QUERY : 0);
  }
}

const caches = new WeakMap<object, SummaryCache>();

/** Matching the rules costs more than the walk, so a summary is kept until its record or the rules change. */
export function summariesFor(graph: LineageGraph, stewards: Stewards): SummaryCache {
  const kept = caches.get(graph.recordChanges);
  if (kept?.stewards === stewards) return kept;
  const summaries = new SummaryCache(stewards);
  caches.set(graph.recordChanges, summaries);
  return summaries;
}
