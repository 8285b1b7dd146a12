/** What is kept of the facets in which producers describe a job's settings, environment, query plan and code. */
import { digestText } from "../model/knowledge/digest.js";
import { findIdentifiersInText } from "../model/unread/find-identifiers.js";
import { isJson, type Json, mapChildren } from "./json.js";
import { isSecretKey, REDACTED, redactText } from "./text.js";

/** Lineage uses nothing in these, and any of their values may be a secret or a row's value. */
const DROPPED_FACETS = new Set([
  ...["environmentVariables", "environment-properties", "executionParameters", "debug"],
  ...["spark.logicalPlan", "spark_unknown", "unknownSourceAttribute", "hive_properties"],
]);

const AIRFLOW_IDS =
  "dag_id task_id run_id run_type try_number map_index operator operator_class task_type taskUuid owner fileloc " +
  "data_interval_start data_interval_end logical_date start_date end_date upstream_task_ids downstream_task_ids";

/** Of these facets, only the texts under the listed keys stay. They tell which task or query ran. */
const KEPT_KEYS = new Map(
  Object.entries({
    airflow: AIRFLOW_IDS,
    airflowDagRun: AIRFLOW_IDS,
    airflow_version: "operator airflowVersion openlineageAirflowVersion",
    spark_properties: "spark.app.name spark.master",
    trino_metadata: "query_id transaction_id",
    bigQuery_job: "cached billedBytes",
    bigQueryJob: "cached billedBytes",
    redshift_job: "",
  }).map(([facet, keys]) => [facet, new Set(["_producer", "_schemaURL", "_deleted", ...keys.split(" ")])]),
);

function keepOnly(keys: ReadonlySet<string>, json: unknown): Json | undefined {
  if (!isJson(json)) return undefined;
  const kept: [string, unknown][] = [];
  for (const key of Object.keys(json)) {
    const value = keys.has(key) && !isJson(json[key]) ? json[key] : keepOnly(keys, json[key]);
    if (value !== undefined) kept.push([key, value]);
  }
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** What may be kept of the facet with this name, if anything. It has yet to be searched for secrets. */
export function trimEnvironment(name: string, facet: unknown): unknown {
  if (DROPPED_FACETS.has(name)) return undefined;
  const keys = KEPT_KEYS.get(name);
  return keys ? keepOnly(keys, facet) : facet;
}

/**
 * A `sourceCode` facet without its code, where a secret can stand anywhere. In its place come a digest, which tells
 * when the code changes, and for a job that lists no inputs the hashed identifiers, which tell the tables it may use.
 */
export function withoutSourceCode(facet: Json, listsInputs: boolean): Json {
  // The older facet class of OpenLineage's Python client calls the field `source`.
  const { sourceCode, source, ...rest } = facet;
  const code = sourceCode ?? source;
  if (code === REDACTED) return facet;
  if (typeof code !== "string" || code === "") return rest;
  return {
    ...rest,
    sourceCode: REDACTED,
    knockon_digest: digestText(code).slice(0, 8),
    ...(!listsInputs && { knockon_identifiers: findIdentifiersInText(redactText(code), "text") }),
  };
}

const SHORTEST_SECRET = 6;
const MOST_SECRETS = 100;

/** The values of a run's secret settings and variables. An error may repeat one with nothing to mark it. */
export function findSecretSettings(facets: Json): string[] {
  const secrets = new Set<string>();
  const visit = (value: unknown, key: string): unknown => {
    if (typeof value === "string" && value.length >= SHORTEST_SECRET && isSecretKey(key)) secrets.add(value);
    if (isJson(value) && "value" in value) visit(value.value, String(value.key ?? value.name));
    return mapChildren(value, key, visit);
  };
  visit(facets, "");
  // The longest go first, in case one is a part of another.
  return [...secrets].slice(0, MOST_SECRETS).sort((left, right) => right.length - left.length);
}
