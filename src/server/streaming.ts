/** Answers about a whole estate are longer than a string can be, so they are sent as they are made. */
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { FastifyReply } from "fastify";
import { giveWay } from "../model/pace.js";
import { inChunks } from "../report/chunks.js";

/** A reader that stops would otherwise hold its snapshot of the store for good. */
const LONGEST_STALL_MS = 60_000;

export type Write = (pieces: Iterable<string>) => Promise<void>;

/**
 * Sends what `produce` writes, at the pace of the reader. An error before the first write is answered as usual. After
 * it the connection is cut, so that half an answer is never taken for a whole one.
 */
export async function sendInPieces(
  reply: FastifyReply,
  produce: (write: Write) => Promise<void>,
): Promise<FastifyReply> {
  let body: PassThrough | undefined;
  try {
    await produce(async (pieces) => {
      if (!body) {
        body = new PassThrough();
        reply.type("application/json; charset=utf-8").send(body);
      }
      const stalled = setTimeout(() => reply.raw.destroy(), LONGEST_STALL_MS);
      async function* paced(): AsyncGenerator<string> {
        for (const chunk of inChunks(pieces)) {
          stalled.refresh();
          yield chunk;
          await giveWay();
        }
      }
      await pipeline(paced, body, { end: false }).finally(() => clearTimeout(stalled));
    });
    body?.end();
  } catch (error) {
    if (!body) throw error;
    body.destroy(error instanceof Error ? error : new Error(String(error)));
  }
  return reply;
}
