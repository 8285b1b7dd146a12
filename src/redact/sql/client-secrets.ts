/**
 * Secrets in what a client or a shell reads, and in addresses without quotes. The lexer makes little of these, and none
 * can be mistaken for SQL, so they are sought in the text itself.
 */
import { findSecrets } from "../text.js";
import { BARE_VARIABLE, isPlaceholder, isSqlSecretKey } from "./keys.js";
import type { Removal } from "./removal.js";

/** It stops before the end of a comment or of a routine's body, and before a quote with its escape. */
const BARE = String.raw`(?:(?!\*/|\$\$|\\['"])[^\s;'"])+`;
const VALUE = String.raw`(?:'(?<single>[^'\n]*)'|"(?<double>[^"\n]*)"|(?<bare>${BARE}))`;
const LINE_START = String.raw`^[ \t]*(?:(?:--|#|rem\b)[ \t]*)?`;

/** Where there is a `key`, only one that names a secret counts. */
const PATTERNS: readonly RegExp[] = [
  // Variables of psql, sqlcmd, SQL*Plus and SnowSQL.
  String.raw`${LINE_START}(?:\\set(?:env)?|:setvar|!?def(?:ine)?)[ \t]+(?<key>\w+)[ \t=]+${VALUE}`,
  // Hive and Spark take a setting's value without quotes.
  String.raw`\bset[ \t]+(?<key>(?:(?:fs|dfs|spark|hive|javax|mapred|mapreduce|hadoop)\.|hive(?:var|conf):)[\w.-]+)[ \t]*=[ \t]*(?<bare>${BARE})`,
  // Logins of SQL*Plus, BTEQ and Beeline.
  String.raw`(?:${LINE_START}conn(?:ect)?|\b(?:sqlplus|sqlldr|expdp|impdp)(?: -\w+)?)[ \t]+[\w$#&]+/(?:"(?<double>[^"\n]*)"|(?<bare>(?:(?!@)${BARE.slice(0, -1)})+))`,
  String.raw`^[ \t]*\.logon[ \t]+[^,\n]+,[ \t]*${VALUE}`,
  String.raw`^[ \t]*!connect[ \t]+\S+[ \t]+\S+[ \t]+${VALUE}`,
  String.raw`(?::connect|\b(?:sqlcmd|osql|bcp))\b[^\n]{0,999}?[ \t]-P[ \t]*(?:"(?<double>[^"\n]*)"|(?<bare>${BARE}))`,
  String.raw`\b(?:PGPASSWORD|MYSQL_PWD|SQLCMDPASSWORD|AWS_SECRET_ACCESS_KEY(?==\w))=(?<bare>${BARE})`,
  // A connection string in pieces, among the pieces of dynamic SQL.
  String.raw`(?:;|\b(?:host|dbname|user|port)=[^\s,]{1,256} +)(?:pwd|password)=(?<bare>${BARE})`,
].map((source) => new RegExp(source, "dgim"));

const HINT =
  /pass|pwd|secret|token|credential|key\b[^\n]{0,200}=|salt|conn|logon|sql(?:cmd|plus|ldr)|osql|bcp|..pdp|\\set|:setvar|def/i;
const URL = /:\/\/(?:(?!\*\/|\$\$|\\['"])[^\s'"`(),]){1,4096}/g;

export function findClientSecrets(text: string): Removal[] {
  const found: Removal[] = [];
  for (const pattern of HINT.test(text) ? PATTERNS : []) {
    for (const { groups = {}, indices } of text.matchAll(pattern)) {
      const { single, double, bare } = indices?.groups ?? {};
      const [start = 0, end = 0] = single ?? double ?? bare ?? [];
      const isSecret = groups.key === undefined || isSqlSecretKey(groups.key, false);
      const value = text.slice(start, end);
      if (isSecret && !isPlaceholder(value) && !(bare && BARE_VARIABLE.test(value)))
        found.push({ start, end, kind: bare ? "word" : "text" });
    }
  }
  return found;
}

/** For the text between strings, where an address may stand with no quotes or as a quoted name. */
export function findSecretsInUrls(code: string): Removal[] {
  return [...code.matchAll(URL)].flatMap(({ 0: rest, index }) => {
    const scheme = /\w*$/.exec(code.slice(Math.max(0, index - 32), index))?.[0] ?? "";
    const from = index - scheme.length;
    return findSecrets(scheme + rest).map(
      ({ start, end }): Removal => ({ start: from + start, end: from + end, kind: "text" }),
    );
  });
}
