import type { Place } from "../../model/lineage.js";
import { MOST_NESTING, malformed, placesIn } from "../bi/text.js";

/** `key: value`, `key: [items]`, `key: { children }` or `key: value { children }`. */
export interface Entry {
  readonly key: string;
  readonly value: string;
  /** In a list, `field: "x"` is an entry with a key, and a plain item has none. */
  readonly items: readonly Entry[];
  readonly children: readonly Entry[];
  /** Of the value. */
  readonly at: Place;
}

const BLANK = /(?:\s+|#[^\n]*)*/y;
const KEY = /([\w+.-]+)\s*:/y;
const STRING = /"((?:[^"\\]|\\[\s\S])*)"/y;
const WORD = /(?:[@$]\{[^}\n]*\}|[^\s{}[\],:"#])+/y;
/** Their values are raw text, which ends at `;;`. */
const RAW_KEYS = /^(?:sql(?:_\w+)?|\w+_sql|html|\w+_expression|expression(?:_custom_filter)?)$/;

export function parseLookml(text: string, file: string): Entry[] {
  const placeOf = placesIn(text, file);
  let offset = 0;

  function fail(problem: string, where = offset): never {
    throw malformed(placeOf(where), `this is not valid LookML: ${problem}.`, "Correct the file");
  }
  function peek(): string | undefined {
    BLANK.lastIndex = offset;
    BLANK.test(text);
    offset = BLANK.lastIndex;
    return text[offset];
  }
  function take(pattern: RegExp): string | undefined {
    peek();
    pattern.lastIndex = offset;
    const match = pattern.exec(text);
    if (match) offset = pattern.lastIndex;
    return match ? (match[1] ?? match[0]) : undefined;
  }
  function scalar(): string {
    return take(STRING)?.replace(/\\(["\\])/g, "$1") ?? take(WORD) ?? fail("a value is missing");
  }

  function list(): Entry[] {
    const start = offset++;
    const items: Entry[] = [];
    for (let next = peek(); next !== "]"; next = peek()) {
      if (next === undefined) fail("this [ is never closed", start);
      if (next === ",") {
        offset++;
        continue;
      }
      const at = placeOf(offset);
      const first = scalar();
      const isPair = peek() === ":";
      if (isPair) offset++;
      items.push({ key: isPair ? first : "", value: isPair ? scalar() : first, items: [], children: [], at });
    }
    offset++;
    return items;
  }

  function entry(depth: number): Entry {
    const key =
      take(KEY) ?? fail(`expected a parameter, and found ${JSON.stringify(text.slice(offset, offset + 20))}`);
    if (RAW_KEYS.test(key) && !/^\s*\{\s/.test(text.slice(offset, offset + 40))) {
      const end = text.indexOf(";;", offset);
      if (end < 0) fail(`${key} does not end in ;;`);
      const raw = text.slice(offset, end);
      const at = placeOf(end - raw.trimStart().length);
      offset = end + 2;
      while (text[offset] === ";") offset++;
      return { key, value: raw.trim(), items: [], children: [], at };
    }
    const first = peek();
    const at = placeOf(offset);
    if (first === "[") return { key, value: "", items: list(), children: [], at };
    const value = first === "{" ? "" : scalar();
    return { key, value, items: [], children: peek() === "{" ? block(depth + 1, offset++) : [], at };
  }

  function block(depth: number, opening?: number): Entry[] {
    if (depth > MOST_NESTING) fail(`it is nested too deeply, past the limit of ${MOST_NESTING} levels`);
    const entries: Entry[] = [];
    for (let next = peek(); next !== (opening === undefined ? undefined : "}"); next = peek()) {
      if (next === undefined) fail("this { is never closed", opening);
      if (next === "," || next === ";") offset++;
      else entries.push(entry(depth));
    }
    offset++;
    return entries;
  }

  return block(0);
}

/** The last one counts. */
export function child(parent: Entry | undefined, key: string): Entry | undefined {
  return parent?.children.findLast((entry) => entry.key === key);
}

export function childrenOf(parent: Entry | undefined, ...keys: string[]): Entry[] {
  return parent?.children.filter((entry) => keys.includes(entry.key)) ?? [];
}

export function itemsOf(parent: Entry | undefined, key: string): string[] {
  return childrenOf(parent, key).flatMap(({ items }) => items.map(({ value }) => value));
}

/** Blocks that `extends` and refinements add to, parameter by parameter. Any other is replaced. */
const MERGED =
  /^(?:dimension|dimension_group|measure|filter|parameter|join|column|derived_column|derived_table|explore_source|set|aggregate_table|query|materialization)$/;
/** Each of these adds to the earlier ones of its kind. */
const ADDED = /^(?:filters|link|action|access_filter|allowed_value|bind_filters)$/;
const EXCLUSIVE: Readonly<Record<string, string>> = {
  sql_table_name: "derived_table",
  derived_table: "sql_table_name",
  sql: "explore_source",
  explore_source: "sql",
};

export function overlay(base: Entry, top: Entry): Entry {
  const replaced = new Set(
    top.children.flatMap(({ key }) => [EXCLUSIVE[key], MERGED.test(key) ? undefined : key]),
  );
  const children = base.children.filter(({ key }) => ADDED.test(key) || !replaced.has(key));
  for (const entry of top.children) {
    const index = children.findIndex(
      ({ key, value }) => MERGED.test(key) && key === entry.key && value === entry.value,
    );
    const earlier = children[index];
    if (earlier) children[index] = overlay(earlier, entry);
    else
      children.push({
        ...entry,
        value: entry.value.replace(/\$\{EXTENDED\}/g, () => child(base, entry.key)?.value ?? ""),
      });
  }
  return { ...top, children };
}
