import { KnockonError } from "../../model/errors.js";
import type { Place } from "../../model/lineage.js";
import { isOutOfMemory, watchMemory, withInputName } from "../../model/memory.js";
import { reasonOf } from "../files/file.js";
import { parseJson } from "../files/json.js";

/** Deeper than any tool writes, and well within the stack. */
export const MOST_NESTING = 200;

/** Gives the place of each offset in a file's text. */
export function placesIn(text: string, file: string): (offset: number) => Place {
  const starts = [0];
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1))
    watchMemory(starts.push(end + 1), 2 ** 20, 12);
  let placed = 0;
  return (offset) => {
    // Every BI reader asks for the place of each thing that it keeps.
    watchMemory(placed++);
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file, line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  };
}

/** Its message starts with the file, which is how the rest of a project is told from it. */
export function malformed(at: Pick<Place, "file" | "line">, problem: string, fix: string): KnockonError {
  const way = "or list it under `exclude` in knockon.yml.";
  return new KnockonError("unreadable-file", `${at.file}:${at.line}: ${problem}`, `${fix}, ${way}`);
}

/** Only the line ends of a text, so that what follows keeps its line. */
export function lineEndsOf(text: string): string {
  return text.replace(/[^\n]+/g, "");
}

export function jsonIn(text: string, file: string): unknown {
  try {
    return parseJson(text);
  } catch (cause) {
    if (isOutOfMemory(cause)) throw withInputName(cause, file);
    if (cause instanceof RangeError) throw malformed({ file, line: 1 }, `${cause.message}.`, "Save it again");
    const { line } = placesIn(text, file)(Number(/position (\d+)/.exec(reasonOf(cause))?.[1] ?? text.length));
    // The parser's own message quotes the text, which may hold a credential.
    throw malformed({ file, line }, "this is not valid JSON: it is cut off or damaged.", "Save it again");
  }
}
