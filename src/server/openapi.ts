import type { OperationName } from "../app/contract.js";
import { packageVersion } from "../app/installation.js";
import type { Operation } from "../app/operation.js";
import { API_ROOT, OPERATIONS } from "../app/operations.js";
import type { Parameter, Parameters } from "../app/parameters.js";
import { INTAKE_PATH } from "./intake.js";
import wire from "./wire.schema.json" with { type: "json" };

const { Results: results, Wire: _, ...definitions } = wire.definitions;
const bodySchemas = new Map<string, Record<string, unknown>>();

/** The same object each time, since that is how a compiled validator is found again. */
export function schemaOf(type: string): Record<string, unknown> {
  const schema = bodySchemas.get(type) ?? { ...reference(type), definitions };
  bodySchemas.set(type, schema);
  return schema;
}

function reference(type: string): object {
  return { $ref: `#/definitions/${type}` };
}

function json(description: string, schema: object): object {
  return { description, content: { "application/json": { schema } } };
}

const FAILURE = json(
  "What went wrong, and what to do. A 503 comes with Retry-After.",
  reference("ErrorReply"),
);
const EVENT = { type: "object", description: "An OpenLineage run, job or dataset event." };

const OTHER_PATHS = {
  [INTAKE_PATH]: {
    post: {
      operationId: "takeEvent",
      summary: "Take in one OpenLineage event",
      requestBody: { ...json("The event, which may be gzipped.", EVENT), required: true },
      responses: { 201: { description: "The event is durable." }, default: FAILURE },
    },
  },
  [`${INTAKE_PATH}/batch`]: {
    post: {
      operationId: "takeEvents",
      summary: "Take in many OpenLineage events",
      requestBody: {
        ...json("The events, which may be gzipped.", { type: "array", items: EVENT }),
        required: true,
      },
      responses: {
        200: json("All but the failed events are durable.", reference("BatchReply")),
        default: FAILURE,
      },
    },
  },
  "/healthz": {
    get: {
      operationId: "checkHealth",
      summary: "Whether the server answers, and its database takes writes",
      responses: { 200: json("They do.", { type: "object" }), default: FAILURE },
    },
  },
};

export function openApiDocument(): object {
  const paths: Record<string, object> = {};
  for (const [name, operation] of Object.entries(OPERATIONS)) {
    const path = API_ROOT + operation.path;
    paths[path] = {
      ...paths[path],
      [operation.method.toLowerCase()]: describe(name as OperationName, operation),
    };
  }
  const document = {
    openapi: "3.1.0",
    info: { title: "knockon", version: packageVersion() },
    paths: { ...paths, ...OTHER_PATHS },
    // An open server asks for none.
    security: [{ token: [] }, {}],
    components: { schemas: definitions, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
  const text = JSON.stringify(document)
    .replaceAll('"#/definitions/', '"#/components/schemas/')
    // OpenAPI 3.1 has a later JSON Schema, which spells tuples another way.
    .replaceAll('"items":[', '"prefixItems":[');
  // OpenAPI allows no angle brackets in the name of a schema.
  return JSON.parse(text.replace(/Page(?:<|%3C)(\w+)(?:>|%3E)/g, "$1Page"));
}

function describe(name: OperationName, { method, summary, parameters = {}, body }: Operation): object {
  const query = Object.entries(parameters).map(([key, parameter]) => ({
    name: key,
    in: "query",
    description: parameter.description,
    required: parameter.required ?? false,
    schema: schemaOfParameter(parameter),
  }));
  const requestBody = {
    ...json("The input.", body ? reference(body) : objectOf(parameters)),
    required: true,
  };
  return {
    operationId: name,
    summary,
    ...(method === "GET" ? { parameters: query } : { requestBody }),
    responses: { 200: json("The result.", results.properties[name]), default: FAILURE },
  };
}

function objectOf(parameters: Parameters): object {
  const properties = Object.entries(parameters).map(([key, parameter]) => [
    key,
    { ...schemaOfParameter(parameter), description: parameter.description },
  ]);
  return { type: "object", properties: Object.fromEntries(properties), additionalProperties: false };
}

function schemaOfParameter({ type, choices }: Parameter): object {
  const choice = { type: "string", enum: choices };
  return {
    text: { type: "string" },
    time: { type: "string" },
    count: { type: "integer", minimum: 0 },
    flag: { type: "boolean" },
    choice,
    list: { type: "array", items: choice },
  }[type];
}
