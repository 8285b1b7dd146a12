import { admit, queueOf } from "../../app/ingest.js";
import type { IngestResult } from "../../app/ingest-result.js";
import type { Project } from "../../app/questions.js";
import { KnockonError } from "../../model/errors.js";
import { isOutOfMemory } from "../../model/memory.js";
import type { Refusal } from "../../model/run.js";
import { MEBIBYTE, parseJson } from "../body.js";
import { EVENT_BYTES } from "../intake.js";
import type { Message } from "./batches.js";

const EVENTS_AT_ONCE = 500;
const BYTES_AT_ONCE = 4 * MEBIBYTE;
const REFUSED_BYTES_KEPT = 64 * 1024;

/** A compressed fetch may hold very many, and one transaction of them all would keep other writers waiting. */
export function* portionsOf(messages: readonly Message[]): Iterable<Message[]> {
  let portion: Message[] = [];
  let bytes = 0;
  for (const message of messages) {
    portion.push(message);
    bytes += message.value.length;
    if (portion.length < EVENTS_AT_ONCE && bytes < BYTES_AT_ONCE) continue;
    yield portion;
    [portion, bytes] = [[], 0];
  }
  if (portion.length > 0) yield portion;
}

/**
 * Resolves when each message is durable, as an event or as a refusal. A `KnockonError` is the store's fault and
 * not a message's, so it is thrown, and the same messages are to be tried again.
 */
export async function storeMessages(project: Project, messages: readonly Message[]): Promise<IngestResult> {
  try {
    return await submit(project, messages.map(outcomeOf));
  } catch (error) {
    if (error instanceof KnockonError && !isOutOfMemory(error)) throw error;
    const [only, ...others] = messages;
    if (only && others.length === 0)
      return submit(project, [refusalOf(only, `It cannot be stored: ${error}`)]);
  }
  // One of them meets a bug. Halving finds it, so that it does not hold up its partition for ever.
  const half = messages.length >> 1;
  const first = await storeMessages(project, messages.slice(0, half));
  const second = await storeMessages(project, messages.slice(half));
  return {
    received: messages.length,
    accepted: first.accepted + second.accepted,
    duplicates: first.duplicates + second.duplicates,
    refused: [...first.refused, ...second.refused.map((each) => ({ ...each, index: each.index + half }))],
  };
}

type Outcome = ReturnType<typeof admit>;

async function submit({ store }: Project, outcomes: readonly Outcome[]): Promise<IngestResult> {
  const arrivals = outcomes.flatMap((outcome) => ("reason" in outcome ? [] : outcome));
  const refusals = outcomes.flatMap((outcome, index) => ("reason" in outcome ? { ...outcome, index } : []));
  const fresh = await queueOf(store).submit(arrivals, refusals);
  return {
    received: outcomes.length,
    accepted: arrivals.length,
    duplicates: arrivals.length - fresh,
    refused: refusals.map(({ index, reason }) => ({ index, reason })),
  };
}

function outcomeOf(message: Message): Outcome {
  const { value, damage } = message;
  // Its bytes are not kept: nobody could read them, nor take the secrets out of them.
  if (damage)
    return { ...refusalOf(message, damage), raw: `${message.topic}/${message.partition}@${message.offset}` };
  if (value.length > EVENT_BYTES) return refusalOf(message, `It is over ${EVENT_BYTES / MEBIBYTE} MiB.`);
  try {
    const outcome = admit(parseJson(value));
    return "reason" in outcome ? { ...refusalOf(message, outcome.reason), raw: outcome.raw } : outcome;
  } catch (error) {
    if (error instanceof KnockonError) return refusalOf(message, error.message);
    throw error;
  }
}

function refusalOf({ topic, partition, offset, value }: Message, reason: string): Refusal {
  return {
    reason: `Kafka ${topic}, partition ${partition}, offset ${offset}: ${reason}`,
    raw: value.toString("utf8", 0, REFUSED_BYTES_KEPT),
  };
}
