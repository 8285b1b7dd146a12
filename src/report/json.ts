import { printableJson } from "./escape.js";

/** Lists are written this many items at a time, which is much faster than one by one. */
const ITEMS_AT_ONCE = 100;

/**
 * JSON in pieces, since a large answer is longer than a string can be. The value, or any of its members, may be an
 * iterable, which is written as a list. With an empty `indent` it is one line.
 */
export function* jsonReport(value: object, indent = "  "): Generator<string> {
  if (isList(value)) yield* listPieces(value, indent, false);
  else if (yield* memberPieces(value, indent, "{")) yield indent ? "\n}" : "}";
  else yield "{}";
  if (indent) yield "\n";
}

/** An object's first members, of which there must be some. `jsonEnd` adds those that are known only later. */
export function* jsonStart(members: object, indent = "  "): Generator<string> {
  yield* memberPieces(members, indent, "{");
}

export function* jsonEnd(members: object, indent = "  "): Generator<string> {
  yield* memberPieces(members, indent, ",");
  yield indent ? "\n}\n" : "}";
}

export function* jsonLines(values: Iterable<object>): Generator<string> {
  for (const value of values) yield `${printableJson(JSON.stringify(value))}\n`;
}

function isList(value: unknown): value is Iterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value;
}

/** Returns whether there were any. */
function* memberPieces(value: object, indent: string, opening: string): Generator<string, boolean> {
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  for (const [index, [key, member]] of members.entries()) {
    const name = printableJson(JSON.stringify(key));
    yield `${index === 0 ? opening : ","}${indent ? `\n${indent}${name}: ` : `${name}:`}`;
    if (isList(member)) yield* listPieces(member, indent, true);
    else yield printableJson(JSON.stringify(member, null, indent)).replaceAll("\n", `\n${indent}`);
  }
  return members.length > 0;
}

function* listPieces(items: Iterable<unknown>, indent: string, isMember: boolean): Generator<string> {
  // Inside one more list, the items come out with the indent of a member's. The brackets are then cut off.
  const print = (some: unknown[]): string => JSON.stringify(isMember ? [some] : some, null, indent);
  const [before = "", after = ""] = print([0]).split(/\s*0/);
  let opening = "[";
  for (const some of inBatches(items)) {
    yield opening + printableJson(print(some).slice(before.length, -after.length));
    opening = ",";
  }
  yield opening === "[" ? "[]" : after.slice(0, after.indexOf("]") + 1);
}

function* inBatches(items: Iterable<unknown>): Generator<unknown[]> {
  let some: unknown[] = [];
  for (const item of items) {
    if (some.push(item) < ITEMS_AT_ONCE) continue;
    yield some;
    some = [];
  }
  if (some.length > 0) yield some;
}
