import type { Revision, Unread } from "../../analysis/change/types.js";
import { jobKey } from "../../analysis/change/version.js";
import { groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import { endingOf, type Name, nameIn } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import { parseScript, wordingOf } from "../../sql/index.js";
import type { Derived } from "./rehearsal.js";

type Facts = ReadonlyMap<string, Derived>;

/** Code behind these gaps has no hashes, so only its words can be compared. */
const HIDES_CODE = new Set(["syntax", "dynamic-sql", "foreign-code", "unknown-routine", "call-limit"]);

/** `unseen` are the folders and files that have changed in a way that the base does not show. */
export function revisionOf(base: Facts, head: Facts, unseen: readonly Gap[]): Revision {
  const differing = (own: Facts, other: Facts): Derived[] =>
    [...own].flatMap(([id, derived]) => (isSameCode(derived, other.get(id)) ? [] : derived));
  const [was, is] = [differing(base, head), differing(head, base)];
  const edited = [...was, ...is];
  const names = namesIn([...base.values(), ...head.values()]);
  const [had, has] = [was, is].map((side) => side.flatMap((derived) => unreadIn(derived, names)));
  const removed = lacking(had, has).map((each) => ({
    ...each,
    detail: "SQL of the base that cannot be read is gone or changed",
  }));
  return {
    editedJobs: new Set(
      edited.flatMap(({ finding }) => finding.outputs.map(({ recipe }) => jobKey(recipe.job))),
    ),
    editedDocuments: new Set(edited.map(({ fact }) => fact.document)),
    unread: [
      ...lacking(has, had),
      ...removed,
      ...foreignCalls(head, was, is),
      ...unseen.map((gap) => unseenIn(head, gap)),
    ],
    emptied: lacking(is.flatMap(emptiedIn), was.flatMap(emptiedIn)),
  };
}

/** By what they say and not where, so that moving one changes nothing. */
function lacking<T extends { readonly digest: string }>(
  own: readonly T[] = [],
  other: readonly T[] = [],
): T[] {
  const known = groupBy(other, (each) => each.digest);
  return own.filter((each) => !known.get(each.digest)?.pop());
}

function emptiedIn({ fact: { subject } }: Derived): (Revision["emptied"][number] & { digest: string })[] {
  if (subject.type !== "job" || !subject.sql || !/truncate|delete/i.test(subject.sql.text)) return [];
  const { text, dialect, namespace, file, defaultDatabase, defaultSchema } = subject.sql;
  return parseScript(text, dialect)
    .analyse({ file, defaultDatabase, defaultSchema })
    .emptied.map(({ table, at }) => ({
      dataset: nameIn({ namespace, name: table }, subject.environment),
      at,
      digest: table,
    }));
}

const IN_OTHER_LANGUAGE =
  /\blanguage\s+['"]?(?!sql\b|plpgsql\b)\w|\bexternal\s+(function|name)\b|\busing\s+jar\b/i;

/** A function that is not SQL leaves no mark on its callers' hashes. */
function foreignCalls(head: Facts, was: readonly Derived[], is: readonly Derived[]): Unread[] {
  const [had, has] = [was, is].map((side) =>
    side.flatMap(({ fact: { subject }, finding }) =>
      finding.mentions.flatMap((each) => {
        if (
          each.type !== "routine" ||
          subject.type !== "job" ||
          !subject.sql ||
          !IN_OTHER_LANGUAGE.test(each.text)
        )
          return [];
        return {
          name: endingOf(each.name.name),
          at: subject.at,
          digest: digest(wordingOf(each.text, subject.sql.dialect)),
        };
      }),
    ),
  );
  return uniqueBy([...lacking(has, had), ...lacking(had, has)], ({ name }) => name).flatMap(
    ({ name, ...routine }) => {
      const calls = new RegExp(`\\b${name.replace(/\W/g, "\\$&")}\\W?\\s*\\(`, "i");
      const datasets = [...head.values()].flatMap(({ fact: { subject }, finding }) => {
        const asked = finding.basis?.answers.some(
          (each) => each.about === "routine" && endingOf(each.name.name) === name,
        );
        const isCaller = asked || (subject.type === "job" && calls.test(subject.sql?.text ?? ""));
        return isCaller ? finding.outputs.map(({ recipe }) => recipe.output) : [];
      });
      const detail = `calls ${name}, which is not SQL and has changed`;
      return datasets.length > 0 ? { ...routine, datasets, detail, gaps: [] } : [];
    },
  );
}

function routinesOf({ finding }: Derived): unknown {
  return finding.basis?.answers.filter(({ about }) => about === "routine");
}

/** The routines that it calls are part of its code. */
function isSameCode(own: Derived, other: Derived | undefined): boolean {
  if (own === other) return true;
  const textOf = (derived: Derived): string => {
    const { subject } = derived.fact;
    if (subject.type !== "job") return "";
    const { file: _, writtenAs: __, ...sql } = subject.sql ?? {};
    return JSON.stringify(
      [sql, subject.stated, subject.traits?.formulas, subject.dependsOn, routinesOf(derived)],
      (key, value) => (key === "at" ? undefined : value),
    );
  };
  return (other ? textOf(other) : "") === textOf(own);
}

function namesIn(all: readonly Derived[]): () => Map<string, Name[]> {
  let byEnding: Map<string, Name[]> | undefined;
  return () => {
    const names = (): Name[] =>
      all.flatMap(({ finding }) =>
        finding.mentions.flatMap(({ type, name }) => (type === "use" || type === "ddl" ? name : [])),
      );
    byEnding ??= groupBy(
      uniqueBy(names(), (name) => JSON.stringify(name)),
      ({ name }) => endingOf(name),
    );
    return byEnding;
  };
}

function unreadIn(derived: Derived, names: () => Map<string, Name[]>): Unread[] {
  const [{ subject }, finding] = [derived.fact, derived.finding];
  if (subject.type !== "job" || !subject.sql) return [];
  const { text, dialect, target } = subject.sql;
  const all = [
    ...finding.outputs.flatMap(({ recipe }) => recipe.gaps),
    ...finding.notes.flatMap((note) => (note.type === "gap" ? note.gap : [])),
  ];
  const isSame = (a: Gap, b: Gap): boolean => a.message === b.message && a.at?.line === b.at?.line;
  const gaps = uniqueBy(
    all.filter(({ code }) => HIDES_CODE.has(code)),
    ({ at }) => JSON.stringify(at),
  );
  return gaps.map((gap) => {
    // Dynamic SQL is put together all over its script, and a model's places are those of its template.
    const isLocal = (gap.code === "syntax" || gap.code === "unknown-routine") && !target;
    const words = wordingOf(text, dialect, isLocal ? gap.at : undefined);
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
      digest: digest([words, target, isLocal || routinesOf(derived)]),
    };
  });
}

function unseenIn(head: Facts, gap: Gap): Unread {
  const folder = `/${gap.dataset}/`;
  const datasets = [...head.values()].flatMap(({ finding }) => [
    ...finding.outputs.flatMap(({ recipe }) => (`/${recipe.at?.file}`.includes(folder) ? recipe.output : [])),
    ...finding.mentions.flatMap((each) =>
      each.type === "ddl" && `/${each.at.file}`.includes(folder) ? each.name : [],
    ),
  ]);
  const { dataset: _, ...shown } = gap;
  return {
    at: gap.at,
    datasets,
    detail: "may differ in code that the base does not hold",
    gaps: [shown],
    digest: digest(gap.message),
  };
}
