/**
 * Drops the rows of INSERT statements that tell nothing about lineage that an earlier row has not told. A dump has
 * millions of them, so this goes by the characters, before any lexer runs, and keeps nothing for a row that it drops.
 */
import { hash } from "node:crypto";
import type { Syntax } from "../../sql/dialects/syntax.js";
import { lineEnd, matchEnd, startsLine } from "../../sql/lexer/characters.js";
import { copyDataEnd } from "../../sql/lexer/client-lines.js";
import { quotedEnd } from "../../sql/lexer/quotes.js";
import { isCallWithNames } from "./calls-with-names.js";
import { blankOut } from "./removal.js";

/** From the verb to the first row. */
const HEAD =
  /\b(?:insert|replace|upsert)\s(?:(?!\b(?:select|insert|from|exec)\s)[^;'()]|\([^;'()]*\)){1,400}?\bvalues?\s*(?=(?:row\s*)?\()/gi;
const BEFORE_NEXT_ROW = /\s*,(?:\s|--[^\n]*\n){0,999}(?=(?:row\s*)?\()/iy;
/** What may follow the last row. With no semicolon, as in T-SQL, the next line shows that the statement has ended. */
const TAIL =
  /\s*(?:on (?:conflict|duplicate)\b(?:(?!select)[^;'\n]){0,2000})?;|(?=[ \t]*\r?\n\s*(?:insert\s|go\b|set\s+identity_insert)|\s*$)/iy;
const BEFORE_NEXT_STATEMENT = /(?:\s+|--[^\n]*\n|go[ \t]*\r?\n|commit;){0,999}/iy;

/** Blanks, numbers, and the constants that differ from row to row in one column. */
const PLAIN = /(?:[\s|+]|::|-(?!-)|0x[\da-f]*|[\d.]+(?:e[-+]?\d+)?|(?:null|true|false|default)\b){1,999}/iy;
const WORD = /[a-z_][\w.]*/iy;
const STRING_PREFIX = /^(?:[nebx]|_\w+)$/i;
/** Seen from inside dynamic SQL, `' + @name + '` looks like a string. */
const CONCATENATION = /^'+\s*(?:\+|\|\|).*(?:\+|\|\|)\s*'+$/s;

interface Row {
  readonly end: number;
  /** How many values it has, and each word in it with the position of its value. Absent if it may read anything. */
  readonly traits: readonly string[] | undefined;
}

function readRow(text: string, start: number, syntax: Syntax): Row | undefined {
  const traits: string[] = [];
  let [isPlain, depth, position] = [true, 0, 0];
  for (let at = text.indexOf("(", start); at < text.length; ) {
    const character = text[at];
    let end = at + 1;
    if (character === ",") position += Number(depth === 1);
    else if (character === "(") depth++;
    else if (character === ")") depth--;
    else if (character === "'" || character === '"') {
      end = quotedEnd(text, /\We/i.test(text.slice(at - 2, at)) ? at - 1 : at, syntax);
      // A string that runs into a word was closed in the wrong place.
      if (end < 0 || /\w/.test(text.charAt(end))) return undefined;
      if (character === '"' && !syntax.doubleQuotedStrings) traits.push(`${position} ${text.slice(at, end)}`);
      else if (/[\s+|']/.test(text.charAt(at + 1)) && CONCATENATION.test(text.slice(at, end)))
        isPlain = false;
    } else if (matchEnd(PLAIN, text, at) >= 0) end = PLAIN.lastIndex;
    else if (matchEnd(WORD, text, at) >= 0) {
      end = WORD.lastIndex;
      const word = text.slice(at, end).toLowerCase();
      // The row was never closed, and this is the next statement.
      if (word === "values" || word === "value") return undefined;
      const mayRead =
        text[end] === "(" ? isCallWithNames(word, text, end) : text[end] === "[" && word !== "array";
      if (word === "select" || (mayRead && word !== "nextval")) isPlain = false;
      else if (text[end] !== "'" || !STRING_PREFIX.test(word)) traits.push(`${position} ${word}`);
    } else if (character === ";" || character === "-" || text.startsWith("/*", at)) return undefined;
    else if (character !== "[" && character !== "]") isPlain = false;
    if (depth === 0) return { end, traits: isPlain ? [...traits, String(position + 1)] : undefined };
    at = end;
  }
  return undefined;
}

/** What the INSERT statements with one head have shown so far, since the last statement of another kind. */
interface Seen {
  readonly traits: Set<string>;
  /** Where the first plain row ends, and how many values it has. */
  first?: { readonly end: number; readonly width: number };
  readonly dropped: { start: number; end: number }[];
}

class RowDropper {
  readonly all: Seen[] = [];
  readonly #seen = new Map<string, Seen>();
  #syntax: Syntax;

  constructor(
    private readonly text: string,
    syntax: Syntax,
  ) {
    this.#syntax = syntax;
  }

  run(): void {
    const { text } = this;
    let [previousEnd, mayBeInComment] = [0, false];
    HEAD.lastIndex = 0;
    for (let head = HEAD.exec(text); head; head = HEAD.exec(text)) {
      const isNext = matchEnd(BEFORE_NEXT_STATEMENT, text, previousEnd) === head.index;
      const isFirstOnLine = startsLine(text, head.index);
      // A statement that follows other text on its line may be commented out, so it stands for none on a later line.
      if (!isNext || (mayBeInComment && isFirstOnLine)) this.#seen.clear();
      if (!isNext || isFirstOnLine) mayBeInComment = !isFirstOnLine;
      previousEnd = this.#readStatement(head[0], head.index, isNext ? previousEnd : head.index);
      HEAD.lastIndex = previousEnd;
    }
  }

  /** Whether a backslash escapes a quote is a setting, so the other way is tried where one fails. */
  #readRow(start: number): Row | undefined {
    const row = readRow(this.text, start, this.#syntax);
    if (row) return row;
    const other = { ...this.#syntax, backslashEscapes: !this.#syntax.backslashEscapes };
    const retried = readRow(this.text, start, other);
    if (retried) this.#syntax = other;
    return retried;
  }

  /** Gives where the statement ends. If all of it is dropped, so is what lies between `dropFrom` and its start. */
  #readStatement(head: string, start: number, dropFrom: number): number {
    const { text } = this;
    const seen = this.#seen.get(head) ?? { traits: new Set(), dropped: [] };
    this.#seen.set(head, seen);
    const repeats: Seen["dropped"] = [];
    let [end, isAllKnown] = [start + head.length, true];
    for (let at = end, isFirst = true; at >= 0; at = matchEnd(BEFORE_NEXT_ROW, text, end), isFirst = false) {
      const row = this.#readRow(at);
      const isKnown = row?.traits?.every((trait) => seen.traits.has(trait)) ?? false;
      isAllKnown &&= isKnown;
      if (!row) break;
      if (isKnown && !isFirst) extend(repeats, end, row.end);
      else if (!isKnown && row.traits) {
        for (const trait of row.traits) seen.traits.add(trait);
        seen.first ??= { end: row.end, width: Number(row.traits.at(-1)) };
      }
      end = row.end;
    }
    const tailEnd = matchEnd(TAIL, text, end);
    const tail = `tail ${text.slice(end, tailEnd).trim()}`;
    const isRepeat = isAllKnown && tailEnd >= 0 && seen.traits.has(tail);
    if (tailEnd >= 0) seen.traits.add(tail);
    // A line that ends a batch of T-SQL may also end a procedure.
    const from = /\S/.test(text.slice(dropFrom, start)) ? start : dropFrom;
    if (seen.dropped.length === 0 && (isRepeat || repeats.length > 0)) this.all.push(seen);
    if (isRepeat) extend(seen.dropped, from, tailEnd);
    else for (const repeat of repeats) seen.dropped.push(repeat);
    return Math.max(end, tailEnd);
  }
}

function extend(spans: Seen["dropped"], start: number, end: number): void {
  const last = spans.at(-1);
  if (last?.end === start) last.end = end;
  else spans.push({ start, end });
}

/** One row whose every value changes when any of the dropped rows does. */
function summaryRow(text: string, { dropped, first }: Seen): { start: number; end: number; text: string } {
  const digest = hash("sha256", dropped.map(({ start, end }) => text.slice(start, end)).join(), "hex");
  const { end = 0, width = 1 } = first ?? {};
  return { start: end, end, text: `,(${Array(width).fill(`'${digest}'`)})` };
}

/** With `summarises`, each table's dropped rows leave one row that stands for them all, so that a check sees an edit. */
export function dropRepeatedRows(text: string, syntax: Syntax, summarises: boolean): string {
  const dropper = new RowDropper(text, syntax);
  dropper.run();
  const edits = dropper.all.flatMap((seen) => [
    ...(summarises ? [summaryRow(text, seen)] : []),
    ...seen.dropped.map((span) => ({ ...span, text: blankOut(text, span) })),
  ]);
  let [kept, copiedTo] = ["", 0];
  for (const edit of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    kept += text.slice(copiedTo, edit.start) + edit.text;
    copiedTo = edit.end;
  }
  return kept + text.slice(copiedTo);
}

const COPY_FROM_STDIN = /^copy\s(?:(?!^copy\s)[^;])*?\sfrom stdin;(?=\r?$)/gim;
const LINE_OF_DATA =
  /\r?\n(?![\s-]|\/\*|(?:alter|create|copy|insert|select|set|update|delete|with|drop)\s)/iy;

/** A dump that was cut off has no line to end its last COPY, so the lexer would take those rows for SQL. */
export function dropCutOffRows(text: string): string {
  const lastEnd = text.lastIndexOf("\n\\.");
  COPY_FROM_STDIN.lastIndex = Math.max(0, lastEnd);
  if (!COPY_FROM_STDIN.test(text) || copyDataEnd(text, COPY_FROM_STDIN.lastIndex) >= 0) return text;
  const start = COPY_FROM_STDIN.lastIndex;
  let end = start;
  while (matchEnd(LINE_OF_DATA, text, end) >= 0) end = lineEnd(text, LINE_OF_DATA.lastIndex);
  // Only if nothing else follows. Otherwise the rows are piped in, and these lines are SQL.
  const isCutOff = text.slice(end).trim() === "" && !text.slice(start, end).trimEnd().endsWith(";");
  return isCutOff ? text.slice(0, start) : text;
}

/** For measuring a script: what follows these rows loses its place. */
export function cutOutCopiedRows(text: string): string {
  let [kept, copiedTo] = ["", 0];
  for (COPY_FROM_STDIN.lastIndex = 0; COPY_FROM_STDIN.test(text); ) {
    const end = copyDataEnd(text, COPY_FROM_STDIN.lastIndex);
    if (end < 0) break;
    kept += text.slice(copiedTo, COPY_FROM_STDIN.lastIndex);
    copiedTo = end;
    COPY_FROM_STDIN.lastIndex = end;
  }
  return kept + text.slice(copiedTo);
}
