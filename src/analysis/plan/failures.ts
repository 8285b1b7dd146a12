import { lastPart } from "../../graph/names.js";
import type { RunRecord } from "../../model/history.js";
import { endOf } from "./runs.js";
import type { PlannedChange } from "./types.js";

const LONGEST_ERROR = 200;
const NOT_ABOUT_DATA =
  /timed? ?out|out of memory|OOM ?kill|OutOfMemory|connection (refused|reset|closed|lost)|could not connect|permission denied|access denied|authentication|no space left|quota|rate limit|deadlock/i;

export function failureText(run: RunRecord): string {
  const message = run.error?.message.replace(/\s+/g, " ").trim() ?? "";
  const shown = message.length > LONGEST_ERROR ? `${message.slice(0, LONGEST_ERROR)}…` : message;
  return `run ${run.id} failed at ${endOf(run)}${shown && `: ${shown}`}`;
}

/** Its error is of a kind that no change to data causes. */
export function hasOtherCause({ error }: RunRecord): boolean {
  return NOT_ABOUT_DATA.test(error?.message ?? "");
}

/** Whether its error has this name as a whole word. */
export function errorNames(run: RunRecord, name: string): boolean {
  const literal = lastPart(name).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const word = new RegExp(`(?<![\\p{L}\\p{N}_])${literal}(?![\\p{L}\\p{N}_])`, "iu");
  return !hasOtherCause(run) && word.test(run.error?.message ?? "");
}

/** For a run with no known link, it takes both names: many tables have an `amount`. */
export function errorCites(run: RunRecord, { dataset, column }: PlannedChange, linked: boolean): boolean {
  return errorNames(run, column ?? dataset) && (linked || errorNames(run, dataset));
}
