import { type Diagram, neighboursOf, reach, type Side, type Table } from "./diagram.js";

/** Tables that one box stands for. */
export interface Fold {
  readonly id: string;
  readonly side: Side;
  readonly parent: Table;
  readonly members: readonly Table[];
  /** Neighbours of the parent that the answer left out. */
  readonly unlisted: number;
  /** Hidden tables that lie past the members. */
  readonly beyond: number;
}

export const REVEALED_AT_ONCE = 12;
const WIDEST_FAN = 6;
const MOST_ON_A_SIDE = 16;

/**
 * Chooses what to draw, outwards from the roots: a few of each fan, until a side is full. `pinned` tables are
 * always drawn, and `revealed` says how many more to take out of each fold.
 */
export function fold(
  { roots, tables, ties }: Diagram,
  pinned: ReadonlySet<string>,
  revealed: ReadonlyMap<string, number>,
): { shown: Table[]; folds: Fold[] } {
  const rank = new Map(tables.map(({ id }, index) => [id, index]));
  const tableOf = (id: string): Table | [] => tables[rank.get(id) ?? -1] ?? [];
  const shown = new Set([...roots, ...pinned]);
  const walks = (["downstream", "upstream"] as const).map((side) => {
    const neighbours = neighboursOf(ties, side);
    const next = (id: string): string[] =>
      neighbours(id).sort((a, b) => (rank.get(a) ?? 0) - (rank.get(b) ?? 0));
    const visited = new Set(roots);
    let taken = 0;
    for (const id of visited) {
      const hidden = next(id).filter((other) => !shown.has(other));
      const usual = Math.max(
        0,
        Math.min(WIDEST_FAN - next(id).filter((other) => pinned.has(other)).length, MOST_ON_A_SIDE - taken),
      );
      const room = usual + (revealed.get(side + id) ?? 0);
      // A fold of one takes as much space as the table itself.
      const chosen = room > 0 && hidden.length === room + 1 ? hidden : hidden.slice(0, room);
      // What a reader reveals must not push out what was already there.
      taken += Math.min(usual, chosen.length);
      for (const other of chosen) shown.add(other);
      for (const other of next(id)) if (shown.has(other)) visited.add(other);
    }
    return { side, next };
  });

  const folded = new Set<string>();
  const folds = walks.flatMap(({ side, next }) =>
    // In a cycle, what one side chose also lies on the other.
    [...reach(roots, (id) => next(id).filter((other) => shown.has(other)))]
      .flatMap(tableOf)
      .flatMap((parent): Fold[] => {
        const members = next(parent.id).filter((id) => !shown.has(id) && !folded.has(id));
        const unlisted = parent.unlisted?.[side] ?? 0;
        if (members.length + unlisted === 0) return [];
        for (const id of members) folded.add(id);
        const past = reach(members, (id) => next(id).filter((other) => !shown.has(other)));
        const beyond = past.size - members.length;
        return [{ id: side + parent.id, side, parent, members: members.flatMap(tableOf), unlisted, beyond }];
      }),
  );
  return { shown: tables.filter(({ id }) => shown.has(id)), folds };
}
