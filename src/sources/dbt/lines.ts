/** Half-open ranges of compiled and of written lines that are yet to be matched. */
type Window = [from: number, to: number, writtenFrom: number, writtenTo: number];
type Pair = readonly [compiled: number, written: number];

const JINJA = /\{\{.*?(?:\}\}|$)|\{%.*?(?:%\}|$)|\{#.*?(?:#\}|$)/;
/** Beyond this many comparisons, the lines of a window are left to the compiled file. */
const MOST_COMPARISONS = 200_000;

function onlyOnce(lines: readonly string[], from: number, to: number): Map<string, number> {
  const positions = new Map<string, number>();
  for (let index = from; index < to; index++) {
    const line = lines[index];
    if (line) positions.set(line, positions.has(line) ? -1 : index);
  }
  return positions;
}

/** The most pairs that are in order on both sides. They come in order of their compiled line. */
function longestInOrder(pairs: readonly Pair[]): Pair[] {
  interface Chain {
    readonly pair: Pair;
    readonly previous?: Chain;
  }
  const ends: Chain[] = [];
  for (const pair of pairs) {
    const length = ends.findLastIndex((end) => end.pair[1] < pair[1]) + 1;
    ends[length] = { pair, previous: ends[length - 1] };
  }
  const longest: Pair[] = [];
  for (let chain = ends.at(-1); chain; chain = chain.previous) longest.push(chain.pair);
  return longest.reverse();
}

function rendersAs(pieces: readonly string[], line: string): boolean {
  if (pieces.length === 1) return pieces[0] === line;
  if (!line.startsWith(pieces[0] ?? "") || !line.endsWith(pieces.at(-1) ?? "")) return false;
  let offset = 0;
  return pieces.every((piece) => {
    const found = line.indexOf(piece, offset);
    offset = found + piece.length;
    return found >= 0;
  });
}

/** Between anchors: a line is the next template that renders as it, else the window's only expression. */
function matchTemplates(
  compiled: readonly string[],
  written: readonly string[],
  window: Window,
  result: number[],
): void {
  const [from, to, writtenFrom, writtenTo] = window;
  if ((to - from) * (writtenTo - writtenFrom) > MOST_COMPARISONS) return;
  const lines = written.slice(writtenFrom, writtenTo).map((text, index) => ({
    text,
    line: writtenFrom + index + 1,
    pieces: text.split(JINJA).map((piece) => piece.trim()),
  }));
  const templates = lines.filter(({ pieces }) => pieces.some(Boolean));
  const expressions = lines.filter(({ text }) => /\{\{(?!-?\s*config\b)/.test(text));
  let previous = 0;
  for (let index = from; index < to; index++) {
    const text = compiled[index];
    if (!text) continue;
    const fitting = templates.filter(({ pieces }) => rendersAs(pieces, text));
    // A loop goes back to a line that was matched before.
    const match = fitting.find(({ line }) => line > previous) ?? fitting[0];
    previous = match?.line ?? previous;
    result[index] = (match ?? (expressions.length === 1 ? expressions[0] : undefined))?.line ?? 0;
  }
}

/**
 * For each compiled line, the line of the Jinja that it came from, from 1, or 0 where that is not clear.
 * Lines that occur once on each side are anchors, as in a patience diff.
 */
export function matchLines(compiledLines: readonly string[], writtenLines: readonly string[]): number[] {
  const compiled = compiledLines.map((line) => line.trim());
  const written = writtenLines.map((line) => line.trim());
  const result = compiled.map(() => 0);
  const windows: Window[] = [[0, compiled.length, 0, written.length]];
  for (const window of windows) {
    let [from, to, writtenFrom, writtenTo] = window;
    if (from === to || writtenFrom === writtenTo) continue;
    const writtenOnce = onlyOnce(written, writtenFrom, writtenTo);
    const pairs = [...onlyOnce(compiled, from, to)].map(
      ([line, index]): Pair => [index, writtenOnce.get(line) ?? -1],
    );
    const anchors = longestInOrder(pairs.filter((pair) => pair[0] >= 0 && pair[1] >= 0));
    if (anchors.length === 0) {
      matchTemplates(compiled, written, window, result);
      continue;
    }
    for (const [index, writtenIndex] of anchors) {
      result[index] = writtenIndex + 1;
      windows.push([from, index, writtenFrom, writtenIndex]);
      [from, writtenFrom] = [index + 1, writtenIndex + 1];
    }
    windows.push([from, to, writtenFrom, writtenTo]);
  }
  return result;
}

/** Gives each unmatched line to the next expression after the last matched line, which most likely wrote it. */
export function withoutUnclear(lines: readonly number[], written: string): number[] {
  const expressions = written
    .split("\n")
    .flatMap((text, index) => (/\{\{(?!-?\s*config\b)/.test(text) ? [index + 1] : []));
  let last = 0;
  return lines.map((line) => {
    last = line || last;
    return line || (expressions.find((later) => later > last) ?? Math.max(last, 1));
  });
}
