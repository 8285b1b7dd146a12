import { dialectOfNamespace } from "../model/knowledge/names.js";
import { type DialectName, findDialect } from "../model/platform.js";
import { guessDialect } from "../sql/dialects/guess.js";
import { mask } from "../sql/logged/mask.js";
import { isJson, type Json, objectAt } from "./json.js";
import { isHash } from "./prompts.js";
import { redactSql } from "./sql.js";

/** Every event of a run repeats its job's SQL, and so do most runs, so the results are kept for a while. */
const results = new Map<string, string>();
const MOST_CHARACTERS_KEPT = 4_000_000;
let charactersKept = 0;

/** A string, a comment or a number. One digit, as in `where 1 = 1`, is nobody's data. */
const MAY_HOLD_VALUE = /['"$#]|--|\/[*/]|\d[\d.xXeE]/;

/** SQL that was run, without its values and comments, as a query log's is kept. */
export function maskEventSql(text: string, statedDialect: DialectName | undefined): string {
  if (isHash(text)) return text;
  const key = `${statedDialect} ${text}`;
  const known = results.get(key);
  if (known !== undefined) return known;
  const dialect = statedDialect ?? guessDialect(text);
  const redacted = redactSql(text, dialect);
  const isPlain = redacted === text && !MAY_HOLD_VALUE.test(text);
  const masked = isPlain ? { text, isOpen: false } : mask(redacted, dialect);
  // SQL that stops inside a quote must still be seen to be cut off, or what is left would pass for all of it.
  const result = masked.isOpen ? `${masked.text} '` : masked.text;
  charactersKept += key.length + result.length + 100;
  if (charactersKept > MOST_CHARACTERS_KEPT) {
    results.clear();
    charactersKept = 0;
  }
  results.set(key, result);
  return result;
}

/** The dialect in which the event's SQL will be analysed. It decides whether `"x"` is a name or a value. */
export function findEventDialect(event: Json): DialectName | undefined {
  const { dialect } = objectAt(event, "job", "facets", "sql");
  const stated = typeof dialect === "string" ? findDialect(dialect) : undefined;
  if (stated) return stated;
  const names = [event.outputs, event.inputs]
    .flat()
    .flatMap((dataset) => [dataset, objectAt(dataset, "facets", "symlinks").identifiers].flat());
  return chooseDialect(objectAt(event, "job", "facets", "jobType").integration, names);
}

/** For SQL that states no dialect. `names` are those of the job's datasets, outputs first. */
export function chooseDialect(integration: unknown, names: readonly unknown[]): DialectName | undefined {
  if (typeof integration === "string" && integration.toUpperCase() === "SPARK") return "spark";
  for (const { namespace, name } of names.filter(isJson)) {
    const isTable = typeof namespace === "string" && !String(name).includes("/");
    const implied = isTable ? dialectOfNamespace(namespace) : undefined;
    if (implied) return implied;
  }
  return undefined;
}
