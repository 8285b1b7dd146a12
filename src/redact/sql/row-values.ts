/** Finds the values of the rows that a script writes: those of INSERT, of MERGE from a list, and of COPY from stdin. */
import { lineEnd } from "../../sql/lexer/characters.js";
import { copyDataEnd } from "../../sql/lexer/client-lines.js";
import { BATCH_VERB, INVALID, NUMBER, QUOTED, STRING, TERMINATOR } from "../../sql/lexer/token.js";
import { wordSet } from "../../sql/lexer/words.js";
import { isCallWithNames } from "./calls-with-names.js";
import type { Removal } from "./removal.js";
import type { ScriptTokens } from "./script-tokens.js";

/** How the current statement gets its rows. `create` is CREATE TABLE, and `stdin` a COPY that its rows follow. */
type Write = "insert" | "merge" | "create" | "stdin" | undefined;

const INSERTS = wordSet("insert replace upsert");
/** After these, a verb names a privilege or the event of a trigger. */
const BEFORE_EVENT = wordSet("or on , after before for of grant");
const ENDS_LIST = wordSet("select set values from union where on returning )");

class RowValues {
  readonly found: Removal[] = [];
  #write: Write;

  constructor(private readonly tokens: ScriptTokens) {}

  find(): void {
    const { tokens } = this;
    let first = 0;
    for (let index = 0; index < tokens.count; index++) {
      const started = this.#writeStartedAt(index, first);
      if (started) this.#write = started;
      else if (tokens.token(index).flags & TERMINATOR) {
        if (this.#write === "stdin") this.#readCopiedRows(index);
        this.#write = undefined;
        first = index + 1;
      } else if (this.#write) this.#readClause(index);
    }
  }

  #writeStartedAt(index: number, first: number): Write {
    const { tokens } = this;
    const tag = tokens.tag(index);
    if (tag === "merge" || INSERTS.has(tag)) {
      const isVerb = tokens.tag(index + 1) !== "(" && !BEFORE_EVENT.has(tokens.tag(index - 1));
      const isBranchOfMerge = this.#write === "merge" && tokens.tag(index - 1) === "then";
      return isVerb && !isBranchOfMerge ? (tag === "merge" ? tag : "insert") : undefined;
    }
    if (tag === "stdin" && tokens.tag(first) === "copy") return tag;
    if (tag === "table" && !this.#write && tokens.tag(first) === "create") return "create";
    // In `WITH new AS (VALUES ...) INSERT`, the rows come before the verb.
    const isCte = tag === "values" && tokens.tag(first) === "with" && tokens.tag(index - 1) === "(";
    if (isCte && !this.#write && tokens.tag(tokens.closer(index - 1) + 1) === "insert")
      this.#write = "insert";
    return undefined;
  }

  #readClause(index: number): void {
    const { tokens } = this;
    const tag = tokens.tag(index);
    const isInsert = this.#write === "insert";
    if (tag === "values" || (tag === "value" && !/^(?:\.|,|select)$/.test(tokens.tag(index - 1))))
      this.#readValues(index);
    else if (tag === "select") this.#readSelect(index);
    else if (this.#write !== "merge" && this.#startsBatchStatement(index)) this.#write = undefined;
    else if (isInsert && tag === "set" && tokens.tag(index - 1) !== "update") this.#maskList(index + 1);
    else if (isInsert && tag === "format" && tokens.syntax.formatClause) this.#readFormattedRows(index);
  }

  /** T-SQL needs no semicolon. */
  #startsBatchStatement(index: number): boolean {
    const { tag, flags } = this.tokens.token(index);
    return (
      this.tokens.syntax.procedures === "batch" &&
      (flags & BATCH_VERB) !== 0 &&
      tag !== "else" &&
      tag !== "end"
    );
  }

  #readValues(index: number): void {
    const { tokens } = this;
    const before = tokens.tag(index - 1);
    const isSource = /^(?:from|using|as)$/.test(before === "(" ? tokens.tag(index - 2) : before);
    // A list that a query joins to is part of its logic, as is what a MERGE inserts.
    if (!isSource && (before === "(" || before === "=" || this.#write !== "insert")) return;
    for (let at = index + 1; ; at++) {
      if (tokens.tag(at) === "row") at++;
      // A row that is cut off has no closing bracket. Spark and Trino take a lone value without brackets as a row.
      if (tokens.tag(at) === "(" && tokens.closer(at) === 0) this.#maskList(at + 1);
      if (tokens.closer(at) === 0 && tokens.token(at) !== STRING && tokens.token(at) !== NUMBER) return;
      const last = Math.max(at, tokens.closer(at));
      this.#mask(at, last);
      at = tokens.tag(last + 1) === "," ? last + 1 : last;
    }
  }

  /** `INSERT INTO t SELECT 1, 'a' UNION ALL SELECT 2, 'b'`. A subquery's constants are part of the logic. */
  #readSelect(index: number): void {
    const { tokens } = this;
    if (
      this.#write === "create" ||
      (tokens.tag(index - 1) === "(" && !/^(?:from|using)$/.test(tokens.tag(index - 2)))
    )
      return;
    const end = this.#listEnd(index + 1);
    if (tokens.tag(end) !== "from" || tokens.tag(end + 1) === "dual") this.#mask(index + 1, end - 1);
  }

  #listEnd(from: number): number {
    const { tokens } = this;
    for (let at = from; ; at = Math.max(at, tokens.closer(at)) + 1) {
      const { tag, flags } = tokens.token(at);
      const isComparison = tag === "from" && tokens.tag(at - 1) === "distinct";
      if (flags & TERMINATOR || this.#startsBatchStatement(at) || (ENDS_LIST.has(tag) && !isComparison))
        return at;
    }
  }

  #maskList(from: number): void {
    this.#mask(from, this.#listEnd(from) - 1);
  }

  #mask(first: number, last: number): void {
    const { tokens } = this;
    const { text } = tokens;
    for (let at = first; at <= last; at++) {
      const token = tokens.token(at);
      const opener = text[tokens.start(at)];
      // MySQL's and SQLite's strings in double quotes are names in other dialects, but no name looks like an address.
      const isText =
        token === STRING
          ? !tokens.isName(at)
          : token === QUOTED && /^"[^"]+@/.test(text.slice(tokens.start(at), tokens.end(at)));
      // In `:1`, `?1` and `%1$s`, the number is a parameter's.
      const isNumber =
        token === NUMBER && !(tokens.touchesPrevious(at) && /^[:?%&]$/.test(tokens.tag(at - 1)));
      if (isText || isNumber) this.found.push(tokens.removal(at));
      else if (token === INVALID && opener === "'") {
        this.found.push({ start: tokens.end(at), end: lineEnd(text, tokens.end(at)), kind: "word" });
      } else if (
        opener === "(" &&
        ((isCallWithNames(tokens.token(at - 1).text.toLowerCase(), text, tokens.start(at)) && at > first) ||
          /^(?:select|with)$/.test(tokens.tag(at + 1)))
      )
        at = Math.max(at, tokens.closer(at));
    }
  }

  /** The lexer passes over these rows, so they lie between two tokens. */
  #readCopiedRows(terminator: number): void {
    const { tokens } = this;
    const { text } = tokens;
    const from = tokens.end(terminator);
    const end = copyDataEnd(text, from);
    if (end < 0 || end > tokens.start(terminator + 1)) return;
    // psql's `\copy` has no semicolon, and ends where its first row starts.
    const start = tokens.start(terminator) === from ? tokens.end(terminator - 1) : from;
    this.found.push({ start, end: text.lastIndexOf("\\.", end), kind: "rows" });
  }

  /** ClickHouse's `INSERT INTO t FORMAT CSV`, which the rows follow. */
  #readFormattedRows(index: number): void {
    const { tokens } = this;
    const isFormat = /^(?:csv|tsv|tabseparated|json|tskv|customseparated|lineasstring)/.test(
      tokens.tag(index + 1),
    );
    if (!isFormat) return;
    let end = index + 2;
    while (!(tokens.token(end).flags & TERMINATOR) && !/^(?:select|insert|create)$/.test(tokens.tag(end)))
      end++;
    this.found.push({ start: tokens.end(index + 1), end: tokens.start(end), kind: "rows" });
  }
}

export function findRowValues(tokens: ScriptTokens): Removal[] {
  const values = new RowValues(tokens);
  values.find();
  return values.found;
}
