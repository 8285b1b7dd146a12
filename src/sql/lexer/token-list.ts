import { watchMemory } from "../../model/memory.js";
import { CLOSE, OPEN } from "./symbols.js";
import { END, NAME, RESERVED, type Token, type Tokens, VARIABLE } from "./token.js";

/** For each token: a full list is copied into one that is half as long again, and there are four. */
const BYTES_TO_GROW = 48;

/** The tokens read so far, with their brackets paired. */
export class TokenList implements Tokens {
  readonly tokens: Token[] = [];
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  readonly closers: number[] = [];
  /** The index of the current statement's first token. */
  statementStart = 0;
  hasOpenQuote = false;
  private readonly open: number[] = [];

  /** Returns `end`, which is where reading goes on. */
  push(token: Token, start: number, end: number): number {
    watchMemory(this.tokens.length, 65_536, BYTES_TO_GROW);
    this.tokens.push(token);
    this.starts.push(start);
    this.ends.push(end);
    this.closers.push(0);
    return end;
  }

  /** Adds the token unless `end` is -1, which says that there is none. */
  pushIfFound(token: Token, start: number, end: number): number {
    return end < 0 ? end : this.push(token, start, end);
  }

  pushParenthesis(opens: boolean, at: number): number {
    if (opens) this.openBracket();
    else this.closeBracket();
    return this.push(opens ? OPEN : CLOSE, at, at + 1);
  }

  /** Called before the bracket is pushed, as is `closeBracket`. */
  openBracket(): void {
    this.open.push(this.tokens.length);
  }

  closeBracket(): void {
    const opener = this.open.pop();
    if (opener !== undefined) this.closers[opener] = this.tokens.length;
  }

  /** Brackets that are still open stay so, and spoil no later statement. */
  endStatement(): void {
    this.statementStart = this.tokens.length;
    this.open.length = 0;
  }

  isBetweenStatements(): boolean {
    return this.tokens.length === this.statementStart;
  }

  /** The tag of one of the current statement's first tokens. */
  statementTag(position: number): string | undefined {
    return this.tokens[this.statementStart + position]?.tag;
  }

  last(): Token {
    return this.tokens.at(-1) ?? END;
  }

  /** Whether the last token touches `at` and could end a name or an operand. */
  operandEndsAt(at: number): boolean {
    const last = this.last();
    const isOperand =
      (last.flags & (NAME | RESERVED)) === NAME || last.tag === ")" || last.tag === "]" || last === VARIABLE;
    return isOperand && this.ends.at(-1) === at;
  }

  /** Forgets the tokens from `index` on. */
  rewind(index: number): void {
    const { closers } = this;
    for (const column of [this.tokens, this.starts, this.ends, closers]) column.length = index;
    for (let before = 0; before < index; before++) if ((closers[before] ?? 0) >= index) closers[before] = 0;
    this.open.length = 0;
    this.statementStart = Math.min(this.statementStart, index);
  }
}
