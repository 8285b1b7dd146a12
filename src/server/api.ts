import type { FastifyInstance, FastifyRequest } from "fastify";
import { PUBLIC, RULES } from "../app/access/rules.js";
import type { Inputs, OperationName } from "../app/contract.js";
import { API_ROOT, OPERATIONS } from "../app/operations.js";
import { checkInput } from "../app/parameters.js";
import { KnockonError } from "../model/errors.js";
import { jsonReport } from "../report/json.js";
import type { Door } from "./access/door.js";
import { bytesOf, MEBIBYTE, parseJson } from "./body.js";
import { EXPORTS, isExport } from "./exports.js";
import { BATCH_BYTES, checkBatchLength } from "./intake.js";
import type { Metrics } from "./metrics.js";
import { openApiDocument, schemaOf } from "./openapi.js";
import { sendInPieces } from "./streaming.js";

const SCAN_BYTES = 256 * MEBIBYTE;
const LONG_ANSWERS: ReadonlySet<OperationName> = new Set(["health", "unused", "privacy"]);

export function addApiRoutes(app: FastifyInstance, door: Door, metrics: Metrics): void {
  for (const name of Object.keys(OPERATIONS) as OperationName[]) {
    const { method, path, body } = OPERATIONS[name];
    app.route({
      method,
      url: API_ROOT + path,
      config: { rule: RULES[name], action: name },
      bodyLimit: name === "scan" ? SCAN_BYTES : BATCH_BYTES,
      handler: async (request, reply) => {
        const input = (method === "GET" ? request.query : bodyOf(request, body)) as Inputs[typeof name];
        if (name === "ingest" && "events" in input) checkBatchLength(input.events);
        door.describe(request, input);
        if (isExport(name))
          return sendInPieces(reply, (write) =>
            EXPORTS[name](
              door.projectFor(request),
              checkInput(OPERATIONS[name].parameters ?? {}, input),
              write,
            ),
          );
        const result = await door.callFor(request)(name, input);
        if ("id" in result) door.describe(request, { id: result.id });
        if ("received" in result) metrics.countEvents(result);
        return LONG_ANSWERS.has(name)
          ? sendInPieces(reply, (write) => write(jsonReport(result, "")))
          : result;
      },
    });
  }
  app.get("/openapi.json", { config: { rule: PUBLIC } }, async () => openApiDocument());
}

function bodyOf(request: FastifyRequest, type: string | undefined): object {
  const body = parseJson(
    bytesOf(request),
    request.routeOptions.bodyLimit === SCAN_BYTES ? Infinity : undefined,
  );
  const fix = "/openapi.json describes each request.";
  if (typeof body !== "object" || body === null || Array.isArray(body)) {
    throw new KnockonError("bad-request", "The body must be a JSON object.", fix);
  }
  if (type === undefined) return body;
  const validate = request.compileValidationSchema(schemaOf(type));
  if (validate(body)) return body;
  // Among the alternatives of a union, the one that got furthest is the one that was meant.
  const [error] = (validate.errors ?? []).toSorted((a, b) => b.instancePath.length - a.instancePath.length);
  throw new KnockonError("bad-request", `body${error?.instancePath} ${error?.message}.`, fix);
}
