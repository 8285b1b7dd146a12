import type { Syntax } from "../dialects/syntax.js";
import { Char } from "./characters.js";
import { copyDataEnd } from "./client-lines.js";
import { quotedEnd } from "./quotes.js";
import { INVALID, type Token } from "./token.js";
import type { TokenList } from "./token-list.js";

/** Each unclosed quote costs a pass over the rest of the text, so only so many are looked into. */
const MAX_REPAIRS = 16;

/** Reads what runs to a closer: quotes, comments and rows of data. A missing closer is sought only once. */
export class Enclosed {
  private repairs = 0;
  private repairedTo = 0;
  private readonly missing = new Set<string>();

  constructor(
    private readonly text: string,
    private readonly syntax: Syntax,
    private readonly list: TokenList,
  ) {}

  quoted(token: Token, start: number): number {
    const opener = this.text.charAt(start);
    const end = this.missing.has(opener) ? -1 : quotedEnd(this.text, start, this.quoting());
    if (end >= 0) return this.list.push(token, start, end);
    this.list.hasOpenQuote = true;
    if (++this.repairs > MAX_REPAIRS) this.missing.add(opener);
    const quote = start + this.text.slice(start, start + 20).search(/['"`$[]/);
    const stray = this.repairs > MAX_REPAIRS ? quote : this.rewindToStrayQuote(token, quote);
    this.list.push(INVALID, stray, stray + 1);
    this.repairedTo = this.list.tokens.length;
    return stray + 1;
  }

  /** Athena hands the definition of an external table to Hive, which has escapes. */
  private quoting(): Syntax {
    const { syntax } = this;
    const isHive = syntax.hiveDefinitions && this.list.statementTag(1) === "external";
    return isHive ? { ...syntax, backslashEscapes: true, doubleQuotedStrings: true } : syntax;
  }

  /**
   * One stray quote turns every later string inside out, and only the last is seen to be open. The culprit is
   * taken to be the first that runs past a line's or a statement's end and stops where a string would begin.
   */
  private rewindToStrayQuote(token: Token, unclosed: number): number {
    const { text, list } = this;
    for (let index = this.repairedTo; index < list.tokens.length; index++) {
      const start = list.starts[index] ?? 0;
      const end = list.ends[index] ?? 0;
      if (list.tokens[index] !== token || text[end - 1] !== text[unclosed]) continue;
      if (!/[;\n]/.test(text.slice(start, end)) || /[\s,;)|:+]/.test(text.charAt(end))) continue;
      list.rewind(index);
      return text.indexOf(text.charAt(unclosed), start);
    }
    return unclosed;
  }

  comment(start: number): number {
    const { text, missing } = this;
    const firstClose = missing.has("*/") ? -1 : text.indexOf("*/", start + 2);
    if (firstClose < 0) {
      missing.add("*/");
      return this.list.push(INVALID, start, start + 2);
    }
    const isNested = this.syntax.nestedComments && text.slice(start + 2, firstClose).includes("/*");
    if (!isNested || missing.has("nested")) return firstClose + 2;
    let depth = 1;
    for (let at = start + 2; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === Char.slash && text[at + 1] === "*") depth++;
      else if (code === Char.star && text[at + 1] === "/") depth--;
      else continue;
      at++;
      if (depth === 0) return at + 1;
    }
    missing.add("nested");
    return firstClose + 2;
  }

  /** At the end of a statement: passes over the rows that follow it, if it is a `COPY ... FROM stdin`. */
  copiedRows(from: number): number {
    const { list } = this;
    if (list.statementTag(0) !== "copy" || this.missing.has("rows")) return from;
    if (!list.tokens.slice(list.statementStart).some(({ tag }) => tag === "stdin")) return from;
    const end = copyDataEnd(this.text, from);
    if (end < 0) this.missing.add("rows");
    return Math.max(from, end);
  }
}
