import type { DatasetId, NodeId } from "../model/graph.js";
import { ensure } from "../model/knowledge/collections.js";
import { columnHashes } from "../model/knowledge/fingerprint.js";
import { IntList } from "../model/knowledge/int-list.js";
import { columnSpeller } from "../model/knowledge/schema.js";
import { ANY_COLUMN } from "../model/lineage.js";
import type { Datasets } from "./datasets.js";
import { DATASET, HASH_HIGH, HASH_LOW, LISTED, NAME, NODE_FLAGS, NODE_SIZE } from "./layout.js";
import { rootOf } from "./names.js";

/** A column's name, which many datasets share. */
interface ColumnName {
  readonly number: number;
  readonly text: string | null;
  readonly hashes: readonly [high: number, low: number];
  /** The number of the name of the column that holds it, in lower case: that of `a` for `A` and for `a.b`. */
  root: number;
}

interface DatasetNodes {
  readonly byName: Map<string | null, NodeId>;
  /** The nodes of its schema's columns have been made and flagged. */
  hasSchema: boolean;
  spell?: (column: string) => string;
}

/** Gives each column of each dataset a node, laid out as `layout.ts` says. A node keeps its id for good. */
export class Nodes {
  readonly table = new IntList(1024);
  readonly #names: ColumnName[] = [];
  readonly #namesByText = new Map<string | null, ColumnName>();
  readonly #byDataset: (DatasetNodes | undefined)[] = [];

  constructor(private readonly datasets: Datasets) {}

  datasetOf(node: NodeId): DatasetId {
    return this.table.at(node + DATASET);
  }

  columnOf(node: NodeId): string | null {
    return this.#names[this.table.at(node + NAME)]?.text ?? null;
  }

  /** Equal for the nodes of a column, of its fields, and of its other spellings. */
  rootOf(node: NodeId): number {
    return this.#names[this.table.at(node + NAME)]?.root ?? 0;
  }

  /** All that the dataset has had so far. */
  of(dataset: DatasetId): Iterable<NodeId> {
    return this.#byDataset[dataset]?.byName.values() ?? [];
  }

  /** The node of exactly this name. */
  named(dataset: DatasetId, column: string | null): NodeId {
    const { byName } = this.#nodesIn(dataset);
    const known = byName.get(column);
    if (known !== undefined) return known;
    const { number, text, hashes } = this.#name(column);
    const node = this.table.extend(NODE_SIZE);
    const { data } = this.table;
    data[node + DATASET] = dataset;
    data[node + NAME] = number;
    data[node + HASH_HIGH] = hashes[0];
    data[node + HASH_LOW] = hashes[1];
    byName.set(text, node);
    return node;
  }

  /** The node of a column that a job names, in the spelling that the dataset's schema gives it. */
  spelled(dataset: DatasetId, column: string | null): NodeId {
    if (column === null || column === ANY_COLUMN) return this.named(dataset, column);
    const own = this.#nodesIn(dataset);
    if (!own.hasSchema) {
      for (const { name } of this.datasets.entry(dataset).record.columns)
        this.flag(this.named(dataset, name), LISTED);
      own.hasSchema = true;
    }
    const known = own.byName.get(column);
    if (known !== undefined && this.table.at(known + NODE_FLAGS) & LISTED) return known;
    own.spell ??= columnSpeller(this.datasets.entry(dataset).record.columns);
    return this.named(dataset, own.spell(column));
  }

  has(node: NodeId, flag: number): boolean {
    return (this.table.at(node + NODE_FLAGS) & flag) !== 0;
  }

  flag(node: NodeId, flags: number): void {
    this.table.data[node + NODE_FLAGS] = this.table.at(node + NODE_FLAGS) | flags;
  }

  clearFlags(dataset: DatasetId, flags: number): void {
    for (const node of this.of(dataset))
      this.table.data[node + NODE_FLAGS] = this.table.at(node + NODE_FLAGS) & ~flags;
  }

  forgetSchema(dataset: DatasetId): void {
    this.clearFlags(dataset, LISTED);
    Object.assign(this.#nodesIn(dataset), { hasSchema: false, spell: undefined });
  }

  #nodesIn(dataset: DatasetId): DatasetNodes {
    while (this.#byDataset.length <= dataset) this.#byDataset.push(undefined);
    this.#byDataset[dataset] ??= { byName: new Map(), hasSchema: false, spell: undefined };
    return this.#byDataset[dataset];
  }

  #name(text: string | null): ColumnName {
    return ensure(this.#namesByText, text, () => {
      const name = { number: this.#names.length, text, hashes: columnHashes(text), root: this.#names.length };
      this.#names.push(name);
      const root = text === null ? null : rootOf(text).toLowerCase();
      if (root !== text) name.root = this.#name(root).root;
      return name;
    });
  }
}
