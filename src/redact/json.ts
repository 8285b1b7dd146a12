import { nameOfLocation, redactName } from "./names.js";
import { isSecretKey, REDACTED, redactText } from "./text.js";

export type Json = Readonly<Record<string, unknown>>;

export function isJson(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The object at the end of these keys, or an empty one. */
export function objectAt(json: unknown, ...path: string[]): Json {
  const found = path.reduce((value, key) => (isJson(value) ? value[key] : undefined), json);
  return isJson(found) ? found : {};
}

/**
 * Maps the values of an object, or the items of a list, which count as being under the list's own `key`. Most JSON
 * holds no secret, so it is copied only if something in it changes. Anything else is given back as it is.
 */
export function mapChildren(
  value: unknown,
  key: string,
  map: (child: unknown, key: string) => unknown,
): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => map(item, key));
    return items.some((item, index) => item !== value[index]) ? items : value;
  }
  // A program may hand the library a Date or a URL, of which only this would be stored.
  if ("toJSON" in value && typeof value.toJSON === "function")
    return map(JSON.parse(JSON.stringify(value)), key);
  let copy: Record<string, unknown> | undefined;
  for (const inner of Object.keys(value)) {
    const child = (value as Json)[inner];
    const mapped = map(child, inner);
    if (mapped === child) continue;
    copy ??= { ...value };
    // It is left out when the object is written as JSON. Deleting it would make the object slow to read.
    copy[inner] = mapped;
  }
  return copy ?? value;
}

/** Any variable may hold a secret, whatever its name. */
const ENVIRONMENT = /^(?:env|environ|environment)(?:[_-]?var(?:iable)?s)?$/i;

/** The same shape, with `***` for every text and number. */
export function redactAll(value: unknown, key: string): unknown {
  const isValue = typeof value === "number" || (typeof value === "string" && value !== "");
  return isValue ? REDACTED : mapChildren(value, key, redactAll);
}

function isSecretOption(argument: unknown): boolean {
  return typeof argument === "string" && /^--?[\w.-]+$/.test(argument) && isSecretKey(argument);
}

/**
 * JSON of a shape that we do not know, such as dbt's `meta` or a custom facet, without the values of its secret keys
 * and without the secrets in its texts. `redactString` is given each of the remaining texts, with its key.
 */
export function redactJson(
  json: unknown,
  redactString: (text: string, key: string) => string = redactText,
  ownKey = "",
): unknown {
  const visit = (value: unknown, key: string): unknown => {
    if (isSecretKey(key)) return redactAll(value, key);
    if (typeof value === "string") return redactString(value, key);
    if (typeof value !== "object" || value === null) return value;
    if (ENVIRONMENT.test(key)) return redactAll(value, key);
    if (Array.isArray(value) && value.some(isSecretOption))
      return value.map((item, index) => (isSecretOption(value[index - 1]) ? REDACTED : visit(item, key)));
    const mapped = mapChildren(value, key, visit);
    return isJson(mapped) ? redactKeys(redactPair(mapped)) : mapped;
  };
  return visit(json, ownKey);
}

/** A setting written as `{ "name": "DB_PASSWORD", "value": … }`. A tag such as `secret: true` is only a flag. */
export function redactPair(pair: Json): Json {
  const { key, name, value } = pair;
  if (value === undefined || value === "true" || value === "false" || value === key) return pair;
  const isSecret = [key, name].some((label) => typeof label === "string" && isSecretKey(label));
  const kept = isSecret ? redactAll(value, "value") : value;
  return kept === value ? pair : { ...pair, value: kept };
}

/** A key may itself be an address. */
function redactKeys(json: Json): Json {
  if (Object.keys(json).every((key) => redactName(key) === key)) return json;
  return Object.fromEntries(Object.entries(json).map(([key, value]) => [redactName(key), value]));
}

/** In `s3://id:ab/cd@bucket/path`, a producer that cuts at the first slash leaves half of the password on each side. */
const CUT_LOGIN = /:\/\/[^/:@[]*:(?!\d{1,5}(?:[,;]|$))[^/@]*$/;

/** Mends an object whose `namespace` and `name` (or `dataset`) hold one login between them. */
export function redactCutLogin(json: Json): Json {
  const { namespace, name = json.dataset } = json;
  if (typeof name !== "string" || !name.includes("@") || !CUT_LOGIN.test(String(namespace))) return json;
  const whole = nameOfLocation(`${namespace}/${name}`);
  return { ...json, namespace: whole.namespace, [json.name === undefined ? "dataset" : "name"]: whole.name };
}
