/** The key that a value in SQL belongs to, and whether that key is a secret's. */
import { NAME, RESERVED, STRING, VARIABLE } from "../../sql/lexer/token.js";
import { wordSet } from "../../sql/lexer/words.js";
import { isSecretKey, SECRET_KEY_HINT } from "../secret-keys.js";
import type { ScriptTokens } from "./script-tokens.js";

const SIGNS = wordSet("= == => := : <> != like default");
const CONVERSION =
  /^(?:cast|cast_to_raw|to_binary|to_utf8|unhex|hextoraw|from_hex|from_base64|decode|concat)$/;
const TEXT_TYPE = /^(?:n?(?:var)?char(?:2|acter)?|text|string|sysname|raw|bytea|(?:var)?binary|bytes)$/;

/** Secrets of SQL's own, which settings and variables elsewhere do not have. */
const SQL_KEY =
  /(?:^|[_.@$])(?:(?:aws_|s3_)?key_id|key_source|identity_value|(?:enc|crypt|cipher|hash|hmac|pgp|pii)_?key|encrypted_value|asbinary|pw)$/i;
/** Ordinary names for a column, but secrets as options: SQLCipher's `PRAGMA key`, `decrypt(src => x, key => 'k')`. */
const OPTION_KEY = /^(?:(?:hex|text)?(?:re)?key|iv|k|app\.key)$/i;

export function isSqlSecretKey(name: string, isOption: boolean): boolean {
  return (
    (SECRET_KEY_HINT.test(name) && isSecretKey(name)) ||
    SQL_KEY.test(name) ||
    (isOption && OPTION_KEY.test(name))
  );
}

export const STARTS_LIKE_SQL =
  /^[\s(]*(?:(?:select|with|insert|update|delete|merge|create|alter|drop|truncate|copy)\s[\s\S]{0,2000}?\b(?:from|into|set|table|view|as)\s|(?:begin|declare)\s[\s\S]*;)/i;

/** Something that is filled in later. `format()` counts its placeholders, so none may go. */
export function isPlaceholder(content: string): boolean {
  return /^(?:%(?:\d\$)?[sIL]|\$\{[\w.:]+\}|\$\(\w+\)|\{\{ ?[\w.]+ ?\}\}|\?)$/.test(content);
}

/** A variable of a client or of a routine, where a value may stand without quotes. */
export const BARE_VARIABLE = /^(?:[@:$%]|&&?)\w+\.?$/;

export interface Key {
  /** With its dots, as in `fs.s3a.secret.key`. */
  readonly name: string;
  /** What stands between it and the value. Empty for `PASSWORD 'x'`. */
  readonly sign: string;
  /** It is a variable that is given this value. */
  readonly isAssignment: boolean;
}

/** From the last token of a declaration's type, such as `CONSTANT VARCHAR(20) NOT NULL`, to the name before it. */
function skipType(tokens: ScriptTokens, last: number): number {
  let at = last;
  if (tokens.tag(at) === "null" && tokens.tag(at - 1) === "not") at -= 2;
  if (tokens.tag(at) === ")") at -= tokens.tag(at - 2) === "(" ? 3 : 4;
  if (tokens.tag(at) === "varying") at--;
  if (!TEXT_TYPE.test(tokens.tag(at))) return last;
  return /^(?:constant|as|in)$/.test(tokens.tag(at - 1)) ? at - 2 : at - 1;
}

/** From a literal to the start of the conversion around it, such as `utl_raw.cast_to_raw(`. */
function skipConversion(tokens: ScriptTokens, literal: number): number {
  if (tokens.tag(literal - 1) !== "(" || !CONVERSION.test(tokens.tag(literal - 2))) return literal;
  return tokens.tag(literal - 3) === "." ? literal - 4 : literal - 2;
}

/** The alias of a literal in a select list, after any cast. */
export function findAliasAfter(tokens: ScriptTokens, literal: number): string {
  let at = literal + 1;
  if (tokens.tag(at) === "::") at += 2;
  else if (tokens.tag(literal - 1) === "(" && CONVERSION.test(tokens.tag(literal - 2)))
    at = tokens.closer(literal - 1) + 1;
  if (tokens.tag(at) === "as") at++;
  return tokens.token(at).flags & NAME ? tokens.content(at) : "";
}

export function findKeyBefore(tokens: ScriptTokens, literal: number): Key | undefined {
  const value = skipConversion(tokens, literal);
  const before = tokens.tag(value - 1);
  const sign = SIGNS.has(before) || before === "to" ? before : "";
  const typeEnd = sign === "" ? value - 1 : value - 2;
  const last = sign === "" ? typeEnd : skipType(tokens, typeEnd);
  const token = tokens.token(last);
  if ((token.flags & (NAME | RESERVED)) !== NAME && token !== STRING && token !== VARIABLE) return undefined;
  let first = last;
  while (/^[.-]$/.test(tokens.tag(first - 1)) && tokens.touchesPrevious(first) && last - first < 32)
    first -= 2;
  const lead = tokens.tag(first - 1);
  const isSet = /^(?:set|session|local|let|declare|variable|var)$/.test(lead);
  // In `COPY secret TO 'file'` and `EXEC get_token 'orders'`, the name is a table's or a procedure's.
  if (sign === "to" ? !isSet : sign === "" && /^(?:exec|execute)$/.test(lead)) return undefined;
  const name = tokens.text.slice(tokens.start(first), tokens.start(last)) + tokens.content(last);
  const isAssignment = sign === ":=" || last !== typeEnd || token === VARIABLE || (isSet && first === last);
  return { name, sign, isAssignment };
}
