import { KnockonError } from "../model/errors.js";
import { type Line, render } from "../report/terminal.js";
import { count } from "../report/words.js";

/** About 2,000 tokens. */
export const PAGE_LENGTH = 8000;

export interface Answer {
  readonly lines: Iterable<Line>;
  readonly blindSpots: number;
}

/** One page of an answer. Each page says how many blind spots there are, since the last may never be read. */
export function pageOf({ lines, blindSpots }: Answer, number: number): string {
  const pages = cut([...render(lines, false)].join(""));
  const page = pages[number - 1];
  if (page === undefined) {
    throw new KnockonError("bad-option", `There is no page ${number}.`, `The last is page ${pages.length}.`);
  }
  if (pages.length === 1) return page;
  const next = number < pages.length ? ` Ask again with page ${number + 1} for more.` : "";
  const warning =
    blindSpots > 0 ? ` The answer has ${count(blindSpots, "blind spot")}, listed at its end.` : "";
  return `${page}\nPage ${number} of ${pages.length}.${next}${warning}\n`;
}

function cut(text: string): string[] {
  const pages: string[] = [];
  let start = 0;
  while (text.length - start > PAGE_LENGTH) {
    const lineEnd = text.lastIndexOf("\n", start + PAGE_LENGTH - 1) + 1;
    const end = lineEnd > start ? lineEnd : start + PAGE_LENGTH;
    pages.push(text.slice(start, end));
    start = end;
  }
  return [...pages, text.slice(start)];
}
