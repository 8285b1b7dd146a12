import type { IncomingMessage } from "node:http";
import { gunzipSync } from "node:zlib";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { KnockonError } from "../model/errors.js";
import { MAX_JSON_NESTING, measureJson } from "../model/json-size.js";
import { ensureMemory } from "../model/memory.js";

export const MEBIBYTE = 1 << 20;
/** Real events have one for every 10 to 30 bytes. Each takes far more heap than that once it is parsed. */
const MAX_VALUES = 3_000_000;
/** It is cleaned and written out again while the parsed one is still held. */
const COPIES_OF_A_BODY = 2;
/** For all the requests under way together. One request alone may take up to its route's limit. */
const MAX_BYTES_HELD = 128 * MEBIBYTE;

/**
 * Makes each request's body its unzipped bytes, whatever its content type says: producers are careless
 * about that. Returns the function that frees a request's share of memory, for when its work is done.
 */
export function readBodies(app: FastifyInstance): (request: FastifyRequest) => void {
  const shares = new WeakMap<FastifyRequest, number>();
  let held = 0;
  const release = (request: FastifyRequest): void => {
    held -= shares.get(request) ?? 0;
    shares.delete(request);
  };

  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", async (request: FastifyRequest, stream: IncomingMessage) => {
    const limit = request.routeOptions.bodyLimit;
    const hold = (bytes: number): void => {
      const share = shares.get(request) ?? 0;
      if (held + bytes > MAX_BYTES_HELD && held > share) {
        throw new KnockonError("overloaded", "Too much is being sent at once.", "Send it again in a moment.");
      }
      held += bytes;
      shares.set(request, share + bytes);
    };
    try {
      if (Number(request.headers["content-length"]) > limit) throw tooLarge(limit);
      const sent = await receive(stream, limit, hold);
      const body = unzip(sent, request.headers["content-encoding"], limit);
      hold(body.length - sent.length);
      return body;
    } catch (error) {
      release(request);
      throw error;
    }
  });
  return release;
}

function tooLarge(limit: number): KnockonError {
  const problem = `The body is larger than ${limit / MEBIBYTE} MiB, unzipped.`;
  return new KnockonError("too-large", problem, "Send less at a time, or leave out the largest facets.");
}

function receive(stream: IncomingMessage, limit: number, hold: (bytes: number) => void): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const take = (chunk: Buffer): void => {
      try {
        length += chunk.length;
        if (length > limit) throw tooLarge(limit);
        hold(chunk.length);
        chunks.push(chunk);
      } catch (error) {
        // The rest flows on, and is thrown away.
        stream.off("data", take);
        chunks.length = 0;
        reject(error);
      }
    };
    stream.on("data", take);
    stream.on("end", () => resolve(Buffer.concat(chunks)));
    stream.on("error", () =>
      reject(new KnockonError("bad-request", "The body was cut off.", "Send it again.")),
    );
  });
}

function unzip(bytes: Buffer, encoding = "identity", limit: number): Buffer {
  if (/^(identity)?$/i.test(encoding)) return bytes;
  if (!/^(x-)?gzip$/i.test(encoding)) {
    throw new KnockonError(
      "unknown-encoding",
      `Cannot read the encoding "${encoding}".`,
      "Use gzip, or none.",
    );
  }
  try {
    return gunzipSync(bytes, { maxOutputLength: limit });
  } catch (cause) {
    if (cause instanceof RangeError) throw tooLarge(limit);
    throw new KnockonError(
      "bad-request",
      "The body is not valid gzip.",
      "Zip it, or drop Content-Encoding.",
      { cause },
    );
  }
}

export function bytesOf(request: FastifyRequest): Buffer {
  return Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
}

/** `mostValues` is lifted for a scan, which is as large as its project. */
export function parseJson(bytes: Buffer, mostValues = MAX_VALUES): unknown {
  const { depth, values, heapBytes } = measureJson(bytes);
  if (depth > MAX_JSON_NESTING) {
    throw new KnockonError(
      "too-deep",
      `The body nests more than ${MAX_JSON_NESTING} levels deep.`,
      "Flatten it.",
    );
  }
  if (values > mostValues) {
    const problem = `The body holds more than the limit of ${mostValues} JSON values.`;
    throw new KnockonError("too-large", problem, "Send less at a time, or leave out the largest facets.");
  }
  ensureMemory(heapBytes * COPIES_OF_A_BODY, "The body", "Send less at a time");
  try {
    return JSON.parse(bytes.toString("utf8", bytes[0] === 0xef ? 3 : 0));
  } catch (cause) {
    const problem = `The body is not JSON (${cause instanceof Error ? cause.message : cause}).`;
    throw new KnockonError("bad-json", problem, "Send one JSON value, in UTF-8.", { cause });
  }
}
