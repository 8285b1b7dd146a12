import { REDACTED, redactText } from "./text.js";

/** Where databases and their drivers quote a row's values in an error. The first group is what stays. */
const QUOTED_ROWS: readonly RegExp[] = [
  /(\bKey \([^\n]{1,256}?\)=\(|\bFailing row contains \(|\bduplicate key value is \(|\bRow Values: \[)[^\n]*/g,
  /(\[parameters: |\bCOPY [\w."]{1,256}, line \d+(?:, column [\w"]{1,128})?: |\bMalformed records? [^\n:]{0,64}: )[^\n]*/g,
  /(\b(?:Duplicate entry|value:?|for input string:|for (?:type|enum) [\w ]{1,40}:|convert string(?: to \w+:)?|with base 10:|Timestamp|Date|Time) )(?:'[^\n]*?'(?!\w)|"[^\n]*?"(?!\w))/gi,
  /(\bBad \w{1,16} value: )[^\n]*/g,
];

/** From here on, a message quotes the statement that failed. */
const STATEMENT =
  /\bLINE \d+: |\[SQL: |== SQL|\bselect\b[^;]{1,500}?\bfrom\b|\b(?:insert (?:into|overwrite)|delete from|merge into|update \S{1,256} set|copy (?:into )?\S{1,256} (?:\(|from|to)|(?:create|alter) (?:or replace )?(?:\w+ ){0,2}(?:table|view|user|role|login|stage|secret|server|credential|key|function))/i;

/** A quote after a word is an apostrophe, but one letter may be a prefix, as in `N'…'`. Text may be cut off inside. */
const STRING_LITERAL = /(?<!\w\w)'(?:[^'\\]|\\[\s\S]|'')*(?:'|\\?$)/g;
const PASSWORD_WORD = /(\bidentified (?:with \w+ )?by )(?:"[^"\n]*"|[^\s';]+)/gi;

/** A Python traceback shows the line of code under each frame. */
const LINE_OF_CODE = /(^ +File "[^\n]*\n)( +(?!File ")[^\n]*)/gm;

/** For a piece of SQL that may be cut off, or mixed with prose, so that no lexer can be trusted with it. */
export function redactLiterals(text: string): string {
  return redactText(text).replace(STRING_LITERAL, "'?'").replace(PASSWORD_WORD, `$1${REDACTED}`);
}

/**
 * An error's message or stack trace, without its secrets, the rows that it quotes, and the literals of the SQL and
 * code in it. The names of tables and columns stay, since they tell why a run failed.
 */
export function redactMessage(message: string): string {
  let text = redactText(message);
  for (const pattern of QUOTED_ROWS) text = text.replace(pattern, `$1${REDACTED}`);
  text = text.replace(
    LINE_OF_CODE,
    (_, frame: string, code: string) => frame + code.replace(/(["']).*\1/, "$1?$1"),
  );
  const start = text.search(STATEMENT);
  return start < 0 ? text : text.slice(0, start) + redactLiterals(text.slice(start));
}

/** `JSON.parse` quotes the text around the fault. */
export function redactJsonError(message: string): string {
  return message.replace(/(?:, )?(?:\.\.\.)?".*"(?:\.\.\.)? is not valid JSON/s, "");
}
