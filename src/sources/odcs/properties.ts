import type { Comparison, ContractColumn, QualityRule } from "../../model/contract.js";
import type { Column } from "../../model/dataset.js";
import type { Place } from "../../model/lineage.js";
import { type JsonObject, listOf, objectOf, present, textOf, textsOf } from "../files/json.js";

type Path = readonly (string | number)[];
export type PlaceOf = (path: Path) => Place;

const OPERATORS: Readonly<Record<string, readonly Comparison[]>> = {
  mustBe: ["="],
  mustNotBe: ["!="],
  mustBeGreaterThan: [">"],
  mustBeGreaterOrEqualTo: [">="],
  mustBeLessThan: ["<"],
  mustBeLessOrEqualTo: ["<="],
  mustBeBetween: [">=", "<="],
  mustNotBeBetween: [">=", "<="],
};
/** What version 3.0 called them. */
const METRICS = new Map([
  ["nullCount", "nullValues"],
  ["nullCheck", "nullValues"],
  ["nullPercent", "nullValues"],
  ["duplicateCount", "duplicateValues"],
  ["duplicatePercent", "duplicateValues"],
  ["validValues", "invalidValues"],
]);

export function physicalName({ physicalName: physical, name }: JsonObject): string {
  return String(physical ?? name);
}

function ruleOf(json: JsonObject, at: Place, spell: (name: string) => string, column?: string): QualityRule {
  const given = textOf(json.metric) ?? textOf(json.rule);
  const metric = given && (METRICS.get(given) ?? given);
  const bounds = Object.entries(OPERATORS).flatMap(([key, comparisons]) =>
    comparisons.flatMap((is, index) => {
      const value = Number.parseFloat(String(listOf(json[key])[index]));
      return Number.isFinite(value) ? [{ is, value }] : [];
    }),
  );
  const { properties, ...rest } = objectOf(json.arguments);
  const definition = [json.query, json.implementation, json.validValues, ...Object.entries(rest).sort()]
    .filter((part) => part !== undefined)
    .map((part) => (typeof part === "string" ? part.replace(/\s+/g, " ").trim() : JSON.stringify(part)));
  const countsFaults = bounds.length === 0 && metric?.endsWith("Values");
  return {
    name: textsOf([json.name, json.id, metric, json.description, json.type])[0]?.trim() ?? "quality",
    ...present({
      metric,
      column,
      columns: textsOf(properties).map(spell),
      bounds: countsFaults ? [{ is: "=" as const, value: 0 }] : bounds,
      negated: json.mustNotBeBetween !== undefined || undefined,
      percent: json.unit === "percent" || given?.endsWith("Percent") || undefined,
      definition: definition.join(" ") || undefined,
    }),
    at,
  };
}

export interface Properties {
  readonly columns: ContractColumn[];
  readonly quality: QualityRule[];
  readonly documented: Column[];
}

/** All that one object of `schema` says of its columns, nested ones too, and of its quality. */
export function propertiesOf(object: JsonObject, path: Path, placeOf: PlaceOf): Properties {
  const found: Properties = { columns: [], quality: [], documented: [] };
  const top = listOf(object.properties).map(objectOf);
  const spell = (name: string): string => physicalName(top.find((each) => each.name === name) ?? { name });
  const key = top.filter(({ primaryKey }) => primaryKey === true);

  function visit(holder: JsonObject, at: Path, column?: string): void {
    for (const [index, rule] of listOf(holder.quality).entries())
      found.quality.push(ruleOf(objectOf(rule), placeOf([...at, "quality", index]), spell, column));
    if (holder.items) visit(objectOf(holder.items), [...at, "items"], column);
    for (const [index, json] of listOf(holder.properties).map(objectOf).entries()) {
      const name = textsOf([column, physicalName(json)]).join(".");
      const [type, classification] = [textOf(json.physicalType), textOf(json.classification)];
      const own = [...at, "properties", index];
      found.columns.push({
        name,
        ...present({
          type,
          logicalType: textOf(json.logicalType),
          required: json.required === true || undefined,
          unique: json.unique === true || (key.length === 1 && key[0] === json) || undefined,
          classification,
        }),
        at: placeOf(own),
      });
      const tags = textsOf([...listOf(json.tags), /^public$/i.test(classification ?? "") || classification]);
      const description = textOf(json.description);
      const meta = textOf(json.businessName) ? { term: json.businessName } : undefined;
      if (!column) found.documented.push({ name, ...present({ type, description, tags, meta }) });
      visit(json, own, name);
    }
  }

  visit(object, path);
  if (key.length > 1) {
    const rule = {
      name: "primary key",
      metric: "duplicateValues",
      arguments: { properties: key.map(physicalName) },
    };
    found.quality.push(ruleOf(rule, placeOf(path), spell));
  }
  return found;
}
