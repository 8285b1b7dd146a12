import { unique } from "../../model/knowledge/collections.js";
import { lineEndsOf } from "../bi/text.js";

/** A tag cannot run past the start of the next, or each one that is never closed would search all the rest. */
const TAG = /\{%-?\s*(\w+)\b((?:(?!\{%)[\s\S])*?)-?%\}|\{\{-?((?:(?!\{\{)[\s\S])*?)-?\}\}/g;
const MOST_READINGS = 24;

/** What is put where a template gives text that we cannot know. */
export const UNKNOWN_TEXT = "knockon_liquid";

/** The tags and outputs in a text, each with its braces. */
export function liquidIn(text: string): string[] {
  return text.match(TAG) ?? [];
}

/**
 * The SQL that a Liquid template may give: enough readings that each branch of each conditional, and each
 * value that a parameter allows, is in one of them. Lines stay where they were.
 */
export function readingsOf(
  template: string,
  allowedValues: (parameter: string) => readonly string[],
): string[] {
  if (!/\{[%{]/.test(template)) return [template];
  const pieces = parse(template, allowedValues);
  const count = Math.min(waysThrough(pieces), MOST_READINGS);
  return unique(Array.from({ length: count }, (_, way) => render(pieces, way)));
}

/** Text, or the branches among which the template chooses. */
type Piece = string | Piece[][];

function waysThrough(pieces: readonly Piece[]): number {
  const ways = (piece: Piece): number =>
    typeof piece === "string" ? 1 : piece.reduce((sum, branch) => sum + waysThrough(branch), 0);
  return pieces.reduce((most, piece) => Math.max(most, ways(piece)), 1);
}

function render(pieces: readonly Piece[], way: number | undefined): string {
  const texts = pieces.map((piece) => {
    if (typeof piece === "string") return way === undefined ? lineEndsOf(piece) : piece;
    let left = way === undefined ? -1 : way % waysThrough([piece]);
    return piece
      .map((branch) => {
        const own = left;
        left -= waysThrough(branch);
        return render(branch, own >= 0 && left < 0 ? own : undefined);
      })
      .join("");
  });
  return texts.join("");
}

/** In a name, a condition with no `else` may also give nothing: `{% if dev %}dev_{% endif %}mart.orders`. */
export function withEmptyBranches(template: string): string {
  return template.replace(/\{%-?\s*end(?:if|unless)\b/g, "{% else %}$&");
}

const MOST_OPEN_BLOCKS = 30;

function parse(template: string, allowedValues: (parameter: string) => readonly string[]): Piece[] {
  const root: Piece[] = [];
  const open: { branches: Piece[][]; tag: string }[] = [];
  const add = (piece: Piece): void => void (open.at(-1)?.branches.at(-1) ?? root).push(piece);
  let end = 0;
  for (const match of template.matchAll(TAG)) {
    const [whole, tag = "", argument = "", output] = match;
    const isSilent = /^(?:comment|capture)$/.test(open.at(-1)?.tag ?? "");
    const before = template.slice(end, match.index);
    const block = open.at(-1);
    // Nothing between `case` and its first `when` is given out.
    add(isSilent || block?.tag === "case" ? lineEndsOf(before) : before);
    end = match.index + whole.length;
    if (/^(?:if|unless|case|comment|capture)$/.test(tag) && open.length < MOST_OPEN_BLOCKS) {
      const branches: Piece[][] = [[]];
      add(branches);
      open.push({ branches, tag });
    } else if (/^end(?:if|unless|case|comment|capture)$/.test(tag)) open.pop();
    else if (tag === "when" && block?.tag === "case") block.tag = "when";
    else if (/^(?:elsif|else|when)$/.test(tag)) block?.branches.push([]);
    else if (!isSilent) add(textFor(tag, (output ?? argument).trim(), output !== undefined, allowedValues));
    add(lineEndsOf(whole));
  }
  add(template.slice(end));
  return root;
}

function textFor(
  tag: string,
  argument: string,
  isOutput: boolean,
  allowedValues: (name: string) => readonly string[],
): Piece {
  if (tag === "condition" || tag === "incrementcondition") return "((";
  if (tag === "endcondition" || tag === "endincrementcondition") return ") is not null)";
  if (tag === "date_start" || tag === "date_end") return "null";
  const field = /^([\w.]+)\._sql\b/.exec(argument)?.[1];
  if (field && isOutput) return `\${${field}}`;
  const parameter = tag === "parameter" ? argument : /^([\w.]+)\._parameter_value\b/.exec(argument)?.[1];
  const values = parameter === undefined ? [] : allowedValues(parameter);
  if (values.length > 0) return values.map((value) => [value]);
  return isOutput || tag === "parameter" ? UNKNOWN_TEXT : "";
}
