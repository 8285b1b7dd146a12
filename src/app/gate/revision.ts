import type { Revision, Unread } from "../../analysis/change/types.js";
import { jobKey } from "../../analysis/change/version.js";
import { groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import { endingOf, nameIn } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import { parseScript, wordingOf } from "../../sql/index.js";
import type { Derived } from "./rehearsal.js";
import { namesIn, routinesOf, schemaRemovalsIn, unreadIn } from "./unread.js";

type Facts = ReadonlyMap<string, Derived>;

/** `unseen` are the folders and files that have changed in a way that the base does not show. */
export function revisionOf(base: Facts, head: Facts, unseen: readonly Gap[]): Revision {
  const differing = (own: Facts, other: Facts): Derived[] =>
    [...own].flatMap(([id, derived]) => (isSameCode(derived, other.get(id)) ? [] : derived));
  const [was, is] = [differing(base, head), differing(head, base)];
  const edited = [...was, ...is];
  const names = namesIn([...base.values(), ...head.values()]);
  const [had, has] = [was, is].map((side) => side.flatMap((derived) => unreadIn(derived, names)));
  const [lost, losing] = [was, is].map((side) => side.flatMap((derived) => schemaRemovalsIn(derived, names)));
  const fresh = lacking(has, had);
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
      ...fresh,
      ...removed,
      ...lacking(losing, lost),
      ...foreignCalls(head, was, is),
      ...unseen.map((gap) => unseenIn(head, gap)),
    ],
    standing: lacking(
      [...head.values()].flatMap((derived) => unreadIn(derived, names)),
      fresh,
    ),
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
  const { text, dialect, namespace, file, defaultDatabase, defaultSchema, searchPath } = subject.sql;
  return parseScript(text, dialect)
    .analyse({ file, defaultDatabase, defaultSchema, searchPath })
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
