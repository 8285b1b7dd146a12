import {
  BATCH_VERB,
  CLAUSE,
  NAME,
  POSTFIX,
  Precedence,
  RESERVED,
  SPECIAL,
  type Token,
  WORD,
} from "./token.js";

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.split(" "));
}

const FLAGS = new Map<string, number>();
for (const [flag, words] of [
  [
    RESERVED,
    "select from where having union intersect and or not as on when then else into join with case null",
  ],
  [
    CLAUSE,
    "group order limit offset fetch for except minus window qualify using left right full inner cross outer " +
      "natural lateral set values returning connect start cluster distribute sort pivot unpivot tablesample " +
      "sample resample match_recognize match_condition asof semi anti positional straight_join prewhere settings format " +
      "final array global any all paste option end loop do use force ignore partition output lock model " +
      "is in between like distinct by repeat until exception elsif elseif",
  ],
  [
    SPECIAL,
    "case not null true false exists interval array struct row map default prior connect_by_root binary next " +
      "current_date current_time current_timestamp localtime localtimestamp current_user session_user user uid " +
      "system_user current_role current_schema current_catalog current_path current_datetime current_user_id " +
      "current_aws_account current_namespace utc_date utc_time utc_timestamp sysdate systimestamp dbtimezone " +
      "sessiontimezone timestamp time double character any all some variadic multiset cursor columns range new " +
      "collation with approximate nextval current distinct",
  ],
  [
    BATCH_VERB,
    "select insert update delete merge create alter drop truncate declare set if else while begin end exec " +
      "execute print raiserror return goto break continue open close fetch deallocate commit rollback save use " +
      "grant revoke deny waitfor dbcc backup restore bulk checkpoint kill reconfigure revert shutdown throw " +
      "setuser readtext writetext updatetext",
  ],
  [POSTFIX, "collate at"],
] as const) {
  for (const word of words.split(" ")) FLAGS.set(word, (FLAGS.get(word) ?? 0) | flag);
}

const PRECEDENCES = new Map<string, number>();
for (const [precedence, words] of [
  [Precedence.or, "or xor"],
  [Precedence.and, "and"],
  [
    Precedence.comparison,
    "not is in between like ilike rlike regexp similar glob match isnull notnull overlaps member sounds global " +
      "likec like2 like4 submultiset iregexp",
  ],
  [Precedence.other, "operator multiset"],
  [Precedence.product, "div mod"],
] as const) {
  for (const word of words.split(" ")) PRECEDENCES.set(word, precedence);
}

/** Past this many words, all are forgotten, so that a server's memory stays bounded. */
const MAX_WORDS = 50_000;
const known = new Map<string, Token>();

/** A property key is the engine's one copy of that string: it compares by identity and holds no script alive. */
function internalised(text: string): string {
  const holder: Record<string, 0> = Object.create(null);
  holder[text] = 0;
  return Object.keys(holder)[0] ?? text;
}

export function internWord(written: string): Token {
  return known.get(written) ?? newWord(internalised(written));
}

function newWord(text: string): Token {
  const lower = text.toLowerCase();
  const tag = lower === text ? text : internalised(lower);
  const word = {
    tag,
    text,
    flags: WORD | NAME | (FLAGS.get(tag) ?? 0),
    precedence: PRECEDENCES.get(tag) ?? 0,
  };
  if (known.size >= MAX_WORDS) known.clear();
  known.set(text, word);
  return word;
}
