import { TIERS, type Tier } from "../../model/dataset.js";
import type { OwnerObservation, Stewardship } from "../../model/observation.js";
import { entriesOf, type JsonObject, listOf, objectOf, present, textOf, textsOf } from "../files/json.js";
import { promisedFreshness } from "./freshness.js";
import type { DbtNode, DbtProject } from "./project.js";

/** From dbt 1.10 these may appear only under `config`. */
export function metaOf(json: JsonObject): JsonObject {
  return { ...objectOf(json.source_meta), ...objectOf(json.meta), ...objectOf(objectOf(json.config).meta) };
}

export function tagsOf(json: JsonObject): string[] {
  return [...new Set([...textsOf(json.tags), ...textsOf(objectOf(json.config).tags)])];
}

function tierOf(value: unknown): Tier | undefined {
  const word = String(value).trim().toLowerCase();
  const rank = /^(?:tier[ _-]?)?([0-9])$/.exec(word)?.[1];
  return rank
    ? TIERS[Math.min(Math.max(Number(rank), 1), TIERS.length) - 1]
    : TIERS.find((tier) => tier === word);
}

/** Owners, tiers and tags of a project's nodes. It remembers each owner's contacts as it meets them. */
export class Stewards {
  readonly #contacts = new Map<string, Record<string, string>>();
  readonly #groups: Map<unknown, JsonObject>;

  constructor(private readonly project: DbtProject) {
    this.#groups = new Map(entriesOf(project.manifest.groups).map(([, group]) => [group.name, group]));
  }

  of(node: DbtNode): Stewardship {
    const { json, config } = node;
    const given = metaOf(json);
    const meta = { ...given, ...objectOf(given.knockon) };
    const groupName = textOf(json.group) ?? textOf(config.group);
    const group = this.#groups.get(groupName);
    const owners = [
      ...[json.owner, meta.owner, meta.owners].flatMap(listOf).flatMap((owner) => this.#nameOf(owner) ?? []),
      ...textsOf(this.#nameOf(group?.owner) ?? groupName),
    ];
    return present({
      owners: [...new Set(owners)],
      tier: tierOf(meta.tier) ?? tierOf(metaOf(group ?? {}).tier),
      tags: tagsOf(json),
      description: textOf(json.description),
      environment: this.project.setting.environment,
      freshWithinSeconds: promisedFreshness(node, meta),
    });
  }

  owners(): OwnerObservation[] {
    return [...this.#contacts].map(([owner, contacts]) => ({ type: "owner", owner, contacts }));
  }

  #nameOf(owner: unknown): string | undefined {
    if (typeof owner === "string") return textOf(owner.trim());
    const { name: given, ...channels } = objectOf(owner);
    const name = textOf(given) ?? textsOf(channels.email)[0];
    const contacts = Object.entries(channels)
      .map(([channel, value]) => [channel, textsOf(value).join(", ")])
      .filter(([, address]) => address);
    if (name && contacts.length > 0) {
      this.#contacts.set(name, { ...this.#contacts.get(name), ...Object.fromEntries(contacts) });
    }
    return name;
  }
}
