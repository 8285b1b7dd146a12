import { type Contract, isBinding } from "../../model/contract.js";
import { DATASET_KINDS, TIERS } from "../../model/dataset.js";
import { parseDuration } from "../../model/duration.js";
import { unique } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { DatasetObservation, Observation } from "../../model/observation.js";
import {
  isObject,
  type JsonObject,
  listOf,
  objectOf,
  objectsOf,
  present,
  textOf,
  textsOf,
} from "../files/json.js";
import { timeOf } from "../openlineage/fields.js";
import { type PlaceOf, physicalName, propertiesOf } from "./properties.js";
import { nameOn, serverOf } from "./servers.js";

function statusOf(given: unknown): Contract["status"] {
  const status = String(given).trim().toLowerCase();
  if (status === "deprecated" || status === "retired") return status;
  return /^(draft|proposed|(in )?development)$/.test(status) ? "draft" : "active";
}

/** The team, and its members whose role is owner. If it names neither, all who are still in it. */
function ownersOf({ team }: JsonObject): string[] {
  const members = objectsOf(isObject(team) ? team.members : team).filter(({ dateOut }) => !dateOut);
  const nameOf = ({ username, name }: JsonObject): unknown => username ?? name;
  const owning = members.filter(({ role }) => /owner/i.test(textOf(role) ?? ""));
  const named = textsOf([objectOf(team).name, ...owning.map(nameOf)]);
  return unique(named.length > 0 ? named : textsOf(members.map(nameOf)));
}

function contactsOf({ support }: JsonObject): Record<string, string> {
  const channels = objectsOf(support).flatMap(({ tool, channel, url }) => {
    const address = textsOf(tool === "slack" ? [channel, url] : [url, channel])[0];
    return textOf(tool) && address ? [[String(tool).toLowerCase(), address.replace(/^mailto:/, "")]] : [];
  });
  return Object.fromEntries(channels.toReversed());
}

type ServiceLevels = Pick<Contract, "freshWithinSeconds" | "retentionSeconds" | "deprecatedAt" | "retiredAt">;

/** A level whose `element` names none of the objects holds for them all. */
function serviceLevelsOf(
  contract: JsonObject,
  object: JsonObject,
  unreadable: (index: number, property: string) => void,
): ServiceLevels {
  const isAbout = (element: unknown, { name, physicalName: physical }: JsonObject): boolean =>
    String(element)
      .split(",")
      .some((each) => textsOf([name, physical]).some((own) => `${each.trim()}.`.startsWith(`${own}.`)));
  const valuesOf = <Value>(names: RegExp, read: (text: string) => Value | undefined): Value[] =>
    listOf(contract.slaProperties).flatMap((entry, index) => {
      const { property, value, unit = "", element = contract.slaDefaultElement } = objectOf(entry);
      const isOthers =
        !isAbout(element, object) && objectsOf(contract.schema).some((any) => isAbout(element, any));
      if (isOthers || !names.test(String(property))) return [];
      const found = read(`${value} ${unit}`.trim()) ?? read(String(value));
      if (found === undefined) unreadable(index, String(property));
      return found ?? [];
    });
  const shortest = (names: RegExp): number | undefined =>
    valuesOf(names, parseDuration).sort((a, b) => a - b)[0];
  return present({
    freshWithinSeconds: shortest(/^(freshness|latency|ly)$/i) ?? shortest(/^(frequency|fy)$/i),
    retentionSeconds: shortest(/^(retention|re)$/i),
    deprecatedAt: valuesOf(/^(endOfSupport|es)$/i, timeOf)[0],
    retiredAt: valuesOf(/^(endOfLife|el)$/i, timeOf)[0],
  });
}

/** One dataset for each object of the contract's `schema`. */
export function observationsOf(json: JsonObject, placeOf: PlaceOf, environment?: string): Observation[] {
  const id = String(json.id);
  const name = textsOf([json.name, json.dataProduct])[0] ?? id;
  const objects = objectsOf(json.schema);
  const [owners, contacts, status] = [ownersOf(json), contactsOf(json), statusOf(json.status)];
  const gaps: Gap[] = [];

  const datasets = objects.map((object, index): DatasetObservation => {
    const { columns, quality, documented } = propertiesOf(object, ["schema", index], placeOf);
    const dataset = nameOn(serverOf(json, environment), physicalName(object), objects.length === 1);
    const levels = serviceLevelsOf(json, object, (level, property) =>
      gaps.push({
        code: "contract",
        message: `The ${property} of the contract ${name} cannot be read, so it is not checked.`,
        fix: "Give a number and a unit such as d or h, or an ISO 8601 date.",
        at: placeOf(["slaProperties", level]),
        dataset: dataset.name,
      }),
    );
    const custom = [object, json].flatMap(({ customProperties }) => objectsOf(customProperties));
    const tier = custom.find(({ property }) => property === "tier")?.value;
    const contract: Contract = {
      standard: "odcs",
      id,
      name,
      object: String(object.name ?? object.physicalName),
      status,
      ...present({ version: textOf(json.version), namespace: textOf(dataset.namespace) }),
      columns,
      quality,
      ...levels,
      at: placeOf(["schema", index]),
    };
    return {
      type: "dataset",
      // A suffix, since the code and the runs that make this table may give it another namespace.
      dataset: { namespace: "", name: dataset.name },
      contract,
      ...present({
        kind: DATASET_KINDS.find((kind) => kind !== "table" && kind === object.physicalType),
        owners,
        tier: TIERS.find((known) => known === tier),
        tags: unique(
          textsOf([json.tags, object.tags, textsOf(json.domain).map((domain) => `domain=${domain}`)].flat()),
        ),
        description: textOf(object.description) ?? textOf(objectOf(json.description).purpose),
        documentedColumns: documented,
        freshWithinSeconds: isBinding(contract) ? levels.freshWithinSeconds : undefined,
        environment,
      }),
    };
  });
  if (objects.length === 0) {
    const message = `The contract ${name} names no dataset, so none of its promises is checked.`;
    gaps.push({ code: "contract", message, fix: "List its tables under `schema`.", at: placeOf(["schema"]) });
  }
  const reachable = Object.keys(contacts).length > 0 ? owners : [];
  return [
    ...datasets,
    ...reachable.map((owner): Observation => ({ type: "owner", owner, contacts })),
    ...gaps.map((gap): Observation => ({ type: "gap", gap })),
  ];
}
