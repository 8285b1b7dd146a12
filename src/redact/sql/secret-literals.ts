/**
 * Finds the literals that are secrets by where they stand or by the key before them. It goes by the tokens alone, so it
 * serves as well for SQL that does not parse.
 */
import { lineEnd, matchEnd } from "../../sql/lexer/characters.js";
import { INVALID, NUMBER, QUOTED, STRING, TERMINATOR, VARIABLE, WORD } from "../../sql/lexer/token.js";
import { wordSet } from "../../sql/lexer/words.js";
import { startsAccessStatement } from "./access-statements.js";
import {
  BARE_VARIABLE,
  findAliasAfter,
  findKeyBefore,
  isPlaceholder,
  isSqlSecretKey,
  STARTS_LIKE_SQL,
} from "./keys.js";
import type { Removal } from "./removal.js";
import type { ScriptTokens } from "./script-tokens.js";
import {
  ALGORITHM,
  JOINS_TEXT,
  LOOKS_UP_SECRET,
  SETS_CREDENTIAL,
  type SecretArguments,
  secretArgumentsOf,
} from "./secret-arguments.js";

/** What is inside one pair of brackets, or outside all of them. */
interface Level {
  /** The name before the bracket. */
  readonly owner: string;
  secrets: SecretArguments | undefined;
  position: number;
  /** In a select list, a string after a name is its alias. Anywhere in a query, `key` is a column like any other. */
  clause: "select list" | "query" | undefined;
}

const STARTS_QUERY = wordSet("from where update delete merge when if check");
/** T-SQL needs no semicolon, so any of these ends a statement about access. */
const STARTS_STATEMENT = wordSet(
  "select insert update delete merge exec execute declare begin copy bulk call use",
);
/** In these lists, text in double quotes is a value in any dialect. */
const OPTION_LISTS = wordSet("options with properties tblproperties credentials credential");
const TAKES_PAIRS =
  /^(?:set_config|map|named_struct|\w*_object|object_construct\w*|\w*header|sp_set_session_context|set_context|setvariable)$/;
const JOINS = /^(?:\|\||\+)$/;
const BEFORE_NO_SALT = /^(?:=|<>|!=|when|then|else|like|collate|zone)$/;
const NO_PASSWORD = wordSet("null true false on off default random values password ( <template>");
const BARE_VALUE = /(?:(?!\*\/|\$\$)[^\s;,()'"])+/y;
/** A string that stops just before a secret: the rest is joined to it, or a stray quote has turned it inside out. */
const ENDS_BEFORE_SECRET =
  /(?:password|pwd|secret\w*|token|identified\s+by|credentials|sig)\s*(?:[\s=]\s*['"]*)$/i;

class SecretLiterals {
  readonly found: Removal[] = [];
  #levels: Level[] = [];
  #level: Level = { owner: "", secrets: undefined, position: 0, clause: undefined };
  #isAboutAccess = false;
  #lastSecret: number | undefined;
  /** The variables that are given to a cipher, and the strings that are assigned to each name. */
  readonly #keyVariables = new Set<string>();
  readonly #assigned: [name: string, index: number][] = [];

  constructor(private readonly tokens: ScriptTokens) {}

  find(): void {
    const { tokens } = this;
    for (let index = 0; index < tokens.count; index++) {
      const token = tokens.token(index);
      const { tag, flags } = token;
      if (flags & WORD) this.#readWord(tag, index);
      else if (tag === ",") this.#level.position++;
      else if (tag === "(") this.#open(index);
      else if (tag === ")") this.#level = this.#levels.pop() ?? this.#level;
      else if (token === STRING) this.#readString(index);
      else if (token === NUMBER) this.#readNumber(index);
      else if (token === QUOTED) this.#readQuoted(index);
      else if (token === INVALID) this.#readOpenQuote(index);
      else if (token === VARIABLE && this.#level.secrets === "all") this.#noteKeyVariable(index);
      else if (flags & TERMINATOR) this.#endStatement();
      else if (tag === "=" && this.#isAboutAccess && this.#followsSecretKey(index + 1))
        this.#removeBare(index + 1);
    }
    for (const [name, index] of this.#assigned) if (this.#keyVariables.has(name)) this.#remove(index);
  }

  #endStatement(): void {
    this.#levels = [];
    this.#level = { owner: "", secrets: undefined, position: 0, clause: undefined };
    this.#isAboutAccess = false;
  }

  #open(index: number): void {
    const { tokens } = this;
    const outer = this.#level;
    const before = tokens.token(index - 1);
    const isOptionList = before.tag === "=" && OPTION_LISTS.has(tokens.tag(index - 2));
    const owner = isOptionList ? tokens.tag(index - 2) : before.flags & WORD ? before.tag : "";
    // `CREATE TABLE password (...)` and `INSERT INTO s3 (...)` call nothing.
    const isCall = !/^(?:table|exists|into|view|references)$/.test(tokens.tag(index - 2));
    let secrets = isCall ? secretArgumentsOf(owner, tokens.token(index + 1) === STRING) : undefined;
    if (outer.secrets === "all" && !LOOKS_UP_SECRET.test(owner)) secrets = "all";
    else if (outer.secrets === "salts" && JOINS_TEXT.test(owner)) secrets = "salts";
    this.#levels.push(outer);
    this.#level = { owner, secrets, position: 0, clause: outer.clause && "query" };
  }

  #readWord(tag: string, index: number): void {
    const { tokens } = this;
    const level = this.#level;
    const next = tokens.tag(index + 1);
    if (this.#isAboutAccess && (STARTS_STATEMENT.has(tag) || (tag === "set" && next === VARIABLE.tag)))
      this.#isAboutAccess = false;
    if (tag === "select") [level.clause, level.secrets] = ["select list", undefined];
    else if (STARTS_QUERY.has(tag)) level.clause = tag === "from" && !level.clause ? undefined : "query";
    else if (tag === "create" || tag === "alter") {
      this.#isAboutAccess = startsAccessStatement(tokens, index);
      level.clause = undefined;
    } else if (tag === "set") this.#isAboutAccess ||= startsAccessStatement(tokens, index);
    else if (tag === "identified") this.#isAboutAccess ||= /^(?:by|with|via)$/.test(next);
    else if (this.#isAboutAccess) {
      // Oracle takes a password without quotes, and the old one after REPLACE.
      const isOld = tag === "replace" && tokens.tag(index - 3) === "identified";
      if (isOld || (tag === "by" && tokens.tag(index - 1) === "identified")) this.#removePasswords(index + 1);
    } else if (level.secrets === "all") this.#noteKeyVariable(index);
    else if (next === STRING.tag || next === VARIABLE.tag)
      this.#isAboutAccess = !level.clause && SETS_CREDENTIAL.test(tag);
  }

  #noteKeyVariable(index: number): void {
    this.#keyVariables.add(plainName(this.tokens.content(index)));
  }

  #followsSecretKey(index: number): boolean {
    const { clause } = this.#level;
    const key = findKeyBefore(this.tokens, index);
    if (!key || (key.sign === "" && clause === "select list")) return false;
    if (key.isAssignment) this.#assigned.push([plainName(key.name), index]);
    return isSqlSecretKey(key.name, key.sign === "=>" || (!clause && !key.isAssignment));
  }

  #readString(index: number): void {
    const { tokens } = this;
    const isSecret =
      this.#isAboutAccess ||
      this.#isSecretArgument(index) ||
      this.#followsSecretKey(index) ||
      (this.#level.clause !== undefined && isSqlSecretKey(findAliasAfter(tokens, index), false)) ||
      (this.#lastSecret === index - 2 && JOINS.test(tokens.tag(index - 1))) ||
      // OPENROWSET's `'server';'user';'password'`.
      [1, 3].every((back) => tokens.tag(index - back) === ";" && tokens.token(index - back - 1) === STRING);
    if (isSecret) {
      this.#lastSecret = index;
      this.#remove(index);
    } else this.#readContinuation(index);
  }

  #isSecretArgument(index: number): boolean {
    const { tokens } = this;
    const { owner, secrets, position } = this.#level;
    const before = tokens.tag(index - 1);
    if (position % 2 === 1 && before === "," && tokens.token(index - 2) === STRING && TAKES_PAIRS.test(owner))
      return isSqlSecretKey(tokens.content(index - 2), false);
    if (!secrets) return false;
    const content = tokens.content(index);
    // With a named collection, the other arguments have keys.
    if (typeof secrets === "function")
      return before !== "=" && secrets(position, content, tokens.tag(index + 1) === ")");
    if (ALGORITHM.test(content) || tokens.isName(index)) return false;
    return secrets === "all" || (/[\p{L}\d]/u.test(content) && !BEFORE_NO_SALT.test(before));
  }

  #readContinuation(index: number): void {
    const { tokens } = this;
    const isJoined = JOINS.test(tokens.tag(index + 1)) && tokens.token(index + 2) === STRING;
    const isInsideOut = tokens.touchesPrevious(index + 1) && /\w/.test(tokens.text.charAt(tokens.end(index)));
    if (!(isJoined || isInsideOut) || !ENDS_BEFORE_SECRET.test(tokens.content(index).slice(-64))) return;
    if (isInsideOut) this.#removeUpToQuote(tokens.end(index));
    else if (/^[^\s']+$/.test(tokens.content(index + 2))) this.#remove(index + 2);
  }

  /** A short number is a flag or a length. */
  #readNumber(index: number): void {
    const { tokens } = this;
    if (tokens.end(index) - tokens.start(index) < 5) return;
    const isKey = this.#level.secrets === "all" && /^0x/i.test(tokens.content(index));
    if (isKey || this.#isAboutAccess || this.#followsSecretKey(index)) this.found.push(tokens.removal(index));
  }

  #readQuoted(index: number): void {
    const { tokens } = this;
    const { owner, clause } = this.#level;
    const isProperty =
      OPTION_LISTS.has(owner) ||
      (tokens.token(index - 2) === QUOTED && tokens.content(index - 2).includes("."));
    const mayBeValue =
      this.#isAboutAccess ||
      tokens.tag(index - 3) === "pragma" ||
      (!clause && isProperty && tokens.text[tokens.start(index)] === '"');
    if (mayBeValue && this.#followsSecretKey(index)) this.#remove(index);
  }

  /** A quote that is never closed, as in an excerpt that was cut short. */
  #readOpenQuote(index: number): void {
    const { tokens } = this;
    const isQuote = /['"]/.test(tokens.content(index));
    if (isQuote && (this.#isAboutAccess || this.#level.secrets === "all" || this.#followsSecretKey(index)))
      this.#removeUpToQuote(tokens.end(index));
  }

  #removeUpToQuote(start: number): void {
    const { text } = this.tokens;
    const line = text.slice(start, Math.min(lineEnd(text, start), start + 4096));
    this.found.push({ start, end: start + line.search(/['";]|\s\s|$/), kind: "word" });
  }

  /** Oracle's `GRANT … TO a, b IDENTIFIED BY x, y` has one for each user. MySQL's next user follows a string. */
  #removePasswords(first: number): void {
    const { tokens } = this;
    for (let index = first; ; index++) {
      this.#removeBare(index);
      if (tokens.token(index) === STRING) return;
      // A password without quotes may be several tokens, as `pw#1` is.
      do index++;
      while (index < tokens.count && tokens.touchesPrevious(index) && !/^[,;)]$/.test(tokens.tag(index)));
      if (tokens.tag(index) !== ",") return;
    }
  }

  #removeBare(index: number): void {
    const { tokens } = this;
    const start = tokens.start(index);
    if (tokens.token(index) === QUOTED) this.#remove(index);
    if (tokens.isQuoted(index) || NO_PASSWORD.has(tokens.tag(index))) return;
    const end = matchEnd(BARE_VALUE, tokens.text, start);
    if (end >= 0 && !BARE_VARIABLE.test(tokens.text.slice(start, end)))
      this.found.push({ start, end, kind: "word" });
  }

  /** A variable called `@pass` may hold SQL that is run later. */
  #remove(index: number): void {
    const content = this.tokens.isQuoted(index) ? this.tokens.content(index) : "";
    if (!isPlaceholder(content) && !STARTS_LIKE_SQL.test(content))
      this.found.push(this.tokens.removal(index));
  }
}

function plainName(variable: string): string {
  return variable.replace(/^[@$:]+/, "").toLowerCase();
}

export function findSecretLiterals(tokens: ScriptTokens): Removal[] {
  const literals = new SecretLiterals(tokens);
  literals.find();
  return literals.found;
}
