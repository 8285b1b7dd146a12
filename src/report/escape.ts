/** Control characters, and the invisible ones that reorder or break the text around them. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
/** Those of them that JSON does not escape by itself. */
const UNPRINTABLE_IN_JSON = /[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
/** A cell that needs neither quotes nor escapes, as nearly all do. */
const PLAIN_CELL = /^(?:\w[\w .:/()*+-]*)?$/;

function codeOf(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** One line that cannot move the cursor, change colours or pose as other text. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, codeOf);
}

/** For SQL and descriptions, whose line breaks are only layout. */
export function oneLine(text: string): string {
  return text.replace(/[ \t\r\n]+/g, " ").trim();
}

/** The same JSON, safe to print. */
export function printableJson(json: string): string {
  return json.replace(UNPRINTABLE_IN_JSON, codeOf);
}

export function csvRow(cells: readonly (string | number | boolean | null | undefined)[]): string {
  return `${cells.map((cell) => csvCell(String(cell ?? ""))).join(",")}\n`;
}

function csvCell(value: string): string {
  if (PLAIN_CELL.test(value)) return value;
  // A spreadsheet runs a cell that starts with one of these, and in some locales starts a cell at each `;`.
  const inert = printable(value).replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export function markdownText(text: string): string {
  return printable(text)
    .replace(/[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}_])|^[#+=-]|(?<=^\d+)[.)]/gu, "\\$&")
    .replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(/@|:(?=\/\/)|(?<=www)\./gi, "$&&#8203;");
}

/** In a code span where that is sure to hold it, even in a table. */
export function markdownName(name: string): string {
  return /^[\p{L}\p{N}_.*/:@#$() -]+$/u.test(name) ? `\`${name}\`` : markdownText(name);
}

export function mermaidLabel(text: string): string {
  return `"${printable(text).replace(/[^\p{L}\p{N}_./ -]/gu, (character) => `#${character.codePointAt(0)};`)}"`;
}

export function dotLabel(text: string): string {
  return `"${printable(text).replaceAll("&", "&amp;").replace(/["\\]/g, "\\$&")}"`;
}
