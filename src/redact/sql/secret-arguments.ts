/** Which arguments of a function, a procedure or a table engine are secrets. Names are in lower case. */

/**
 * `all` is every string, at any depth. `salts` is every string that is joined to the value being hashed.
 * A function is asked about each string, with its position among the arguments, counting from 0.
 */
export type SecretArguments =
  "all" | "salts" | ((position: number, content: string, isLast: boolean) => boolean);

const at =
  (...positions: number[]): SecretArguments =>
  (position) =>
    positions.includes(position);

/** After the address come optional keys, and then a format, a list of columns and a compression. */
const NO_KEY =
  /^(?:nosign|auto|none|(?:csv|tsv|tabseparated|json|parquet|orc|arrow|avro|native|rowbinary|values|customseparated|lineasstring|rawblob|one)[a-z]*|gz(?:ip)?|br(?:otli)?|xz|lzma|zstd?|lz4|bz2|snappy|\S+ [a-z].*)$/is;
const keysAfter =
  (address: number): SecretArguments =>
  (position, content) =>
    position > address && !NO_KEY.test(content);

const ENCODING = /^(?:hex|escape|base\d+\w*|(?:us-)?ascii|(?:utf|iso|latin|windows|cp)[-_]?\d[\w-]*)$/i;

const OBJECT_STORE = "(?:s3(?:queue)?|gcs|oss|cosn|hudi|(?:deltalake|iceberg|paimon)(?:s3)?)";
const AZURE = "(?:azureblobstorage|azurequeue|(?:deltalake|iceberg|paimon)azure)";

const CALLS: readonly (readonly [names: string, secrets: SecretArguments])[] = [
  // ClickHouse. A database engine has no table among its arguments, so its password comes one place earlier.
  ["(?:materialized?)?(?:mysql|postgresql)|mongodb|remote(?:secure)?", at(3, 4)],
  ["externaldistributed", at(5)],
  ["redis", (position, content) => position === 4 || (position === 2 && !/^\w+ [A-Z]\w+/.test(content))],
  ["arrowflight|ytsaurus", at(2, 3)],
  ["datalakecatalog", at(2)],
  [OBJECT_STORE, keysAfter(0)],
  [`${OBJECT_STORE}cluster`, keysAfter(1)],
  [AZURE, at(4)],
  [`${AZURE}cluster`, at(5)],
  // MySQL's take a password. Elsewhere the second argument is an encoding, or Oracle's `decode` has more of them.
  ["(?:en|de)code", (position, content, isLast) => position === 1 && isLast && !ENCODING.test(content)],
  // pgjwt's `sign(payload, secret)`, and Oracle's UTL_HTTP.
  ["sign|set_wallet", at(1)],
  ["set_authentication", at(2)],
  // Amazon RDS takes keys after the bucket, the path and the region.
  ["table_import_from_s3", (position) => position > 5],
  [
    "(?:try_?)?(?:(?:aes|des|sm4|deterministic|des3|pgp_sym|pgp_pub)_?)?(?:en|de)crypt(?:_(?:raw|iv|bytea|bytes|string|mysql))?|" +
      "(?:en|de)cryptby\\w+|signby\\w+|crypt|hmac\\w*|mac|keyset_(?:from_json|chain)|add_key_from_raw_bytes|\\w+hash\\d+keyed|" +
      "(?:old_)?password|pwdencrypt|pwdcompare|add_parquet_key|" +
      // PostgreSQL's large objects, which are rows.
      "lowrite|lo_put|lo_from_bytea",
    "all",
  ],
  [
    "(?:half)?md5\\w*|sha\\d*(?:_\\w+)?|hash(?:bytes|text\\w*)?|(?:standard|ora)_hash|func_sha1|digest|f(?:arm|nv)_(?:fingerprint|hash)|" +
      "(?:xx|city|sip|farm|murmur)hash\\w*|blake3|uuid_string|uuid_generate_v[35]",
    "salts",
  ],
];
const PATTERNS = CALLS.map(([names, secrets]) => [new RegExp(`^(?:${names})$`), secrets] as const);

/** Routines that make or change a login or a credential. They are called with or without brackets. */
export const SETS_CREDENTIAL =
  /^(?:sp_(?:addlogin|password|addlinkedsrvlogin|addapprole|setapprole|approlepassword|change_users_login|xp_cmdshell_proxy_account)|\w*?(?:create|update|set|add|change|reset)_?(?:aws_)?(?:secret|credentials?|password|login)|(?:create|add)_?user)$/;

/** They give a secret that is kept elsewhere, so their arguments are only its name. */
export const LOOKS_UP_SECRET =
  /^(?:current_setting|(?:try_)?secret|getvariable|getenv|key_guid|key_id|cert_id|asymkey_id|sys_context)$/;

/** They pass a salt on to the hash function around them. The literals of any other are formats or defaults. */
export const JOINS_TEXT =
  /^(?:concat(?:_ws)?|format|cast|convert(?:_to)?|lower|upper|trim|to_utf8|encode|cast_to_raw|)$/;

/** The name of an algorithm, a mode or an encoding. */
export const ALGORITHM =
  /^(?:(?:hmac[-_]?)?(?:md[245]|sha(?:[-_]?\d+){0,2})|(?:aes|des|3des|bf|xdes)(?:[-_]?\d+)?(?:[-/](?:ecb|cbc|gcm|ctr|ofb|cfb\d*|pad:\w+))*|ecb|cbc|gcm|pkcs\d?|default|none|hex|base64|escape|utf-?8|al32utf8|cipher-algo=\w+)$/i;

const known = new Map<string, SecretArguments | undefined>();
const MOST_KNOWN = 10_000;

/** `firstIsLiteral` tells a cipher that users wrote, `my_decrypt(ssn, 'key')`, from `encrypt_table('orders')`. */
export function secretArgumentsOf(name: string, firstIsLiteral: boolean): SecretArguments | undefined {
  if (!known.has(name)) {
    if (known.size >= MOST_KNOWN) known.clear();
    const found = SETS_CREDENTIAL.test(name) ? "all" : PATTERNS.find(([names]) => names.test(name))?.[1];
    known.set(name, found);
  }
  return known.get(name) ?? (!firstIsLiteral && name.includes("crypt") ? "all" : undefined);
}
