import { DOUBTFUL, NEVER } from "../../graph/layout.js";
import type { DatasetId } from "../../model/graph.js";
import type { IntList } from "../../model/knowledge/int-list.js";
import type { DatasetSummary } from "../types.js";
import type { EffectTable } from "./effects.js";
import { BREAKS, DEPTH, EFFECT, POSSIBLE, ROW_SIZE, SUMMARY_SIZE, TRAITS, WORST } from "./layout.js";
import type { AffectedReader } from "./readers.js";
import type { ConsumerSummary, SummaryCache } from "./summaries.js";
import { EFFECTS, type Effect } from "./types.js";

/** One consumer, for those few that are looked at one by one. */
export interface Consumer extends ConsumerSummary {
  readonly dataset: DatasetId;
  readonly effect: Effect;
  readonly columns: string[];
  readonly rows: boolean;
}

/**
 * Every consumer with its tier, owners and effect, as a row of integers (`layout.ts`). The affected datasets come first,
 * in the order of the effect table, and then the users whose logged queries are affected.
 */
export class AffectedConsumers {
  readonly size: number;
  readonly #rows: Int32Array;

  /** `summaries` must have loaded the affected datasets. */
  constructor(
    readonly effects: EffectTable,
    readonly summaries: SummaryCache,
    private readonly readers: readonly AffectedReader[],
  ) {
    const { datasets } = effects;
    this.size = datasets.length + readers.length;
    this.#rows = new Int32Array(this.size * ROW_SIZE);
    for (let row = 0; row < datasets.length; row++) this.#enterDataset(row, datasets[row] ?? 0);
    for (const [index, reader] of readers.entries()) this.#enterReader(datasets.length + index, reader);
  }

  at(row: number, field: number): number {
    return this.#rows[row * ROW_SIZE + field] ?? 0;
  }

  has(row: number, trait: number): boolean {
    return (this.at(row, TRAITS) & trait) !== 0;
  }

  /** The rows that have this trait, or those that lack it. */
  rowsWhere(trait: number, has = true): number[] {
    const rows: number[] = [];
    for (let row = 0; row < this.size; row++) if (this.has(row, trait) === has) rows.push(row);
    return rows;
  }

  datasetsWhere(trait: number): DatasetId[] {
    return this.rowsWhere(trait).map((row) => this.datasetAt(row));
  }

  readerAt(row: number): AffectedReader | undefined {
    const { length } = this.effects.datasets;
    return row < length ? undefined : this.readers[row - length];
  }

  /** Negative for a reader. */
  datasetAt(row: number): DatasetId {
    return this.effects.datasets[row] ?? -row - 1;
  }

  summaryAt(row: number): DatasetSummary {
    return this.#describe(row).summary;
  }

  #describe(row: number): ConsumerSummary {
    const reader = this.readerAt(row);
    return reader ? { summary: reader.summary, ties: [] } : this.summaries.get(this.datasetAt(row));
  }

  effectAt(row: number): Effect {
    return EFFECTS[this.at(row, EFFECT)] ?? "possible";
  }

  consumerAt(row: number): Consumer {
    const { columns, rows } = this.readerAt(row)
      ? { columns: [], rows: false }
      : this.effects.contentsAt(row);
    const { summary, ties } = this.#describe(row);
    return { dataset: this.datasetAt(row), summary, ties, effect: this.effectAt(row), columns, rows };
  }

  /** The datasets through which it is reached. They may repeat. */
  addParents(row: number, into: IntList): void {
    const reader = this.readerAt(row);
    if (reader) for (const parent of reader.parents) into.push(parent);
    else this.effects.addParents(row, into);
  }

  #enterDataset(row: number, dataset: DatasetId): void {
    const { numbers } = this.summaries;
    for (let field = 0; field < SUMMARY_SIZE; field++)
      this.#rows[row * ROW_SIZE + field] = numbers.at(dataset * SUMMARY_SIZE + field);
    let effect = POSSIBLE;
    let worst = POSSIBLE;
    let depth = NEVER;
    // Backwards, since the first effect that applies wins.
    for (let each = POSSIBLE - 1; each >= BREAKS; each--) {
      const cost = this.effects.costAt(row, each);
      if (cost === NEVER) continue;
      worst = each;
      if (cost < DOUBTFUL) effect = each;
      depth = Math.min(depth, cost & ~DOUBTFUL);
    }
    this.#judge(row, effect, worst, depth);
  }

  #enterReader(row: number, { hit, worst }: AffectedReader): void {
    this.summaries.write(this.#describe(row), this.#rows, row * ROW_SIZE);
    const effect = hit.certain ? EFFECTS.indexOf(hit.effect) : POSSIBLE;
    this.#judge(row, effect, EFFECTS.indexOf(worst), hit.depth + 1);
  }

  #judge(row: number, effect: number, worst: number, depth: number): void {
    this.#rows[row * ROW_SIZE + EFFECT] = effect;
    this.#rows[row * ROW_SIZE + WORST] = worst;
    this.#rows[row * ROW_SIZE + DEPTH] = depth;
  }
}
