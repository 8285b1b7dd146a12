import { findSecretSettings, trimEnvironment, withoutSourceCode } from "./event-environment.js";
import { findEventDialect, maskEventSql } from "./event-sql.js";
import {
  isJson,
  type Json,
  mapChildren,
  objectAt,
  redactAll,
  redactCutLogin,
  redactJson,
  redactPair,
} from "./json.js";
import { redactLiterals, redactMessage } from "./messages.js";
import { redactName } from "./names.js";
import { FACET_LISTS, hashPrompts, holdsPrompts, STRUCTURE_FACETS } from "./prompts.js";
import { redactSql } from "./sql.js";
import { REDACTED, redactText } from "./text.js";

export interface RedactedEvent {
  readonly event: unknown;
  /** It concerns a prompt, a retrieval index or a tool call, so its free text has been hashed. */
  readonly hasPrompts: boolean;
}

const MESSAGE_KEY = /(?:message|stack_?trace|traceback|error|exception|reason)$/i;
const SQL_KEY = /(?:sql|query|statement|query_?text|(?:compiled|raw)_?code)$|^(?:content|task)$/i;
const STARTS_AS_SQL =
  /^[\s(]*(?:select|with|insert|update|delete|merge|create|alter|copy|call|unload|--|\/\*)/i;
const EXPRESSION_KEY = /(?:expression|predicate|filter|filter_?description|condition|where)s?$/i;
/** In a facet of the specification, these hold prose. Other texts there are names, addresses, types and times. */
const PROSE_KEY = /^(?:description|value|fix|actual|expected)$/;
const ENVELOPE_KEYS = new Set(["run", "job", "dataset", "inputs", "outputs"]);
const IDENTITY_KEYS = new Set(
  "namespace name runId eventType eventTime producer schemaURL _producer _schemaURL".split(" "),
);

/**
 * An OpenLineage event as it may be stored or sent to a server, with all of its lineage and none of its secrets or
 * values. Redacting it again changes nothing, so an event is the same event by whichever way it comes.
 * It must not be cyclic, or nested deeply enough to overflow the stack.
 */
export function redactEvent(raw: unknown): RedactedEvent {
  // It will be refused, and nothing tells what it holds.
  if (!looksLikeEvent(raw)) return { event: redactAll(raw, ""), hasPrompts: false };
  const event = new EventRedactor(raw).redactPart(raw);
  const hasPrompts = holdsPrompts(raw);
  return { event: hasPrompts && isJson(event) ? hashPrompts(event) : event, hasPrompts };
}

/** Other JSON may be anything, such as a row that was sent to the wrong topic. */
export function looksLikeEvent(json: unknown): json is Json {
  return isJson(json) && ["eventTime", "eventType", ...ENVELOPE_KEYS].some((key) => key in json);
}

/** Two of these long URLs come with every facet, and make up most of an event's text. */
function redactFacetUrl(url: string): string {
  return url.includes("@") || url.includes("=") ? redactName(url) : url;
}

class EventRedactor {
  private secrets?: string[];

  constructor(private readonly event: Json) {}

  /** The event itself, or its run, its job or a dataset. */
  redactPart(part: unknown): unknown {
    if (Array.isArray(part)) return mapChildren(part, "", (each) => this.redactPart(each));
    if (!isJson(part)) return this.redactUnknown(part, "");
    return mapChildren(redactCutLogin(part), "", (value, key) => {
      if (typeof value === "string" && IDENTITY_KEYS.has(key)) return redactName(value);
      if (ENVELOPE_KEYS.has(key)) return this.redactPart(value);
      return FACET_LISTS.has(key) ? this.redactFacets(value) : this.redactUnknown(value, key);
    });
  }

  private redactFacets(facets: unknown): unknown {
    return mapChildren(facets, "", (facet, name) => {
      if (!isJson(facet)) return this.redactUnknown(trimEnvironment(name, facet), name);
      if (name === "sql") return mapChildren(facet, name, (value, key) => this.redactSqlField(value, key));
      if (name === "sourceCode") {
        const { inputs } = this.event;
        return this.redactKnown(withoutSourceCode(facet, Array.isArray(inputs) && inputs.length > 0), name);
      }
      if (STRUCTURE_FACETS.has(name)) return this.redactKnown(facet, name);
      return this.redactUnknown(trimEnvironment(name, facet), name);
    });
  }

  private redactSqlField(value: unknown, key: string): unknown {
    if (key !== "query") return this.redactUnknown(value, key);
    if (typeof value === "string") return maskEventSql(value, findEventDialect(this.event));
    return mapChildren(value, key, (statement) => this.redactSqlField(statement, key));
  }

  /** In these facets a key may be the name of a column, so one called `password` must not lose its lineage. */
  private redactKnown(facet: Json, name: string): unknown {
    const isLineage = name === "columnLineage" || name === "lineage";
    const visit = (value: unknown, key: string): unknown => {
      if (typeof value === "string") {
        if (key === "_producer" || key === "_schemaURL") return redactFacetUrl(value);
        if (key === "name" || key === "namespace" || key === "field" || key === "type")
          return redactName(value);
        // A producer's expression is from the query that ran. Ours is from code, which keeps its literals.
        if (isLineage && /description$/i.test(key)) return redactLiterals(redactSql(value));
        if (key === "expression") return redactSql(value);
        if (key === "message" || key === "content") return this.redactString(value, key);
        return PROSE_KEY.test(key) ? redactText(value) : redactName(value);
      }
      if (!isJson(value)) return mapChildren(value, key, visit);
      if (key === "fields" || key === "columnMetrics")
        return mapChildren(value, key, (each) => visit(each, ""));
      if (key === "columnMeta") return mapChildren(value, key, (meta) => redactJson(meta));
      if (key === "params" || /properties$/i.test(key)) return this.redactUnknown(value, key);
      // A parent run may come with facets of its own.
      if (key === "facets") return this.redactFacets(value);
      return mapChildren(key === "tags" ? redactPair(value) : redactCutLogin(value), key, visit);
    };
    return visit(facet, "");
  }

  private redactUnknown(value: unknown, key: string): unknown {
    return redactJson(value, (text, inner) => this.redactString(text, inner), key);
  }

  private redactString(text: string, key: string): string {
    if (key === "_producer" || key === "_schemaURL") return redactFacetUrl(text);
    if (MESSAGE_KEY.test(key)) {
      this.secrets ??= findSecretSettings(objectAt(this.event, "run", "facets"));
      return redactMessage(this.secrets.reduce((kept, secret) => kept.replaceAll(secret, REDACTED), text));
    }
    if (SQL_KEY.test(key) && STARTS_AS_SQL.test(text))
      return maskEventSql(text, findEventDialect(this.event));
    return EXPRESSION_KEY.test(key) ? redactLiterals(text) : redactText(text);
  }
}
