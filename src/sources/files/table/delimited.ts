import { NEEDS_MORE, Splitter } from "./splitter.js";

export interface Punctuation {
  readonly delimiter: string;
  /**
   * `doubled` is CSV's `""`, and `backslash` Spark's `\"`. With `none`, a cell is never quoted and spells a
   * line break as `\n`, as in what `COPY TO` and `mysql --batch` write.
   */
  readonly quotes: "doubled" | "backslash" | "none";
}

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "", t: "\t", "\\": "\\" };
const MOST_CELLS = 100_000;
const OPEN_QUOTE = "A quote is never closed.";

/**
 * Splits CSV and TSV. A library would let one stray quote swallow the rows after it: here it spoils only its
 * own line, and reading goes on with the next.
 */
export class DelimitedSplitter extends Splitter<string[]> {
  constructor(private readonly punctuation: Punctuation) {
    super();
  }

  protected record(start: number, isLast: boolean): number {
    const { text } = this;
    const { delimiter, quotes } = this.punctuation;
    const firstLineEnd = this.afterLine(start, isLast);
    if (firstLineEnd === NEEDS_MORE) return NEEDS_MORE;
    const cells: string[] = [];
    let lineEnd = firstLineEnd;
    for (let at = start; ; at++) {
      let opening = at;
      while (text[opening] === " ") opening++;
      let closing = text[opening] === '"' && quotes !== "none" ? this.closingQuote(opening) : undefined;
      if (closing !== undefined) {
        if (closing >= lineEnd) lineEnd = this.afterLine(closing, isLast);
        if (lineEnd === NEEDS_MORE || (closing < 0 && !isLast)) return NEEDS_MORE;
        let after = closing + 1;
        while (text[after] === " ") after++;
        if (closing >= 0 && (after === text.length || text[after] === delimiter || text[after] === "\n")) {
          cells.push(this.unquoted(text.slice(opening + 1, closing)));
          at = after;
        } else if (closing < 0 || closing >= firstLineEnd) {
          this.refuse(OPEN_QUOTE);
          return firstLineEnd;
        } else closing = undefined;
      }
      if (closing === undefined) {
        const from = at;
        const last = text[lineEnd - 1] === "\n" ? lineEnd - 1 : lineEnd;
        const code = delimiter.charCodeAt(0);
        while (at < last && text.charCodeAt(at) !== code) at++;
        cells.push(quotes === "none" ? unescaped(text.slice(from, at)) : text.slice(from, at));
      }
      if (text[at] !== delimiter) break;
      if (cells.length < MOST_CELLS) continue;
      this.refuse(`It has more than the limit of ${MOST_CELLS} cells.`);
      return lineEnd;
    }
    if (cells.some((cell) => cell.trim() !== "")) this.accept(cells);
    return lineEnd;
  }

  private closingQuote(opening: number): number {
    const { text } = this;
    const isDoubled = this.punctuation.quotes === "doubled";
    for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
      let before = at;
      while (!isDoubled && text[before - 1] === "\\") before--;
      if (isDoubled && text[at + 1] === '"') at++;
      else if ((at - before) % 2 === 0) return at;
    }
    return -1;
  }

  private unquoted(cell: string): string {
    if (this.punctuation.quotes === "backslash") return cell.replace(/\\(["\\])/g, "$1");
    return cell.includes('"') ? cell.replaceAll('""', '"') : cell;
  }
}

function unescaped(cell: string): string {
  return cell.replace(/\\([nrt\\])/g, (_, letter: string) => ESCAPES[letter] ?? letter);
}
