import type { Place } from "../../model/lineage.js";
import type { Span } from "../tree/expression.js";

const LONGEST_EXPRESSION = 160;

export interface Citation {
  readonly at: Place;
  readonly expression: string;
}

/** Turns offsets in a script into lines and columns. */
export class Places {
  private readonly lineStarts = [0];
  private readonly citations = new Map<Span, Citation>();

  constructor(
    private readonly text: string,
    private readonly file: string | undefined,
  ) {
    // Old Mac files end their lines with a bare carriage return.
    const lineEnd = text.includes("\n") ? "\n" : "\r";
    for (let at = text.indexOf(lineEnd); at >= 0; at = text.indexOf(lineEnd, at + 1))
      this.lineStarts.push(at + 1);
    if (text.startsWith("\uFEFF")) this.lineStarts[0] = 1;
  }

  /** One condition can be behind hundreds of edges, so each is worked out once. */
  cite(span: Span): Citation {
    let citation = this.citations.get(span);
    if (!citation) {
      citation = { at: this.of(span), expression: this.excerpt(span) };
      this.citations.set(span, citation);
    }
    return citation;
  }

  of({ start }: Span): Place {
    const { lineStarts, file } = this;
    let low = 0;
    let high = lineStarts.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((lineStarts[middle] ?? 0) <= start) low = middle;
      else high = middle - 1;
    }
    const column = Math.max(1, start - (lineStarts[low] ?? 0) + 1);
    return file === undefined ? { line: low + 1, column } : { file, line: low + 1, column };
  }

  private excerpt({ start, end }: Span): string {
    if (end - start <= LONGEST_EXPRESSION) return this.text.slice(start, end);
    const cut = start + LONGEST_EXPRESSION - 1;
    const splitsPair = (this.text.charCodeAt(cut) & 0xfc00) === 0xdc00;
    return `${this.text.slice(start, splitsPair ? cut - 1 : cut)}…`;
  }
}
