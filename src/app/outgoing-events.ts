/** Events lose their secrets before they leave for a server, and not only when they arrive there. */
import { KnockonError } from "../model/errors.js";
import { redactEvent } from "../redact/event.js";
import { redactRefusal } from "../redact/refusal.js";
import { requireShallow } from "../sources/openlineage/fields.js";
import type { EventEntry } from "../sources/types.js";

/** Throws a `KnockonError` for an event that is nested too deeply to be cleaned. */
export function redactOutgoingEvent(event: unknown): unknown {
  if (typeof event === "object" && event !== null) requireShallow(event);
  return redactEvent(event).event;
}

/** What is not an event is sent as a refusal, so that the server counts it and keeps its outline. */
export function redactOutgoingEntry(entry: EventEntry): EventEntry {
  const { at } = entry;
  if ("problem" in entry) {
    const { reason, text } = redactRefusal(entry.problem, entry.text);
    return { at, problem: reason, text };
  }
  try {
    return { at, event: redactOutgoingEvent(entry.event) };
  } catch (error) {
    if (error instanceof KnockonError) return { at, problem: error.message, text: "" };
    throw error;
  }
}
