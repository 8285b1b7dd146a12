import { Unrenderable } from "./budget.js";
import { attributeOf, capitalize, interpolate, pairsOf, replace, strip } from "./methods.js";
import {
  areEqual,
  bounded,
  type Callable,
  checkSize,
  compare,
  contains,
  fromJson,
  isTrue,
  itemsOf,
  joined,
  type Keywords,
  numeric,
  show,
  Thing,
  toJson,
  tupleOf,
  type Value,
  withParameters,
} from "./values.js";

const NO_KEYWORDS: Keywords = new Map();
const isCollection = (value: Value): boolean =>
  typeof value === "string" || Array.isArray(value) || value instanceof Map;

function byAliases<T>(table: Readonly<Record<string, T>>): ReadonlyMap<string, T> {
  return new Map(
    Object.entries(table).flatMap(([names, item]) => names.split(" ").map((name) => [name, item])),
  );
}

const TESTS = byAliases<(value: Value, other: Value) => boolean>({
  defined: (value) => value !== undefined,
  undefined: (value) => value === undefined,
  "none None": (value) => value === null,
  "true True": (value) => value === true,
  "false False": (value) => value === false,
  boolean: (value) => typeof value === "boolean",
  string: (value) => typeof value === "string",
  number: (value) => typeof value === "number" || typeof value === "boolean",
  integer: (value) => Number.isInteger(value),
  float: (value) => typeof value === "number" && !Number.isInteger(value),
  mapping: (value) => value instanceof Map,
  "iterable sequence": (value) => isCollection(value) || value === undefined,
  callable: (value) => typeof value === "function",
  odd: (value) => numeric(value) % 2 !== 0,
  even: (value) => numeric(value) % 2 === 0,
  divisibleby: (value, other) => numeric(value) % numeric(other) === 0,
  sameas: (value, other) => value === other,
  "== eq equalto": areEqual,
  "!= ne": (value, other) => !areEqual(value, other),
  "< lt lessthan": (value, other) => compare(value, other) < 0,
  "<= le": (value, other) => compare(value, other) <= 0,
  "> gt greaterthan": (value, other) => compare(value, other) > 0,
  ">= ge": (value, other) => compare(value, other) >= 0,
  in: (value, other) => contains(other, value),
});

export function passes(test: string, value: Value, other?: Value): boolean {
  const check = TESTS.get(test);
  if (!check) throw new Unrenderable(`the test ${test} is not supported`);
  return check(value, other);
}

function pick(item: Value, path: Value): Value {
  if (typeof path !== "string") return typeof path === "number" ? attributeOf(item, path) : item;
  return show(path)
    .split(".")
    .reduce((owner, key) => attributeOf(owner, /^\d+$/.test(key) ? Number(key) : key), item);
}

function selecting(keeps: boolean, byAttribute: boolean): Callable {
  return ([items, ...rest]) => {
    const [path, test, other] = byAttribute ? rest : [undefined, ...rest];
    const holds = (value: Value): boolean =>
      test === undefined ? isTrue(value) : passes(show(test), value, other);
    return itemsOf(items).filter((item) => holds(pick(item, path)) === keeps);
  };
}

function keyOf(item: Value, isCased: Value, path: Value): Value {
  const key = pick(item, path);
  return typeof key === "string" && !isTrue(isCased) ? show(key).toLowerCase() : key;
}

function sorted(items: Value, reverse?: Value, isCased?: Value, path?: Value): Value[] {
  const sign = isTrue(reverse) ? -1 : 1;
  return itemsOf(items).toSorted((a, b) => sign * compare(keyOf(a, isCased, path), keyOf(b, isCased, path)));
}

function asNumber(value: Value, otherwise: Value): number {
  const number =
    typeof value === "string" || typeof value === "number" || typeof value === "boolean"
      ? Number(value)
      : Number.NaN;
  return Number.isNaN(number) ? numeric(otherwise ?? 0) : number;
}

const tojson: Callable = ([value]) => JSON.stringify(toJson(value));

const FILTERS: ReadonlyMap<string, Callable> = byAliases<Callable>({
  "string as_text": ([value]) => show(value),
  "safe as_native": ([value]) => value,
  as_bool: ([value]) => (typeof value === "string" ? /^true$/i.test(value.trim()) : value),
  "float as_number": ([value, otherwise]) => asNumber(value, otherwise),
  int: ([value, otherwise]) => Math.trunc(asNumber(value, otherwise)),
  abs: ([value]) => Math.abs(numeric(value)),
  round: withParameters("value precision method", (value, precision, method) => {
    const scale = 10 ** numeric(precision ?? 0);
    return Math[method === "ceil" || method === "floor" ? method : "round"](numeric(value) * scale) / scale;
  }),
  lower: ([value]) => show(value).toLowerCase(),
  upper: ([value]) => show(value).toUpperCase(),
  capitalize: ([value]) => capitalize(show(value)),
  title: ([value]) => show(value).replace(/[^-\s({[<]+/g, capitalize),
  trim: ([value, characters]) => strip(show(value), characters, "both"),
  replace: ([value, ...rest]) => replace(show(value), rest),
  format: ([value, ...rest]) => interpolate(show(value), rest),
  // Indentation means nothing to SQL.
  indent: ([value]) => show(value),
  "length count": ([value]) => (typeof value === "string" ? value : itemsOf(value)).length,
  "default d": withParameters("value default_value boolean", (value, otherwise, ifFalse) =>
    value === undefined || (isTrue(ifFalse) && !isTrue(value))
      ? otherwise === undefined
        ? ""
        : otherwise
      : value,
  ),
  list: ([value]) => [...itemsOf(value)],
  first: ([value]) => itemsOf(value)[0],
  last: ([value]) => itemsOf(value).at(-1),
  reverse: ([value]) =>
    typeof value === "string" ? [...value].reverse().join("") : itemsOf(value).toReversed(),
  join: withParameters("value d attribute", (items, separator, path) =>
    joined(
      itemsOf(items).map((item) => show(pick(item, path))),
      show(separator),
    ),
  ),
  sort: withParameters("value reverse case_sensitive attribute", sorted),
  min: ([items]) => sorted(items)[0],
  max: ([items]) => sorted(items).at(-1),
  sum: withParameters("value attribute", (items, path) =>
    itemsOf(items).reduce<number>((sum, item) => sum + numeric(pick(item, path)), 0),
  ),
  unique: withParameters("value case_sensitive attribute", (items, isCased, path) => {
    const seen = new Set<string>();
    return itemsOf(items).filter((item) => seen.size < seen.add(show(keyOf(item, isCased, path))).size);
  }),
  items: ([dict]) => pairsOf(dict).map(tupleOf),
  dictsort: ([dict]) => sorted(pairsOf(dict).map(tupleOf), false, false, 0),
  attr: ([owner, name]) => attributeOf(owner, name, "method"),
  map: ([items, filter, ...rest], keywords) =>
    itemsOf(items).map((item) =>
      filter === undefined
        ? (pick(item, keywords.get("attribute")) ?? keywords.get("default"))
        : applyFilter(show(filter), [item, ...rest], NO_KEYWORDS),
    ),
  select: selecting(true, false),
  reject: selecting(false, false),
  selectattr: selecting(true, true),
  rejectattr: selecting(false, true),
  tojson,
});

export function applyFilter(name: string, args: readonly Value[], keywords: Keywords): Value {
  const filter = FILTERS.get(name);
  if (filter) return bounded(filter(args.map(bounded), keywords));
  const [, negated, test] = /^is (not )?(.*)/.exec(name) ?? [];
  if (test === undefined) throw new Unrenderable(`the filter ${name} is not supported`);
  return passes(test, args[0], args[1]) === !negated;
}

function repeated(value: string | Value[], times: number): Value {
  const count = Math.max(times, 0);
  checkSize(Math.max(value.length, 1) * count, typeof value === "string" ? "text" : "list");
  return typeof value === "string" ? value.repeat(count) : Array.from({ length: count }, () => value).flat();
}

const ARITHMETIC = byAliases<(a: number, b: number) => number>({
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "//": (a, b) => Math.floor(a / b),
  "%": (a, b) => ((a % b) + b) % b,
  "**": (a, b) => a ** b,
});

export function operate(operator: string, a: Value, b: Value): Value {
  if (operator === "~") return show(a) + show(b);
  if (operator === "not in") return !contains(b, a);
  if (operator === "+" && typeof a === "string" && typeof b === "string") return a + b;
  if (operator === "+" && Array.isArray(a) && Array.isArray(b)) return [...a, ...b];
  if (operator === "*" && (typeof a === "string" || Array.isArray(a))) return repeated(a, numeric(b));
  if (operator === "%" && typeof a === "string") return interpolate(a, Array.isArray(b) ? b : [b]);
  return ARITHMETIC.get(operator)?.(numeric(a), numeric(b)) ?? passes(operator, a, b);
}

const dict = (args: readonly Value[], keywords: Keywords): Map<Value, Value> =>
  new Map([...pairsOf(args[0]), ...keywords]);

export const GLOBALS = byAliases<Value>({
  "true True": true,
  "false False": false,
  "none None": null,
  "(tuple)": (args) => tupleOf([...args]),
  dict,
  namespace(args, keywords) {
    const assignable = dict(args, keywords);
    return new Thing((name) => assignable.get(name), { assignable });
  },
  range(args) {
    const [start = 0, stop = 0, step = 1] = (args.length === 1 ? [0, ...args] : args).map(numeric);
    const length = Math.max(Math.ceil((stop - start) / step), 0);
    checkSize(length, "list");
    return Array.from({ length }, (_, index) => start + index * step);
  },
  "zip zip_strict"(args) {
    const lists = args.map(itemsOf);
    const length = Math.min(...lists.map((list) => list.length));
    return (lists[0] ?? []).slice(0, length).map((_, index) => tupleOf(lists.map((list) => list[index])));
  },
  "set set_strict": ([items]) => [...new Set(itemsOf(items))],
  tojson,
  fromjson: ([text]) => fromJson(JSON.parse(show(text))),
});
