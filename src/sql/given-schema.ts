import type { Column, TableSchema } from "../model/dataset.js";
import { KnockonError } from "../model/errors.js";
import type { CaseRule, Platform } from "../model/platform.js";
import type { AnalyzeSqlOptions, Catalog } from "./types.js";

type GivenSchema = NonNullable<AnalyzeSqlOptions["schema"]>;

/** People type `orders` for Snowflake's ORDERS. Mixed case can only be meant as it stands. */
export function foldTyped(name: string, rule: CaseRule): string {
  if (rule === "insensitive") return name.toLowerCase();
  return rule === "upper" && name === name.toLowerCase() ? name.toUpperCase() : name;
}

/** The catalog behind `analyzeSql`'s `schema` option. Either a name or a key may leave out leading parts. */
export function catalogOf(schema: GivenSchema, platform: Platform): Catalog {
  return {
    table(name) {
      const key = Object.hasOwn(schema, name) ? name : findKey(Object.keys(schema), name.toLowerCase());
      const columns = key === undefined ? undefined : schema[key];
      if (key === undefined || columns === undefined) return undefined;
      const reported = key.length > name.length ? foldTyped(key, platform.tableCase) : name;
      return { name: reported, schema: tableSchema(key, columns, platform.columnCase) };
    },
  };
}

function findKey(keys: readonly string[], wanted: string): string | undefined {
  const near: string[] = [];
  for (const key of keys) {
    const lower = key.toLowerCase();
    if (lower === wanted) return key;
    if (lower.endsWith(`.${wanted}`) || wanted.endsWith(`.${lower}`)) near.push(key);
  }
  return near.length === 1 ? near[0] : undefined;
}

function tableSchema(table: string, given: GivenSchema[string], rule: CaseRule): TableSchema {
  if (typeof given !== "object" || given === null) {
    throw new KnockonError(
      "bad-schema",
      `The schema of ${table} is not a list of columns.`,
      'Give it as ["id", "amount"].',
    );
  }
  const names: readonly string[] = Array.isArray(given) ? given : Object.keys(given);
  const types: readonly string[] = Array.isArray(given) ? [] : Object.values(given);
  const joined = names.join("\n");
  // The usual case, checked for the whole table at once.
  const isFolded =
    rule === "upper"
      ? joined === joined.toUpperCase()
      : rule !== "insensitive" || joined === joined.toLowerCase();
  const columns = names.map(
    (name, position): Column => ({
      name: isFolded ? name : foldColumn(name, names, rule),
      type: types[position],
    }),
  );
  return { columns };
}

function foldColumn(name: string, names: readonly string[], rule: CaseRule): string {
  const folded = foldTyped(name, rule);
  // With both "id" and "ID" in the table, each is meant as it stands.
  return rule === "upper" && folded !== name && names.includes(folded) ? name : folded;
}
