import { unique } from "../../../model/knowledge/collections.js";
import type { DialectName } from "../../../model/platform.js";
import { parseScript } from "../../../sql/index.js";
import { BLOCK_HOLE, HOLE } from "../../jinja/interpreter.js";
import { tagsIn } from "../../jinja/parse.js";
import { wordsOf } from "./macros.js";

// A hole is what a tag that we could not render would have written. It may read any column that is in scope, so an
// edit to the SQL that it can see has effects that lineage does not show. Other edits are judged like any others.

const TOKEN = /--.*|\/\*[\s\S]*?\*\/|'[^']*'|"[^"]*"|`[^`]*`|\w+|\S/g;
const ANY_HOLE = new RegExp(`[${HOLE}${BLOCK_HOLE}]`);
const STRING = /'[^']*'|"[^"]*"/g;
/** With its strings taken out, a tag that cannot fail, and that does nothing but what the SQL or the config shows. */
const PLAIN_CALL = /^\{\{-?\s*(this|(ref|source|config)\s*\([^().]*\))\s*-?\}\}$/;
const OPENS_BLOCK = /^\{%[-+]?\s*(if|for|macro|call|filter|with|set\s+\w+\s*(\||[-+]?%\}))(?!\w)/;
const CLOSES_BLOCK = /^\{%[-+]?\s*end/;

interface Token {
  readonly text: string;
  /** How many brackets are open around it. */
  readonly depth: number;
}

/** The template without its plain tags, and without the SQL that stands outside its blocks. */
export function jinjaWithBlocks(template: string): string {
  let [kept, depth, end] = ["", 0, 0];
  for (const tag of tagsIn(template)) {
    const text = template.slice(tag.start, tag.end);
    if (depth > 0) kept += template.slice(end, tag.end);
    else if (!PLAIN_CALL.test(text.replace(STRING, ""))) kept += text;
    if (OPENS_BLOCK.test(text)) depth++;
    else if (CLOSES_BLOCK.test(text)) depth--;
    end = tag.end;
  }
  return kept;
}

/** Gives none if the brackets do not match. */
function tokenize(sql: string): Token[] | undefined {
  const tokens: Token[] = [];
  let depth = 0;
  for (const text of sql.match(TOKEN) ?? []) {
    if (/^(--|\/\*)/.test(text) && !ANY_HOLE.test(text)) continue;
    if (")]}".includes(text) && --depth < 0) return undefined;
    tokens.push({ text: /^\w/.test(text) ? text.toLowerCase() : text, depth });
    if ("([{".includes(text)) depth++;
  }
  return depth === 0 ? tokens : undefined;
}

/** A query without those items of its select list that have no hole, if none comes after that list. */
function withoutPlainItems(query: readonly Token[], named: ReadonlySet<string>): readonly Token[] {
  const depth = query[0]?.depth;
  const find = (word: RegExp): number =>
    query.findIndex((each) => each.depth === depth && word.test(each.text));
  const from = find(/^from$/);
  // In a set operation a column's position matters, and a hole hides it.
  const isSimple = query[0]?.text === "select" && from > 0 && find(/^(union|intersect|except|minus)$/) < 0;
  if (!isSimple || query.slice(from).some(({ text }) => ANY_HOLE.test(text))) return query;
  const items: Token[][] = [[]];
  for (const token of query.slice(1, from)) {
    if (token.depth === depth && token.text === ",") items.push([]);
    else items.at(-1)?.push(token);
  }
  // Many dialects let an item use the alias of another, and a macro is told of that alias by its arguments.
  const mayBeUsed = (item: Token[]): boolean =>
    item.some(({ text }) => ANY_HOLE.test(text)) ||
    (item.length > 1 &&
      item.at(-2)?.text !== "." &&
      named.has(item.at(-1)?.text.replace(/\W/g, "").toLowerCase() ?? ""));
  return [...items.filter(mayBeUsed).flat(), ...query.slice(from)];
}

/** The rendered SQL that a hole may read: the CTEs before the last hole, and the query that has it. */
export function sqlSeenByHoles(sql: string, jinja: string): string {
  const tokens = tokenize(sql);
  if (!tokens || tokens.some(({ text }) => text === "recursive")) return sql;
  const last = tokens.findLastIndex(({ text }) => ANY_HOLE.test(text));
  const main = tokens.findIndex(({ text, depth }) => depth === 0 && text === "select");
  const isInCte = (tokens[last]?.depth ?? 0) > 0 && last < main;
  const named = wordsOf(jinja.toLowerCase());
  const textOf = (list: readonly Token[]): string => list.map(({ text }) => text).join(" ");
  if (main < 0) return sql;
  if (last < main && !isInCte) return textOf(tokens.slice(0, last + 1));
  const start = isInCte ? tokens.findLastIndex(({ depth }, at) => at < last && depth === 0) + 1 : main;
  const end = isInCte ? tokens.findIndex(({ depth }, at) => at > last && depth === 0) : tokens.length;
  return textOf([...tokens.slice(0, start), ...withoutPlainItems(tokens.slice(start, end), named)]);
}

/** The columns that a query names and that only a hole can give. Whether a new one exists is not known. */
export function namesLeftToHoles(sql: string, dialect: DialectName): string[] {
  const { gaps } = parseScript(sql, dialect).analyse({ target: "model" });
  return unique(gaps.flatMap(({ code, message }) => (code === "unknown-column" ? message : []))).sort();
}
