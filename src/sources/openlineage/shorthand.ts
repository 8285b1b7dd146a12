import type { QualifiedName } from "../../model/dataset.js";
import { hasSuffix } from "../../model/knowledge/names.js";
import { eventOf, facet } from "../../model/openlineage.js";
import { isObject, type JsonObject, listOf, objectOf, objectsOf, present, textOf } from "../files/json.js";
import { nameIn, oneOf } from "./fields.js";
import { stableRunId } from "./run-id.js";
import { environmentIn } from "./stewardship.js";

export interface FileDefaults {
  readonly time: string;
  readonly namespace?: string;
  readonly environment?: string;
}

const FACETS_WRITTEN_BARE = ["schema", "columnLineage"];

function named(value: unknown, namespace: string): unknown {
  if (typeof value === "string") return { namespace, name: value };
  return isObject(value) && value.namespace === undefined ? { namespace, ...value } : value;
}

/** `raw.orders.amount` is a column of the listed dataset whose name it starts with, or else of `raw.orders`. */
function inputField(value: unknown, known: readonly QualifiedName[], namespace: string): unknown {
  const find = (name: string): QualifiedName | undefined =>
    known.find((dataset) => dataset.name === name) ??
    known.find((dataset) => hasSuffix(`${dataset.namespace}.${dataset.name}`, name));
  if (isObject(value)) {
    const name = textOf(value.name ?? value.dataset ?? value.table);
    const field = value.field ?? value.column;
    const source = value.namespace === undefined && { namespace, ...find(name ?? "") };
    return { ...value, ...present({ name }), ...(field !== undefined && { field }), ...source };
  }
  if (typeof value !== "string") return value;
  const last = value.lastIndexOf(".");
  for (let dot = last; dot > 0; dot = value.lastIndexOf(".", dot - 1)) {
    const dataset = find(value.slice(0, dot));
    if (dataset) return { ...dataset, field: value.slice(dot + 1) };
  }
  if (last > 0) return { namespace, name: value.slice(0, last), field: value.slice(last + 1) };
  return known.length === 1 ? { ...known[0], field: value } : value;
}

function expandColumnLineage(given: JsonObject, expand: (value: unknown) => unknown): JsonObject {
  const isBare = !("fields" in given || "dataset" in given || "_producer" in given || "_deleted" in given);
  const lineage: JsonObject = isBare ? { fields: given } : given;
  const listed = objectsOf(lineage.fields).map(({ name, ...field }) => [name, field]);
  const byName =
    Array.isArray(lineage.fields) && listed.every(([name]) => textOf(name))
      ? Object.fromEntries(listed)
      : lineage.fields;
  if (!isObject(byName)) return lineage;
  const fields = Object.entries(byName).map(([column, field]) => {
    const whole = isObject(field) ? field : { inputFields: field };
    return [
      column,
      whole.inputFields === undefined
        ? whole
        : { ...whole, inputFields: listOf(whole.inputFields).map(expand) },
    ];
  });
  const dataset = Array.isArray(lineage.dataset) ? { dataset: lineage.dataset.map(expand) } : {};
  return { ...lineage, fields: Object.fromEntries(fields), ...dataset };
}

function expandDataset(dataset: unknown, inputs: readonly QualifiedName[]): unknown {
  if (!isObject(dataset)) return dataset;
  const bare = FACETS_WRITTEN_BARE.filter((key) => typeof dataset[key] === "object").map((key) => [
    key,
    dataset[key],
  ]);
  const facets: Record<string, unknown> = { ...Object.fromEntries(bare), ...objectOf(dataset.facets) };
  const columns = dataset.columns ?? dataset.fields;
  if (Array.isArray(columns)) facets.schema ??= columns;
  if (!facets.schema && !facets.columnLineage) return dataset;

  const schema = Array.isArray(facets.schema) ? { fields: facets.schema } : facets.schema;
  if (isObject(schema) && Array.isArray(schema.fields)) {
    facets.schema = {
      ...schema,
      fields: schema.fields.map((field) => (typeof field === "string" ? { name: field } : field)),
    };
  }
  if (isObject(facets.columnLineage)) {
    const namespace = inputs[0]?.namespace ?? textOf(dataset.namespace) ?? "";
    facets.columnLineage = expandColumnLineage(facets.columnLineage, (value) =>
      inputField(value, inputs, namespace),
    );
  }
  return { ...dataset, facets };
}

/** The query may stand for its facet, and either may stand on the job itself. */
function withSql(job: unknown): unknown {
  if (!isObject(job)) return job;
  const sql = objectOf(job.facets).sql ?? job.sql;
  if (!sql) return job;
  return { ...job, facets: { ...objectOf(job.facets), sql: typeof sql === "string" ? { query: sql } : sql } };
}

function withEnvironment(job: unknown, environment: string | undefined): unknown {
  const facets = objectOf(objectOf(job).facets);
  if (!isObject(job) || environment === undefined || environmentIn(facets)) return job;
  const tags = [...listOf(objectOf(facets.tags).tags), { key: "environment", value: environment }];
  return { ...job, facets: { ...facets, tags: facet("jobTags", { tags }) } };
}

/** Fills in what people leave out when they type an event. A whole event comes back equal to what it was. */
export function expandShorthand(typed: JsonObject, defaults: FileDefaults): JsonObject {
  if (!typed.job && !typed.dataset) return typed;
  const event: Record<string, unknown> = { ...typed };
  const datasets = [typed.inputs, typed.outputs, typed.dataset].flatMap(objectsOf);
  const namespace =
    defaults.namespace ?? datasets.map((dataset) => textOf(dataset.namespace)).find(Boolean) ?? "default";
  const inputs = listOf(typed.inputs).flatMap((input) => nameIn(named(input, namespace)) ?? []);
  const expand = (dataset: unknown): unknown => expandDataset(named(dataset, namespace), inputs);
  for (const key of ["inputs", "outputs"]) if (typed[key]) event[key] = listOf(typed[key]).map(expand);
  if (typed.dataset) event.dataset = expand(typed.dataset);
  if (typed.job) event.job = withEnvironment(withSql(named(typed.job, "default")), defaults.environment);
  event.eventTime ||= defaults.time;

  // With no run, only an outcome is news of one. Anything else just declares the job.
  const { namespace: jobNamespace, name } = nameIn(event.job) ?? {};
  const isOutcome = oneOf(["COMPLETE", "FAIL", "ABORT"], typed.eventType) !== undefined;
  if (typeof typed.run === "string") event.run = { runId: typed.run };
  else if (name && !objectOf(typed.run).runId && (isOutcome || isObject(typed.run))) {
    const outputs = listOf(event.outputs).map((output) => nameIn(output));
    const seed = JSON.stringify([
      jobNamespace,
      name,
      textOf(event.eventTime),
      textOf(typed.eventType),
      inputs,
      outputs,
    ]);
    event.run = { ...objectOf(typed.run), runId: stableRunId(seed) };
  }
  return typed.producer ? event : { ...eventOf(defaults.time, event) };
}
