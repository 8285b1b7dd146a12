import { distance } from "fastest-levenshtein";
import type * as z from "zod";
import { isObject, type JsonObject, listOf, objectOf, objectsOf } from "../files/json.js";
import { configJsonSchema } from "./schema.js";

export type KeyPath = readonly PropertyKey[];

export interface Problem {
  readonly path: KeyPath;
  readonly problem: string;
  readonly fix: string;
}

const TYPE_WORDS: Readonly<Record<string, string>> = {
  string: "text",
  array: "a list",
  object: "a set of `key: value` lines",
  record: "a set of `key: value` lines",
  boolean: "true or false",
};

function choiceAmong(word: string, choices: readonly string[]): string {
  const wanted = word.toLowerCase().slice(0, 100);
  const distanceTo = (choice: string): number =>
    Math.min(distance(wanted, choice), wanted.length > 3 && choice.includes(wanted) ? 2 : Infinity);
  const nearest = choices.toSorted((a, b) => distanceTo(a) - distanceTo(b))[0];
  const isNear = nearest !== undefined && distanceTo(nearest) <= Math.max(2, wanted.length / 3);
  return `${isNear ? `Did you mean "${nearest}"? ` : ""}Use one of: ${choices.join(", ")}.`;
}

function keysAllowedAt(path: KeyPath): string[] {
  const branches = (schema: JsonObject): JsonObject[] =>
    schema.anyOf ? objectsOf(schema.anyOf).flatMap(branches) : [schema];
  let schemas = [objectOf(configJsonSchema())];
  for (const key of path) {
    const inside = (schema: JsonObject): unknown =>
      typeof key === "number" ? schema.items : objectOf(schema.properties)[String(key)];
    schemas = schemas.map(inside).filter(isObject).flatMap(branches);
  }
  return schemas.flatMap((schema) => Object.keys(objectOf(schema.properties)));
}

function nameOf(path: KeyPath): string {
  const key = path.findLast((part) => typeof part === "string");
  if (key === undefined) return "the file";
  return typeof path.at(-1) === "number" ? `an entry of "${key}"` : `"${key}"`;
}

function valueAt(data: unknown, path: KeyPath): unknown {
  return path.reduce(
    (value, key) => (Array.isArray(value) ? value[Number(key)] : objectOf(value)[String(key)]),
    data,
  );
}

/** The types that would have done, if the value's type is all that is wrong. */
function typesExpected(issue: z.core.$ZodIssue): string[] {
  if (issue.path.length > 0) return [];
  if (issue.code === "invalid_type") return [TYPE_WORDS[issue.expected] ?? issue.expected];
  if (issue.code !== "invalid_union") return [];
  const branches = issue.errors.map((issues) => issues.flatMap(typesExpected));
  return branches.every((types) => types.length > 0) ? [...new Set(branches.flat())] : [];
}

function wrongType(path: KeyPath, value: unknown, types: readonly string[]): Problem {
  const name = nameOf(path);
  if (value === undefined) return { path, problem: `${name} is missing.`, fix: "Add it." };
  if (value === null) {
    return { path, problem: `${name} has no value.`, fix: "Give it one, in quotes if it starts with #." };
  }
  const problem = `${name} must be ${types.join(" or ")}.`;
  if (types.includes("text") && typeof value !== "object") return { path, problem, fix: "Put it in quotes." };
  if (types.includes("a list"))
    return { path, problem, fix: 'Start each entry on a line of its own, with "- ".' };
  return { path, problem, fix: `Replace ${JSON.stringify(value).slice(0, 60)}.` };
}

/** Says what zod found in words that name the key and the fix. */
export function problemsOf(issue: z.core.$ZodIssue, data: unknown, above: KeyPath = []): Problem[] {
  const path = [...above, ...issue.path];
  const value = valueAt(data, path);
  const types = typesExpected({ ...issue, path: [] });
  if (types.length > 0) return [wrongType(path, value, types)];

  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.map((key) => ({
        path: [...path, key],
        problem: `unknown key "${key}".`,
        fix: choiceAmong(key, keysAllowedAt(path)),
      }));
    case "invalid_value": {
      const problem = `${JSON.stringify(value)} is not a valid ${String(path.at(-1))}.`;
      return [{ path, problem, fix: choiceAmong(String(value), listOf(issue.values).map(String)) }];
    }
    case "invalid_union": {
      const meant =
        issue.errors
          .filter((issues) => issues.flatMap(typesExpected).length === 0)
          .sort((a, b) => a.length - b.length)[0] ?? [];
      return meant.flatMap((inner) => problemsOf(inner, data, path));
    }
    case "too_small": {
      const lack = Number(issue.minimum) > 1 ? `needs at least ${issue.minimum} entries` : "is empty";
      return [{ path, problem: `${nameOf(path)} ${lack}.`, fix: "Fill it in, or remove it." }];
    }
    default:
      return [{ path, problem: `${nameOf(path)} ${issue.message}.`, fix: "Change its value." }];
  }
}
