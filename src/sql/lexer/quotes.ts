import type { Syntax } from "../dialects/syntax.js";
import { Char } from "./characters.js";

/** How a string or a quoted name is written. */
interface Quoting {
  /** The offset of its content. */
  readonly contentStart: number;
  readonly closer: string;
  readonly backslashes: boolean;
  /** The closer, written twice, stands for itself. */
  readonly doubling: boolean;
  /** Backslashes protect a quote, and stay in the content. */
  readonly raw: boolean;
}

const PAIRS: Readonly<Record<string, string>> = { "[": "]", "(": ")", "{": "}", "<": ">" };
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r" };

/** `start` is the token's start: its prefix, such as `N` or `r`, if it has one. */
function quotingAt(text: string, start: number, syntax: Syntax): Quoting {
  const first = text[start];
  if (first === "$" || first === "[") {
    const contentStart = first === "$" ? text.indexOf("$", start + 1) + 1 : start + 1;
    const closer = first === "$" ? text.slice(start, contentStart) : "]";
    return { contentStart, closer, backslashes: false, doubling: first === "[", raw: false };
  }
  let at = start;
  while (text[at] !== "'" && text[at] !== '"' && text[at] !== "`") at++;
  const quote = text.charAt(at);
  const prefix = at === start ? "" : text.slice(start, at).toLowerCase();
  if (prefix === "q" || prefix === "nq") {
    const opener = text.charAt(at + 1);
    const closer = `${PAIRS[opener] ?? opener}'`;
    return { contentStart: at + 2, closer, backslashes: false, doubling: false, raw: false };
  }
  const isString = quote === "'" || (quote === '"' && syntax.doubleQuotedStrings);
  const raw = prefix === "r" || prefix === "rb" || prefix === "br";
  const backslashes =
    prefix === "e" || (isString && syntax.backslashEscapes && (!raw || syntax.tripleQuotes));
  const triple = isString && syntax.tripleQuotes && text[at + 1] === quote && text[at + 2] === quote;
  const closer = triple ? quote.repeat(3) : quote;
  return { contentStart: at + closer.length, closer, backslashes, doubling: !triple, raw };
}

/** The end of the string or quoted name that starts at `start`, or -1 if it is never closed. */
export function quotedEnd(text: string, start: number, syntax: Syntax): number {
  const { contentStart, closer, backslashes, doubling } = quotingAt(text, start, syntax);
  let from = contentStart;
  for (;;) {
    const at = text.indexOf(closer, from);
    if (at < 0) return -1;
    let before = at;
    while (backslashes && before > from && text.charCodeAt(before - 1) === Char.backslash) before--;
    if ((at - before) % 2 === 1) from = at + 1;
    else if (doubling && text[at + 1] === closer) from = at + 2;
    else return at + closer.length;
  }
}

/** Where the content lies in the string or quoted name that runs from `start` to `end`. */
export function contentRange(
  text: string,
  start: number,
  end: number,
  syntax: Syntax,
): { start: number; end: number } {
  const { contentStart, closer } = quotingAt(text, start, syntax);
  return { start: contentStart, end: end - closer.length };
}

/** The content, without quotes or escapes. `offsets` is given the place of each character, and of the end. */
export function unquote(
  text: string,
  start: number,
  end: number,
  syntax: Syntax,
  offsets?: number[],
): string {
  const { contentStart, closer, backslashes, doubling, raw } = quotingAt(text, start, syntax);
  const contentEnd = end - closer.length;
  const written = text.slice(contentStart, contentEnd);
  const escapes = backslashes && !raw;
  if (!offsets && !written.includes(closer) && !(escapes && written.includes("\\"))) return written;
  let content = "";
  let copiedTo = contentStart;
  for (let at = contentStart; at < contentEnd; at++) {
    offsets?.push(at);
    const character = text[at];
    if ((escapes && character === "\\") || (doubling && !raw && character === closer)) {
      const next = text.charAt(at + 1);
      content += text.slice(copiedTo, at) + (ESCAPES[next] ?? next);
      at++;
      copiedTo = at + 1;
    }
  }
  offsets?.push(contentEnd);
  return content + text.slice(copiedTo, contentEnd);
}
