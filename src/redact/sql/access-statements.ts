/** Statements about who may log in, and with what. They bear no lineage, and any string in one may be a secret. */
import type { DialectName } from "../../model/platform.js";
import { TERMINATOR } from "../../sql/lexer/token.js";
import { wordSet } from "../../sql/lexer/words.js";
import { parse } from "../../sql/parser/index.js";
import type { Removal } from "./removal.js";
import type { ScriptTokens } from "./script-tokens.js";

const QUALIFIERS = wordSet(
  "or replace alter temp temporary persistent public shared database scoped master service symmetric asymmetric " +
    "column encryption application storage api security notification catalog external access managed named",
);
const KINDS = wordSet(
  "user role login group account secret credential key certificate integration connection link collection",
);

export function startsAccessStatement(tokens: ScriptTokens, index: number): boolean {
  const verb = tokens.tag(index);
  if (verb === "set") return tokens.tag(index + 1) === "password" && tokens.tag(index + 2) === "for";
  if (verb !== "create" && verb !== "alter") return false;
  let at = index + 1;
  while (QUALIFIERS.has(tokens.tag(at))) at++;
  // `ALTER COLUMN role` and `CREATE DATABASE account` are about other things.
  const isName =
    /^(?:column|database|catalog)$/.test(tokens.tag(at - 1)) &&
    !/^(?:link|integration)$/.test(tokens.tag(at));
  return KINDS.has(tokens.tag(at)) && !isName;
}

/** Those that stand alone and from which the parser takes nothing. One in a routine or a block only loses its strings. */
export function findAccessStatements(tokens: ScriptTokens, dialect: DialectName): Removal[] {
  const starts: number[] = [];
  for (let index = 0; index < tokens.count; index++)
    if (tokens.token(index - 1).flags & TERMINATOR && startsAccessStatement(tokens, index))
      starts.push(index);
  // The parser reads each arm of a template's `if` by itself, and may end a statement elsewhere than the lexer does.
  if (starts.length === 0 || tokens.text.includes("{%")) return [];
  const parsed = parse(tokens.text, dialect);
  let next = 0;
  return starts.flatMap((first): Removal[] => {
    let last = first;
    while (!(tokens.token(last + 1).flags & TERMINATOR)) last++;
    const [start, end] = [tokens.start(first), tokens.end(last)];
    while ((parsed[next]?.end ?? Infinity) <= start) next++;
    return (parsed[next]?.start ?? Infinity) < end ? [] : [{ start, end, kind: "statement" }];
  });
}
