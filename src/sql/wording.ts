import type { Place } from "../model/lineage.js";
import type { DialectName } from "../model/platform.js";
import { SYNTAXES } from "./dialects/syntaxes.js";
import { tokenize } from "./lexer/lexer.js";
import { TERMINATOR, WORD } from "./lexer/token.js";

/**
 * The tokens of the statement at a place, or of the whole script. Layout, comments and the case of bare
 * words are gone, so SQL that cannot be parsed can still be compared.
 */
export function wordingOf(text: string, dialect: DialectName, at?: Place): string[] {
  const { tokens, starts, ends } = tokenize(text, SYNTAXES[dialect]);
  const linesBefore = text.split("\n", (at?.line ?? 1) - 1);
  const offset = linesBefore.reduce((sum, line) => sum + line.length + 1, (at?.column ?? 1) - 1);
  let words: string[] = [];
  for (const [index, { flags, tag }] of tokens.entries()) {
    const [start = 0, end = 0] = [starts[index], ends[index]];
    if (!(flags & TERMINATOR)) words.push(flags & WORD ? tag : text.slice(start, end));
    else if (at && (start >= offset || index >= tokens.length - 2)) break;
    else if (at) words = [];
  }
  return words;
}
