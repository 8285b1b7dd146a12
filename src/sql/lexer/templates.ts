import { Char, isWordPart, matchEnd } from "./characters.js";

/** `{{ x }}`, `${x}`, `$(x)`, `#{x}`, `{x}` and `{x:Type}`. Bounded, so that unclosed ones cost linear time. */
const TEMPLATE =
  /\{\{(?:(?!\{\{)[\s\S]){0,20000}?\}\}|[$#]\{(?:[^{}\n]|\$\{[^{}\n]{0,200}\}){0,200}\}|\$\(\w+\)|(?<!map ?)\{(?:[\w.]*|[\w.]+\[[^\]\n]{1,80}\])\}|\{\w+: ?(?:U?Int\d|Float\d|String|Date|Identifier|Array\(|Map\(|Tuple\(|UUID|Bool|Decimal|Nullable\()[^{}\n]{0,80}\}/iy;
const JINJA_TAG =
  /\{%[-+]?\s*set\s+\w+\s*-?%\}(?:(?!\{%[-+]?\s*set\b)[\s\S])*?\{%[-+]?\s*endset\s*-?%\}|\{%(?:(?!\{%)[\s\S])*?%\}|\{#(?:(?!\{#)[\s\S])*?#\}|\{\{-?\s*config\s*\((?:(?!\{\{\s*config)[\s\S])*?\)\s*-?\}\}(?!["'])/y;

/** The end of the template at `start` and of the letters and templates that touch it, or -1. */
export function templateEnd(text: string, start: number): number {
  let end = matchEnd(TEMPLATE, text, start);
  while (end >= 0) {
    while (isWordPart(text.charCodeAt(end))) end++;
    const code = text.charCodeAt(end);
    const next = code === Char.openBrace || code === Char.dollar ? matchEnd(TEMPLATE, text, end) : -1;
    if (next < 0) break;
    end = next;
  }
  return end;
}

/** The end of a Jinja tag, comment or `config` call, none of which yields SQL, or -1. */
export function silentTagEnd(text: string, start: number): number {
  return matchEnd(JINJA_TAG, text, start);
}

export function isWholeTemplate(text: string): boolean {
  return matchEnd(TEMPLATE, text, 0) === text.length;
}
