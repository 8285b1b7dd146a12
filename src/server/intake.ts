import type { FastifyInstance, FastifyRequest } from "fastify";
import { INTAKE } from "../app/access/rules.js";
import { ingest, ingestAdmitted, refuse } from "../app/ingest.js";
import type { IngestResult } from "../app/ingest-result.js";
import { KnockonError } from "../model/errors.js";
import type { Door } from "./access/door.js";
import { bytesOf, MEBIBYTE, parseJson } from "./body.js";
import { EventThread } from "./event-thread.js";
import type { Metrics } from "./metrics.js";

export const INTAKE_PATH = "/api/v1/lineage";
export const EVENT_BYTES = 16 * MEBIBYTE;
export const BATCH_BYTES = 32 * MEBIBYTE;
const MAX_BATCH_EVENTS = 10_000;
const REFUSED_BYTES_KEPT = 64 * 1024;

/** OpenLineage's reply to a batch. */
export interface BatchReply {
  readonly status: "success" | "partial_success";
  readonly summary: {
    readonly received: number;
    readonly successful: number;
    readonly failed: number;
    readonly retriable: number;
    readonly non_retriable: number;
  };
  readonly failed_events: { readonly index: number; readonly reason: string; readonly retriable: boolean }[];
}

export function checkBatchLength({ length }: readonly unknown[]): void {
  if (length <= MAX_BATCH_EVENTS) return;
  throw new KnockonError(
    "too-large",
    `The batch has ${length} events.`,
    `Send at most ${MAX_BATCH_EVENTS} at a time.`,
  );
}

/** A reply is sent only once its events are durable. */
export function addIntakeRoutes(app: FastifyInstance, door: Door, metrics: Metrics): void {
  const config = { rule: INTAKE, action: "ingest" };
  async function take(
    request: FastifyRequest,
    eventsIn: (body: unknown) => unknown[],
  ): Promise<IngestResult> {
    const { store } = door.projectFor(request);
    const bytes = bytesOf(request);
    let events: unknown[];
    try {
      events = eventsIn(parseJson(bytes));
    } catch (error) {
      if (!(error instanceof KnockonError)) throw error;
      await refuse(store, { reason: error.message, raw: bytes.toString("utf8", 0, REFUSED_BYTES_KEPT) });
      metrics.countEvents({ accepted: 0, duplicates: 0, received: 1 });
      throw error;
    }
    checkBatchLength(events);
    door.describe(request, { events });
    const result = await ingest(store, events);
    metrics.countEvents(result);
    return result;
  }

  const thread = new EventThread();
  app.addHook("onClose", () => thread.stop());
  let underWay = 0;
  async function takeOne(request: FastifyRequest): Promise<IngestResult> {
    const arrival = await thread.read(bytesOf(request), underWay);
    if (!arrival) return take(request, oneEvent);
    door.describe(request, { events: [arrival.report] });
    const result = await ingestAdmitted(door.projectFor(request).store, [arrival]);
    metrics.countEvents(result);
    return result;
  }

  app.post(INTAKE_PATH, { bodyLimit: EVENT_BYTES, config }, async (request, reply) => {
    underWay++;
    const [refusal] = (await takeOne(request).finally(() => underWay--)).refused;
    if (refusal) throw new KnockonError("bad-event", refusal.reason, "Mend the event and send it again.");
    reply.code(201).send();
    return reply;
  });

  app.post(
    `${INTAKE_PATH}/batch`,
    { bodyLimit: BATCH_BYTES, config },
    async (request): Promise<BatchReply> => {
      const { received, accepted, refused } = await take(request, manyEvents);
      const failed = refused.length;
      return {
        status: failed === 0 ? "success" : "partial_success",
        summary: { received, successful: accepted, failed, retriable: 0, non_retriable: failed },
        failed_events: refused.map(({ index, reason }) => ({ index, reason, retriable: false })),
      };
    },
  );
}

function oneEvent(body: unknown): unknown[] {
  if (!Array.isArray(body)) return [body];
  throw new KnockonError(
    "bad-event",
    "The body is an array, not one event.",
    `Post it to ${INTAKE_PATH}/batch.`,
  );
}

function manyEvents(body: unknown): unknown[] {
  if (Array.isArray(body)) return body;
  throw new KnockonError(
    "bad-event",
    "A batch must be an array of events.",
    `Post one event to ${INTAKE_PATH}.`,
  );
}
