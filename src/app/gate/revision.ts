import type { Compared } from "../../analysis/change/compare.js";
import type { Revision, Unread } from "../../analysis/change/types.js";
import { jobKey } from "../../analysis/change/version.js";
import { asWritten } from "../../derive/places.js";
import { digest } from "../../model/knowledge/digest.js";
import type { Fact } from "../../model/knowledge/fact.js";
import { nameIn } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import { parseScript } from "../../sql/index.js";
import { templateEdits } from "./branches.js";
import { changedDbtSettings } from "./dbt-settings.js";
import { expressionFinder } from "./expressions.js";
import type { Derived } from "./scratch-store.js";
import { changedSettings } from "./settings/changes.js";
import { lacking, namesIn, routinesOf, schemaRemovalsIn, unreadIn } from "./unread.js";

type Facts = ReadonlyMap<string, Derived>;

export interface RevisionInput {
  /** By id, what was analysed of each side. */
  readonly base: Facts;
  readonly head: Facts;
  /** The rest, which is the same on both sides. Its text may still hold a setting of a table that was analysed. */
  readonly omitted: readonly Derived[];
  /** The folders and files that have changed in a way that the base does not show. */
  readonly unseen: readonly Gap[];
}

export function revisionOf({ base, head, omitted, unseen }: RevisionInput, compared: Compared): Revision {
  const factsIn = (side: Facts): Fact[] => [...side.values()].map(({ fact }) => fact);
  const differing = (own: Facts, other: Facts): Derived[] =>
    [...own].flatMap(([id, derived]) => (isSameCode(derived, other.get(id)) ? [] : derived));
  const [was, is] = [differing(base, head), differing(head, base)];
  const edited = [...was, ...is];
  const names = namesIn([...base.values(), ...head.values()]);
  const [had, has] = [was, is].map((side) => side.flatMap((derived) => unreadIn(derived, names)));
  const [lost, losing] = [was, is].map((side) => side.flatMap((derived) => schemaRemovalsIn(derived, names)));
  const fresh = lacking(has, had);
  const hidden = [...head.values()].flatMap((derived) => unreadIn(derived, names));
  const removed = lacking(had, has).map((each) => ({
    ...each,
    detail: "SQL of the base that cannot be read is gone or changed",
  }));
  const settings = changedSettings(
    { all: [...base.values(), ...omitted], edited: was },
    { all: [...head.values(), ...omitted], edited: is },
    compared,
  );
  // The caller of an edited routine writes otherwise too, but nobody edited it.
  const isRewritten = ({ fact }: Derived): boolean =>
    base.get(fact.id)?.fact.subject !== head.get(fact.id)?.fact.subject;
  const [wrote, writes] = [was, is].map((side) => side.filter(isRewritten).flatMap(writesIn));
  return {
    rewrites: [...settings.traced, ...lacking(writes, wrote), ...lacking(wrote, writes)],
    editedJobs: new Set(
      edited.flatMap(({ finding }) => finding.outputs.map(({ recipe }) => jobKey(recipe.job))),
    ),
    editedDocuments: new Set(edited.map(({ fact }) => fact.document)),
    unread: [
      ...fresh,
      ...removed,
      ...lacking(losing, lost),
      ...settings.unread,
      ...changedDbtSettings(factsIn(base), factsIn(head)),
      ...templateEdits(base.values(), head.values(), compared),
      ...unseen.map((gap) => unseenIn(head, gap)),
    ],
    standing: lacking(hidden, fresh),
    findExpressions: expressionFinder(was, is),
    routineState: settings.routineState,
    mayGainColumns: (table) =>
      hidden.some(({ datasets, isWhole }) => !isWhole && datasets.some(({ name }) => name === table.name)) ||
      settings.isNamedInCall(table),
    emptied: lacking(is.flatMap(emptiedIn), was.flatMap(emptiedIn)),
  };
}

function writesIn({
  fact: { subject },
  finding,
}: Derived): (Revision["rewrites"][number] & { digest: string })[] {
  if (subject.type !== "job" || !subject.sql || subject.sql.target) return [];
  const made = finding.outputs.flatMap(({ recipe: { output, mode, hashes, at } }) =>
    at ? { dataset: output, at, digest: digest([output, mode, hashes]) } : [],
  );
  const shaped = finding.mentions.flatMap((each) =>
    each.type === "ddl" ? { dataset: each.name, at: each.at, digest: digest([each.name, each.ddl]) } : [],
  );
  return [...made, ...shaped];
}

function emptiedIn({ fact: { subject } }: Derived): (Revision["emptied"][number] & { digest: string })[] {
  if (subject.type !== "job" || !subject.sql || !/truncate|delete/i.test(subject.sql.text)) return [];
  const { sql } = subject;
  const { text, dialect, namespace, file, defaultDatabase, defaultSchema, searchPath } = sql;
  return parseScript(text, dialect)
    .analyse({ file, defaultDatabase, defaultSchema, searchPath })
    .emptied.map(({ table, at }) => ({
      dataset: nameIn({ namespace, name: table }, subject.environment),
      at: asWritten(at, sql),
      digest: table,
    }));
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
