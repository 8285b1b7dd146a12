import { parse, tokenize } from "@huggingface/jinja";
import { Exhausted, Unrenderable } from "./budget.js";
import type { Block } from "./tree.js";

type Token = ReturnType<typeof tokenize>[number];

const OPENING = /\{[{%#]/g;
const RAW_START = /\{%[-+]?\s*raw\s*[-+]?%\}/y;
const RAW_END = /\{%[-+]?\s*endraw\s*[-+]?%\}/g;
const IN_TAG = /"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[\s\S])*'|%\}|[{}]/g;
const TESTS_WITH_ARGUMENT = /^(sameas|divisibleby|equalto|eq|ne|lt|le|gt|ge|greaterthan|lessthan|in)$/;
const LITERALS = /^(Identifier|StringLiteral|NumericLiteral)$/;

/** The parser keeps some hundreds of bytes for each. */
const MOST_CHARACTERS_IN_TAGS = 1_000_000;

/** A tag, a comment or a raw block, with its offsets. */
export interface Tag {
  readonly kind: "expression" | "statement" | "comment" | "raw";
  readonly start: number;
  readonly end: number;
}

function search(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}

function endOfTag(text: string, start: number): number {
  let depth = 0;
  for (let found = search(IN_TAG, text, start + 2); found; found = IN_TAG.exec(text)) {
    if (found[0] === "%}") return IN_TAG.lastIndex;
    if (found[0] === "{") depth++;
    else if (found[0] === "}" && depth-- === 0) return IN_TAG.lastIndex + 1;
  }
  return text.length;
}

export function tagsIn(text: string): Tag[] {
  const tags: Tag[] = [];
  for (let found = search(OPENING, text, 0); found; found = search(OPENING, text, tags.at(-1)?.end ?? 0)) {
    const start = found.index;
    if (found[0] === "{#") {
      const close = text.indexOf("#}", start + 2);
      tags.push({ kind: "comment", start, end: close < 0 ? text.length : close + 2 });
    } else if (search(RAW_START, text, start)) {
      const close = search(RAW_END, text, start);
      tags.push({ kind: close ? "raw" : "statement", start, end: close ? RAW_END.lastIndex : text.length });
    } else {
      tags.push({ kind: found[0] === "{{" ? "expression" : "statement", start, end: endOfTag(text, start) });
    }
  }
  return tags;
}

/** Says in the library's Jinja what it has no syntax for: `do`, `with`, `raw`, `+`, and escapes that Python keeps. */
function plainTag(tag: string, kind: Tag["kind"]): string {
  if (kind === "comment") return tag;
  if (kind === "raw") {
    const content = tag.slice(tag.indexOf("%}") + 2, tag.lastIndexOf("{%"));
    return `{{ '${content.replace(/['\\]/g, "\\$&")}' }}`;
  }
  return tag
    .replace(/^(\{[{%])\+/, "$1")
    .replace(/\+%\}$/, "%}")
    .replace(/^(\{%-?)\s*with\b([\s\S]*?)(-?%\})$/, "$1 call($2) _with() $3")
    .replace(/^(\{%-?)\s*endwith\b/, "$1 endcall")
    .replace(/^(\{%-?)\s*do\b/, "$1 set _ = ")
    .replace(/\\([\s\S])/g, (whole, next: string) => (/[ntrbfvxu'"\\]/.test(next) ? whole : `\\${whole}`));
}

/** The same for tests with an argument, which become filters, for `1_000` and `1e3`, and for tuples of none, one, or a last comma. */
function plainTokens(tokens: readonly Token[]): Token[] {
  const plain: Token[] = [];
  const add = (type: Token["type"], value = ""): number => plain.push({ type, value });
  const groups: (number | undefined)[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    const previous = plain.at(-1);
    if (token.type === "Identifier" && token.value === "is") {
      const negated = tokens[at + 1]?.value === "not";
      const [test, argument] = tokens.slice(at + (negated ? 2 : 1), at + 4);
      if (test && argument && TESTS_WITH_ARGUMENT.test(test.value)) {
        add("Pipe");
        add("Identifier", `${negated ? "is not" : "is"} ${test.value}`);
        at += negated ? 2 : 1;
        if (!LITERALS.test(argument.type)) continue;
        add("OpenParen");
        plain.push(argument);
        add("CloseParen");
        at++;
        continue;
      }
    }
    if (
      previous?.type === "NumericLiteral" &&
      token.type === "Identifier" &&
      /^(_\d+)+$|^e\d+$/.test(token.value)
    ) {
      const number = Number(previous.value + token.value.replaceAll("_", ""));
      plain.splice(-1, 1, {
        type: previous.type,
        value: token.value.startsWith("e") ? number.toFixed(1) : `${number}`,
      });
      continue;
    }
    if (token.type === "OpenParen") {
      const followsName =
        previous?.type === "Identifier" && !/^(in|if|else|and|or|not)$/.test(previous.value);
      groups.push(
        followsName || /^Close(Paren|Square)/.test(previous?.type ?? "") ? undefined : plain.length,
      );
    }
    const opening = token.type === "CloseParen" ? groups.pop() : undefined;
    if (opening !== undefined && (previous?.type === "Comma" || opening === plain.length - 1))
      plain.splice(opening, 0, { type: "Identifier", value: "(tuple)" });
    plain.push(token);
  }
  return plain;
}

/** With `marksLines`, each tag comes after a comment that holds its line, for messages. */
export function parseTemplate(text: string, marksLines = false): Block {
  let plain = "";
  let offset = 0;
  let line = 1;
  let inTags = 0;
  for (const { kind, start, end } of tagsIn(text)) {
    inTags += kind === "comment" || kind === "raw" ? 1 : end - start;
    if (inTags > MOST_CHARACTERS_IN_TAGS)
      throw new Exhausted(`its tags are past the limit of ${MOST_CHARACTERS_IN_TAGS} characters`);
    const [before, tag] = [text.slice(offset, start), text.slice(start, end)];
    line += before.split("\n").length - 1;
    const mark = marksLines ? `{#${tag[2] === "-" ? "-" : ""}line ${line}#}` : "";
    plain += before + mark + plainTag(tag, kind);
    line += tag.split("\n").length - 1;
    offset = end;
  }
  try {
    return parse(plainTokens(tokenize(plain + text.slice(offset)))).body as unknown as Block;
  } catch (cause) {
    if (cause instanceof RangeError) throw new Exhausted("it nests too deeply");
    const reason = cause instanceof TypeError ? "a tag or block is not closed" : (cause as Error).message;
    // What follows `token:` would be taken for a secret.
    throw new Unrenderable(
      `its Jinja does not parse (${reason.replace("Unexpected token:", "unexpected")})`,
      { cause },
    );
  }
}
