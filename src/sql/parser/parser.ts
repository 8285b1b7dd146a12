import { watchMemory } from "../../model/memory.js";
import type { Syntax } from "../dialects/syntax.js";
import { startsLine } from "../lexer/characters.js";
import { tokenizeEitherWay } from "../lexer/lexer.js";
import { unquote } from "../lexer/quotes.js";
import { END, INVALID, STRING, TERMINATOR, type Token } from "../lexer/token.js";
import type { Expression } from "../tree/expression.js";
import type { From, Query } from "../tree/query.js";
import type { Statement } from "../tree/statement.js";
import { MAX_NESTING, QUERY_NESTING } from "./limits.js";

/** A node while it is being built. */
export type Draft<T> = { -readonly [K in keyof T]: T[K] };

/** The rules that recur. They are handed to the parser so that the grammar's files import one way. */
export interface Grammar {
  expression(p: Parser, above: number): Expression;
  query(p: Parser): Query;
  from(p: Parser, first?: From): From;
  statement(p: Parser): Statement | undefined;
}

/** Abandons a statement. Not an Error, as it is ordinary and a stack trace is slow to make. */
export class Failure {
  constructor(
    readonly code: "syntax" | "limit",
    readonly message: string,
    /** The offset at which reading stopped. */
    readonly at: number,
  ) {}
}

/** A position among a script's tokens. The grammar is functions over it. */
export class Parser {
  readonly syntax: Syntax;
  readonly tokens: readonly Token[];
  private readonly closers: readonly number[];
  /** Offsets into `text`. */
  private readonly textStarts: readonly number[];
  private readonly textEnds: readonly number[];
  /** Offsets into the whole script, which differ when `text` is a body taken out of its quotes. */
  private readonly starts: readonly number[];
  private readonly ends: readonly number[];

  index = 0;
  token: Token = END;
  tag = "";
  /** The current token's start. */
  start = 0;
  /** The previous token's end. */
  end = 0;
  inRoutine = false;
  /** How many blocks are open. */
  blocks = 0;
  depth = 0;
  /** The deepest level of the node being read, which grows as operators wrap it. */
  reach = 0;
  /** Inside a subscript, a slice or a ternary, where `:` does not start a path. */
  colonEnds = false;
  /** Parentheses before this token are known not to hold a query. */
  noQueryBefore = 0;

  constructor(
    private readonly text: string,
    syntax: Syntax,
    readonly grammar: Grammar,
    private readonly origins?: readonly number[],
  ) {
    const [{ tokens, starts, ends, closers }, fitting] = tokenizeEitherWay(text, syntax);
    this.syntax = fitting;
    this.tokens = tokens;
    this.closers = closers;
    this.textStarts = starts;
    this.textEnds = ends;
    this.starts = origins ? starts.map((offset) => origins[offset] ?? 0) : starts;
    this.ends = origins ? ends.map((offset) => origins[offset] ?? 0) : ends;
    this.seek(0);
  }

  /** Takes the current string, and gives a parser for its content. */
  insideString(syntax = this.syntax): Parser {
    const offsets: number[] = [];
    const { index, origins } = this;
    const content = unquote(
      this.text,
      this.textStarts[index] ?? 0,
      this.textEnds[index] ?? 0,
      this.syntax,
      offsets,
    );
    const inner = new Parser(
      content,
      syntax,
      this.grammar,
      origins ? offsets.map((at) => origins[at] ?? 0) : offsets,
    );
    inner.inRoutine = true;
    inner.depth = this.depth + QUERY_NESTING;
    this.next();
    return inner;
  }

  expression(above = 0): Expression {
    return this.grammar.expression(this, above);
  }

  query(): Query {
    return this.grammar.query(this);
  }

  seek(index: number): void {
    this.index = Math.min(index, this.tokens.length - 1);
    this.token = this.tokens[this.index] as Token;
    this.tag = this.token.tag;
    this.start = this.starts[this.index] as number;
    this.end = this.index === 0 ? 0 : (this.ends[this.index - 1] as number);
  }

  next(): void {
    if (this.token === END) return;
    watchMemory(this.index);
    this.end = this.ends[this.index++] as number;
    this.start = this.starts[this.index] as number;
    this.token = this.tokens[this.index] as Token;
    this.tag = this.token.tag;
  }

  /** Moves on, and returns the tag that it passed. */
  take(): string {
    const { tag } = this;
    this.next();
    return tag;
  }

  startOf(index: number): number {
    return this.starts[index] ?? 0;
  }

  tokenAt(index: number): Token {
    return index >= 0 && index < this.tokens.length ? (this.tokens[index] as Token) : END;
  }

  peek(ahead = 1): string {
    const index = this.index + ahead;
    return index >= 0 && index < this.tokens.length ? (this.tokens[index] as Token).tag : END.tag;
  }

  has(flags: number, ahead = 0): boolean {
    return ((ahead === 0 ? this.token : this.tokenAt(this.index + ahead)).flags & flags) !== 0;
  }

  is(tag: string): boolean {
    return this.tag === tag;
  }

  isAny(...tags: string[]): boolean {
    return tags.includes(this.tag);
  }

  sees(first: string, second: string, third?: string): boolean {
    return this.tag === first && this.peek() === second && (third === undefined || this.peek(2) === third);
  }

  accept(tag: string): boolean {
    if (this.tag !== tag) return false;
    this.next();
    return true;
  }

  acceptAny(...tags: string[]): string | undefined {
    return tags.includes(this.tag) ? this.take() : undefined;
  }

  /** Takes all of these in a row, or none. */
  acceptAll(...tags: string[]): boolean {
    for (let ahead = 0; ahead < tags.length; ahead++) if (this.peek(ahead) !== tags[ahead]) return false;
    this.seek(this.index + tags.length);
    return true;
  }

  expect(tag: string): void {
    if (this.tag !== tag) this.fail(/^\w/.test(tag) ? tag.toUpperCase() : `"${tag}"`);
    this.next();
  }

  atEnd(): boolean {
    return (this.token.flags & TERMINATOR) !== 0;
  }

  /** Whether a token touches the one before it. */
  touches(ahead = 0): boolean {
    return this.textStarts[this.index + ahead] === this.textEnds[this.index + ahead - 1];
  }

  startsLine(ahead = 0): boolean {
    return startsLine(this.text, this.textStarts[this.index + ahead] ?? 0);
  }

  /** The index of the bracket that closes the one at `index`, or 0. */
  closerOf(index: number): number {
    return this.closers[index] ?? 0;
  }

  /** The tag that follows the brackets which open `ahead` tokens on. */
  afterBrackets(ahead = 0): string {
    const closer = this.closerOf(this.index + ahead);
    return closer === 0 ? "" : this.tokenAt(closer + 1).tag;
  }

  /** The source text of the tokens from `first` up to the current one. */
  textFrom(first: number): string {
    return this.text.slice(this.textStarts[first], this.textEnds[this.index - 1]);
  }

  textAt(index: number): string {
    return this.text.slice(this.textStarts[index], this.textEnds[index]);
  }

  /** The same tokens in lower case and one space apart, so that layout does not matter. */
  wordsFrom(first: number): string {
    const words: string[] = [];
    for (let index = first; index < this.index; index++) {
      const token = this.tokenAt(index);
      words.push(token.text === "" ? this.textAt(index) : token.tag);
    }
    return words.join(" ");
  }

  takeText(): string {
    this.next();
    return this.textAt(this.index - 1);
  }

  /** The content of the string or quoted name at `index`. */
  contentAt(index: number): string {
    return unquote(this.text, this.textStarts[index] ?? 0, this.textEnds[index] ?? 0, this.syntax);
  }

  string(): string {
    if (this.token !== STRING) this.fail("a string");
    this.next();
    return this.contentAt(this.index - 1);
  }

  /** One or more, with commas between. */
  list<T>(item: (p: Parser) => T): T[] {
    const items = [item(this)];
    while (this.accept(",")) items.push(item(this));
    return items;
  }

  /** None or more in parentheses. A trailing comma is allowed. */
  parenthesised<T>(item: (p: Parser) => T): T[] {
    this.expect("(");
    const items: T[] = [];
    while (this.tag !== ")") {
      items.push(item(this));
      if (!this.accept(",")) break;
    }
    this.expect(")");
    return items;
  }

  /** Goes deeper. The caller takes the levels off `depth` again. */
  descend(levels = 1): void {
    this.depth += levels;
    if (this.depth > this.reach) this.deepen(this.depth - this.reach);
  }

  /** Notes that what was just read is being wrapped in another node. */
  deepen(levels = 1): void {
    this.reach += levels;
    if (this.reach > MAX_NESTING) throw this.tooDeep();
  }

  tooDeep(): Failure {
    const message = `The statement nests deeper than the limit of ${MAX_NESTING} levels, where a subquery counts as ${QUERY_NESTING}.`;
    return new Failure("limit", message, this.start);
  }

  fail(expected: string): never {
    throw new Failure("syntax", `Expected ${expected} but found ${this.describeToken()}.`, this.start);
  }

  private describeToken(): string {
    if (this.atEnd()) return "the end of the statement";
    const text = this.textAt(this.index);
    if (this.token === INVALID && text === "/*") return "a comment that is never closed";
    if (this.token === INVALID && /['"`$[\w]/.test(text)) return "a quote that is never closed";
    return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}...` : text);
  }
}
