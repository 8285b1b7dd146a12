import { excludes, keepsNames } from "../../graph/crossings.js";
import { rootOf } from "../../graph/names.js";
import type { DatasetRecord } from "../../model/graph.js";
import { ensure } from "../../model/knowledge/collections.js";
import type { FormerNames } from "../../model/lineage.js";
import type { Compared } from "./compare.js";
import type { Pair } from "./pairs.js";
import type { Difference } from "./types.js";
import { columnOf } from "./version.js";

function spellingsOf({ name, aliases }: DatasetRecord): string[] {
  return [name, ...aliases.map((alias) => alias.name)];
}

/** The renames found so far. Each lets the code that reads it be compared, which may show further ones. */
export class Renames implements FormerNames {
  readonly #datasets = new Map<string, string>();
  readonly #columns = new Map<string, Map<string, string>>();

  dataset(name: string): string {
    return this.#datasets.get(name) ?? name;
  }

  column(dataset: string, column: string): string {
    const root = rootOf(column);
    const former = this.#columns.get(dataset)?.get(root);
    return former === undefined ? column : former + column.slice(root.length);
  }

  /** Gives the names of the datasets whose renames are news. */
  async learn({ pairs, differences }: Compared): Promise<string[]> {
    const news = [...differences].flatMap(([pair, found]) => this.#note(pair, found));
    // A star over unknown columns passes a rename on, and no comparison of columns shows that.
    const { head } = pairs;
    const open = head.shapes.filter(({ isOpen, jobs }) => isOpen && jobs.length > 0);
    for (const shape of this.#columns.size > 0 ? open : []) {
      for (const link of (await head.linksInto(shape)).filter(keepsNames)) {
        const passed = [...(this.#columns.get(head.graph.dataset(link.from.dataset).name) ?? [])]
          .filter(([to]) => !excludes(link, to) && !columnOf(shape, to))
          .map(([to, column]) => ({ change: "rename", column, to }) as const);
        news.push(...this.#note({ base: shape, head: shape, steps: [] }, passed));
      }
    }
    return news;
  }

  #note({ base, head, isRenamed }: Pair, differences: readonly Omit<Difference, "detail">[]): string[] {
    if (!base || !head) return [];
    const names = spellingsOf(head.record);
    let isNews = false;
    const note = (known: Map<string, string>, name: string, former: string): void => {
      isNews ||= !known.has(name);
      ensure(known, name, () => former);
    };
    for (const name of names) {
      // Code that spells the new name short would have spelled the old one so.
      const former = base.record.name.split(".").slice(-name.split(".").length).join(".");
      if (isRenamed) note(this.#datasets, name, former);
      for (const { change, column, to } of differences) {
        if (change === "rename" && column !== null && to !== undefined)
          note(
            ensure(this.#columns, name, () => new Map()),
            to,
            column,
          );
      }
    }
    return isNews ? names : [];
  }
}
