import type { QualifiedName } from "../../model/dataset.js";
import { KnockonError } from "../../model/errors.js";
import { isObject, type JsonObject, objectOf, textOf } from "../files/json.js";

/** Spark's query plans are the deepest real facets. Far deeper JSON overflows the stack of whatever writes it out. */
export const NESTING_LIMIT = 256;

const TIME =
  /^(\d{4})-(\d\d)-(\d\d)(?:[Tt ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:[Zz]|UTC|([+-])(\d\d):?(\d\d)?)?(?:\[[\w/+-]+\])?)?$/;

export function badField(field: string, value: unknown, expected: string): KnockonError {
  const shown =
    typeof value === "object" ? (Array.isArray(value) ? "a list" : "an object") : JSON.stringify(value);
  const fault =
    value === undefined || value === null ? "is missing" : `cannot be ${String(shown).slice(0, 80)}`;
  return new KnockonError("bad-event", `${field} ${fault}.`, `It must be ${expected}.`);
}

export function requireObject(value: unknown, field: string): JsonObject {
  if (isObject(value)) return value;
  throw badField(field, value, "a JSON object");
}

export function requireName(json: JsonObject, field: string): QualifiedName {
  const { namespace, name } = json;
  if (typeof namespace !== "string") throw badField(`${field}.namespace`, namespace, "text");
  if (typeof name !== "string" || name === "")
    throw badField(`${field}.name`, name, "text that is not empty");
  return { namespace: namespace || "default", name };
}

/** The same, within a facet, where a fault does not cost the event. */
export function nameIn(value: unknown): QualifiedName | undefined {
  const { namespace, name } = objectOf(value);
  const text = textOf(name);
  return text && typeof namespace === "string"
    ? { namespace: namespace || "default", name: text }
    : undefined;
}

/** In UTC, to the millisecond. A time with no zone is taken as UTC, never as the server's own. */
export function timeOf(value: unknown): string | undefined {
  const match = typeof value === "string" ? TIME.exec(value.trim()) : null;
  if (!match) return undefined;
  const [, year, month, day, hour = "00", minute = "00", second = "00", fraction = "", sign, hours, minutes] =
    match;
  const local = `${year}-${month}-${day}T${hour}:${minute}:${second === "60" ? "59" : second}.${fraction.padEnd(3, "0").slice(0, 3)}Z`;
  const instant = new Date(local);
  // Date rolls 30 February over into March.
  if (instant.getUTCDate() !== Number(day) || year === "0000") return undefined;
  const offset = (Number(hours ?? 0) * 60 + Number(minutes ?? 0)) * (sign === "-" ? -60_000 : 60_000);
  if (offset === 0) return local;
  const utc = new Date(instant.getTime() - offset).toISOString();
  return utc.length === local.length && Number(hours) < 24 ? utc : undefined;
}

/** The keys that lead to the first value nested too deeply, innermost first. */
function tooDeep(value: object, room: number): string[] | undefined {
  if (room === 0) return [];
  for (const key in value) {
    const child = (value as JsonObject)[key];
    const path = typeof child === "object" && child !== null ? tooDeep(child, room - 1) : undefined;
    if (path) return [...path, key];
  }
  return undefined;
}

export function requireShallow(event: object): void {
  const path = tooDeep(event, NESTING_LIMIT);
  if (!path) return;
  const field = path.reverse().slice(0, 4).join(".").slice(0, 200);
  const problem = `${field} is nested more than ${NESTING_LIMIT} levels deep.`;
  throw new KnockonError("bad-event", problem, "Turn that facet off in the producer.");
}

/** A deleted facet reads as an empty one, which takes back what was said before. */
export function facetIn(facets: JsonObject, key: string): JsonObject | undefined {
  const found = facets[key];
  if (!isObject(found)) return undefined;
  return found._deleted === true ? {} : found;
}

export function oneOf<T extends string>(choices: readonly T[], value: unknown): T | undefined {
  const word = typeof value === "string" ? value.trim().toUpperCase() : undefined;
  return word === undefined
    ? undefined
    : choices.find((choice) => choice === value || choice.toUpperCase() === word);
}
