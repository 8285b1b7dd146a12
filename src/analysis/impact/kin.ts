import { IntList } from "../../model/knowledge/int-list.js";
import { IS_TEST } from "./layout.js";
import type { Roster } from "./roster.js";
import { RowFinder } from "./rows.js";

/** Which consumers are reached through which. Tests are kin only to tests. */
export class Kin {
  /** By row, how many others are reached through it. */
  readonly dependents: Int32Array;
  /** A row's parents run from its start to that of the next row. */
  readonly #starts: Int32Array;
  readonly #parents: IntList;

  constructor(roster: Roster) {
    const { size } = roster;
    this.dependents = new Int32Array(size);
    this.#starts = new Int32Array(size + 1);
    this.#parents = new IntList(2 * size);
    const finder = new RowFinder(roster.ledger.datasets);
    const lastChild = new Int32Array(size).fill(-1);
    const named = new IntList();
    for (let row = 0; row < size; row++) {
      named.length = 0;
      roster.addParents(row, named);
      for (let index = 0; index < named.length; index++) {
        const parent = finder.find(named.at(index));
        if (parent < 0 || lastChild[parent] === row) continue;
        lastChild[parent] = row;
        if (roster.has(parent, IS_TEST) !== roster.has(row, IS_TEST)) continue;
        this.#parents.push(parent);
        this.dependents[parent] = (this.dependents[parent] ?? 0) + 1;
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
