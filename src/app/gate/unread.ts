import type { Standing, Unread } from "../../analysis/change/types.js";
import { asWritten } from "../../derive/places.js";
import { groupBy, unique, uniqueBy } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import { endingOf, type Name } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import { wordingOf } from "../../sql/index.js";
import type { Derived } from "./scratch-store.js";
import { Script } from "./settings/scripts.js";

/** The tables that the code names, by the last part of their names. */
type Names = () => Map<string, Name[]>;

/** Code behind these gaps has no hashes, so only its words can be compared. */
const HIDES_CODE = new Set(["syntax", "dynamic-sql", "foreign-code", "unknown-routine", "call-limit"]);

/** By what they say and not where, so that moving one changes nothing. */
export function lacking<T extends { readonly digest: string }>(
  own: readonly T[] = [],
  other: readonly T[] = [],
): T[] {
  const known = groupBy(other, (each) => each.digest);
  return own.filter((each) => !known.get(each.digest)?.pop());
}

export function routinesOf({ finding }: Derived): unknown {
  return finding.basis?.answers.filter(({ about }) => about === "routine");
}

export function namesIn(all: readonly Derived[]): Names {
  let byEnding: Map<string, Name[]> | undefined;
  return () => {
    const names = (): Name[] =>
      all.flatMap(({ finding }) =>
        // A query or a file is named by its path, whose ending, such as `sql`, is no table's name.
        finding.mentions.flatMap((each) =>
          each.type === "ddl" || (each.type === "use" && each.kind !== "query" && each.kind !== "file")
            ? each.name
            : [],
        ),
      );
    byEnding ??= groupBy(
      uniqueBy(names(), (name) => JSON.stringify(name)),
      ({ name }) => endingOf(name),
    );
    return byEnding;
  };
}

export function unreadIn(derived: Derived, names: Names): Standing[] {
  const [{ subject }, finding] = [derived.fact, derived.finding];
  if (subject.type !== "job" || !subject.sql) return [];
  const { text, dialect, target, writtenAs } = subject.sql;
  const all = [
    ...finding.outputs.flatMap(({ recipe }) => recipe.gaps),
    ...finding.notes.flatMap((note) => (note.type === "gap" ? note.gap : [])),
  ];
  const isSame = (a: Gap, b: Gap): boolean => a.message === b.message && a.at?.line === b.at?.line;
  const gaps = uniqueBy(
    all.filter(({ code }) => HIDES_CODE.has(code)),
    ({ at }) => JSON.stringify(at),
  );
  const [script] = Script.listIn([derived]);
  return gaps.map((gap) => {
    // Dynamic SQL is put together all over its routine, or else its script, and rendered SQL has the places of its template.
    const standsAlone =
      gap.code === "syntax" || gap.code === "unknown-routine" || script?.contents.hasState === false;
    const isLocal = standsAlone && !target && !writtenAs;
    const inRoutine = gap.at && !target ? script?.wordsAround(gap.at) : undefined;
    const words = inRoutine ?? wordingOf(text, dialect, isLocal ? gap.at : undefined);
    const outputs = finding.outputs
      .map(({ recipe }) => recipe)
      .filter((recipe) => recipe.gaps.some((other) => isSame(other, gap)))
      .map(({ output }) => output);
    const isResult = ({ name }: Name): boolean =>
      finding.mentions.some(
        (each) => each.type === "use" && each.kind === "query" && each.name.name === name,
      );
    const tables = outputs.filter((output) => !isResult(output));
    // With no table that it is known to write, it may change any that it names.
    const isQuery = ["select", "with", "("].includes(words[0] ?? "");
    const named = (): Name[] =>
      (
        words
          .join(" ")
          .toLowerCase()
          .match(/[\p{L}\p{N}_$]+/gu) ?? []
      ).flatMap((word) => names().get(word) ?? []);
    return {
      at: gap.at,
      datasets: tables.length > 0 || isQuery ? outputs : named(),
      isWhole: gap.code === "syntax" && tables.length > 0,
      detail:
        gap.code === "syntax" ? "SQL that cannot be read changed" : "code that cannot be followed changed",
      gaps: [gap],
      // dbt says what a model depends on, whether or not it can be read.
      names: gap.code === "syntax" && !target ? dottedNames(words) : [],
      digest: digest([words, target, isLocal || !!inRoutine || routinesOf(derived)]),
    };
  });
}

function dottedNames(words: readonly string[]): string[] {
  const text = words
    .join(" ")
    .toLowerCase()
    .replace(/["`[\]]/g, "")
    .replaceAll(" . ", ".");
  return unique(text.match(/[\p{L}\p{N}_$.]+/gu) ?? []);
}

const SCHEMA_REMOVAL = /\b(?:drop|alter|rename)\s+(?:schema|database)\b/gi;

export function mayRemoveSchema(text: string): boolean {
  return text.search(SCHEMA_REMOVAL) >= 0;
}

/** DROP SCHEMA and the like take tables away without naming them. Those that the same script makes again stay. */
export function schemaRemovalsIn({ fact: { subject }, finding }: Derived, names: Names): Unread[] {
  if (subject.type !== "job" || !subject.sql) return [];
  const { sql } = subject;
  const { text, dialect, file } = sql;
  return [...text.matchAll(SCHEMA_REMOVAL)].flatMap(({ 0: statement, index }): Unread[] => {
    const lines = text.slice(0, index).split("\n");
    const inText = { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
    const at = asWritten(inText, sql);
    // Read again as a statement, since the match may be in a comment or a string.
    const words = wordingOf(text, dialect, inText);
    const [verb, kind = ""] = words;
    const isRemoval = verb === "drop" || words.includes("rename") || words.includes("swap");
    if (!isRemoval || !/^(schema|database)$/.test(kind) || !statement.toLowerCase().startsWith(verb ?? ""))
      return [];
    const schemas = dottedNames(words.slice(2)).map((name) => `.${endingOf(name)}.`);
    const remade = new Set(
      finding.mentions.flatMap((each) =>
        each.type === "ddl" && each.ddl.action === "define" && each.at.line >= at.line ? each.name.name : [],
      ),
    );
    const datasets = [...names().values()]
      .flat()
      .filter(
        ({ name }) => !remade.has(name) && schemas.some((each) => `.${name.toLowerCase()}`.includes(each)),
      );
    const detail = `its ${kind} is ${verb === "drop" ? "dropped" : "renamed"}`;
    return datasets.length > 0 || remade.size === 0
      ? [{ at, datasets, detail, gaps: [], digest: digest(words) }]
      : [];
  });
}
