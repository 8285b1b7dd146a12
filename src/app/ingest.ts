import { withoutAiText } from "../model/ai-text.js";
import { KnockonError } from "../model/errors.js";
import { ensure } from "../model/knowledge/collections.js";
import type { Refusal } from "../model/run.js";
import { readEvent } from "../sources/openlineage/event.js";
import type { Store } from "../store/store.js";
import { type Arrival, arrivalOf } from "../store/write/arrival.js";
import { IntakeQueue } from "./ingest-queue.js";
import type { IngestResult } from "./ingest-result.js";

const queues = new WeakMap<Store, IntakeQueue>();

export function queueOf(store: Store): IntakeQueue {
  return ensure(queues, store, () => new IntakeQueue(store));
}

/** Takes OpenLineage events. Calls made together share one commit, and each resolves once that is durable. */
export async function ingest(store: Store, events: readonly unknown[]): Promise<IngestResult> {
  const arrivals: Arrival[] = [];
  const refusals: (Refusal & { index: number })[] = [];
  for (const [index, event] of events.entries()) {
    const outcome = admit(event);
    if ("reason" in outcome) refusals.push({ ...outcome, index });
    else arrivals.push(outcome);
  }
  const fresh = await queueOf(store).submit(arrivals, refusals);
  return {
    received: events.length,
    accepted: arrivals.length,
    duplicates: arrivals.length - fresh,
    refused: refusals.map(({ index, reason }) => ({ index, reason })),
  };
}

/** Keeps for inspection something that was sent as an event, and could not even be parsed. */
export async function refuse(store: Store, refusal: Refusal): Promise<void> {
  await queueOf(store).submit([], [refusal]);
}

export function admit(event: unknown): Arrival | Refusal {
  try {
    const arrival = arrivalOf(readEvent(event));
    const scrubbed = withoutAiText(event, arrival.text);
    return scrubbed ? arrivalOf(readEvent(scrubbed)) : arrival;
  } catch (error) {
    if (error instanceof KnockonError) return { reason: error.message, raw: event };
    throw error;
  }
}
