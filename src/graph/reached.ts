import type { DatasetId, NodeId } from "../model/graph.js";
import { IntList } from "../model/knowledge/int-list.js";
import { NEVER } from "./layout.js";

/** An entry is eight integers: its dataset, its best arrival, the ends of two chains, and the sums of two hashes. */
const DATASET = 0,
  COST = 1,
  VISIT = 2,
  STEP = 3,
  LAST_PARENT = 4,
  LAST_NODE = 5,
  SUM_HIGH = 6,
  SUM_LOW = 7,
  SIZE = 8;

/** A step out of a visit of a walk. Its path is built only when it is asked for. */
export interface Arrival {
  readonly visit: number;
  readonly step: number;
}

/**
 * By dataset, where its entry starts. It is much faster than a Map, and needs no clearing: what an earlier walk left
 * here points past the entries, or at that of another dataset.
 */
const starts = new IntList();

/** For each dataset that a walk enters, what its steps bring there. The datasets are numbered from 0, as they are met. */
export class Reached {
  readonly #entries = new IntList(256);
  /** Linked lists. Each item is a value, and then where the item before it is, or -1. */
  readonly #chains = new IntList(256);

  get length(): number {
    return this.#entries.length / SIZE;
  }

  /** Notes a step from one dataset into another, and gives what `addNode` needs. */
  enter(dataset: DatasetId, from: DatasetId, cost: number, visit: number, step: number): number {
    let entry = starts.data[dataset] ?? NEVER;
    if (entry >= this.#entries.length || this.#entries.data[entry + DATASET] !== dataset)
      entry = this.#add(dataset);
    const entries = this.#entries.data;
    const parent = entries[entry + LAST_PARENT] ?? -1;
    if (dataset !== from && (parent < 0 || this.#chains.data[parent] !== from))
      this.#chain(entry + LAST_PARENT, from);
    if (cost < (entries[entry + COST] ?? 0)) {
      entries[entry + COST] = cost;
      entries[entry + VISIT] = visit;
      entries[entry + STEP] = step;
    }
    return entry;
  }

  /** Once for each column that is entered, with the hashes of its name. */
  addNode(entry: number, node: NodeId, high: number, low: number): void {
    const entries = this.#entries.data;
    this.#chain(entry + LAST_NODE, node);
    entries[entry + SUM_HIGH] = (entries[entry + SUM_HIGH] ?? 0) + high;
    entries[entry + SUM_LOW] = (entries[entry + SUM_LOW] ?? 0) + low;
  }

  datasetAt(index: number): DatasetId {
    return this.#entries.at(index * SIZE + DATASET);
  }

  /** Of its best arrival. */
  costAt(index: number): number {
    return this.#entries.at(index * SIZE + COST);
  }

  arrivalAt(index: number): Arrival {
    return { visit: this.#entries.at(index * SIZE + VISIT), step: this.#entries.at(index * SIZE + STEP) };
  }

  /** Together with `lowHashAt`, it tells one set of columns from another without listing them. */
  highHashAt(index: number): number {
    return this.#entries.at(index * SIZE + SUM_HIGH);
  }

  lowHashAt(index: number): number {
    return this.#entries.at(index * SIZE + SUM_LOW);
  }

  /** The datasets that it is entered from. They may repeat. */
  addParents(index: number, into: { push(dataset: DatasetId): unknown }): void {
    this.#read(index * SIZE + LAST_PARENT, into);
  }

  nodesAt(index: number): NodeId[] {
    const nodes: NodeId[] = [];
    this.#read(index * SIZE + LAST_NODE, nodes);
    return nodes;
  }

  #add(dataset: DatasetId): number {
    const entry = this.#entries.extend(SIZE);
    const entries = this.#entries.data;
    entries[entry + DATASET] = dataset;
    entries[entry + COST] = NEVER;
    entries[entry + LAST_PARENT] = entries[entry + LAST_NODE] = -1;
    if (dataset >= starts.length) starts.extend(dataset + 1 - starts.length);
    starts.data[dataset] = entry;
    return entry;
  }

  #chain(end: number, value: number): void {
    const item = this.#chains.extend(2);
    this.#chains.data[item] = value;
    this.#chains.data[item + 1] = this.#entries.data[end] ?? -1;
    this.#entries.data[end] = item;
  }

  #read(end: number, into: { push(value: number): unknown }): void {
    for (let item = this.#entries.at(end); item >= 0; item = this.#chains.at(item + 1))
      into.push(this.#chains.at(item));
  }
}
