/**
 * Takes secrets and rows of data out of SQL. All that is left keeps its line and its column, and gives the same
 * lineage. See docs/stored-data.md.
 */
import { digestText } from "../model/knowledge/digest.js";
import type { DialectName } from "../model/platform.js";
import type { Syntax } from "../sql/dialects/syntax.js";
import { SYNTAXES } from "../sql/dialects/syntaxes.js";
import { MAX_SCRIPT_LENGTH } from "../sql/parser/limits.js";
import { findAccessStatements } from "./sql/access-statements.js";
import { findInProse, findRemovals } from "./sql/find-removals.js";
import { applyRemovals, type Numbering } from "./sql/removal.js";
import { cutOutCopiedRows, dropCutOffRows, dropRepeatedRows } from "./sql/repeated-rows.js";
import { ScriptTokens } from "./sql/script-tokens.js";

export type { Numbering };

/** Up to this length, a check compares a script's rows value by value, and so knows which columns have changed. */
const LONGEST_COMPARED_BY_VALUE = 1_000_000;

/** DAX, Power Query's M and Tableau's formulas all put their strings in double quotes. */
const FORMULAS: Syntax = { ...SYNTAXES.ansi, doubleQuotedStrings: true, slashComments: true };

/**
 * For a script or any fragment of one, whether or not it parses. Redacting the result again changes nothing.
 * A check gives a `numbering`, and then no statement is dropped, since it compares what they say.
 */
export function redactSql(text: string, dialect: DialectName = "ansi", numbering?: Numbering): string {
  const syntax = SYNTAXES[dialect];
  const keepsRows = numbering && text.length <= LONGEST_COMPARED_BY_VALUE;
  const short = keepsRows ? text : dropRepeatedRows(text, syntax, numbering !== undefined);
  const whole = keepsRows ? short : dropCutOffRows(short);
  // The analyser refuses it for its length, and its tokens would fill the heap. So only its length is kept.
  if (whole.length > MAX_SCRIPT_LENGTH && cutOutCopiedRows(whole).length > MAX_SCRIPT_LENGTH)
    return (numbering ? `'${digestText(whole)}'` : "").padEnd(whole.length);
  const tokens = new ScriptTokens(whole, syntax);
  const statements = numbering ? [] : findAccessStatements(tokens, dialect);
  return applyRemovals(whole, [...statements, ...findRemovals(tokens)], numbering);
}

/** The part of a script that has to be parsed, for telling how large that is. It may still hold secrets. */
export function codeAmongRows(text: string, dialect: DialectName): string {
  return cutOutCopiedRows(dropCutOffRows(dropRepeatedRows(text, SYNTAXES[dialect], false)));
}

/** For a BI tool's formula, which is shown and never analysed again. */
export function redactFormula(text: string, numbering?: Numbering): string {
  return applyRemovals(text, findRemovals(new ScriptTokens(text, FORMULAS)), numbering);
}

/** For a message or a description, which may quote SQL. */
export function redactProse(text: string): string {
  return applyRemovals(text, findInProse(text, SYNTAXES.ansi));
}
