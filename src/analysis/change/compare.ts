import { ANY_COLUMN, type FormerNames } from "../../model/lineage.js";
import { differencesOf } from "./differences.js";
import { type Pair, Pairs } from "./pairs.js";
import type { Difference } from "./types.js";
import { columnOf, type Shape, type Version } from "./version.js";

export interface Compared {
  readonly pairs: Pairs;
  /** Only for the datasets that differ. */
  readonly differences: ReadonlyMap<Pair, readonly Difference[]>;
}

export async function compare(base: Version, head: Version, former: FormerNames): Promise<Compared> {
  const pairs = new Pairs(base, head);
  const differences = new Map<Pair, Difference[]>();
  for (const pair of pairs.all) {
    const found = await differencesOf(pairs, pair, former);
    if (found.length > 0 || pair.isRenamed) differences.set(pair, found);
  }
  return { pairs, differences };
}

/** The columns that the new code has lost and a catalog from before the change still gives its readers. */
export function ghostsOf({ differences }: Compared): { shape: Shape; columns: string[] }[] {
  return [...differences].flatMap(([{ head: shape }, found]) => {
    if (!shape) return [];
    const lost = found.flatMap(({ change, column }) =>
      (change === "drop" || change === "rename") && column !== null ? column : [],
    );
    const columns = shape.profiles
      .flatMap(({ schema }) => schema?.columns ?? [])
      .map(({ name }) => name)
      .filter((name) => lost.includes(name) || (lost.includes(ANY_COLUMN) && !columnOf(shape, name)));
    return columns.length > 0 ? [{ shape, columns }] : [];
  });
}
