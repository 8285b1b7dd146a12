import { printableJson } from "./escape.js";

/** Indented JSON, in pieces, since a large answer is longer than a string can be. */
export function* jsonReport(value: object): Generator<string> {
  yield* pieces(value, "", 2);
  yield "\n";
}

export function* jsonLines(values: readonly object[]): Generator<string> {
  for (const value of values) yield `${printableJson(JSON.stringify(value))}\n`;
}

function* pieces(value: unknown, indent: string, levels: number): Generator<string> {
  const split = levels > 0 && typeof value === "object" && value !== null;
  const entries = split ? Object.entries(value).filter(([, item]) => item !== undefined) : [];
  if (entries.length === 0) {
    yield printableJson(JSON.stringify(value, null, 2)).replaceAll("\n", `\n${indent}`);
    return;
  }
  const isList = Array.isArray(value);
  for (const [index, [key, item]] of entries.entries()) {
    const opening = isList ? "[" : "{";
    yield `${index === 0 ? opening : ","}\n${indent}  ${isList ? "" : `${printableJson(JSON.stringify(key))}: `}`;
    yield* pieces(item, `${indent}  `, levels - 1);
  }
  yield `\n${indent}${isList ? "]" : "}"}`;
}
