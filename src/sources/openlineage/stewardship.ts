import { TIERS } from "../../model/dataset.js";
import type { Stewardship } from "../../model/observation.js";
import { type JsonObject, listOf, objectOf, objectsOf, textOf } from "../files/json.js";
import { facetIn, oneOf } from "./fields.js";

export type Writable<T> = { -readonly [Key in keyof T]: T[Key] };

/** `pii` for a flag, `domain=sales` for a pair. */
export function tagText(tag: unknown): string | undefined {
  if (typeof tag === "string") return textOf(tag);
  const { key, value } = objectOf(tag);
  const isFlag = [undefined, null, "", "true", true, key].includes(value);
  return (
    textOf(key) && (isFlag ? `${key}` : `${key}=${typeof value === "object" ? JSON.stringify(value) : value}`)
  );
}

function tagged(facets: JsonObject, key: RegExp): string | undefined {
  const tags = objectsOf(facetIn(facets, "tags")?.tags);
  return textOf(tags.find((tag) => key.test(textOf(tag.key) ?? "") && !tag.field)?.value);
}

export function environmentIn(facets: JsonObject): string | undefined {
  return facets.tags === undefined ? undefined : tagged(facets, /^(environment|env)$/i);
}

/** Jobs and datasets have these facets in the same shape. */
export function readStewardship(facets: JsonObject, into: Writable<Stewardship>): void {
  const ownership = facetIn(facets, "ownership");
  if (ownership)
    into.owners = listOf(ownership.owners).flatMap(
      (owner) => textOf(owner) ?? textOf(objectOf(owner).name) ?? [],
    );
  const documentation = facetIn(facets, "documentation");
  if (documentation) into.description = textOf(documentation.description) ?? "";
  const tags = facetIn(facets, "tags");
  if (!tags) return;
  into.tags = listOf(tags.tags).flatMap((tag) => (objectOf(tag).field ? [] : (tagText(tag) ?? [])));
  const tier = oneOf(TIERS, tagged(facets, /^tier$/i));
  if (tier) into.tier = tier;
  const environment = environmentIn(facets);
  if (environment) into.environment = environment;
}
