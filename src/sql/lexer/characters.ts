export const Char = {
  newline: 10,
  carriageReturn: 13,
  space: 32,
  bang: 33,
  doubleQuote: 34,
  hash: 35,
  dollar: 36,
  percent: 37,
  ampersand: 38,
  quote: 39,
  openParen: 40,
  closeParen: 41,
  star: 42,
  plus: 43,
  comma: 44,
  minus: 45,
  dot: 46,
  slash: 47,
  colon: 58,
  semicolon: 59,
  at: 64,
  openBracket: 91,
  backslash: 92,
  closeBracket: 93,
  underscore: 95,
  backtick: 96,
  openBrace: 123,
  closeBrace: 125,
} as const;

export const LETTER = 1;
export const DIGIT = 2;
/** The class of each ASCII character, or 0. A look-up is quicker than a call before the code is optimised. */
export const CLASSES = new Uint8Array(128)
  .fill(DIGIT, 48, 58)
  .fill(LETTER, 65, 91)
  .fill(LETTER, 95, 96)
  .fill(LETTER, 97, 123);

export function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

export function isWideSpace(code: number): boolean {
  return (
    code === 0xa0 ||
    code === 0x85 ||
    code === 0xfeff ||
    code === 0x3000 ||
    (code >= 0x2000 && code <= 0x200b) ||
    code === 0x2028 ||
    code === 0x2029 ||
    code === 0x202f
  );
}

/** Letters, the underscore, and whatever is beyond ASCII and not a space. */
export function isLetter(code: number): boolean {
  const lower = code | 32;
  return (lower >= 97 && lower <= 122) || code === 95 || (code > 127 && !isWideSpace(code));
}

export function isWordPart(code: number): boolean {
  return isLetter(code) || isDigit(code);
}

const REST_OF_LINE = /[^\r\n]*/y;

export function lineEnd(text: string, from: number): number {
  return matchEnd(REST_OF_LINE, text, from);
}

/** The end of a sticky pattern's match at `at`, or -1. */
export function matchEnd(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

/** Whether only blanks stand between `at` and the start of its line. */
export function startsLine(text: string, at: number): boolean {
  for (let before = at - 1; before >= 0; before--) {
    const code = text.charCodeAt(before);
    if (code === Char.newline || code === Char.carriageReturn) return true;
    if (code > Char.space && !isWideSpace(code)) return false;
  }
  return true;
}
