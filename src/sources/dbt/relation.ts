import { type DialectName, foldCase, PLATFORMS } from "../../model/platform.js";

export interface NamePart {
  readonly text: string;
  readonly quoted: boolean;
}

const PART = /"((?:[^"]|"")*)"|`((?:[^`]|``)*)`|\[([^\]]*)\]|([^."`[\]()'\s]+)/y;
const BACKTICK_DIALECTS: readonly DialectName[] = ["bigquery", "spark", "databricks", "hive", "mysql"];

/** Splits a name as SQL writes it. Anything else, such as a function call that reads a file, has no parts. */
export function partsOf(relation: string): NamePart[] | undefined {
  const parts: NamePart[] = [];
  for (let offset = 0; ; offset = PART.lastIndex + 1) {
    PART.lastIndex = offset;
    const match = PART.exec(relation);
    if (!match) return undefined;
    const [, doubled, backticked, bracketed, bare] = match;
    const text =
      doubled?.replaceAll('""', '"') ?? backticked?.replaceAll("``", "`") ?? bracketed ?? bare ?? "";
    parts.push({ text, quoted: bare === undefined });
    if (PART.lastIndex === relation.length) return parts.filter((part) => part.text !== "");
    if (relation[PART.lastIndex] !== ".") return undefined;
  }
}

export function foldName(parts: readonly NamePart[], dialect: DialectName): string {
  return parts.map(({ text, quoted }) => foldCase(text, PLATFORMS[dialect].tableCase, quoted)).join(".");
}

export function foldColumn(name: string, dialect: DialectName, quoted: boolean): string {
  return foldCase(name, PLATFORMS[dialect].columnCase, quoted);
}

/** The column that a config value names, as it would be read in SQL. An expression names none. */
export function columnNamedBy(value: string, dialect: DialectName): string | undefined {
  const [part, ...others] = partsOf(value.trim()) ?? [];
  const isName = part && others.length === 0 && (part.quoted || /^[\p{L}_][\p{L}\p{N}_$]*$/u.test(part.text));
  return isName ? foldColumn(part.text, dialect, part.quoted) : undefined;
}

export function quoteName(name: string, dialect: DialectName): string {
  const quote = BACKTICK_DIALECTS.includes(dialect) ? "`" : '"';
  return quote + name.replaceAll(quote, quote + quote) + quote;
}
