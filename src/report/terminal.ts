import { printable } from "./escape.js";

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 } as const;
export type Style = keyof typeof CODES;

/** Text is escaped when a line is written, so no report can forget to. */
export type Piece = string | { readonly text: string; readonly style: Style | undefined };
export type Line = readonly (Piece | false | undefined)[];

export function styled(style: Style | undefined, text: string): Piece {
  return { text, style };
}

export function dim(text: string): Piece {
  return styled("dim", text);
}

export function heading(text: string): Line[] {
  return [[], [styled("bold", text)]];
}

export function* render(lines: Iterable<Line>, colour: boolean): Generator<string> {
  for (const line of lines) {
    const pieces = line.map((piece) => {
      if (!piece) return "";
      const text = printable(textOf(piece));
      return colour && typeof piece !== "string" && piece.style
        ? `\x1b[${CODES[piece.style]}m${text}\x1b[0m`
        : text;
    });
    yield `${pieces.join("").trimEnd()}\n`;
  }
}

function textOf(piece: Piece): string {
  return typeof piece === "string" ? piece : piece.text;
}

/** One long cell must not push a whole column off the screen. */
const WIDEST_COLUMN = 88;

export function table(rows: readonly (readonly Piece[])[], indent = "  "): Line[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) {
      const { length } = printable(textOf(cell));
      widths[index] = Math.max(widths[index] ?? 0, length > WIDEST_COLUMN ? 1 : length);
    }
  }
  return rows.map((row) => [
    indent,
    ...row.flatMap((cell, index) => {
      const width = widths[index] ?? 0;
      return width === 0 ? [] : [cell, " ".repeat(Math.max(width - printable(textOf(cell)).length, 0) + 2)];
    }),
  ]);
}
