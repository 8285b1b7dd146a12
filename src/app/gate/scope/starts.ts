/** Finds the tables from which a change spreads, before anything is compared. */
import { basename } from "node:path";
import { hashesToFind } from "../../../analysis/unread/naming.js";
import { digest } from "../../../model/knowledge/digest.js";
import { stemOf } from "../../../model/knowledge/names.js";
import type { Observation } from "../../../model/observation.js";
import { findIdentifiersInText } from "../../../model/unread/find-identifiers.js";
import { decodeIdentifiers, hashWord, wordsIn } from "../../../model/unread/hashes.js";
import { DROP_CONSTRAINT, DROP_INDEX } from "../../../sql/settings/tables.js";
import type { ReadDocument } from "../../../store/write/documents.js";
import type { SortedFile } from "../changed-files.js";
import { changedDbtSettings } from "../dbt-settings.js";
import { Script } from "../settings/scripts.js";
import { lacking, mayRemoveSchema } from "../unread.js";
import { textsOf } from "../unread-files.js";
import { definitionsIn, type Footprint, unanalysed } from "./footprints.js";
import { differ, type Unit } from "./units.js";

/** A unit's footprints in the base and in the new code. */
export interface ChangedFootprints {
  readonly before: readonly Footprint[];
  readonly after: readonly Footprint[];
}

/** Rules hold for every dataset, and the order in which several dbt projects are built depends on all their models. */
export function mayConcernAll(before: readonly ReadDocument[], after: readonly ReadDocument[]): boolean {
  const ofType = (documents: readonly ReadDocument[], wanted: Observation["type"]): Observation[] =>
    documents.flatMap(({ observations }) => observations.filter(({ type }) => type === wanted));
  return differ(ofType(before, "rule"), ofType(after, "rule")) || ofType(after, "review").length > 1;
}

/** One file often defines all of a warehouse's raw tables. An edit there changes only those whose statements differ. */
export function tablesEdited({ before, after }: ChangedFootprints): string[] {
  const [had, has] = [definitionsIn(before), definitionsIn(after)];
  const scripts = Script.listIn([...before, ...after].map(({ derived }) => derived));
  const written = [...before, ...after].flatMap(({ writes }) => writes);
  if (
    !had ||
    !has ||
    scripts.some(({ found }) => found.some(({ setting }) => setting.scope.kind === "writes"))
  )
    return written;
  return written.filter((stem) => had.get(stem)?.join() !== has.get(stem)?.join());
}

/**
 * The tables whose settings differ. Nothing if a setting differs that is not about one table: a type, a routine or
 * a schema may be used by any script.
 */
export function tablesWithOtherSettings(changed: readonly Unit[]): string[] | undefined {
  const [earlier = [], later = []] = (["before", "after"] as const).map((side) =>
    Script.listIn(changed.flatMap((unit) => unit[side].map((said) => unanalysed(unit.document, said)))),
  );
  if ([...earlier, ...later].some(({ sql }) => mayRemoveSchema(sql.text))) return undefined;
  const [had, has] = [earlier, later].map((scripts) =>
    scripts
      .flatMap(({ contents }) => contents.settings)
      // The others hold for what their own script writes, where the change starts anyway.
      .filter(({ scope }) => scope.kind !== "writes")
      .map(({ topic, words, scope }) => ({ topic, scope, digest: digest([topic, words, scope]) })),
  );
  const tables: string[] = [];
  for (const { topic, scope } of [...lacking(had, has), ...lacking(has, had)]) {
    // A constraint or an index is dropped by its own name, which does not tell its table.
    if (topic === DROP_CONSTRAINT || topic === DROP_INDEX) return undefined;
    if (scope.kind !== "table" && scope.kind !== "views") return undefined;
    tables.push(stemOf(scope.name));
  }
  return tables;
}

export function tablesWithOtherDbtSettings(
  before: readonly ReadDocument[],
  after: readonly ReadDocument[],
): string[] {
  const reviewsIn = (documents: readonly ReadDocument[]) =>
    documents.flatMap(({ path, observations }) =>
      observations.flatMap((subject) => (subject.type === "review" ? { document: path, subject } : [])),
    );
  return changedDbtSettings(reviewsIn(before), reviewsIn(after)).flatMap(({ datasets }) =>
    datasets.map(({ name }) => stemOf(name)),
  );
}

/** The tables that changed files of other languages may name, and those of the SQL files that they may run. */
export function tablesInUnreadFiles(files: readonly SortedFile[], all: readonly Footprint[]): string[] {
  const texts = files.flatMap(({ unread }) =>
    unread ? textsOf(unread).map((text) => ({ text, kind: unread.kind })) : [],
  );
  if (texts.length === 0) return [];
  const words = new Set(
    texts.flatMap(({ text, kind }) => [
      ...[...new Set(wordsIn(text))].map(hashWord),
      ...decodeIdentifiers(findIdentifiersInText(text, kind)).keys(),
    ]),
  );
  const isNamed = (name: string): boolean =>
    (["table", "file"] as const).some((kind) =>
      hashesToFind({ name, kind, namespace: "", aliases: [], labels: [], columns: [] }).some((hash) =>
        words.has(hash),
      ),
    );
  const sqlFiles = new Set(texts.flatMap(({ text }) => text.match(/[\w.-]+\.sql\b/g) ?? []));
  const isRun = ({ derived: { fact } }: Footprint): boolean =>
    fact.subject.type === "job" && sqlFiles.has(basename(fact.subject.job.name));
  const stems = new Set(all.flatMap(({ reads, writes }) => [...reads, ...writes]));
  return [...[...stems].filter(isNamed), ...all.filter(isRun).flatMap(({ writes }) => writes)];
}
