import { CHARACTERS_A_STEP, ITEMS_A_STEP, spend, Unrenderable } from "./budget.js";

/** All that a template can hold. It never meets a JavaScript object, so it has no way to reach the host. */
export type Value = string | number | boolean | null | undefined | Value[] | Dict | Callable | Thing;
export type Dict = Map<Value, Value>;
export type Keywords = ReadonlyMap<string, Value>;
export type Callable = (args: readonly Value[], keywords: Keywords) => Value;

/** An object with attributes, such as a relation or `loop`. */
export class Thing {
  constructor(
    readonly attribute: (name: string) => Value,
    readonly traits: {
      readonly text?: string;
      readonly call?: Callable;
      /** Works out `this OPERATOR other`, as for a date. Gives undefined for what it does not support. */
      readonly operate?: (operator: string, other: Value) => Value;
      /** Makes it a namespace, whose attributes `set` can change. */
      readonly assignable?: Dict;
      readonly isTrue?: () => boolean;
      /** What a loop over it meets. */
      readonly items?: () => Value[];
    } = {},
  ) {}
}

/** A float with no fraction. It prints as `2.0`, which SQL divides differently from `2`. */
export class WholeFloat extends Thing {
  constructor(readonly number: number) {
    super(() => undefined, { text: `${number}.0` });
  }
}

export function floatOf(number: number): Value {
  return Number.isSafeInteger(number) ? new WholeFloat(number) : number;
}

export function isFloat(value: Value): boolean {
  return value instanceof WholeFloat || (typeof value === "number" && !Number.isInteger(value));
}

const MOST_ITEMS = 100_000;
const MOST_CHARACTERS = 5_000_000;

export function checkSize(length: number, of: "text" | "list"): void {
  const most = of === "text" ? MOST_CHARACTERS : MOST_ITEMS;
  if (length > most)
    throw new Unrenderable(
      `it builds too large a ${of}, past the limit of ${most} ${of === "text" ? "characters" : "items"}`,
    );
}

/** Checks the size of a value that is about to be used, and pays for it. */
export function bounded<T extends Value>(value: T): T {
  if (typeof value === "string") {
    checkSize(value.length, "text");
    spend(value.length / CHARACTERS_A_STEP);
  } else if (Array.isArray(value) || value instanceof Map) {
    const length = Array.isArray(value) ? value.length : value.size;
    checkSize(length, "list");
    spend(length / ITEMS_A_STEP);
  }
  return value;
}

const tuples = new WeakSet<Value[]>();

export function tupleOf(items: Value[]): Value[] {
  tuples.add(items);
  return items;
}

export function thingOf(attributes: Readonly<Record<string, Value>>, traits?: Thing["traits"]): Thing {
  return new Thing((name) => (Object.hasOwn(attributes, name) ? attributes[name] : undefined), traits);
}

/** A function whose parameters can be given by position or by name. */
export function withParameters(names: string, body: (...values: Value[]) => Value): Callable {
  const list = names.split(" ");
  return (args, keywords) =>
    body(...list.map((name, at) => (at < args.length ? args[at] : keywords.get(name))));
}

export function fromJson(json: unknown): Value {
  if (Array.isArray(json)) return json.map(fromJson);
  if (typeof json === "string" || typeof json === "number" || typeof json === "boolean") return json;
  if (typeof json !== "object" || json === null) return json === undefined ? undefined : null;
  return new Map(Object.entries(json).map(([key, value]) => [key, fromJson(value)]));
}

/** Lists may share their parts, so a small value can be vast when it is walked. */
function walker(): () => void {
  let visited = 0;
  return () => {
    spend(1);
    checkSize(++visited, "list");
  };
}

export function toJson(value: Value, visit = walker()): unknown {
  visit();
  if (value instanceof WholeFloat) return value.number;
  if (Array.isArray(value)) return value.map((item) => toJson(item, visit));
  if (value instanceof Map)
    return Object.fromEntries([...value].map(([key, item]) => [show(key), toJson(item, visit)]));
  return value instanceof Thing || typeof value === "function" ? show(value) : bounded(value ?? null);
}

export function isTrue(value: Value): boolean {
  if (value instanceof WholeFloat) return value.number !== 0;
  if (value instanceof Thing) return value.traits.isTrue?.() ?? true;
  if (Array.isArray(value)) return value.length > 0;
  return value instanceof Map ? value.size > 0 : Boolean(value);
}

/** As Python's `str`. */
export function show(value: Value, visit?: () => void): string {
  if (typeof value === "string") return bounded(value);
  if (value === undefined) return "";
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return String(value);
  if (value instanceof Thing && value.traits.text !== undefined) return value.traits.text;
  if (value instanceof Thing || typeof value === "function") throw new Unrenderable("it prints an object");
  const count = visit ?? walker();
  const literal = (item: Value): string => {
    count();
    return typeof item === "string" ? `'${show(item).replaceAll("'", "\\'")}'` : show(item, count);
  };
  if (value instanceof Map)
    return `{${joined([...value].map(([key, item]) => `${literal(key)}: ${literal(item)}`))}}`;
  return tuples.has(value)
    ? `(${joined(value.map(literal))}${value.length === 1 ? "," : ""})`
    : `[${joined(value.map(literal))}]`;
}

export function joined(texts: readonly string[], separator = ", "): string {
  checkSize(
    texts.reduce((sum, text) => sum + text.length + separator.length, 0),
    "text",
  );
  return texts.join(separator);
}

export function itemsOf(value: Value): Value[] {
  if (Array.isArray(value)) return bounded(value);
  if (value instanceof Map) return [...bounded(value).keys()];
  if (typeof value === "string") return bounded([...value]);
  if (value === undefined) return [];
  if (value instanceof Thing && value.traits.items) return value.traits.items();
  throw new Unrenderable("it loops over something that is no list");
}

export function areEqual(a: Value, b: Value): boolean {
  if (a instanceof WholeFloat || b instanceof WholeFloat) return toJson(a) === toJson(b);
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null || a === b)
    return bounded(a) === b;
  return JSON.stringify(toJson(a)) === JSON.stringify(toJson(b));
}

export function compare(a: Value, b: Value): number {
  spend(1 / ITEMS_A_STEP);
  if (typeof a === "string" && typeof b === "string") return show(a) < b ? -1 : Number(a > b);
  if (!Array.isArray(a) || !Array.isArray(b)) return numeric(a) - numeric(b);
  const at = a.findIndex((item, index) => index < b.length && !areEqual(item, b[index]));
  return at < 0 ? a.length - b.length : compare(a[at], b[at]);
}

export function numeric(value: Value): number {
  if (value instanceof WholeFloat) return value.number;
  if (typeof value === "number" || typeof value === "boolean") return Number(value);
  throw new Unrenderable("it calculates with something that is no number");
}

export function contains(whole: Value, part: Value): boolean {
  if (typeof whole === "string") return show(whole).includes(show(part));
  return whole instanceof Map ? whole.has(part) : itemsOf(whole).some((item) => areEqual(item, part));
}
