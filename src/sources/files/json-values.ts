import { isOutOfMemory } from "../../model/memory.js";
import { redactJsonError } from "../../redact/messages.js";
import { reasonOf } from "./file.js";
import { parseJson } from "./json.js";

/** One value of a file, or the text that should have been one. */
export type JsonValue = { readonly line: number } & (
  | { readonly value: unknown }
  | { readonly problem: string; readonly text: string }
);

interface Piece {
  readonly text: string;
  readonly line: number;
}

function parse({ text, line }: Piece): JsonValue {
  try {
    return { line, value: parseJson(text) };
  } catch (error) {
    if (isOutOfMemory(error)) throw error;
    const cause = redactJsonError(reasonOf(error));
    return { line, problem: `This is cut off or is not valid JSON (${cause}).`, text };
  }
}

function lineBreaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Cuts a text at the offsets given, leaving out blanks. */
function* piecesOf(whole: Piece, ranges: Iterable<readonly [number, number]>): Generator<Piece> {
  let { line } = whole;
  let counted = 0;
  for (const [from, to] of ranges) {
    const text = whole.text.slice(from, to).trimStart();
    if (text === "") continue;
    line += lineBreaksIn(whole.text.slice(counted, to - text.length));
    counted = to - text.length;
    yield { text: text.trimEnd(), line };
  }
}

function* rangesBetween(text: string, separator: RegExp): Generator<[number, number]> {
  let from = 0;
  for (const match of text.matchAll(separator)) {
    yield [from, match.index];
    from = match.index + match[0].length;
  }
  yield [from, text.length];
}

/** The values side by side in a text, or in the arrays at its top. A string never runs past its line. */
function* valueRanges(text: string): Generator<[number, number]> {
  let depth = 0;
  let from = 0;
  let isInString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (isInString) {
      if (character === "\\") at++;
      else isInString = character !== '"' && character !== "\n";
    } else if (character === '"') isInString = true;
    else if (depth === 0 && (character === "[" || character === "," || character === "]")) {
      yield [from, at];
      from = at + 1;
    } else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && depth > 0 && --depth === 0) {
      yield [from, at + 1];
      from = at + 1;
    }
  }
  yield [from, text.length];
}

function* valuesOf(piece: Piece): Generator<JsonValue> {
  for (const part of piecesOf(piece, valueRanges(piece.text))) yield parse(part);
}

/** Whether some line is a whole object that `isRecord` accepts. */
function hasRecordLine(text: string, isRecord: (value: unknown) => boolean): boolean {
  for (const [line] of text.matchAll(/^[ \t]*\{.*\}(?=[ \t]*$)/gm)) {
    const parsed = parse({ text: line, line: 0 });
    if ("value" in parsed && isRecord(parsed.value)) return true;
  }
  return false;
}

/**
 * The values of JSON, of a JSON array, of JSON Lines or of indented documents one after another. A bad one
 * spoils no other. `isRecord` tells the values sought from the parts of one.
 */
export function* jsonValues(text: string, isRecord: (value: unknown) => boolean): Generator<JsonValue> {
  const whole = { text, line: 1 };
  if (/^\s*\[\s*[{\]]/.test(text)) return yield* valuesOf(whole);
  const document = parse(whole);
  if ("value" in document) return yield document;

  const isOnePerLine = hasRecordLine(text, isRecord) && !/^\{[ \t]*\n[ \t]/m.test(text);
  // Where values span lines, the next one starts at the margin, whatever brackets a cut-off one left open.
  for (const piece of piecesOf(whole, rangesBetween(text, isOnePerLine ? /\n/g : /\n(?=\{)/g))) {
    const parsed = parse(piece);
    const holdsSeveral = "value" in parsed ? Array.isArray(parsed.value) : piece.text.startsWith("{");
    yield* holdsSeveral ? valuesOf(piece) : [parsed];
  }
}
