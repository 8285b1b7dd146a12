/** Each item before those that follow it, as far as cycles allow. */
export function dependencyOrder<T>(items: Iterable<T>, followersOf: (item: T) => Iterable<T>): T[] {
  const seen = new Set<T>();
  const finished: T[] = [];
  const stack: { item: T; followers: Iterator<T> }[] = [];
  const enter = (item: T): void => {
    if (seen.has(item)) return;
    seen.add(item);
    stack.push({ item, followers: followersOf(item)[Symbol.iterator]() });
  };
  for (const item of items) {
    enter(item);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.followers.next();
      if (next.done) {
        finished.push(top.item);
        stack.pop();
      } else enter(next.value);
    }
  }
  return finished.reverse();
}
