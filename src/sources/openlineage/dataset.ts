import { type Column, TIERS } from "../../model/dataset.js";
import { groupBy } from "../../model/knowledge/collections.js";
import { kindOfType } from "../../model/knowledge/names.js";
import type { Lifecycle, ReportedDataset, Symlink } from "../../model/run.js";
import {
  entriesOf,
  isObject,
  type JsonObject,
  listOf,
  numberOf,
  objectOf,
  objectsOf,
  present,
  textOf,
  textsOf,
} from "../files/json.js";
import { facetIn, nameIn, oneOf, requireName } from "./fields.js";
import { readMeasures } from "./measures.js";
import { readStewardship, tagText, type Writable } from "./stewardship.js";

const LIFECYCLES: readonly Lifecycle[] = ["CREATE", "ALTER", "DROP", "OVERWRITE", "TRUNCATE", "RENAME"];

function addColumns(fields: unknown, prefix: string, columns: Writable<Column>[]): void {
  const listed = listOf(fields).map((field) => (isObject(field) ? field : { name: field }));
  if (listed.every((field) => numberOf(field.ordinal_position) !== undefined)) {
    listed.sort((a, b) => Number(a.ordinal_position) - Number(b.ordinal_position));
  }
  for (const field of listed) {
    if (!textOf(field.name)) continue;
    const column: Writable<Column> = { name: prefix + field.name };
    if (typeof field.type === "string" && field.type) column.type = field.type;
    if (typeof field.description === "string" && field.description) column.description = field.description;
    columns.push(column);
    if (field.fields) addColumns(field.fields, `${column.name}.`, columns);
  }
}

function columnsOf(schema: JsonObject, facets: JsonObject): Column[] {
  const columns: Writable<Column>[] = [];
  addColumns(schema.fields, "", columns);
  const measures = objectOf(facetIn(facets, "knockon_dataset")?.columnMeasures);
  for (const column of columns) {
    const measure = measures[column.name];
    if (typeof measure === "string") column.measure = measure;
  }
  const columnTags = objectsOf(facetIn(facets, "tags")?.tags).filter((tag) => textOf(tag.field));
  const columnMeta = entriesOf(facetIn(facets, "knockon_dataset")?.columnMeta);
  if (columnTags.length + columnMeta.length === 0) return columns;

  const byName = new Map(columns.map((column) => [column.name.toLowerCase(), column]));
  for (const tag of columnTags) {
    const column = byName.get(String(tag.field).toLowerCase());
    if (column) column.tags = [...(column.tags ?? []), ...textsOf(tagText(tag))];
  }
  for (const [name, meta] of columnMeta) Object.assign(byName.get(name.toLowerCase()) ?? {}, { meta });
  return columns;
}

/** Tags of fields that come without a schema, as a classifier sends them. */
function taggedColumns(facets: JsonObject): Column[] | undefined {
  const tags = objectsOf(facetIn(facets, "tags")?.tags).filter((tag) => textOf(tag.field));
  if (tags.length === 0) return undefined;
  return [...groupBy(tags, ({ field }) => String(field))].map(([name, own]) => ({
    name,
    tags: own.flatMap((tag) => tagText(tag) ?? []),
  }));
}

function symlinksOf(symlinks: JsonObject): Symlink[] {
  return objectsOf(symlinks.identifiers).flatMap((identifier) => {
    const name = nameIn(identifier);
    return name ? [{ ...name, ...present({ type: textOf(identifier.type)?.toUpperCase() }) }] : [];
  });
}

/** All but its lineage, which the rest of the event has a say in. */
export function readDataset(json: JsonObject, field: string): Writable<ReportedDataset> {
  const dataset: Writable<ReportedDataset> = requireName(json, field);
  const facets = objectOf(json.facets);
  readStewardship(facets, dataset);

  const schema = facetIn(facets, "schema");
  if (schema) dataset.columns = columnsOf(schema, facets);
  const tagged = schema ? undefined : taggedColumns(facets);
  if (tagged) dataset.documentedColumns = tagged;
  const symlinks = facetIn(facets, "symlinks");
  if (symlinks) dataset.symlinks = symlinksOf(symlinks);
  const kind = kindOfType(facetIn(facets, "datasetType") ?? {});
  if (kind) dataset.kind = kind;

  const change = facetIn(facets, "lifecycleStateChange");
  const lifecycle = oneOf(LIFECYCLES, change?.lifecycleStateChange);
  if (lifecycle) dataset.lifecycle = lifecycle;
  const previousName = lifecycle === "RENAME" && nameIn(change?.previousIdentifier);
  if (previousName) dataset.previousName = previousName;

  const measures = readMeasures(facets, objectOf(json.outputFacets ?? json.inputFacets));
  if (measures) dataset.measures = measures;
  const own = facetIn(facets, "knockon_dataset");
  if (!own) return dataset;
  const { labels, tier, environment, partial } = own;
  const extras = {
    labels: textsOf(labels),
    tier: oneOf(TIERS, tier),
    environment: textOf(environment),
    freshWithinSeconds: numberOf(own.freshWithinSeconds),
  };
  return { ...dataset, ...present({ ...extras, partial: partial === true || undefined }) };
}
