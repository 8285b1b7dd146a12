import { isObject, type JsonObject, parseJson } from "../json.js";
import { NEEDS_MORE, Splitter } from "./splitter.js";

const BETWEEN_RECORDS = /[\s,[\]]*/y;
const STRUCTURE = /["{}]/g;
const STRING_END = /["\\\n]/g;
// A message of JSON.parse quotes the text, which may be personal data.
const NOT_JSON = "This is cut off or is not valid JSON.";

/** Splits JSON Lines, an array of objects, or indented objects one after another. A bad one spoils no other. */
export class ObjectSplitter extends Splitter<JsonObject> {
  private isFinished = false;
  /** How many spaces records start with, once one has been read. */
  private margin = 0;

  /** `wrapping` is the length of the text before the array that holds the records, in a larger object. */
  constructor(
    private wrapping = 0,
    private readonly isWrapped = wrapping > 0,
  ) {
    super();
  }

  protected record(start: number, isLast: boolean): number {
    const { text } = this;
    if (this.isFinished) return text.length;
    if (this.wrapping > 0) {
      const skipped = Math.min(this.wrapping, text.length - start);
      this.wrapping -= skipped;
      return start + skipped;
    }
    if (text[start] !== "{") return this.between(start, isLast);

    const lineEnd = text.indexOf("\n", start);
    const line = lineEnd < 0 ? "" : text.slice(start, lineEnd).trimEnd();
    if (line.endsWith("}") && this.accepts(line)) return lineEnd;
    const end = this.closingBrace(start);
    if (end === NEEDS_MORE && !isLast) return NEEDS_MORE;
    if (end > start && this.accepts(text.slice(start, end))) return end;
    const next = this.nextRecord(start, isLast);
    if (next !== NEEDS_MORE) this.refuse(NOT_JSON);
    return next;
  }

  private between(start: number, isLast: boolean): number {
    BETWEEN_RECORDS.lastIndex = start;
    const gap = BETWEEN_RECORDS.exec(this.text)?.[0] ?? "";
    const end = start + gap.length;
    if (end === this.text.length && !isLast) return NEEDS_MORE;
    this.isFinished = this.isWrapped && gap.includes("]");
    if (gap.includes("\n") && this.text[end] === "{") this.margin = gap.length - gap.lastIndexOf("\n") - 1;
    if (end > start) return end;
    const next = this.nextRecord(start, isLast);
    if (next !== NEEDS_MORE) this.refuse(NOT_JSON);
    return next;
  }

  private accepts(text: string): boolean {
    try {
      const value = parseJson(text);
      if (isObject(value)) this.accept(value);
      return isObject(value);
    } catch {
      return false;
    }
  }

  /** The offset after it, or `start` if a string runs past its line. */
  private closingBrace(start: number): number {
    const { text } = this;
    let depth = 0;
    STRUCTURE.lastIndex = start;
    while (STRUCTURE.test(text)) {
      const character = text[STRUCTURE.lastIndex - 1];
      if (character === "{") depth++;
      else if (character === "}" && --depth === 0) return STRUCTURE.lastIndex;
      if (character !== '"') continue;
      for (STRING_END.lastIndex = STRUCTURE.lastIndex; ; STRING_END.lastIndex++) {
        if (!STRING_END.test(text)) return NEEDS_MORE;
        if (text[STRING_END.lastIndex - 1] !== "\\") break;
      }
      if (text[STRING_END.lastIndex - 1] === "\n") return start;
      STRUCTURE.lastIndex = STRING_END.lastIndex;
    }
    return NEEDS_MORE;
  }

  private nextRecord(start: number, isLast: boolean): number {
    const opening = new RegExp(`\\n[ \\t]{0,${this.margin}}(?=\\{)`, "g");
    opening.lastIndex = start;
    const found = opening.exec(this.text);
    if (found) return found.index;
    return isLast ? this.text.length : NEEDS_MORE;
  }
}
