import { KnockonError } from "../model/errors.js";
import { ensure } from "../model/knowledge/collections.js";
import type { Refusal } from "../model/run.js";
import { redactEvent } from "../redact/event.js";
import { readEvent } from "../sources/openlineage/event.js";
import { requireShallow } from "../sources/openlineage/fields.js";
import type { Store } from "../store/store.js";
import { type Arrival, arrivalOf } from "../store/write/arrival.js";
import { IntakeQueue } from "./ingest-queue.js";
import type { IngestResult } from "./ingest-result.js";

export type { Arrival };

const queues = new WeakMap<Store, IntakeQueue>();

export function queueOf(store: Store): IntakeQueue {
  return ensure(queues, store, () => new IntakeQueue(store));
}

/** Takes OpenLineage events. Calls made together share one commit, and each resolves once that is durable. */
export async function ingest(store: Store, events: readonly unknown[]): Promise<IngestResult> {
  return ingestAdmitted(store, events.map(admit));
}

/** Takes what `admit` made of each event. */
export async function ingestAdmitted(
  store: Store,
  outcomes: readonly (Arrival | Refusal)[],
): Promise<IngestResult> {
  const arrivals: Arrival[] = [];
  const refusals: (Refusal & { index: number })[] = [];
  for (const [index, outcome] of outcomes.entries()) {
    if ("reason" in outcome) refusals.push({ ...outcome, index });
    else arrivals.push(outcome);
  }
  const fresh = await queueOf(store).submit(arrivals, refusals);
  return {
    received: outcomes.length,
    accepted: arrivals.length,
    duplicates: arrivals.length - fresh,
    refused: refusals.map(({ index, reason }) => ({ index, reason })),
  };
}

/** Keeps for inspection something that was sent as an event, and could not even be parsed. */
export async function refuse(store: Store, refusal: Refusal): Promise<void> {
  await queueOf(store).submit([], [refusal]);
}

/** Every event passes through here, by whichever way it came. Nothing that follows sees its secrets. */
export function admit(raw: unknown): Arrival | Refusal {
  try {
    if (typeof raw === "object" && raw !== null) requireShallow(raw);
    const { event, hasPrompts } = redactEvent(raw);
    return { ...arrivalOf(readEvent(event)), hasPrompts };
  } catch (error) {
    if (error instanceof KnockonError) return { reason: error.message, raw };
    throw error;
  }
}
