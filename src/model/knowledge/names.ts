import { DATASET_KINDS, type DatasetKind, type QualifiedName } from "../dataset.js";
import { type DialectName, findDialect } from "../platform.js";
import { digestText } from "./digest.js";

/** A dataset's name as one source gave it. With an empty namespace it is a suffix, as an ASSET is. */
export interface Name extends QualifiedName {
  readonly environment?: string;
}

export function nameIn(dataset: { namespace?: string; name: string }, environment?: string): Name {
  const name = { namespace: dataset.namespace ?? "", name: dataset.name };
  return environment ? { ...name, environment } : name;
}

/** Equal for equal names. */
export function nameKey({ namespace, name, environment = "" }: Name): string {
  return `${namespace.length}:${environment.length}:${namespace}${environment}${name}`;
}

export function nameId(name: Name): string {
  return digestText(nameKey(name));
}

export function jobId({ namespace, name }: QualifiedName): string {
  return nameId({ namespace, name });
}

/** The last dotted part, in lower case: what an ASSET is looked up by. */
export function endingOf(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1).toLowerCase();
}

const FILE_EXTENSION = /^(sql|csv|tsv|txt|jsonl?|parquet|avro|orc|gz|xlsx?)$/;

/**
 * What all spellings of one dataset share, unless an alias joins them. Identity is decided among the names of
 * one stem, so it never needs the whole estate. That is why a file's extension alone is no stem.
 */
export function stemOf(name: string): string {
  const text = name.includes("/") ? name.split("/").filter(Boolean).join("/") : name;
  const ending = endingOf(text);
  // A path is its own stem, but a quoted schema may hold a slash too.
  if (ending.includes("/")) return text.toLowerCase();
  return FILE_EXTENSION.test(ending) ? text.toLowerCase().split(".").slice(-2).join(".") : ending;
}

/** What has no environment is taken to be production. */
export function environmentKey(environment: string | undefined): string {
  const key = environment?.toLowerCase() ?? "";
  return /^(prod|production|prd)$/.test(key) ? "" : key;
}

const SCHEME_SPELLINGS = new Map([
  ["postgresql", "postgres"],
  ["sqlserver", "mssql"],
  ["mariadb", "mysql"],
  ["s3a", "s3"],
  ["s3n", "s3"],
  ["gcs", "gs"],
]);
const USUAL_PORTS = new Map([
  ["postgres", ":5432"],
  ["mysql", ":3306"],
  ["mssql", ":1433"],
  ["redshift", ":5439"],
  ["oracle", ":1521"],
]);

/** A JDBC URL has the whole host, of which OpenLineage's name for Snowflake keeps only the account. */
const SNOWFLAKE_DOMAIN = /\.snowflakecomputing\.com(:443)?$/;

function schemeOf(namespace: string): string {
  const scheme = (namespace.split(":", 1)[0] ?? "").toLowerCase();
  return SCHEME_SPELLINGS.get(scheme) ?? scheme;
}

/** Equal for the spellings of one address. */
export function namespaceKey(namespace: string): string {
  const address = /^[^:/]+:\/\/([^/]*)(.*?)\/?$/s.exec(namespace);
  if (!address) return namespace;
  const scheme = schemeOf(namespace);
  // Each Kafka client lists the brokers in its own order.
  const host = (address[1] ?? "").toLowerCase().split(",").sort().join(",").replace(SNOWFLAKE_DOMAIN, "");
  if (scheme === "file" && (host === "" || host === "localhost") && !address[2]) return "file";
  const port = USUAL_PORTS.get(scheme);
  return `${scheme}://${port && host.endsWith(port) ? host.slice(0, -port.length) : host}${address[2]}`;
}

export function dialectOfNamespace(namespace: string): DialectName | undefined {
  const scheme = schemeOf(namespace);
  return CATALOG_DIALECTS.get(scheme) ?? findDialect(scheme);
}

const CATALOG_DIALECTS = new Map<string, DialectName>([
  ["unitycatalog", "databricks"],
  ["unity-catalog", "databricks"],
  ["hive2", "hive"],
  ["fabric-warehouse", "tsql"],
]);

export function isGlueCatalog(namespace: string): boolean {
  return /^arn:aws[\w-]*:glue:/.test(namespace);
}

/** The platform at this address, if it is one that a JDBC URL opens a database of, with schemas inside it. */
export function platformWithSchemas(namespace: string): DialectName | undefined {
  const dialect = namespace.includes("://") ? dialectOfNamespace(namespace) : undefined;
  return dialect === "postgres" || dialect === "redshift" || dialect === "tsql" ? dialect : undefined;
}

const FILE_SCHEMES = /^(file|s3|gs|hdfs|dbfs|abfss?|wasbs?|adl|azure|oss|s?ftps?|https?)$/;
const TOPIC_SCHEMES = /^(kafka|pubsub|kinesis|pulsar|eventhubs?|amqp)$/;

export function kindOfNamespace(namespace: string): DatasetKind | undefined {
  const scheme = schemeOf(namespace);
  if (FILE_SCHEMES.test(scheme)) return "file";
  if (TOPIC_SCHEMES.test(scheme)) return "topic";
  // A bare word such as `tool` or `feast` is more likely a team's own namespace.
  return namespace.includes("://") ? AI_SCHEMES.find(([, schemes]) => schemes.test(scheme))?.[0] : undefined;
}

const AI_SCHEMES: readonly (readonly [DatasetKind, RegExp])[] = [
  ["feature", /^(feast|tecton|hopsworks)$/],
  ["model", /^(mlflow|models?)$/],
  ["prompt", /^prompts?$/],
  ["index", /^(pinecone|qdrant|weaviate|milvus|chroma)$/],
  ["tool_call", /^(tools?|mcp)$/],
];

const OTHER_TYPES: readonly (readonly [DatasetKind, RegExp])[] = [
  ["topic", /^stream$/],
  ["feature", /^feature(s|_(set|group|view|table))$/],
  ["training_set", /^training(_data(set)?)?$/],
  ["model", /^ml_?model$/],
  ["prediction", /^(predictions|inference)$/],
  ["prompt", /^(prompts|(llm|system)_prompt|prompt_template)$/],
  ["index", /^((vector|retrieval|search|embedding)_(index|store)|embeddings?)$/],
  ["tool_call", /^(tool|tool_?calls?|function_call)$/],
];

/** From a `datasetType` facet. Its subtype may say what a table or a file is for. */
export function kindOfType({
  datasetType,
  subType,
}: Readonly<Record<string, unknown>>): DatasetKind | undefined {
  const [kind, use] = [datasetType, subType].map((given) => {
    const word = typeof given === "string" ? given.trim().toLowerCase().replace(/[ -]/g, "_") : "";
    return (
      DATASET_KINDS.find((each) => each === word) ?? OTHER_TYPES.find(([, words]) => words.test(word))?.[0]
    );
  });
  return use !== "topic" && OTHER_TYPES.some(([each]) => each === use) ? use : kind;
}

/** Whether `name` is `suffix`, or ends with it after a dot, in any letter case. */
export function hasSuffix(name: string, suffix: string): boolean {
  return `.${name}`.toLowerCase().endsWith(`.${suffix}`.toLowerCase());
}

/** The second bare SELECT of the procedure or script `report` is the dataset `report#2`. This gives `report`. */
export function withoutResultNumber(name: string): string {
  return name.replace(/#\d+$/, "");
}
