import type { FastifyReply, FastifyRequest } from "fastify";
import type { ErrorReply } from "../app/remote.js";
import { KnockonError } from "../model/errors.js";

/** Any other KnockonError is the caller's to mend, and a 400. */
const STATUSES: Readonly<Record<string, number>> = {
  "login-failed": 401,
  "login-required": 401,
  unauthenticated: 401,
  forbidden: 403,
  "foreign-host": 403,
  "foreign-origin": 403,
  "forwarded-request": 403,
  "not-found": 404,
  "unknown-asset": 404,
  "unknown-incident": 404,
  "unknown-job": 404,
  "unknown-plan": 404,
  "unknown-run": 404,
  "unknown-token": 404,
  "too-large": 413,
  "unknown-encoding": 415,
  "not-enough-memory": 422,
  "rate-limited": 429,
  "bad-config": 500,
  internal: 500,
  "not-built": 500,
  overloaded: 503,
  "provider-unavailable": 503,
  "shutting-down": 503,
  "store-unavailable": 503,
};

const RETRY_AFTER_SECONDS = 1;

export function notFound(what: string): KnockonError {
  return new KnockonError("not-found", `There is no ${what}.`, "Check the name, and its percent-encoding.");
}

export function sendError(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const known = asKnockonError(error);
  const status = STATUSES[known.code] ?? 400;
  if (status === 500) request.log.error({ err: error }, "request failed");
  if (status === 503) reply.header("retry-after", RETRY_AFTER_SECONDS);
  // Closing on a client that is still sending would reset the connection before it reads this reply.
  reply.removeHeader("connection");
  const body: ErrorReply = { error: { code: known.code, message: known.problem, fix: known.fix } };
  reply.code(status).send(body);
}

function asKnockonError(error: unknown): KnockonError {
  if (error instanceof KnockonError) return error;
  if (error instanceof Error && "statusCode" in error && Number(error.statusCode) < 500) {
    return new KnockonError("bad-request", `${error.message}.`, "/openapi.json describes each request.");
  }
  return new KnockonError("internal", "The server failed unexpectedly.", "Its log has the details.");
}
