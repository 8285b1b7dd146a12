import { digestText } from "../../model/knowledge/digest.js";
import type { DialectName } from "../../model/platform.js";
import { redactSql } from "../../redact/sql.js";
import { isGzip } from "../files/decode.js";
import type { SourceFile } from "../files/file.js";
import { hasJinja, variablesSetIn } from "./templates/detect.js";

/** Words near the secrets that people choose themselves, and that can therefore be guessed. */
const NEAR_PASSWORD =
  /pass|pwd|secret|identified|crypt|hmac|salt|login|engine|mysql|postgres|remote|:\/\/|(?:md5|sha\d*|hashbytes|digest)\s*\(/i;
/** A longer file is a dump, and the rows that the store lacks make its hash useless for guessing. */
const LONGEST = 1_000_000;

/**
 * The store holds all of a script but its secrets, so a hash of the file would confirm a guess at one. A hash of what
 * is stored confirms nothing. A template keeps its own hash: the store lacks its text, and a variable that only looks
 * like a secret may name a table.
 */
export function hashWithoutSecrets(file: SourceFile, dialect: DialectName): string {
  if (file.bytes().length > LONGEST || isGzip(file.bytes())) return file.hash();
  const text = file.text();
  if (!NEAR_PASSWORD.test(text)) return file.hash();
  const isTemplate = hasJinja(text) || Object.keys(variablesSetIn(text)).length > 0;
  return isTemplate ? file.hash() : digestText(redactSql(text, dialect));
}
