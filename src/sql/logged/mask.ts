import { type DialectName, PLATFORMS } from "../../model/platform.js";
import type { Syntax } from "../dialects/syntax.js";
import { SYNTAXES } from "../dialects/syntaxes.js";
import { tokenize, tokenizeEitherWay } from "../lexer/lexer.js";
import { unquote } from "../lexer/quotes.js";
import { END, INVALID, NUMBER, RESERVED, STRING, TEMPLATE, VARIABLE, WORD } from "../lexer/token.js";
import { type Role, rolesOf } from "./roles.js";

/** What stands for each value. Both parse wherever the real one did. */
const [SOME_TEXT, SOME_NUMBER] = ["'?'", "9"];
const MOST_NESTING = 4;
const PLAIN_NAME = /^[\w$#"`.,[\] -]{1,200}$/;
const LOCATION = /^(?:[a-z][a-z\d+]*:\/|@|\.{0,2}\/|[a-z]:\\|[\w./*=-]+$)/i;
/** Strict enough that prose which starts with "Select" or "Update" stays out. */
const STARTS_LIKE_SQL =
  /^[\s(]*(?:(?:select|with|insert|update|delete|merge|create|alter|drop|truncate|copy)\b[\s\S]*?(?:\b(?:from|into|set|table|view)\b|[($])|begin\b|declare\b|call\s+[\w.]+\s*\(|--|\/\*|<<|#\w)/i;
const FOREIGN_LANGUAGE = /\blanguage\s+'?(?!sql\b|plpgsql\b)[a-z]/i;
const VALUE = String.raw`-?(?:'\?'|9|null|true|false)`;
const VALUE_LIST = new RegExp(String.raw`(\bin\s?\(\s?${VALUE})(?:\s?,\s?${VALUE})+(?=\s?\))`, "gi");
const ROWS =
  /\bvalues\s?(?:\((?:[^()]|\([^()]{0,200}\)){1,4000}\)\s?,\s?)+\((?:[^()]|\([^()]{0,200}\)){1,4000}\)/gi;

export interface Masked {
  /** Without its values and comments. */
  readonly text: string;
  /** The ranges of the original whose content makes no difference to `text`, in order. */
  readonly ignored: readonly (readonly [start: number, end: number])[];
  /** It stops inside a quote or a comment. */
  readonly isOpen: boolean;
}

/** Takes out all that could be data. What stays in quotes is the name of a file, a table or a field, or SQL. */
export function mask(text: string, dialect: DialectName, nesting = 0): Masked {
  const [list, syntax] = tokenizeEitherWay(text, SYNTAXES[dialect]);
  const { tokens, starts, ends } = list;
  const roles = rolesOf(text, list, syntax);
  const numbersParameters =
    nesting === 0 &&
    syntax.procedures === "plpgsql" &&
    !/^\s*(create|prepare)\s+(or\s+replace\s+)?(function|procedure)/i.test(text);
  const pieces: string[] = [];
  const ignored: [number, number][] = [];
  let [copiedTo, isOpen] = [0, false];
  for (const [index, token] of tokens.entries()) {
    const [start = 0, end = 0] = [starts[index], ends[index]];
    if (start > copiedTo) {
      const between = text.slice(copiedTo, start);
      pieces.push(between.includes("\n") ? "\n" : " ");
      if (between.trim() !== "") ignored.push([copiedTo, start]);
    }
    const written = text.slice(start, end);
    isOpen = token === INVALID && /^(['"`$[]|\/\*)/.test(written);
    if (isOpen || token === END) break;
    copiedTo = end;
    const role = roles.get(index);
    if (token === STRING) {
      const content = role && keptContent(unquote(text, start, end, syntax), role, text, dialect, nesting);
      pieces.push(content ? quoted(content, role, syntax) : SOME_TEXT);
    } else if (token === NUMBER) {
      pieces.push(role === "path" || (role && written.length <= 5) ? written : SOME_NUMBER);
    } else if (token === VARIABLE && numbersParameters && /^\$\d+$/.test(written)) pieces.push(SOME_TEXT);
    else if (token === TEMPLATE) pieces.push(written.replace(/(['"]).*\1/s, SOME_TEXT));
    else pieces.push(written);
    if ((token === STRING || token === NUMBER) && !role) ignored.push([start, end]);
  }
  const masked = pieces.join("").trim().replace(VALUE_LIST, "$1").replace(ROWS, withDistinctRows);
  return { text: masked, ignored, isOpen };
}

function keptContent(
  content: string,
  role: Role,
  statement: string,
  dialect: DialectName,
  nesting: number,
): string | undefined {
  if (role === "name") return PLAIN_NAME.test(content) ? content : undefined;
  if (role === "location") {
    // A signed address holds its secret after the path, and another kind before the host.
    return LOCATION.test(content)
      ? content.replace(/\?.*/s, "").replace(/\/\/[^/@]*:[^/@]*@/, "//")
      : undefined;
  }
  const isSql =
    nesting < MOST_NESTING &&
    (role === "body" || STARTS_LIKE_SQL.test(content)) &&
    !FOREIGN_LANGUAGE.test(statement);
  return isSql ? ` ${mask(content, dialect, nesting + 1).text} ` : undefined;
}

function quoted(content: string, role: Role | undefined, syntax: Syntax): string {
  if ((role === "sql" || role === "body") && syntax.dollarQuotes && !content.includes("$$"))
    return `$$${content}$$`;
  const escaped = syntax.backslashEscapes ? content.replace(/[\\']/g, "\\$&") : content.replaceAll("'", "''");
  return `'${escaped}'`;
}

/** Rows of values differ in lineage only where they hold more than values. */
function withDistinctRows(rows: string): string {
  const found = rows.match(/\((?:[^()]|\([^()]*\))*\)/g) ?? [];
  const isPlain = new RegExp(String.raw`^\((?:\s?${VALUE}\s?,?)+\)$`, "i");
  const kept = found.filter((row, index) => index === 0 || !isPlain.test(row));
  return `${rows.slice(0, "values".length)} ${[...new Set(kept)].join(", ")}`;
}

/** Equal for masked texts that differ only in layout, in the case of words and in the kinds of their values. */
export function wordsOfMasked(text: string, dialect: DialectName): string[] {
  const { tokens, starts, ends } = tokenize(text, SYNTAXES[dialect]);
  const keepsCase = PLATFORMS[dialect].tableCase === "exact";
  const words: string[] = [];
  const roles = rolesOf(text, { tokens, starts, ends, closers: [], hasOpenQuote: false }, SYNTAXES[dialect]);
  for (const [index, { flags, tag }] of tokens.entries()) {
    const written = text.slice(starts[index], ends[index]);
    const isValue =
      written === SOME_TEXT ||
      (tag === NUMBER.tag && !roles.has(index)) ||
      (/^(true|false|null)$/.test(tag) && /^[=,(]$/.test(words.at(-1) ?? ""));
    if (isValue && words.at(-1) === "-" && /^[=<>,(]+$/.test(words.at(-2) ?? "")) words.pop();
    if (isValue) words.push("?");
    else words.push(flags & RESERVED || (flags & WORD && !keepsCase) ? tag : written);
  }
  return words;
}
