import { KnockonError } from "../../model/errors.js";
import { watchMemory } from "../../model/memory.js";
import type { SourceSettings } from "../config/types.js";
import type { SourceFile } from "../files/file.js";
import { isObject, listOf, objectOf } from "../files/json.js";
import { jsonValues } from "../files/json-values.js";
import type { EventEntry, Notice } from "../types.js";
import { expandShorthand } from "./shorthand.js";

function isEvent(value: unknown): boolean {
  return (
    isObject(value) && ("eventTime" in value || ("job" in value && ("inputs" in value || "outputs" in value)))
  );
}

export function readEventFile(
  file: SourceFile,
  shown: string,
  settings: SourceSettings,
): { entries: EventEntry[]; notices: Notice[] } {
  const time = file.modifiedAt().toISOString();
  const entries: EventEntry[] = [];
  let untimed = 0;
  for (const found of jsonValues(file.text(), isEvent)) {
    watchMemory(entries.length, 1024);
    const at = { file: shown, line: found.line, column: 1 };
    if (!("value" in found)) {
      entries.push({ at, problem: found.problem, text: found.text });
      continue;
    }
    // Marquez's /events/lineage wraps them.
    const { events } = objectOf(found.value);
    for (const event of Array.isArray(events) && !isEvent(found.value) ? listOf(events) : [found.value]) {
      if (isObject(event) && (event.job ?? event.dataset) && !event.eventTime) untimed++;
      entries.push({ at, event: isObject(event) ? expandShorthand(event, { ...settings, time }) : event });
    }
  }
  const [first] = entries;
  if (file.named && first && "problem" in first && entries.every((entry) => "problem" in entry)) {
    const problem = `${file.path}:${first.at.line}: ${first.problem}`;
    throw new KnockonError(
      "bad-event",
      problem,
      "No event in the file can be read: mend it, or copy it again in full.",
    );
  }
  const which = untimed === 1 ? "1 event has" : `${untimed} events have`;
  const message = `${shown}: ${which} no eventTime, so the file's time is used (${time}).`;
  return { entries, notices: untimed > 0 ? [{ code: "file-time-used", message }] : [] };
}
