import { hash } from "node:crypto";
import type { DatasetKind } from "./dataset.js";
import { kindOfNamespace, kindOfType } from "./knowledge/names.js";

type Json = Readonly<Record<string, unknown>>;

/** Their content is text that people typed or documents that they wrote. */
const TEXT_KINDS: readonly (DatasetKind | undefined)[] = ["prompt", "index", "tool_call"];

const AI_WORDS =
  "prompts?|completions?|llm|gen_?ai|rag|retriev(al|er|ed)|embeddings?|tool_?(calls?|use)|function_?calls?";
const AI_NAME = new RegExp(`(^|[^a-z])(${AI_WORDS})($|[^a-z])`);
const AI_JOB = /^(agent|chat|tool|langchain|langgraph|llama_?index|openai|anthropic)$/;
const NOT_TEXT = /[^a-z](time|date|at|ms|count|tokens|status)$/;
/** True of every event that could concern one, and quick, since every event is tried. */
const HINT =
  /prompt|completion|(?<![a-z])(llm|rag)|(llm|rag)["_]|gen.?ai|retriev|embedding|tool|function.?call|"role"|"agent"|"chat"|langchain|langgraph|llama|openai|anthropic|index"|vector|pinecone|qdrant|weaviate|milvus|chroma|mcp:/i;

/** Facets that hold lineage, names and numbers. Only their free text is hashed. */
const STRUCTURE = new Set(
  (
    "schema columnLineage lineage symlinks ownership tags datasetType version lifecycleStateChange subset " +
    "dataSource storage catalog dataQualityMetrics dataQualityAssertions inputStatistics outputStatistics test " +
    "parent parentRun nominalTime jobType processing_engine sourceCodeLocation externalQuery " +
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
const FACETS = ["facets", "inputFacets", "outputFacets"];

function isJson(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function objectAt(json: unknown, ...path: string[]): Json {
  const found = path.reduce((value, key) => (isJson(value) ? value[key] : undefined), json);
  return isJson(found) ? found : {};
}

function mapEntries(json: Json, map: (value: unknown, key: string) => unknown): Json {
  return Object.fromEntries(Object.entries(json).map(([key, value]) => [key, map(value, key)]));
}

function snakeCase(name: unknown): string {
  return typeof name === "string" ? name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase() : "";
}

function hashOf(text: string): string {
  return HASHED.test(text) ? text : `sha256:${hash("sha256", text, "hex")}`;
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
  const name = snakeCase(key);
  if (AI_NAME.test(name) && !NOT_TEXT.test(name)) return true;
  if (typeof value === "string") return false;
  if (key === "datasetType" && TEXT_KINDS.includes(kindOfType(objectAt(value)))) return true;
  if ("role" in value && "content" in value) return true;
  const isFacets = FACETS.includes(key);
  return Object.entries(value).some(
    ([inner, each]) => !(isFacets && STRUCTURE.has(inner)) && namesText(each, inner),
  );
}

function concernsAi(event: Json): boolean {
  const { jobType, integration } = objectAt(event, "job", "facets", "jobType");
  return (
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

/** SQL is lineage, and a prompt in it is a literal. */
function withoutLiterals(sql: string): string {
  if (!/^[\s(]*(select|with|insert|create|merge|update|delete|copy|--|\/\*)/i.test(sql)) return hashOf(sql);
  return sql.replace(/'((?:[^']|'')*)'|\$\$(.*?)\$\$/gs, (whole, quoted, dollared) => {
    const text: string = quoted ?? dollared;
    return /[\s@]/.test(text) ? `'${hashOf(text)}'` : whole;
  });
}

function scrubFacets(facets: Json, isPlainDataset: boolean): Json {
  return mapEntries(facets, (facet, name) => {
    if (isPlainDataset && isJson(facet) && (STRUCTURE.has(name) || name === "documentation")) return facet;
    if (STRUCTURE.has(name) && isJson(facet)) return withoutFreeText(facet, name);
    if (name !== "sql" || !isJson(facet)) return hashed(facet, name);
    return mapEntries(facet, (value, key) => {
      if (key === "query" && typeof value === "string") return withoutLiterals(value);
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
    if (FACETS.includes(inner) && isJson(value)) return scrubFacets(value, isPlain);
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

/**
 * An event about a prompt, a retrieval index or a tool call, with hashes in place of all its text but names and
 * lineage. Nothing for any other event. `text` is the event as JSON.
 */
export function withoutAiText(event: unknown, text: string): Json | undefined {
  if (!HINT.test(text) || !isJson(event) || !concernsAi(event)) return undefined;
  return mapEntries(event, (value, key) => {
    if (PARTS.includes(key)) return scrubPart(value, key);
    return isEnvelope(value, key) ? value : hashed(value, key);
  });
}

/** What may be kept of a refused event. Text that is not even JSON has no shape to go by, so a hint is enough. */
export function refusalWithoutAiText(reason: string, text: string): { reason: string; text: string } {
  if (!HINT.test(text)) return { reason, text };
  let kept = `(withheld, as it may hold a prompt or a tool call: ${text.length} characters, ${hashOf(text)})`;
  try {
    const event: unknown = JSON.parse(text);
    if (isJson(event)) {
      const scrubbed = withoutAiText(event, text);
      if (!scrubbed) return { reason, text };
      kept = JSON.stringify(scrubbed);
    }
  } catch {
    // It is cut off, or nested too deeply to walk.
  }
  return { reason: reason.replace(/".*?(?=\. It must be)|".*"/s, '"…"'), text: kept };
}
