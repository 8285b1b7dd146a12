import { isSecretKey, SECRET_KEY_HINT } from "./secret-keys.js";

export { isSecretKey };

/** What is left where a secret was. */
export const REDACTED = "***";

/** The characters from `start` up to, but not including, `end`. */
export interface SecretSpan {
  readonly start: number;
  readonly end: number;
}

/*
 * Any text may come here, so every pattern takes linear time: each begins at a fixed word or at the start of a word,
 * and its repetitions are bounded.
 */

/** What follows `://` up to the last `@` of the login. People do not escape passwords, so one may hold `/` or `@`. */
const URL_LOGIN = /:\/\/([^\s/:;?#[\]"'<>]{0,256}):([^\s"<>]{0,1024}?)@(?![^\s/;?&"'<>,@]{0,256}@)/dg;
/** In `https://host:8080/a@b`, what follows the colon is a port, and the `@` belongs to the path. */
const PORT = /^\d{0,5}[/,;?#']|^\d{1,5}:\w+=/;
/** No path of a database holds an `@`, so there `user:123/abc@host` is a login after all. */
const DATABASE_SCHEME = /(?:postgres(?:ql)?|mysql|mariadb|redshift|mssql|mongodb|rediss?|amqps?)(?:\+\w+)?$/i;

/** In each, the first group is the secret. */
const SECRETS_BY_POSITION: readonly RegExp[] = [
  // Git hosts take a token in place of the user.
  /https?:\/\/([^\s/:;?#@"'<>]{1,512})@/dgi,
  // Oracle's `scott/tiger@host`, and a login with no scheme: `etl:pw@db:5432`, Go's `etl:pw@tcp(db)`.
  /(?:oracle:(?:thin|oci8?):|sqlplus (?:-\w+ )?)[\w$#]{1,128}\/("[^"\n]{1,256}"|[^\s]{1,256})@/dgi,
  /(?<![^\s"'=])[\w$#]{1,128}\/([^\s"'/@]{1,256})@\/\//dg,
  /(?<![^\s"'=(,])(?!jdbc:|oracle:)[\w.-]{1,128}:(?!\/\/)([^\s"']{1,256})@(?:tcp\(|[\w.-]{1,256}:\d{2,5}\b)/dg,
  /\b(?:Bearer|Basic) (?=[\w.~+/-]{0,64}(?:\d|[a-z][A-Z]))([\w.~+/-]{8,}=*)/dg,
  /\bcurl\b[^\n]{0,512}? (?:-u|--user) ["']?[^\s:]{0,128}:([^\s"']+)/dg,
  /\b(?:mysql|mysqldump|mariadb)\b[^\n]{0,512}? -p["']?([^\s"']+)/dg,
  // The path of a chat webhook is all that is needed to post to it.
  /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/webhooks|\.office\.com\/webhookb2)\/([\w/@-]+)/dg,
  // Google's APIs and Azure's functions take their key under these ordinary names.
  /[?&](?:key|code)=(?=[\w%=-]{0,64}[A-Z])(?=[\w%=-]{0,64}[a-z\d])([\w%=-]{16,})/dg,
  // A short code is a secret where the address is a function's or a login's. Elsewhere it is as in `?code=EUR`.
  /(?:azurewebsites\.net|azurecontainerapps\.io|\/(?:oauth2?|auth\w{0,9}|callback|login|signin[\w-]{0,9}|token)\b)[^\s"'<>?]{0,256}\?(?:[^\s"'<>]{0,512}?&)?code=([^\s&"'<>]+)/dg,
  /-----BEGIN [A-Z ]{0,32}PRIVATE KEY[A-Z ]{0,8}-----((?:[^-]|-(?!----))+)/dg,
];

/** Tokens whose issuer gives them a shape of their own: AWS, GitHub, GitLab, Slack, Google, Databricks, a JWT, ... */
const TOKEN =
  /(?<![\w-])((?:AKIA|ASIA)[A-Z\d]{16}\b|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|AIza[\w-]{35}|ya29\.[\w-]{20,}|dapi[a-f\d]{32}|sk-(?:proj|ant)-[\w-]{20,}|sk-[A-Za-z\d]{32,}|[sr]k_live_\w{16,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)/dg;
export const TOKEN_HINT = /A[KS]IA|gh[pousr]_|_pat_|glpat-|xox|AIza|ya29|dapi|sk-|k_live_|eyJ/;
const POSITION_HINT = /@|Bearer |Basic |curl|mysql|mariadb|hook|[?&](?:key|code)=|-----BEGIN/;

/** `key=`, `key: `, `"key": `, `key => ` and a command's `--key `. The quotes may be escaped, as in nested JSON. */
const KEY =
  /(?<![\w.-])([\w.-]{3,200})(?:\\?["'`]\]?)?(?:[ \t]{0,8}(=>|:=|=(?!=)|:(?![:/]))[ \t]{0,8}| (?!-))/g;
const QUOTED_VALUE =
  /[bru]?(?:\\"(.*?)\\"|"((?:[^"\\\n]|\\.|"")*)"|'((?:[^'\\\n]|\\.|'')*)'|\{((?:[^}\n]|\}\})*)\})/dy;
/** Where a value with no quotes ends depends on what separates it from the pair before. */
const QUERY_VALUE = /[^\s&"'<>]*/y;
const CONNECTION_STRING_VALUE = /[^;\n"']*(?=;)|[^\s;"']*/y;
const HEADER_VALUE = /[^\n"']*/y;
const WORD_VALUE = /["']?\S*?(?=[,;)\]}"']{0,8}(?:\s|$)|[;&][\w ]{1,32}=|["'][,)])/y;
const LONGEST_QUOTED_VALUE = 8192;

function findUrlPasswords(text: string): SecretSpan[] {
  return [...text.matchAll(URL_LOGIN)].flatMap((match) => {
    const [start = 0, end = 0] = match.indices?.[2] ?? [];
    const password = match[2] ?? "";
    const isDatabase = DATABASE_SCHEME.test(text.slice(Math.max(0, match.index - 32), match.index));
    const isPort = PORT.test(password) && (!isDatabase || password.includes("="));
    if (isPort) return [];
    const rest = isDatabase ? /^[^\s;?&"'<>,]*@/.exec(text.slice(end + 1, end + 256))?.[0] : undefined;
    return [{ start, end: end + (rest?.length ?? 0) }];
  });
}

function findMatches(text: string, pattern: RegExp): SecretSpan[] {
  const spans: SecretSpan[] = [];
  // `matchAll` would copy the pattern on each call, which costs more than searching a short text.
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [start = 0, end = 0] = match.indices?.[1] ?? [];
    spans.push({ start, end });
  }
  return spans;
}

/** The value that starts at `start`, without its quotes. `before` is the character before its key. */
function findValue(text: string, start: number, key: string, before: string): SecretSpan {
  QUOTED_VALUE.lastIndex = 0;
  const quoted = QUOTED_VALUE.exec(text.slice(start, start + LONGEST_QUOTED_VALUE));
  const inside = quoted?.indices?.slice(1).find((group) => group !== undefined);
  if (inside) return { start: start + inside[0], end: start + inside[1] };
  let pattern = WORD_VALUE;
  if (before === "?" || before === "&") pattern = QUERY_VALUE;
  else if (before === ";") pattern = CONNECTION_STRING_VALUE;
  else if (/(?:authorization|cookie)$/i.test(key)) pattern = HEADER_VALUE;
  pattern.lastIndex = start;
  return { start, end: start + (pattern.exec(text)?.[0].length ?? 0) };
}

function findSecretValues(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  KEY.lastIndex = 0;
  for (let match = KEY.exec(text); match; match = KEY.exec(text)) {
    const [whole, key = "", sign] = match;
    if (sign === undefined && !key.startsWith("--")) continue;
    const before = text[match.index - 1] ?? "";
    // `arn:aws:secretsmanager:…:secret:name` names a secret, and `/token=eth/` is a partition of a table.
    if ((before === ":" && sign === ":") || (before === "/" && !/^(?:password|pwd)$/i.test(key))) continue;
    if (!isSecretKey(key)) continue;
    const span = findValue(text, match.index + whole.length, key, before);
    spans.push(span);
    KEY.lastIndex = span.end;
  }
  return spans;
}

/**
 * The secrets in a URL, a connection string, a command or a message, in order and without overlaps. They are found
 * by their position (`user:password@`), by their key (`password=…`) or by their shape (`ghp_…`).
 */
export function findSecrets(text: string): SecretSpan[] {
  const found = TOKEN_HINT.test(text) ? findMatches(text, TOKEN) : [];
  if (POSITION_HINT.test(text)) {
    for (const span of text.includes("://") ? findUrlPasswords(text) : []) found.push(span);
    for (const span of SECRETS_BY_POSITION.flatMap((pattern) => findMatches(text, pattern))) found.push(span);
  }
  if (SECRET_KEY_HINT.test(text)) for (const span of findSecretValues(text)) found.push(span);
  const merged: SecretSpan[] = [];
  for (const span of found.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (span.end === span.start) continue;
    if (!last || span.start > last.end) merged.push(span);
    else if (span.end > last.end) merged[merged.length - 1] = { start: last.start, end: span.end };
  }
  return merged;
}

/** The text with `***` for each of its secrets. Redacting it again changes nothing. */
export function redactText(text: string): string {
  let kept = "";
  let from = 0;
  for (const { start, end } of findSecrets(text)) {
    kept += text.slice(from, start) + REDACTED;
    from = end;
  }
  return from === 0 ? text : kept + text.slice(from);
}
