import type { QualifiedName } from "../model/dataset.js";
import { namespaceKey } from "../model/knowledge/names.js";
import { redactText, TOKEN_HINT } from "./text.js";

/** Other names are left alone, so that a report called `Login token: daily` keeps its name. */
const MAY_HOLD_SECRET = new RegExp(`[@=]|hook|${TOKEN_HINT.source}`);

/** Elsewhere, what precedes the `@` may be part of the address, as the container is in `abfss://raw@shop…`. */
const LOGIN_SCHEMES =
  "s?ftps?|postgres(?:ql)?|mysql|mariadb|redshift|mssql|sqlserver|oracle|snowflake|trino|presto|clickhouse|mongodb";
const USER_ALONE = new RegExp(`^((?:jdbc:)?(?:${LOGIN_SCHEMES})(?:\\+\\w+)?://)[^\\s/;?#=]*@`, "i");
const REDACTED_LOGIN = /(:\/\/|^|(?<=oracle:(?:thin|oci8?):))(?:[^\s/:;?#]{0,256}[:/])?\*\*\*@/gi;

/** Each parameter with the separator before it. A value in braces or quotes may hold a separator. */
const PARAMETER = /(^|[?&;, ]{1,8}|[:/](?=\w+=))([\w.-][\w. -]{0,199}?) ?= ?(\{[^}]{0,256}\}|[^&;, ]*)/g;
const REDACTED_VALUE = /^["'{]?\*\*\*["'}]?$/;

/**
 * These come with a secret and change with it: who logs in, and the terms of a signed URL of Azure, S3, Google Cloud
 * Storage or CloudFront.
 */
const COMPANION =
  /^(?:user(?: ?name| ?id)?|uid|s(?:v|s|rt|p|e|t|pr|r|i|ip|dd|es|k(?:oid|tid|t|e|s|v))|x-(?:amz|goog)-[\w-]+|expires|googleaccessid|awsaccesskeyid|key-pair-id|policy)$/i;

function dropSecretParameters(name: string): string {
  const parameters = [...name.matchAll(PARAMETER)];
  if (!parameters.some(([, , , value = ""]) => REDACTED_VALUE.test(value))) return name;
  let kept = "";
  let from = 0;
  // When the first parameter goes, the next one that stays takes its separator, such as the `?`.
  let opening: string | undefined;
  for (const { 0: whole, 1: separator = "", 2: key = "", 3: value = "", index } of parameters) {
    if (index > from) opening = undefined;
    kept += name.slice(from, index);
    from = index + whole.length;
    if (REDACTED_VALUE.test(value) || COMPANION.test(key)) {
      opening ??= separator;
    } else {
      kept += (opening ?? separator) + whole.slice(separator.length);
      opening = undefined;
    }
  }
  return (kept + name.slice(from)).replace(/[;&?]$/, "");
}

/**
 * A dataset's or job's name or namespace without its login and its secret parameters. Unlike `redactText` it leaves
 * no trace of them, so that `postgres://etl:pw@db` is the same place as `postgres://db`.
 */
export function redactName(name: string): string {
  if (!MAY_HOLD_SECRET.test(name)) return name;
  const redacted = redactText(name);
  const plain = redacted.includes("***")
    ? dropSecretParameters(redacted.replace(REDACTED_LOGIN, "$1"))
    : redacted;
  // A name that was nothing but a secret must still be a name.
  return plain.replace(USER_ALONE, "$1") || redacted;
}

/** OpenLineage's name for a URL or a path, without its secrets. */
export function nameOfLocation(written: string): QualifiedName {
  const location = redactName(written);
  const [, address, path = ""] = /^([a-z][a-z0-9+]+:\/\/[^/]*)(.*)$/is.exec(location) ?? [];
  if (address === undefined) {
    const [, scheme = "file", local = ""] = /^(?:(file|dbfs):)?(.*)$/s.exec(location) ?? [];
    return { namespace: scheme, name: local };
  }
  const namespace = namespaceKey(address);
  const keepsRoot = /^(file|hdfs|dbfs)\b/.test(namespace);
  return { namespace, name: (keepsRoot ? path : path.slice(1)).replace(/\/$/, "") || "/" };
}
