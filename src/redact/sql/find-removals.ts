/** Looks for secrets and rows in a script, and again in each of its strings and comments, which may hold SQL too. */
import type { Syntax } from "../../sql/dialects/syntax.js";
import { BATCH_END, STRING, TEMPLATE, TERMINATOR } from "../../sql/lexer/token.js";
import { findSecrets } from "../text.js";
import { findClientSecrets, findSecretsInUrls } from "./client-secrets.js";
import { isPlaceholder } from "./keys.js";
import type { Removal } from "./removal.js";
import { findRowValues } from "./row-values.js";
import { ScriptTokens } from "./script-tokens.js";
import { findSecretLiterals } from "./secret-literals.js";

/** A routine's body holds dynamic SQL, which holds a remote query, which holds a connection string, in a comment. */
const MOST_NESTING = 5;
/** Text with no quote and none of these words has no secret that only its tokens would show. */
const MAY_HOLD_LITERAL = /['"$]|identified|password|values|stdin/i;
const HAS_SQL_WORD =
  /(?:^|[\s(;])(?:select|from|where|and|or|on|join|set|when|then|update|begin|return|using|having)\s/i;
const FOREIGN_LANGUAGE = /^(?:js|javascript|python|java|scala|r|plv8|pl(?:python|perl|tcl|r|sh)\w*)$/;
/** What opens or closes a comment or a template's tag. Writing over one would turn a comment into code. */
const COMMENT_MARKS = /--|\/\*|\*\/|\{[%#{]|[%#}]\}|(?<=^[ \t]*)(?:#|\/\/)/gm;
const TOLD_IN_WORDS =
  /\b(?:password|passphrase|secret|token|key) (?:is|was):? +(?=\S*\d|["'])["']?([^\s"']{4,})/dgi;

function shift(removals: readonly Removal[], by: number): Removal[] {
  return removals.map((each) => ({ ...each, start: each.start + by, end: each.end + by }));
}

function findInPlainText(text: string): Removal[] {
  return findSecrets(text).flatMap(({ start, end }): Removal[] => {
    const value = text.slice(start, end);
    // `LIKE '%token=%'` holds no token.
    if (isPlaceholder(value) || !/[\p{L}\d]/u.test(value)) return [];
    // In `'a.token = b.token'`, a piece of dynamic SQL, it is a column.
    const isComparison =
      /^\w+\.\w+$/.test(value) && /\w\.\w+ ?= ?$/.test(text.slice(Math.max(0, start - 99), start));
    return isComparison ? [] : [{ start, end, kind: "text" }];
  });
}

/** For a comment, a message, or code in another language: nothing in it is analysed, so any `key=value` may go. */
export function findInProse(text: string, syntax: Syntax, nesting = 0): Removal[] {
  const bare = text.replace(COMMENT_MARKS, (mark) => " ".repeat(mark.length));
  const found = [...findInPlainText(text), ...findNested(bare, syntax, nesting)];
  for (const { indices } of text.matchAll(TOLD_IN_WORDS))
    found.push({ start: indices?.[1]?.[0] ?? 0, end: indices?.[1]?.[1] ?? 0, kind: "text" });
  return found.flatMap(({ start, end, kind }) => {
    const overlapsMark = bare.slice(start, end) !== text.slice(start, end);
    if (!overlapsMark && kind !== "rows") return { start, end, kind };
    return [...bare.slice(start, end).matchAll(/\S+/g)].map(({ 0: word, index }): Removal => {
      return { start: start + index, end: start + index + word.length, kind: "word" };
    });
  });
}

function findNested(text: string, syntax: Syntax, nesting: number): Removal[] {
  if (nesting >= MOST_NESTING || !MAY_HOLD_LITERAL.test(text)) return findClientSecrets(text);
  return findRemovals(new ScriptTokens(text, syntax), nesting + 1);
}

function isInForeignLanguage(tokens: ScriptTokens, body: number): boolean {
  if (tokens.tag(body - 1) !== "as" && tokens.tag(body - 1) !== "do") return false;
  return [-1, 1].some((step) => {
    for (let at = body; !(tokens.token(at).flags & TERMINATOR) && Math.abs(at - body) < 200; at += step)
      if (tokens.tag(at) === "language") return FOREIGN_LANGUAGE.test(tokens.content(at + 1).toLowerCase());
    return false;
  });
}

/** `format()` fills its placeholders in order, so losing one would give each later one the wrong argument. */
function splitAtPlaceholders(template: string, { start, end, kind }: Removal): Removal[] {
  const parts = template.slice(start, end).matchAll(/(%(?:\d\$)?[%sILdtT])|[^%]+|%/g);
  return [...parts].flatMap(({ 0: part, 1: placeholder, index }) =>
    placeholder ? [] : { start: start + index, end: start + index + part.length, kind },
  );
}

function findInString(tokens: ScriptTokens, index: number, nesting: number): Removal[] {
  const content = tokens.content(index);
  let found: Removal[];
  if (isInForeignLanguage(tokens, index)) found = findInProse(content, tokens.syntax, nesting);
  else {
    // In SQL, `token = t.token` is a comparison, and the name of a column must stay.
    const plain = HAS_SQL_WORD.test(content) && !/^\s*[{[]/.test(content) ? [] : findInPlainText(content);
    found = [...plain, ...findNested(content, tokens.syntax, nesting)];
  }
  if (found.length === 0) return found;
  if (tokens.tag(index - 2) === "format") found = found.flatMap((each) => splitAtPlaceholders(content, each));
  const offsets: number[] = [];
  tokens.content(index, offsets);
  return found.map(({ start, end, kind }) => ({ start: offsets[start] ?? 0, end: offsets[end] ?? 0, kind }));
}

/** The shortest text that can hold a secret, as in `pwd=x`. */
const SHORTEST = 5;

export function findRemovals(tokens: ScriptTokens, nesting = 0): Removal[] {
  const { text, syntax } = tokens;
  const literals = [...findSecretLiterals(tokens), ...findRowValues(tokens)];
  const removed = new Map(literals.map(({ start, end }) => [start, end]));
  const found: Removal[][] = [literals, findClientSecrets(text)];
  const mayHaveUrl = text.includes("://");
  let codeStart = 0;
  const addProse = (start: number, end: number): void => {
    const prose = text.slice(start, end);
    if (/\S/.test(prose)) found.push(shift(findInProse(prose, syntax, nesting), start));
  };
  for (let index = 0; index < tokens.count; index++) {
    const token = tokens.token(index);
    const [previousEnd, start, end] = [tokens.end(index - 1), tokens.start(index), tokens.end(index)];
    // Between two tokens lie comments, a client's commands, and the rows of a COPY, which are removed whole.
    const between = removed.get(previousEnd) ?? removed.get(tokens.end(index - 2)) ?? previousEnd;
    if (start - previousEnd >= SHORTEST) addProse(Math.max(previousEnd, Math.min(between, start)), start);
    if (mayHaveUrl && (token === STRING || index === tokens.count - 1)) {
      found.push(shift(findSecretsInUrls(text.slice(codeStart, start)), codeStart));
      codeStart = end;
    }
    if (end - start < SHORTEST) continue;
    if (token === STRING && !removed.has(tokens.removal(index).start))
      found.push(findInString(tokens, index, nesting));
    else if (token === BATCH_END || token === TEMPLATE)
      found.push(shift(findInPlainText(text.slice(start, end)), start));
  }
  return found.flat();
}
