import { matchEnd } from "./characters.js";
import { POSTFIX, Precedence, TERMINATOR, type Token } from "./token.js";

// Written as literals, which the engine interns, so that tags compare by identity.
// biome-ignore format: a table reads better in rows
const GROUPS: readonly (readonly [precedence: number, flags: number, symbols: readonly string[]])[] = [
  [0, 0, ["]", "{", "}", "=>", ":=", "|>", "..", "@", "$", "|/", "||/", "@-@", "!!"]],
  [0, TERMINATOR, [";"]],
  [0, POSTFIX, [".", "[", "::", "?::", ":", "!"]],
  [Precedence.comparison, 0, ["=", "==", "<>", "!=", "^=", "~=", "<", ">", "<=", ">=", "<=>", "!<", "!>"]],
  [Precedence.other, 0, [
    "||", "|", "&", "&&", "<<", ">>", ">>>", "<<=", ">>=", "->", "->>", "#", "#>", "#>>", "#-", "##", "@>", "<@",
    "@@", "@@@", "@?", "?", "??", "?|", "?&", "?#", "?-|", "~", "~*", "!~", "!~*", "~~", "~~*", "!~~", "!~~*", "~~~",
    "<->", "<#>", "<+>", "<<->", "<->>", "-|-", "&<", "&>", "&<|", "|&>", "<<|", "|>>", "^@", "&&&", "%>", "<^", ">^", "#=",
    "<%", "<<%", "%>>", "<<<->", "<->>>", "~<~", "~>~", "~<=~", "~>=~",
  ]],
  [Precedence.sum, 0, ["+", "-"]],
  [Precedence.product, 0, ["*", "/", "%", "%%", "//"]],
  [Precedence.power, 0, ["^", "**"]],
];

export const OPEN: Token = { tag: "(", text: "(", flags: 0, precedence: 0 };
export const CLOSE: Token = { tag: ")", text: ")", flags: 0, precedence: 0 };
export const COMMA: Token = { tag: ",", text: ",", flags: 0, precedence: 0 };

/** By first character, longest first. */
const SYMBOLS: Token[][] = Array.from({ length: 128 }, () => []);
for (const [precedence, flags, symbols] of GROUPS) {
  for (const tag of symbols) SYMBOLS[tag.charCodeAt(0)]?.push({ tag, text: tag, flags, precedence });
}
for (const group of SYMBOLS) group.sort((a, b) => b.tag.length - a.tag.length);

/** What starts like one symbol and is two: `a<@b`, `a<%s` and `?||b`. */
const TWO_SYMBOLS = /<@(?!array\b)[a-z_@]|<%[s(]|\?\|\|/iy;

export function symbolAt(text: string, at: number): Token | undefined {
  const first = text.charCodeAt(at);
  if (first >= 128) return undefined;
  const candidates = SYMBOLS[first] as Token[];
  const second = at + 1 < text.length ? text.charCodeAt(at + 1) : 0;
  for (let index = 0; index < candidates.length; index++) {
    const symbol = candidates[index] as Token;
    const { tag } = symbol;
    if (tag.length === 1) return symbol;
    if (tag.charCodeAt(1) === second && text.startsWith(tag, at) && matchEnd(TWO_SYMBOLS, text, at) < 0)
      return symbol;
  }
  return undefined;
}

/** A run of operator characters with a space on each side, so that `a=-1` and `a=%s` are not taken for one. */
const CUSTOM_OPERATOR = /(?<=\s)(?:(?!--|\/\*)[-+*/<>=~!@#%^&|?]){2,63}(?<!=[-+?])(?=\s)/y;

/** The operator that a user defined, if one longer than `known` is at `at`. */
export function longestOperator(text: string, at: number, known: Token): Token {
  // Between spaces, `@` is no prefix: PostGIS has `a @ b`.
  if (known.tag === "@" && text[at - 1] === " " && text[at + 1] === " ")
    return { ...known, precedence: Precedence.other };
  const end = text.charCodeAt(at + known.tag.length) > 32 ? matchEnd(CUSTOM_OPERATOR, text, at) : -1;
  if (end < 0) return known;
  const tag = text.slice(at, end);
  return { tag, text: tag, flags: 0, precedence: Precedence.other };
}
