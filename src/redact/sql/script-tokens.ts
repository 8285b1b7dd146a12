import type { Syntax } from "../../sql/dialects/syntax.js";
import { tokenizeEitherWay } from "../../sql/lexer/lexer.js";
import { contentRange, unquote } from "../../sql/lexer/quotes.js";
import { END, NUMBER, QUOTED, STRING, type Token, type Tokens } from "../../sql/lexer/token.js";
import { type Role, rolesOf } from "../../sql/logged/roles.js";
import type { Removal } from "./removal.js";

/** A script as the analyser's own lexer splits it, so that the two agree on what is a string and what is a comment. */
export class ScriptTokens {
  readonly syntax: Syntax;
  readonly #list: Tokens;
  #roles: Map<number, Role> | undefined;

  constructor(
    readonly text: string,
    syntax: Syntax,
  ) {
    [this.#list, this.syntax] = tokenizeEitherWay(text, syntax);
  }

  get count(): number {
    return this.#list.tokens.length;
  }

  token(index: number): Token {
    return this.#list.tokens[index] ?? END;
  }

  tag(index: number): string {
    return this.token(index).tag;
  }

  start(index: number): number {
    return this.#list.starts[index] ?? this.text.length;
  }

  end(index: number): number {
    return index < 0 ? 0 : (this.#list.ends[index] ?? this.text.length);
  }

  /** The index of the bracket that closes this one, or 0 if none does. */
  closer(index: number): number {
    return this.#list.closers[index] ?? 0;
  }

  touchesPrevious(index: number): boolean {
    return this.end(index - 1) === this.start(index);
  }

  isQuoted(index: number): boolean {
    return this.token(index) === STRING || this.token(index) === QUOTED;
  }

  /** The token's text, without quotes or escapes. `offsets` is given the place of each character of a quoted one. */
  content(index: number, offsets?: number[]): string {
    const [start, end] = [this.start(index), this.end(index)];
    return this.isQuoted(index)
      ? unquote(this.text, start, end, this.syntax, offsets)
      : this.text.slice(start, end);
  }

  /** Whether the string names a table, a column or a field, as in `payload->>'id'`. Lineage needs those. */
  isName(index: number): boolean {
    this.#roles ??= rolesOf(this.text, this.#list, this.syntax);
    return this.#roles.get(index) === "name";
  }

  /** The removal of a number, or of what is between a token's quotes. */
  removal(index: number): Removal {
    const [start, end] = [this.start(index), this.end(index)];
    if (this.token(index) === NUMBER) return { start, end, kind: "number" };
    // To the analyser, text in double quotes may be a table's name, and a star in a name stands for anything.
    return {
      ...contentRange(this.text, start, end, this.syntax),
      kind: this.token(index) === QUOTED ? "word" : "text",
    };
  }
}
