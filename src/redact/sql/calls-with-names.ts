import { matchEnd } from "../../sql/lexer/characters.js";

/** Their literals name a sequence or a table, or are SQL. */
const TAKES_NAME = /^(?:nextval|currval|identifier|dblink\w*|query_to_xml\w*)$/;
/** With these, dumps and seeds build a value from a literal. */
const BUILDS_VALUE =
  /^(?:|values?|(?:try_|safe_)?(?:cast|convert|to_?\w+|parse_\w+)|(?:st|from|str|jsonb?|array|uuid|xml|object|map|date|time)\w*|named_struct|row|tuple|unhex|hextoraw|unistr|replace|concat\w*|md5|sha\d*|crypt|lower|upper|trim|coalesce|nullif|decode|encode|n?(?:var)?char|text)$/;
const NAME = String.raw`N?'(?:[a-z_][a-z\d_$.]*|[A-Z_][A-Z\d_$.]*)'`;
const ONLY_NAMES = new RegExp(
  String.raw`\(\s*${NAME}(?:\s*,\s*(?:${NAME}|\d+|true|false|null)){0,8}\s*\)`,
  "y",
);

/**
 * Whether a call inside a row, whose bracket opens at `bracket`, may bear lineage. In `values (refresh('orders'))` the
 * argument is no data: a function of the project may build SQL from it.
 */
export function isCallWithNames(name: string, text: string, bracket: number): boolean {
  return TAKES_NAME.test(name) || (matchEnd(ONLY_NAMES, text, bracket) >= 0 && !BUILDS_VALUE.test(name));
}
