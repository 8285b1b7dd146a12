/** What a token is, without its place. Equal words and symbols share one of these. */
export interface Token {
  /** A word in lower case, a symbol, or a class such as `<string>`. Interned, so comparing is cheap. */
  readonly tag: string;
  /** A word as written. Empty for a class, whose text is read from the script. */
  readonly text: string;
  readonly flags: number;
  /** How tightly it binds when it follows an operand; 0 if it is no operator. */
  readonly precedence: number;
}

/** A script's tokens, in parallel arrays that end with an `<end>` token. */
export interface Tokens {
  readonly tokens: Token[];
  readonly starts: number[];
  readonly ends: number[];
  /** For an opening bracket, the index of the one that closes it, or 0 if none does. */
  readonly closers: number[];
  /** A quote was never closed. */
  readonly hasOpenQuote: boolean;
}

/** An unquoted word. */
export const WORD = 1;
/** Can be part of a name: a word, a quoted name or a template. */
export const NAME = 2;
/** Never a bare column or table. */
export const RESERVED = 4;
/** Starts a clause, so is an alias without AS only where nothing else follows it. */
export const CLAUSE = 8;
/** May start an expression that is not a column or a plain call. */
export const SPECIAL = 16;
/** Reserved by T-SQL, and starts one of its statements. */
export const BATCH_VERB = 32;
/** Ends a statement. */
export const TERMINATOR = 64;
/** May continue an operand, as `.`, `[` and `::` do. */
export const POSTFIX = 128;

export const Precedence = {
  or: 1,
  and: 2,
  not: 3,
  comparison: 4,
  other: 5,
  sum: 6,
  product: 7,
  power: 8,
  prefix: 9,
} as const;

function tokenClass(tag: string, flags = 0, precedence = 0): Token {
  return { tag, text: "", flags, precedence };
}

export const STRING = tokenClass("<string>");
export const NUMBER = tokenClass("<number>");
export const QUOTED = tokenClass("<quoted>", NAME);
/** A template such as `{{ x }}` or `${x}`, with any letters that touch it. */
export const TEMPLATE = tokenClass("<template>", NAME | SPECIAL, Precedence.or);
export const VARIABLE = tokenClass("<variable>");
/** A stray character, or a quote or comment that is never closed. */
export const INVALID = tokenClass("<invalid>");
/** GO, a lone slash, a custom delimiter or a client's command: nothing continues past it. */
export const BATCH_END = tokenClass("<batch>", TERMINATOR);
export const END = tokenClass("<end>", TERMINATOR);
