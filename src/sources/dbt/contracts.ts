import type { Contract, ContractColumn, QualityRule } from "../../model/contract.js";
import { entriesOf, type JsonObject, objectOf, objectsOf, present, textOf, textsOf } from "../files/json.js";
import { timeOf } from "../openlineage/fields.js";
import type { DbtNode, DbtProject } from "./project.js";
import { metaOf } from "./stewardship.js";

/** A model promises its columns if its contract is enforced, and its lifetime if it has a deprecation date. */
export function contractOf(
  node: DbtNode,
  project: DbtProject,
  spell: (name: string, column: JsonObject) => string,
): Contract | undefined {
  const { json, config } = node;
  const isEnforced = objectOf(config.contract ?? json.contract).enforced === true;
  const deprecatedAt = timeOf(textOf(json.deprecation_date)?.replace(" ", "T"));
  if (node.type !== "model" || (!isEnforced && !deprecatedAt)) return undefined;

  const file = textOf(json.patch_path)?.replace(/^.*:\/\//, "");
  const declared = file ? { ...node, json: { ...json, original_file_path: file } } : node;
  const listed = isEnforced ? entriesOf(json.columns) : [];
  const constraints = [
    ...listed.flatMap(([name, column]) =>
      objectsOf(column.constraints).map((given) => ({ given, columns: [spell(name, column)] })),
    ),
    ...objectsOf(isEnforced ? json.constraints : []).map((given) => ({
      given,
      columns: textsOf(given.columns).map((name) => spell(name, {})),
    })),
  ];
  const columns = listed.map(([key, column]): ContractColumn => {
    const name = spell(key, column);
    const own = constraints.filter((each) => each.columns.includes(name));
    return {
      name,
      ...present({
        type: textOf(column.data_type),
        required: own.some(({ given }) => /^(not_null|primary_key)$/.test(`${given.type}`)) || undefined,
        unique: own.some((each) => isKey(each.given) && each.columns.length === 1) || undefined,
        classification: textOf(metaOf(column).classification),
      }),
      at: project.placeOf(declared, [node.name, key]),
    };
  });
  const at = project.placeOf(declared, [node.name]);
  const quality = constraints.flatMap(({ given, columns: names }): QualityRule[] => {
    if (given.type === "not_null" || (isKey(given) && names.length === 1)) return [];
    const name = textOf(given.name) ?? String(given.type).replace("_", " ");
    if (isKey(given))
      return [{ name, metric: "duplicateValues", columns: names, bounds: [{ is: "=", value: 0 }], at }];
    const definition = textsOf([given.expression, given.to, given.to_columns].flat()).join(" ");
    const column = names.length === 1 ? names[0] : undefined;
    return [{ name, ...present({ column, definition: textOf(definition.replace(/\s+/g, " ")) }), at }];
  });
  const version = json.version ?? undefined;
  return {
    standard: "dbt",
    id: `model.${json.package_name}.${node.name}`,
    name: node.name,
    object: node.name,
    status: "active",
    columns,
    quality,
    at,
    ...present({ version: version === undefined ? undefined : String(version), deprecatedAt }),
    ...present({ closed: isEnforced || undefined }),
  };
}

function isKey({ type }: JsonObject): boolean {
  return type === "unique" || type === "primary_key";
}
