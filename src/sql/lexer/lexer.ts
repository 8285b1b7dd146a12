import type { Syntax } from "../dialects/syntax.js";
import {
  Char,
  isDigit,
  isLetter,
  isWideSpace,
  isWordPart,
  lineEnd,
  matchEnd,
  startsLine,
} from "./characters.js";
import {
  commandLineEnd,
  copyDataEnd,
  delimiterAt,
  directiveEnd,
  goEnd,
  isOneLineCall,
  slashEnd,
  sqlcmdLineEnd,
} from "./client-lines.js";
import { quotedEnd } from "./quotes.js";
import { symbolAt } from "./symbols.js";
import { silentTagEnd, templateEnd } from "./templates.js";
import {
  BATCH_END,
  END,
  INVALID,
  NAME,
  NUMBER,
  QUOTED,
  RESERVED,
  STRING,
  TEMPLATE,
  TERMINATOR,
  type Token,
  type Tokens,
  VARIABLE,
} from "./token.js";
import { internWord } from "./words.js";

const STRING_PREFIX = /(?:[nebxru]|rb|br|n?q|_(?:utf|latin|bin|ascii|ucs)\w*)(?=['"])|u&(?=['"])/iy;
const DOLLAR_QUOTE = /\$(?:[\p{L}_][\p{L}\w]*)?\$/uy;
const NUMBER_TEXT =
  /0x[\da-f_]+|0b[01_]+\b|0o[0-7_]+\b|(?:\d+(?:_\d+)*(?:\.(?!\.)(?:\d+(?:_\d+)*)?)?|\.\d+)(?:e[-+]?\d+(?:_\d+)*)?(?:(?:bd|[lsydfkmg])\b)?/iy;
const STAGE = /@(?:"[^"\n]*"|\{\{[^}\n]*\}\}|[^\s,;()'"])+/y;
const VARIABLE_TEXT = /@@?(?:[\p{L}\w$#][\p{L}\w$#@]*|`[^`\n]*`)|\$[\p{L}\w$]+/uy;
const BRACKET_NAME = /\[[\p{L}_#][\p{L}\w $#-]*\]/uy;
const EXECUTABLE_COMMENT = /\/\*M?!\d*/y;
const SENDS_QUERY = /\\(?:g|crosstabview|watch|bind)/iy;
const NOTEBOOK_CELL = "-- COMMAND ----------";
const PSQL_COPY = /\\copy\b/iy;
/** Each unclosed quote costs a pass over the rest of the text, so only so many are looked into. */
const MAX_REPAIRS = 16;

class Lexer implements Tokens {
  readonly tokens: Token[] = [];
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  readonly closers: number[] = [];
  private readonly open: number[] = [];
  /** The index of the current statement's first token. */
  private statementStart = 0;
  private delimiter = "";
  private inExecutableComment = false;
  /** Where a psql `\copy` line ends. */
  private forcedEnd = Number.POSITIVE_INFINITY;
  private repairs = 0;
  private repairedTo = 0;
  /** Closers that the rest of the text is known to lack. */
  private readonly missing = new Set<string>();

  constructor(
    private readonly text: string,
    private readonly syntax: Syntax,
  ) {}

  run(): void {
    const { text } = this;
    const { length } = text;
    let at = 0;
    while (at < length) {
      const code = text.charCodeAt(at);
      if (code <= Char.space) {
        at = at >= this.forcedEnd ? this.terminate(BATCH_END, at, at) : at + 1;
        continue;
      }
      if (this.delimiter !== "" || this.tokens.length === this.statementStart) {
        const end = this.clientText(at);
        if (end >= 0) {
          at = end;
          continue;
        }
      }
      if (isLetter(code)) at = this.word(at);
      else if (isDigit(code)) at = this.number(at);
      else at = this.other(code, at);
    }
    this.push(END, length, length);
  }

  private push(token: Token, start: number, end: number): number {
    this.tokens.push(token);
    this.starts.push(start);
    this.ends.push(end);
    this.closers.push(0);
    return end;
  }

  private terminate(token: Token, start: number, end: number): number {
    const { tokens } = this;
    const isCopy = tokens[this.statementStart]?.tag === "copy" && !this.missing.has("\\.");
    const hasRows = isCopy && tokens.slice(this.statementStart).some(({ tag }) => tag === "stdin");
    this.push(token, start, end);
    this.statementStart = tokens.length;
    this.open.length = 0;
    this.forcedEnd = Number.POSITIVE_INFINITY;
    if (!hasRows) return end;
    const dataEnd = copyDataEnd(this.text, end);
    if (dataEnd < 0) this.missing.add("\\.");
    return Math.max(end, dataEnd);
  }

  /** Reads a custom delimiter or a client's command. Returns -1 if there is none. */
  private clientText(at: number): number {
    const { text, delimiter } = this;
    if (delimiter !== "" && text.startsWith(delimiter, at))
      return this.terminate(BATCH_END, at, at + delimiter.length);
    if (this.tokens.length !== this.statementStart || !startsLine(text, at)) return -1;
    const chosen = delimiterAt(text, at);
    if (this.syntax.sqlPlusLines && isOneLineCall(text, at)) this.forcedEnd = lineEnd(text, at, text.length);
    if (chosen === undefined) return commandLineEnd(text, at, this.syntax);
    this.delimiter = chosen === ";" ? "" : chosen;
    return this.terminate(BATCH_END, at, lineEnd(text, at, text.length));
  }

  private word(start: number): number {
    const { text } = this;
    const { length } = text;
    let hash = text.charCodeAt(start);
    let at = start + 1;
    let code = 0;
    for (; at < length; at++) {
      code = text.charCodeAt(at);
      if (
        !isWordPart(code) &&
        !((code === Char.dollar || code === Char.hash || code === Char.at) && this.continuesWord(at))
      )
        break;
      hash = (Math.imul(hash, 31) + code) | 0;
    }
    if (code === Char.quote || code === Char.doubleQuote || code === Char.ampersand) {
      const quote = matchEnd(STRING_PREFIX, text, start);
      const isString = text[quote] === "'" || this.syntax.doubleQuotedStrings;
      if (quote >= 0 && (isString || code === Char.ampersand))
        return this.quoted(isString ? STRING : QUOTED, start);
    } else if (code === Char.openBrace || code === Char.dollar) {
      const end = templateEnd(text, at);
      if (end >= 0) return this.push(TEMPLATE, start, end);
    }
    const word = internWord(text, start, at, hash);
    if (word.tag === "go" && this.endsBatch(start))
      return this.terminate(BATCH_END, start, goEnd(text, start));
    return this.push(word, start, at);
  }

  private endsBatch(start: number): boolean {
    const previous = this.tokens.at(-1) ?? END;
    if (goEnd(this.text, start) < 0) return false;
    if (previous.flags & TERMINATOR) return true;
    return startsLine(this.text, start) && previous.tag !== "," && previous.tag !== "select";
  }

  private continuesWord(at: number): boolean {
    const { text } = this;
    if (text[at] === "@") return this.syntax.databaseLinks || this.syntax.procedures === "batch";
    if (text[at] === "#") return this.syntax.hash === "name" && text[at + 1] !== ">";
    if (this.delimiter !== "" && text.startsWith(this.delimiter, at)) return false;
    return templateEnd(text, at) < 0 && !(this.syntax.dollarQuotes && text[at + 1] === "$");
  }

  private number(start: number): number {
    const { text } = this;
    let end = start;
    while (isDigit(text.charCodeAt(end))) end++;
    const next = text.charCodeAt(end);
    if (next !== Char.dot && !isLetter(next)) return this.push(NUMBER, start, end);
    const isNamePart = text[start - 1] === "." && this.ends.at(-1) === start;
    if (isNamePart) return isLetter(next) ? this.word(start) : this.push(NUMBER, start, end);
    // In `project-1.sales`, the dot belongs to the name.
    if (
      next === Char.dot &&
      this.syntax.pathNames &&
      text[start - 1] === "-" &&
      /^[a-z_`]/i.test(text.charAt(end + 1))
    ) {
      return this.push(NUMBER, start, end);
    }
    end = matchEnd(NUMBER_TEXT, text, start);
    const isName = this.syntax.digitNames && next !== Char.dot && isWordPart(text.charCodeAt(end));
    return isName ? this.word(start) : this.push(NUMBER, start, end);
  }

  /** Athena hands the definition of an external table to Hive, which has escapes. */
  private quoting(): Syntax {
    const { syntax } = this;
    const isHive = syntax.hiveDefinitions && this.tokens[this.statementStart + 1]?.tag === "external";
    return isHive ? { ...syntax, backslashEscapes: true, doubleQuotedStrings: true } : syntax;
  }

  private quoted(token: Token, start: number): number {
    const opener = this.text.charAt(start);
    const end = this.missing.has(opener) ? -1 : quotedEnd(this.text, start, this.quoting());
    if (end >= 0) return this.push(token, start, end);
    if (++this.repairs > MAX_REPAIRS) this.missing.add(opener);
    const stray = this.repairs > MAX_REPAIRS ? start : this.rewindToStrayQuote(token, start);
    this.push(INVALID, stray, stray + 1);
    this.repairedTo = this.tokens.length;
    return stray + 1;
  }

  /**
   * One stray quote turns every later string inside out, and only the last is seen to be open. The culprit is
   * taken to be the first that runs over a statement's end and stops where a string would begin.
   */
  private rewindToStrayQuote(token: Token, unclosed: number): number {
    const { text, tokens, starts, ends } = this;
    for (let index = this.repairedTo; index < tokens.length; index++) {
      const start = starts[index] ?? 0;
      const end = ends[index] ?? 0;
      if (tokens[index] !== token || text[start] !== text[unclosed]) continue;
      if (!/[;\n]/.test(text.slice(start, end)) || /[\s,;)|:+]/.test(text.charAt(end))) continue;
      for (const column of [tokens, starts, ends, this.closers]) column.length = index;
      for (let before = 0; before < index; before++)
        if ((this.closers[before] ?? 0) >= index) this.closers[before] = 0;
      this.open.length = 0;
      this.statementStart = Math.min(this.statementStart, index);
      return start;
    }
    return unclosed;
  }

  /** Whether the previous token touches `at` and could end a name or an operand. */
  private followsOperand(at: number): boolean {
    const previous = this.tokens.at(-1);
    if (previous === undefined || this.ends.at(-1) !== at) return false;
    return (
      (previous.flags & (NAME | RESERVED)) === NAME ||
      previous.tag === ")" ||
      previous.tag === "]" ||
      previous === VARIABLE
    );
  }

  private other(code: number, at: number): number {
    const end = this.nonSymbol(code, at);
    if (end >= 0) return end;
    const symbol = symbolAt(this.text, at);
    if (symbol === undefined) return isWideSpace(code) ? at + 1 : this.push(INVALID, at, at + 1);
    if (code === Char.semicolon) return this.terminate(symbol, at, at + 1);
    if (code === Char.openParen || code === Char.openBracket || code === Char.openBrace) {
      this.open.push(this.tokens.length);
    } else if (code === Char.closeParen || code === Char.closeBracket || code === Char.closeBrace) {
      const opener = this.open.pop();
      if (opener !== undefined) this.closers[opener] = this.tokens.length;
    }
    return this.push(symbol, at, at + symbol.tag.length);
  }

  /** Reads what starts like a symbol and is not one. Returns -1 if it is one after all. */
  private nonSymbol(code: number, at: number): number {
    const { text, syntax } = this;
    switch (code) {
      case Char.quote:
        return this.quoted(STRING, at);
      case Char.doubleQuote:
        return this.quoted(syntax.doubleQuotedStrings ? STRING : QUOTED, at);
      case Char.backtick:
        return this.quoted(QUOTED, at);
      case Char.openBracket:
        return this.isBracketName(at) ? this.quoted(QUOTED, at) : -1;
      case Char.minus:
        if (text[at + 1] !== "-") return -1;
        return text.startsWith(NOTEBOOK_CELL, at)
          ? this.terminate(BATCH_END, at, lineEnd(text, at, text.length))
          : lineEnd(text, at, text.length);
      case Char.slash:
        return this.slash(at);
      case Char.star:
        if (!this.inExecutableComment || text[at + 1] !== "/") return -1;
        this.inExecutableComment = false;
        return at + 2;
      case Char.dot:
        return isDigit(text.charCodeAt(at + 1)) && !this.followsOperand(at)
          ? this.push(NUMBER, at, matchEnd(NUMBER_TEXT, text, at))
          : -1;
      case Char.hash:
        if (text[at + 1] === "{") return this.pushTo(TEMPLATE, at, templateEnd(text, at));
        if (syntax.hash === "comment") return lineEnd(text, at, text.length);
        return syntax.hash === "name" && /^#?[\p{L}\w]/u.test(text.slice(at + 1, at + 3))
          ? this.word(at)
          : -1;
      case Char.dollar:
        if (syntax.sqlPlusLines && directiveEnd(text, at) >= 0) return directiveEnd(text, at);
        if (syntax.dollarQuotes && matchEnd(DOLLAR_QUOTE, text, at) >= 0) return this.quoted(STRING, at);
        return this.pushTo(TEMPLATE, at, templateEnd(text, at)) >= 0
          ? (this.ends.at(-1) ?? at)
          : this.pushTo(VARIABLE, at, matchEnd(VARIABLE_TEXT, text, at));
      case Char.at:
        return this.pushTo(VARIABLE, at, matchEnd(syntax.stages ? STAGE : VARIABLE_TEXT, text, at));
      case Char.openBrace: {
        const end = silentTagEnd(text, at);
        return end >= 0 ? end : this.pushTo(TEMPLATE, at, templateEnd(text, at));
      }
      case Char.colon:
        return syntax.procedures === "batch" && startsLine(text, at) ? sqlcmdLineEnd(text, at) : -1;
      case Char.backslash:
        return this.backslash(at);
      default:
        return -1;
    }
  }

  private pushTo(token: Token, start: number, end: number): number {
    return end < 0 ? end : this.push(token, start, end);
  }

  private isBracketName(at: number): boolean {
    const { bracketNames } = this.syntax;
    if (bracketNames !== "unlessList") return bracketNames === "always";
    return (
      !this.followsOperand(at) &&
      this.tokens.at(-1)?.tag !== "array" &&
      matchEnd(BRACKET_NAME, this.text, at) >= 0
    );
  }

  private slash(at: number): number {
    const { text, syntax } = this;
    if (text[at + 1] === "*") return this.blockComment(at);
    if (text[at + 1] === "/" && syntax.slashComments && text[at - 1] !== ":")
      return lineEnd(text, at, text.length);
    const mayEnd = syntax.sqlPlusLines || this.tokens.length === this.statementStart;
    const end = mayEnd && startsLine(text, at) ? slashEnd(text, at) : -1;
    return end < 0 ? end : this.terminate(BATCH_END, at, end);
  }

  private blockComment(start: number): number {
    const { text, syntax } = this;
    // The `*` of an unquoted URL, as in `file:///data/*.csv`.
    if (
      syntax.stages &&
      /^(?:put|get)$/.test(this.tokens[this.statementStart]?.tag ?? "") &&
      /\S/.test(text.charAt(start - 1))
    )
      return -1;
    const sqlStart = syntax.executableComments ? matchEnd(EXECUTABLE_COMMENT, text, start) : -1;
    if (sqlStart >= 0 && text[sqlStart] !== "\\") {
      this.inExecutableComment = true;
      return sqlStart;
    }
    const firstClose = this.missing.has("*/") ? -1 : text.indexOf("*/", start + 2);
    if (firstClose < 0) {
      this.missing.add("*/");
      return this.push(INVALID, start, start + 2);
    }
    if (!syntax.nestedComments || this.missing.has("nested")) return firstClose + 2;
    let depth = 1;
    for (let at = start + 2; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === Char.slash && text[at + 1] === "*") depth++;
      else if (code === Char.star && text[at + 1] === "/") depth--;
      else continue;
      at++;
      if (depth === 0) return at + 1;
    }
    this.missing.add("nested");
    return firstClose + 2;
  }

  /** A psql or mysql command. `\copy` is read as COPY, which its line ends. */
  private backslash(at: number): number {
    const { text } = this;
    if (text[at + 1] === "N" && !isWordPart(text.charCodeAt(at + 2))) return this.push(NUMBER, at, at + 2);
    if (!/[a-zA-Z!?.]/.test(text.charAt(at + 1))) return -1;
    const isAlone = this.tokens.length === this.statementStart || startsLine(text, at);
    if (!isAlone && matchEnd(SENDS_QUERY, text, at) < 0) return -1;
    const end = lineEnd(text, at, text.length);
    if (matchEnd(PSQL_COPY, text, at) < 0) return this.terminate(BATCH_END, at, end);
    this.terminate(BATCH_END, at, at);
    this.forcedEnd = end;
    return this.word(at + 1);
  }
}

/** Never throws: what cannot be read becomes an `<invalid>` token. */
export function tokenize(text: string, syntax: Syntax): Tokens {
  const lexer = new Lexer(text, syntax);
  lexer.run();
  return lexer;
}
