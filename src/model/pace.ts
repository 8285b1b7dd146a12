const LONGEST_STRETCH_MS = 10;
let stretchStart = 0;

function isTimeToGiveWay(): boolean {
  return performance.now() - stretchStart >= LONGEST_STRETCH_MS;
}

/** SQLite and memory answer without waiting, so a long question would otherwise keep intake from its turn. */
export async function giveWay(): Promise<void> {
  if (!isTimeToGiveWay()) return;
  await new Promise((resolve) => setImmediate(resolve));
  stretchStart = performance.now();
}

/** A loop over a whole estate, during which a server goes on answering. Items that `visit` adds are visited too. */
export async function forEachGivingWay<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
  for (const item of items) {
    visit(item);
    if (isTimeToGiveWay()) await giveWay();
  }
}

export async function flatMapGivingWay<T, Result>(
  items: Iterable<T>,
  map: (item: T) => readonly Result[],
): Promise<Result[]> {
  const results: Result[] = [];
  await forEachGivingWay(items, (item) => {
    for (const result of map(item)) results.push(result);
  });
  return results;
}
