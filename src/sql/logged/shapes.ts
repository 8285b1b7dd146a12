import { ensure } from "../../model/knowledge/collections.js";
import type { DialectName } from "../../model/platform.js";
import { SYNTAXES } from "../dialects/syntaxes.js";
import { type Masked, mask } from "./mask.js";
import { type LoggedStatement, statementsOf } from "./statements.js";

/** All the logged texts that are equal once they are masked. */
export interface Shape {
  readonly text: string;
  readonly statements: readonly LoggedStatement[];
}

/** Texts that are equal but for their literals and comments. Some of those may still matter, as in `ORDER BY 2`. */
interface Outline {
  readonly telling: readonly number[];
  readonly shapes: Map<string, Shape>;
}

const MOST_CHARACTERS_KEPT = 16_000_000;

function literalPattern(dialect: DialectName): RegExp {
  const { backslashEscapes, doubleQuotedStrings } = SYNTAXES[dialect];
  const rest = (quote: string): string =>
    backslashEscapes ? String.raw`[^${quote}\\]*(?:\\[^][^${quote}\\]*)*${quote}` : `[^${quote}]*${quote}`;
  const name = doubleQuotedStrings ? "`[^`]*`" : '`[^`]*`|"[^"]*"';
  const strings = doubleQuotedStrings ? `(')${rest("'")}|(")${rest('"')}` : `(')${rest("'")}()`;
  return new RegExp(String.raw`(${name})|${strings}|(--).*|(/\*)[^]*?(?:\*/|$)|\b\d+\b`, "g");
}

/** A copy that keeps alive no larger text that it was cut from. */
export function detached(text: string): string {
  return Buffer.from(text, "utf16le").toString("utf16le");
}

/** Finds the shape of each text. One pattern tells the known ones, so only a new one meets the lexer. */
export class Shapes {
  private readonly literal: RegExp;
  private readonly outlines = new Map<string, Outline>();
  private readonly byText = new Map<string, Shape>();
  private characters = 0;

  /** `redact` takes out the secrets that masking leaves, since they are not in quotes or pass for names. */
  constructor(
    private readonly dialect: DialectName,
    private readonly redact = (text: string): string => text,
  ) {
    this.literal = literalPattern(dialect);
  }

  of(text: string, isCut = false): Shape {
    if (isCut) return this.shapeOf(this.mask(text), true);
    const key = text.replace(this.literal, "$1$2$3$4$5?");
    let outline = this.outlines.get(key);
    let masked: Masked | undefined;
    if (!outline) {
      masked = this.mask(text);
      outline = { telling: this.tellingIn(text, masked), shapes: new Map() };
      this.outlines.set(this.kept(key), outline);
    }
    const literals = outline.telling.length > 0 ? (text.match(this.literal) ?? []) : [];
    const variant = literals.length > 0 ? outline.telling.map((index) => literals[index]).join("\0") : "";
    let shape = outline.shapes.get(variant);
    if (!shape) {
      shape = this.shapeOf(masked ?? this.mask(text), false);
      outline.shapes.set(this.kept(variant), shape);
    }
    return shape;
  }

  /** dbt ends the name of a temporary table with the time or an id, which would give each run a shape of its own. */
  private mask(text: string): Masked {
    const masked = mask(text, this.dialect);
    return { ...masked, text: masked.text.replace(/(__dbt_tmp)\w+/gi, "$1") };
  }

  private kept(key: string): string {
    this.characters += key.length + 100;
    if (this.characters > MOST_CHARACTERS_KEPT) {
      this.outlines.clear();
      this.characters = 0;
    }
    return detached(key);
  }

  private shapeOf(masked: Masked, isCut: boolean): Shape {
    const cutOff = isCut || masked.isOpen;
    const known = this.byText.get(cutOff ? `${masked.text} '` : masked.text);
    if (known) return known;
    const redacted = this.redact(masked.text);
    const text = redacted === masked.text ? redacted : this.mask(redacted).text;
    return ensure(this.byText, cutOff ? `${text} '` : text, () => ({
      text,
      statements: statementsOf(text, this.dialect, cutOff),
    }));
  }

  /** The matches of the pattern that the lexer did not find to be values or comments. */
  private tellingIn(text: string, { ignored }: Masked): number[] {
    const telling: number[] = [];
    let range = 0;
    for (const [position, { 0: literal, 1: name, index }] of [...text.matchAll(this.literal)].entries()) {
      while ((ignored[range]?.[1] ?? Infinity) <= index) range++;
      const [start = Infinity, end = 0] = ignored[range] ?? [];
      if (name === undefined && (start > index || end < index + literal.length)) telling.push(position);
    }
    return telling;
  }
}
