/** One record of an export, or the reason why the text at this line is none. */
export type Split<Content> = { readonly line: number } & (
  | { readonly content: Content }
  | { readonly problem: string }
);

/** Beyond this, a quote or bracket is taken to be one that is never closed. */
const LONGEST_RECORD = 32 * 1024 * 1024;

/** What `record` gives when the text so far does not hold a whole one. */
export const NEEDS_MORE = -1;

/** Cuts text that comes in pieces into records, and counts their lines. */
export abstract class Splitter<Content> {
  protected text = "";
  private line = 1;
  private found: Split<Content>[] = [];
  /** A long record is tried again only when its text has doubled, so that it costs linear time. */
  private awaited = 0;

  /** Reads from `start`, calls `accept` or `refuse` if there is a record, and gives the offset to go on from. */
  protected abstract record(start: number, isLast: boolean): number;

  push(piece: string, isLast: boolean): Split<Content>[] {
    this.text += piece;
    if (!isLast && this.text.length < this.awaited) return [];
    const { text } = this;
    let at = 0;
    let lineEnd = text.indexOf("\n");
    while (at < text.length) {
      const end = this.record(at, isLast || text.length - at > LONGEST_RECORD);
      if (end === NEEDS_MORE) break;
      at = end;
      for (; lineEnd >= 0 && lineEnd < at; lineEnd = text.indexOf("\n", lineEnd + 1)) this.line++;
    }
    this.text = text.slice(at);
    this.awaited = 2 * this.text.length;
    return this.found.splice(0);
  }

  protected accept(content: Content): void {
    this.found.push({ line: this.line, content });
  }

  protected refuse(problem: string): void {
    this.found.push({ line: this.line, problem });
  }

  /** The offset of the next line. */
  protected afterLine(at: number, isLast: boolean): number {
    const end = this.text.indexOf("\n", at);
    if (end >= 0) return end + 1;
    return isLast ? this.text.length : NEEDS_MORE;
  }
}
