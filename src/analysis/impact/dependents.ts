import { IntList } from "../../model/knowledge/int-list.js";
import type { AffectedConsumers } from "./consumers.js";
import { IS_TEST } from "./layout.js";
import { RowFinder } from "./rows.js";

/** Which consumers are reached through which. A test counts only for other tests. */
export class Dependents {
  /** By row, how many others are reached through it. */
  readonly counts: Int32Array;
  /** A row's parents run from its start to that of the next row. */
  readonly #starts: Int32Array;
  readonly #parents: IntList;

  constructor(consumers: AffectedConsumers) {
    const { size } = consumers;
    this.counts = new Int32Array(size);
    this.#starts = new Int32Array(size + 1);
    this.#parents = new IntList(2 * size);
    const finder = new RowFinder(consumers.effects.datasets);
    const lastChild = new Int32Array(size).fill(-1);
    const named = new IntList();
    for (let row = 0; row < size; row++) {
      named.length = 0;
      consumers.addParents(row, named);
      for (let index = 0; index < named.length; index++) {
        const parent = finder.find(named.at(index));
        if (parent < 0 || lastChild[parent] === row) continue;
        lastChild[parent] = row;
        if (consumers.has(parent, IS_TEST) !== consumers.has(row, IS_TEST)) continue;
        this.#parents.push(parent);
        this.counts[parent] = (this.counts[parent] ?? 0) + 1;
      }
      this.#starts[row + 1] = this.#parents.length;
    }
  }

  /** Marks all that lies above these rows, stopping at what has a mark other than 0. */
  climb(from: readonly number[], marks: Int32Array, mark: number): void {
    const due = from.slice();
    for (let row = due.pop(); row !== undefined; row = due.pop()) {
      for (let index = this.#starts[row] ?? 0, end = this.#starts[row + 1] ?? 0; index < end; index++) {
        const parent = this.#parents.at(index);
        if (marks[parent] !== 0) continue;
        marks[parent] = mark;
        due.push(parent);
      }
    }
  }
}
