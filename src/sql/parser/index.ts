import type { DialectName } from "../../model/platform.js";
import { SYNTAXES } from "../dialects/syntaxes.js";
import { conditionalVariants } from "../lexer/conditionals.js";
import type { Statement } from "../tree/statement.js";
import { expression } from "./expressions/operators.js";
import { MAX_SCRIPT_LENGTH } from "./limits.js";
import { type Grammar, Parser } from "./parser.js";
import { from } from "./queries/from.js";
import { query } from "./queries/query.js";
import { statement } from "./script/statement.js";
import { script } from "./script/statements.js";

export interface ParseOptions {
  /** The text is part of a routine's body, as dynamic SQL is. */
  readonly inRoutine?: boolean;
}

const grammar: Grammar = { expression, query, from, statement };

/** Never throws: what cannot be read becomes an `unread` statement. */
export function parse(text: string, dialect: DialectName, options: ParseOptions = {}): readonly Statement[] {
  if (text.length > MAX_SCRIPT_LENGTH) {
    const message = `The script is longer than the limit of ${MAX_SCRIPT_LENGTH} characters.`;
    return [
      {
        kind: "unread",
        code: "limit",
        message,
        errorAt: 0,
        tables: [],
        targets: [],
        start: 0,
        end: text.length,
      },
    ];
  }
  const read = (source: string): Statement[] => {
    const parser = new Parser(source, SYNTAXES[dialect], grammar);
    parser.inRoutine = options.inRoutine ?? false;
    return script(parser);
  };
  const variants = text.includes("{%") ? conditionalVariants(text) : [];
  if (variants.length === 0) return read(text);
  // The arms of a Jinja `if` seldom make sense side by side, so a statement is read once for each way through it.
  const distinct = new Map<string, Statement>();
  for (const variant of variants) {
    for (const found of read(variant))
      distinct.set(`${found.start} ${variant.slice(found.start, found.end)}`, found);
  }
  return [...distinct.values()].sort((a, b) => a.start - b.start);
}
