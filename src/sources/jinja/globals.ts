import { tojson } from "./filters.js";
import { pairsOf } from "./methods.js";
import { byAliases } from "./operators.js";
import {
  checkSize,
  fromJson,
  itemsOf,
  type Keywords,
  numeric,
  show,
  Thing,
  tupleOf,
  type Value,
} from "./values.js";

const dict = (args: readonly Value[], keywords: Keywords): Map<Value, Value> =>
  new Map([...pairsOf(args[0]), ...keywords]);

export const GLOBALS = byAliases<Value>({
  "true True": true,
  "false False": false,
  "none None": null,
  "(tuple)": (args) => tupleOf([...args]),
  _with(_, keywords) {
    const body = keywords.get("caller");
    return typeof body === "function" ? body([], new Map()) : undefined;
  },
  joiner([separator = ", "]) {
    let calls = 0;
    return () => (calls++ > 0 ? separator : "");
  },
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
