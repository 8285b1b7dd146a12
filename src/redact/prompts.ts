/** Text that people typed to a model, or that it wrote, is kept only as a hash. */
import { createHmac, hash } from "node:crypto";
import type { DatasetKind } from "../model/dataset.js";
import { kindOfNamespace, kindOfType } from "../model/knowledge/names.js";
import { isJson, type Json, objectAt } from "./json.js";

/** Their content is text that people typed or documents that they wrote. */
const TEXT_KINDS: readonly (DatasetKind | undefined)[] = ["prompt", "index", "tool_call"];

const AI_WORDS =
  "prompts?|completions?|llm|gen_?ai|rag|retriev(al|er|ed)|embeddings?|tool_?(calls?|use)|function_?calls?";
const AI_NAME = new RegExp(`(^|[^a-z])(${AI_WORDS})($|[^a-z])`);
const AI_JOB = /^(agent|chat|tool|langchain|langgraph|llama_?index|openai|anthropic)$/;
const NOT_TEXT = /[^a-z](time|date|at|ms|count|tokens|status)$/;
/** Quick to rule out, since every key of every event is tried. */
const KEY_HINT = /prompt|completion|llm|rag|gen_?ai|retriev|embedding|tool|function|^sha256:/i;

/** Facets that hold lineage, names and numbers. Only their free text is hashed. `sourceCode` has lost its code. */
export const STRUCTURE_FACETS = new Set(
  (
    "schema columnLineage lineage symlinks ownership tags datasetType version lifecycleStateChange subset " +
    "dataSource storage catalog dataQualityMetrics dataQualityAssertions inputStatistics outputStatistics test " +
    "parent parentRun nominalTime jobType processing_engine sourceCode sourceCodeLocation externalQuery " +
    "knockon_lineage knockon_freshness knockon_dataset knockon_gaps"
  ).split(" "),
);
const FREE_TEXT =
  /^(description|transformationDescription|expression|expected|actual|content|params|message)$/;
/** Kept wherever they are, if they are one short word. */
const IDENTIFIERS =
  /^(classifications?|hash|sha256|digest|model|model_?name|provider|version|role|type|tool|tool_?name)$/i;
const ENVELOPE = /^(eventType|eventTime|producer|schemaURL|runId)$/;
const PROSE = /\s\S+\s\S+\s/;
const HASHED = /^sha256:[0-9a-f]{64}$/;
const PARTS = ["run", "job", "dataset", "inputs", "outputs"];
export const FACET_LISTS = new Set(["facets", "inputFacets", "outputFacets"]);

function mapEntries(json: Json, map: (value: unknown, key: string) => unknown): Json {
  return Object.fromEntries(Object.entries(json).map(([key, value]) => [key, map(value, key)]));
}

function snakeCase(name: unknown): string {
  return typeof name === "string" ? name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase() : "";
}

export function isHash(text: unknown): boolean {
  return typeof text === "string" && HASHED.test(text);
}

function hashOf(text: string): string {
  return isHash(text) ? text : `sha256:${hash("sha256", text, "hex")}`;
}

function isEnvelope(value: unknown, key: string): boolean {
  if (typeof value !== "string") return false;
  return key === "namespace" || key === "name" || (ENVELOPE.test(key) && !PROSE.test(value));
}

function holdsText(dataset: unknown): boolean {
  const { namespace } = objectAt(dataset);
  const kind = kindOfType(objectAt(dataset, "facets", "datasetType"));
  return (
    TEXT_KINDS.includes(kind) ||
    (typeof namespace === "string" && TEXT_KINDS.includes(kindOfNamespace(namespace)))
  );
}

function namesText(value: unknown, key: string): boolean {
  if (typeof value !== "string" && (typeof value !== "object" || value === null)) return false;
  const name = KEY_HINT.test(key) && snakeCase(key);
  if (name && (isHash(key) || (AI_NAME.test(name) && !NOT_TEXT.test(name)))) return true;
  if (typeof value === "string") return false;
  if (key === "datasetType" && TEXT_KINDS.includes(kindOfType(objectAt(value)))) return true;
  if ("role" in value && "content" in value) return true;
  const isFacets = FACET_LISTS.has(key);
  return Object.keys(value).some(
    (inner) => !(isFacets && STRUCTURE_FACETS.has(inner)) && namesText((value as Json)[inner], inner),
  );
}

/** Whether an event is about a prompt, a retrieval index or a tool call, or has been hashed as such by its sender. */
export function holdsPrompts(event: Json): boolean {
  const { jobType, integration } = objectAt(event, "job", "facets", "jobType");
  return (
    isHash(objectAt(event, "run", "facets", "errorMessage").message) ||
    [event.dataset, event.inputs, event.outputs].flat().some(holdsText) ||
    [jobType, integration]
      .map(snakeCase)
      .some((name) => AI_NAME.test(name) || AI_JOB.test(name.replace("_ai", "ai"))) ||
    namesText(event, "")
  );
}

/** Every text becomes its hash. So do the arguments of a call, whose numbers and keys may be personal too. */
function hashed(value: unknown, key: string): unknown {
  if (/^(arguments|args|parameters)$/.test(key) && typeof value === "object")
    return hashOf(JSON.stringify(value));
  if (Array.isArray(value)) return value.map((each) => hashed(each, key));
  if (isJson(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([inner, each]) => [
        /^[\w.-]{1,64}$/.test(inner) ? inner : hashOf(inner),
        hashed(each, inner),
      ]),
    );
  }
  if (typeof value !== "string" || key === "_producer" || key === "_schemaURL") return value;
  return IDENTIFIERS.test(key) && /^[\w.:/-]{1,80}$/.test(value) ? value : hashOf(value);
}

function withoutFreeText(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return value.map((each) => withoutFreeText(each, key));
  if (isJson(value)) return mapEntries(value, withoutFreeText);
  const isText = FREE_TEXT.test(key) || (key === "value" && PROSE.test(String(value)));
  return isText && typeof value === "string" ? hashOf(value) : value;
}

/** SQL is lineage, and its literals are gone by now. Some producers send a prompt itself as the query. */
function hashUnlessSql(query: string): string {
  return /^[\s(]*(select|with|insert|create|merge|update|delete|copy)/i.test(query) ? query : hashOf(query);
}

function scrubFacets(facets: Json, isPlainDataset: boolean): Json {
  return mapEntries(facets, (facet, name) => {
    if (isPlainDataset && isJson(facet) && (STRUCTURE_FACETS.has(name) || name === "documentation"))
      return facet;
    if (STRUCTURE_FACETS.has(name) && isJson(facet)) return withoutFreeText(facet, name);
    if (name !== "sql" || !isJson(facet)) return hashed(facet, name);
    return mapEntries(facet, (value, key) => {
      if (key === "query" && typeof value === "string") return hashUnlessSql(value);
      return key === "dialect" ? value : hashed(value, key);
    });
  });
}

function scrubPart(part: unknown, key: string): unknown {
  if (Array.isArray(part)) return part.map((each) => scrubPart(each, key));
  if (!isJson(part)) return hashed(part, key);
  const isDataset = key !== "run" && key !== "job";
  const isPlain = isDataset && !holdsText(part);
  const scrubbed = mapEntries(part, (value, inner) => {
    if (FACET_LISTS.has(inner) && isJson(value)) return scrubFacets(value, isPlain);
    return isEnvelope(value, inner) ? value : hashed(value, inner);
  });
  const facets = objectAt(scrubbed, "facets");
  const hashes =
    isDataset && !isPlain && !facets.version && JSON.stringify(facets).match(/sha256:[0-9a-f]{64}/g);
  if (!hashes) return scrubbed;
  // As its version, the hash shows in runs and history, which tells when the text changed.
  const { _producer } = Object.values(facets).find(isJson) ?? {};
  const version = { _producer, _schemaURL: VERSION_SCHEMA, datasetVersion: hashOf(hashes.sort().join()) };
  return { ...scrubbed, facets: { ...facets, version } };
}

const VERSION_SCHEMA = "https://openlineage.io/spec/facets/1-0-1/DatasetVersionDatasetFacet.json";

/** An event about a prompt, with hashes in place of all its text but names and lineage. */
export function hashPrompts(event: Json): Json {
  return mapEntries(event, (value, key) => {
    if (PARTS.includes(key)) return scrubPart(value, key);
    return isEnvelope(value, key) ? value : hashed(value, key);
  });
}

/** A hash in a text or in JSON, unless it is a name or a part of one, or the producer's own label for a text. */
const HASH_IN_JSON = /(?<!"(?:name|namespace|dataset|hash|sha256|digest)":")(?<![^"= '])sha256:[0-9a-f]{64}/g;

/**
 * Mixes a store's secret salt into the hashes in a JSON text, so that a reader cannot confirm a guess at a prompt.
 * It is a second step, since a client that hashes a prompt before it sends it does not know the salt.
 */
export function saltHashes(json: string, salt: string): string {
  return json.replace(
    HASH_IN_JSON,
    (plain) => `sha256:${createHmac("sha256", salt).update(plain).digest("hex")}`,
  );
}

/** The salted hash of each text in a value. */
export function hashWithSalt<Value>(value: Value, key: string, salt: string): Value {
  return JSON.parse(saltHashes(JSON.stringify(hashed(value, key)), salt));
}

/** These say what the job is and does, which is the same in runs that handle no prompts. */
const JOB_FACETS = /^(sql|documentation|extractionError|datasetVersion)$/;

/**
 * An event that shows no sign of prompts, from a run that has them: a FAIL often holds nothing but the error, which
 * quotes the prompt. Its error and its custom facets are hashed. Its lineage is untouched, so it makes no difference
 * whether this is done when it comes or later.
 */
export function hashRunText(event: Json, salt: string): Json {
  const hashPart = (part: unknown): unknown => {
    if (Array.isArray(part)) return part.map(hashPart);
    if (!isJson(part)) return part;
    return mapEntries(part, (value, key) => {
      if (PARTS.includes(key)) return hashPart(value);
      if (isEnvelope(value, key) || value === undefined) return value;
      if (!FACET_LISTS.has(key) || !isJson(value)) return hashWithSalt(value, key, salt);
      return mapEntries(value, (facet, name) =>
        STRUCTURE_FACETS.has(name) || JOB_FACETS.test(name) ? facet : hashWithSalt(facet, name, salt),
      );
    });
  };
  return objectAt(hashPart(event));
}
