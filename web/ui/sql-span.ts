import type { JobCode } from "../../src/analysis/explore/types.js";
import type { Edge } from "../../src/model/lineage.js";

export type Span = readonly [start: number, end: number];

export function withPlainBreaks(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** Where an edge's expression is in its job's SQL. Nothing is marked unless the text there agrees. */
export function spanOf(
  { text, firstLine, writtenAs }: Pick<JobCode, "text" | "firstLine" | "writtenAs">,
  { at, expression }: Pick<Edge, "at" | "expression">,
): Span | undefined {
  const wanted = withPlainBreaks(expression ?? "").replace(/…$/, "");
  if (!wanted) return undefined;
  const isWritten = writtenAs !== undefined && at?.file === writtenAs.file;
  let start = 0;
  for (const [index, line] of text.split("\n").entries()) {
    // One written line can be several generated ones, as in a loop.
    if ((isWritten ? writtenAs.lines[index] : firstLine + index) === at?.line && at) {
      const offset = start + at.column - 1;
      if (text.startsWith(wanted, offset)) return [offset, offset + wanted.length];
    }
    start += line.length + 1;
  }
  const only = text.indexOf(wanted);
  return only >= 0 && only === text.lastIndexOf(wanted) ? [only, only + wanted.length] : undefined;
}
