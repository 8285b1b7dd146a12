import type { Span } from "../../sql/tree/expression.js";

/**
 * A part of a script that is not kept. What is written over it depends on its `kind`, so that the script still parses:
 * `text` is inside quotes or a comment, `word` and `number` stand bare, and `rows` and `statement` leave only blanks.
 */
export interface Removal extends Span {
  readonly kind: "text" | "word" | "number" | "rows" | "statement";
}

/**
 * Gives each distinct value a number of its own among those of its `group`, counting from 0. A check writes that
 * number in place of the value, so that it can tell a changed literal from an unchanged one without showing either.
 */
export type Numbering = (group: string, value: string) => number;

/** Only the line breaks of the removed text, and spaces if code follows on its last line and must keep its column. */
export function blankOut(text: string, { start, end }: Span): string {
  const removed = text.slice(start, end);
  // Old Mac files end their lines with a bare carriage return.
  const lineBreak = removed.includes("\n") || text[end] === "\n" ? "\n" : "\r";
  let [count, lastLine] = [0, 0];
  for (let at = removed.indexOf(lineBreak); at >= 0; at = removed.indexOf(lineBreak, at + 1)) {
    count++;
    lastLine = at + 1;
  }
  return lineBreak.repeat(count) + (endsLine(text, end) ? "" : " ".repeat(removed.length - lastLine));
}

function endsLine(text: string, at: number): boolean {
  return /^[ \t;]*(?:[\r\n]|$)/.test(text.slice(at, at + 256));
}

/** As many characters as `width`. A number with too many digits for that is written as one letter beyond ASCII. */
function spell(number: number, width: number, filler: string): string {
  const digits = number === 0 ? "" : number.toString(36);
  return (digits.length > width ? String.fromCharCode(0x100 + (number % 0xd000)) : digits).padStart(
    width,
    filler,
  );
}

function overwrite(text: string, removal: Removal, numbering: Numbering | undefined): string {
  const { start, end, kind } = removal;
  const value = text.slice(start, end);
  if (kind === "statement" || (kind === "rows" && !numbering)) return blankOut(text, removal);
  if (kind !== "rows" && /^[*x]+$/.test(value) && !numbering) return value;
  // The order of a table's rows is no change.
  if (kind === "rows")
    return `\n${numbering?.(kind, value.split(/\r?\n/).sort().join("\n"))}${blankOut(text, removal).slice(1)}`;

  const [pattern, isHex] = kind === "number" ? digitsIn(value) : [/[^\r\n]/g, false];
  const hidden = value.match(pattern)?.join("") ?? "";
  const number = numbering?.(`${kind} ${hidden.length} ${isHex}`, hidden) ?? 0;
  let mask =
    kind === "number"
      ? number.toString(isHex ? 16 : 10).padStart(hidden.length, "0")
      : spell(number, hidden.length, kind === "word" ? "x" : "*");
  // Next to a slash, a star would open or close a comment.
  if (text[start - 1] === "/") mask = mask.replace(/^\*/, "x");
  if (text[end] === "/") mask = mask.replace(/\*$/, "x");
  if (mask.length === value.length) return mask;
  let next = 0;
  return value.replace(pattern, () => mask.charAt(next++));
}

function digitsIn(number: string): [pattern: RegExp, isHex: boolean] {
  return /^0[xbo]/i.test(number) ? [/(?<=..)[\da-f]/gi, true] : [/\d/g, false];
}

/** The text with each removal written over. All that is left keeps its line and its column. */
export function applyRemovals(text: string, removals: readonly Removal[], numbering?: Numbering): string {
  const pieces: string[] = [];
  let copiedTo = 0;
  for (const removal of removals.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const start = Math.max(removal.start, copiedTo);
    if (removal.end <= start) continue;
    pieces.push(text.slice(copiedTo, start), overwrite(text, { ...removal, start }, numbering));
    copiedTo = removal.end;
  }
  return copiedTo === 0 ? text : pieces.join("") + text.slice(copiedTo);
}
