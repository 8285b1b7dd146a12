import type { DatasetId } from "../../model/graph.js";
import { IntList } from "../../model/knowledge/int-list.js";

/** By dataset. One left from another list points at some other dataset, or at none. */
const slots = new IntList();

/** Finds datasets in a list faster than a Map does. All share one table, so use it before anything is awaited. */
export class RowFinder {
  constructor(private readonly datasets: DatasetId[]) {
    for (let row = 0; row < datasets.length; row++) note(datasets[row] ?? 0, row);
  }

  /** -1 if it is not there. */
  find(dataset: DatasetId): number {
    const row = dataset < slots.length ? slots.at(dataset) : 0;
    return row < this.datasets.length && this.datasets[row] === dataset ? row : -1;
  }

  add(dataset: DatasetId): number {
    const row = this.datasets.push(dataset) - 1;
    note(dataset, row);
    return row;
  }
}

function note(dataset: DatasetId, row: number): void {
  if (dataset >= slots.length) slots.extend(dataset + 1 - slots.length);
  slots.data[dataset] = row;
}
