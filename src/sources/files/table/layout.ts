import { ensure } from "../../../model/knowledge/collections.js";
import type { SourceFile } from "../file.js";
import { DelimitedSplitter, type Punctuation } from "./delimited.js";
import { ObjectSplitter } from "./objects.js";

/** How an export is written. `columns` are spelled as `columnName` spells them. */
export type TableLayout = { readonly columns: readonly string[] } & (
  | {
      readonly syntax: "delimited";
      readonly punctuation: Punctuation;
      /** The line of its header, or 0 if it has none. */
      readonly headerLine: number;
    }
  | { readonly syntax: "json"; readonly wrapping: number }
);

export type HeaderTest = (columns: ReadonlySet<string>) => boolean;

const DELIMITERS = [",", "\t", ";", "|"];
const MOST_TITLE_ROWS = 20;
const EXTENSIONS = /^(\.(csv|tsv|tab|psv|txt|log|json|jsonl|ndjson|out|\d+))?$/;
const WRAPPED_ARRAY = /"[^"\n]*"\s*:\s*\[(?=\s*\{)/g;

/** `QUERY_TEXT`, `Query Text` and `queryText` are all `query_text`. */
export function columnName(header: string): string {
  return header
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, "_")
    .replace(/^_|_$/g, "");
}

/** Whether to look for a table in it at all. */
export function mayBeTable(file: SourceFile): boolean {
  return file.named ? file.extension !== ".sql" : EXTENSIONS.test(file.extension);
}

const candidates = new WeakMap<SourceFile, TableLayout[]>();

/** The layout of the CSV, TSV, JSON or JSON Lines table whose columns pass the test, if the file holds one. */
export function findTable(file: SourceFile, isHeader: HeaderTest): TableLayout | undefined {
  if (!mayBeTable(file)) return undefined;
  return ensure(candidates, file, () => layoutsOf(file.head())).find(({ columns }) =>
    isHeader(new Set(columns)),
  );
}

function layoutsOf(head: string): TableLayout[] {
  if (/^\s*(\[\s*)?\{\s*"/.test(head)) return jsonLayouts(head);
  // The header that has most cells comes first: a title has few, and so has a row split at the wrong mark.
  return DELIMITERS.flatMap((delimiter) => delimitedLayouts(head, delimiter)).sort(
    (a, b) => b.columns.length - a.columns.length,
  );
}

function delimitedLayouts(head: string, delimiter: string): TableLayout[] {
  if (delimiter !== "," && !head.includes(delimiter)) return [];
  const punctuation = { delimiter, quotes: quotingOf(head, delimiter) };
  return new DelimitedSplitter(punctuation)
    .push(head.split("\n", 5 * MOST_TITLE_ROWS).join("\n"), true)
    .slice(0, MOST_TITLE_ROWS)
    .flatMap((split) => {
      if (!("content" in split) || split.content.some((cell) => cell.length > 200)) return [];
      return {
        syntax: "delimited",
        punctuation,
        headerLine: split.line,
        columns: split.content.map(columnName),
      };
    });
}

function quotingOf(head: string, delimiter: string): Punctuation["quotes"] {
  if (delimiter === "\t" && !/(^|\t)"/m.test(head) && /\\[nN]/.test(head)) return "none";
  const count = (pattern: RegExp): number => head.match(pattern)?.length ?? 0;
  // In CSV a quote after a backslash is doubled like any other, unless it closes its cell.
  return count(/\\"[^",;|\t\n]/g) > count(/[^\\",;|\t\n]""[^"]/g) ? "backslash" : "doubled";
}

function jsonLayouts(head: string): TableLayout[] {
  const wrappings = /^\s*\{/.test(head) ? [...head.matchAll(WRAPPED_ARRAY)].slice(0, 3) : [];
  const atTop = wrappings.filter(({ index }) => keysIn(head.slice(0, index)).depth === 1);
  return [0, ...atTop.map((match) => match.index + match[0].length)].map((wrapping) => {
    const records = new ObjectSplitter(wrapping).push(head, true);
    const whole = records.flatMap((split) => ("content" in split ? Object.keys(split.content) : []));
    // The first record may be longer than the head.
    const keys = whole.length > 0 ? whole : keysIn(head.slice(wrapping)).keys;
    return { syntax: "json", wrapping, columns: [...new Set(keys.map(columnName))] };
  });
}

/** The keys of the outermost objects of JSON that is cut off, and how many objects are open at its end. */
function keysIn(text: string): { keys: string[]; depth: number } {
  const keys: string[] = [];
  let depth = 0;
  for (const [token, key, colon] of text.matchAll(/"((?:[^"\\]|\\.)*)"?(\s*:)?|[{}]/g)) {
    if (key === undefined) depth += token === "{" ? 1 : -1;
    else if (colon && depth === 1) keys.push(key);
  }
  return { keys, depth };
}
