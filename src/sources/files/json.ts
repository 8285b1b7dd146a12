import "./heap.js";
import { MAX_JSON_NESTING, measureJson } from "../../model/json-size.js";
import { ensureMemory } from "../../model/memory.js";

/** Accessors for JSON that other tools wrote: whatever is absent or of another type counts as empty. */
export type JsonObject = Readonly<Record<string, unknown>>;

const NOTHING: JsonObject = Object.freeze({});

/** Python writes NaN and Infinity, which JSON lacks. They are read as null. */
export function parseJson(text: string): unknown {
  // Each level takes two characters, and most texts are one short row.
  if (text.length > 2 * MAX_JSON_NESTING) {
    const { depth, heapBytes } = measureJson(text);
    if (depth > MAX_JSON_NESTING)
      throw new RangeError(`it nests past the limit of ${MAX_JSON_NESTING} levels`);
    ensureMemory(heapBytes);
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!/NaN|Infinity/.test(text)) throw error;
    let isInString = false;
    const mended = text.replace(/\\.|"|NaN|-?Infinity/g, (token) => {
      if (token === '"') isInString = !isInString;
      return isInString || /^["\\]/.test(token) ? token : "null";
    });
    return JSON.parse(mended);
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : NOTHING;
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function numberOf(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}

/** A lone value is a list of one. */
export function listOf(value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value;
  return value === undefined || value === null ? [] : [value];
}

export function objectsOf(value: unknown): JsonObject[] {
  return listOf(value).filter(isObject);
}

export function textsOf(value: unknown): string[] {
  return listOf(value).filter((item): item is string => textOf(item) !== undefined);
}

/** The entries of an object whose values are objects. */
export function entriesOf(value: unknown): [string, JsonObject][] {
  return Object.entries(objectOf(value)).filter((entry): entry is [string, JsonObject] => isObject(entry[1]));
}

type Present<T> = { [Key in keyof T]?: Exclude<T[Key], undefined> };

/** Leaves out what is undefined or an empty list, so that stored observations stay small. */
export function present<T extends object>(fields: T): Present<T> {
  const kept: Partial<T> = {};
  for (const key in fields) {
    const value = fields[key];
    if (value === undefined || (Array.isArray(value) && value.length === 0)) continue;
    kept[key] = value;
  }
  return kept as Present<T>;
}
