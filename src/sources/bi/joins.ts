export interface Join {
  readonly from: string;
  readonly to: string;
}

/** The joins on the shortest way from one table to another, following each join from `from` to `to`. */
export function joinPath<Each extends Join>(
  joins: readonly Each[],
  start: string,
  end: string,
): Each[] | undefined {
  const ways = new Map<string, Each[]>([[start, []]]);
  for (const [table, way] of ways) {
    if (table === end) return way;
    for (const join of joins)
      if (join.from === table && !ways.has(join.to)) ways.set(join.to, [...way, join]);
  }
  return undefined;
}
