export function append<Key, Value>(map: Map<Key, Value[]>, key: Key, value: Value): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}

export function groupBy<Key, Value>(
  values: Iterable<Value>,
  keyOf: (value: Value) => Key,
): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  for (const value of values) append(groups, keyOf(value), value);
  return groups;
}

/** The value under `key`, made first if there is none. */
export function ensure<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: NoInfer<Value>): unknown },
  key: NoInfer<Key>,
  make: () => NoInfer<Value>,
): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

export function unique<Value>(values: Iterable<Value>): Value[] {
  return [...new Set(values)];
}

/** The first value for each key. */
export function uniqueBy<Value>(values: Iterable<Value>, keyOf: (value: Value) => unknown): Value[] {
  const first = new Map<unknown, Value>();
  for (const value of values) ensure(first, keyOf(value), () => value);
  return [...first.values()];
}

/** The same on every machine, as `localeCompare` is not. */
export function compareText(left: string, right: string): number {
  if (left === right) return 0;
  return left < right ? -1 : 1;
}

/** Without the keys whose value is undefined, so that spreading it erases nothing. */
export function withoutBlanks<Value extends object>(value: Value): Value {
  const kept: Partial<Value> = {};
  for (const key in value) if (value[key] !== undefined) kept[key] = value[key];
  return kept as Value;
}

/** For building a value key by key, where spreading would cost too much. */
export type Writable<Value> = { -readonly [Key in keyof Value]: Value[Key] };

/** The seeds, and all that `next` leads to from them, nearest first. It stops once it has `most`. */
export function reachable<T>(
  seeds: Iterable<T>,
  next: (item: T) => Iterable<T>,
  most = Number.POSITIVE_INFINITY,
): Set<T> {
  const reached = new Set(seeds);
  for (const item of reached) {
    if (reached.size >= most) break;
    for (const other of next(item)) if (reached.size < most) reached.add(other);
  }
  return reached;
}
