/** What a check makes of the changed files that no reader takes: which tables each names, and which it may write. */

import { basename } from "node:path";
import type { Pairs } from "../../analysis/change/pairs.js";
import type { Unread } from "../../analysis/change/types.js";
import type { ExternalLineage } from "../../analysis/gate/external-lineage.js";
import type { UnreadEdit } from "../../analysis/gate/files.js";
import { UNREAD_FILE } from "../../analysis/unread/blind-spots.js";
import { KnownTables, likelyTableNames } from "../../analysis/unread/known-tables.js";
import type { NamedTable } from "../../analysis/unread/naming.js";
import { append, unique, uniqueBy } from "../../model/knowledge/collections.js";
import { type Name, nameKey } from "../../model/knowledge/names.js";
import { listFirst } from "../../model/list-first.js";
import { findIdentifiersInText } from "../../model/unread/find-identifiers.js";
import { hashFinder } from "../../model/unread/hashes.js";
import { type FindUnreadCode, IN_TABLE_POSITION, Use } from "../../model/unread/types.js";
import type { SortedFile } from "./changed-files.js";
import type { Derived } from "./scratch-store.js";
import type { Sides } from "./sides.js";

type Table = NamedTable & Name & { readonly isBuiltHere: boolean; readonly isNew: boolean };

/** A table or a SQL file that an unread file names, and the tables that it may write by that. */
interface Reference {
  readonly name: string;
  readonly line: number;
  readonly writes: readonly Name[];
  /** It is a table that this change adds, on which nobody relies yet. */
  readonly isNew?: boolean;
  /** It stands where only a table can. */
  readonly isInSql?: boolean;
}

const MOST_NAMES_ASKED = 5000;
/** If the changed lines name nothing, a file that names more tables than this is not taken to have changed them all. */
const FEW_TABLES = 3;
/** These mostly change for their runners' sake, and name tables only as arguments. */
const CI_SETTINGS =
  /(^|\/)(\.github\/|\.circleci\/|\.gitlab-ci\.yml$|azure-pipelines\.yml$|Dockerfile|Makefile$|(docker-)?compose[\w.-]*\.ya?ml$)/;
/** A screen's fields and labels are called after the tables that it shows, which it reaches through an API. */
const USER_INTERFACE = /\.(jsx|tsx|vue|svelte)$/i;
/** With these libraries a table is a variable or a field. Without them, one that has a table's name is no table. */
const TABLES_AS_VARIABLES = /prisma|drizzle|jooq|sqlalchemy|ibis|slick|diesel|dbcontext/i;
const WRITING =
  /insert|update|upsert|delete|merge|truncate|drop|create|alter|write|save|load|copy|append|sink|to_sql|to_gbq|put|exec|call|mutation/i;
const SQL_FILE_NAME = /[\w.-]+\.sql\b/g;
const PLACEHOLDER = /\{\{|\{%|\$\{|\{\w+\}|%\(\w+\)s|(?<![:\w]):['"]?[a-z_]\w*|\$\(\w+\)/i;

/** The texts in which a file may name tables. A file of rows or a bare query names the one that it is called after. */
export function textsOf({ before, after, tableName }: UnreadEdit): string[] {
  return [after, before, tableName === undefined ? "" : `table ${tableName}`].filter(Boolean);
}

/** A store may know tables that this project does not, so it is asked about each word that could name one. */
export function namesToLookUp(files: readonly SortedFile[]): string[] {
  const names = files.flatMap(({ unread }) =>
    unread
      ? textsOf(unread).flatMap((text) => likelyTableNames(text, findIdentifiersInText(text, unread.kind)))
      : [],
  );
  return unique(names).slice(0, MOST_NAMES_ASKED);
}

/** One for each changed file that names a known table or lies among migrations. `facts` are those of the base. */
export function unreadableFiles(
  files: readonly SortedFile[],
  pairs: Pairs,
  external: readonly ExternalLineage[],
  facts: readonly Derived[],
): Unread[] {
  if (!files.some(({ unread }) => unread)) return [];
  const references = new References(pairs, external, facts);
  return files.flatMap(
    ({ file, status, unread }) => (unread && judge(file, status, unread, references)) ?? [],
  );
}

class References {
  readonly #tables: KnownTables<Table>;
  /** By the last part of each file's path. */
  readonly #scripts = new Map<string, { readonly writes: Name[]; readonly hasPlaceholders: boolean }[]>();

  constructor({ base, head }: Pairs, external: readonly ExternalLineage[], facts: readonly Derived[]) {
    const stored = external.flatMap(({ datasets }) => datasets);
    const storedNames = new Set(stored.map(({ name }) => name));
    const own = [...head.shapes, ...base.shapes].map(({ record, jobs }) => ({
      ...record,
      isBuiltHere: jobs.some(({ mode }) => mode === "overwrite"),
      isNew: !base.like(record) && !storedNames.has(record.name),
    }));
    const all = [...own, ...stored.map((dataset) => ({ ...dataset, isBuiltHere: false, isNew: false }))];
    this.#tables = new KnownTables<Table>(uniqueBy(all, ({ namespace, name }) => `${namespace} ${name}`));
    for (const {
      fact: { subject },
      finding,
    } of facts) {
      if (subject.type !== "job" || !subject.sql || !/\.sql$/i.test(subject.job.name)) continue;
      const writes = finding.outputs.map(({ recipe }) => recipe.output);
      const hasPlaceholders = subject.sql.writtenAs !== undefined || PLACEHOLDER.test(subject.sql.text);
      if (writes.length > 0) append(this.#scripts, basename(subject.job.name), { writes, hasPlaceholders });
    }
  }

  tablesIn(text: string, file: string, { isMigration, kind, before, after }: UnreadEdit): Reference[] {
    // A migration may name a table by a word alone, as in `remove_column :orders, :note`.
    const spelledOut = isMigration ? text.replace(/(?<=[\s(]):(?=\w)|\w*[nN]ame=/g, " table ") : text;
    const has = (words: RegExp): boolean =>
      kind !== "program" || isMigration || words.test(after) || words.test(before);
    const isScreen = USER_INTERFACE.test(file);
    const [namesByVariables, mayWrite] = [!isScreen && has(TABLES_AS_VARIABLES), has(WRITING)];
    return this.#tables
      .namedBy(findIdentifiersInText(spelledOut, kind))
      .flatMap(({ table, line, uses, hasSchema }) => {
        const { namespace, name, environment, isBuiltHere, isNew } = table;
        const isInSql = (uses & IN_TABLE_POSITION) !== 0;
        const isQuoted = (uses & Use.quoted) !== 0 && !isScreen;
        if (!isInSql && !hasSchema && !isQuoted && !namesByVariables) return [];
        const isWritten = mayWrite && (uses & Use.mayBeWritten) !== 0 && !isBuiltHere && !isNew;
        return { name, line, isNew, isInSql, writes: isWritten ? [{ namespace, name, environment }] : [] };
      });
  }

  /** A file that runs a script decides whether it runs, and with which values for its placeholders. */
  scriptsIn(text: string): (Reference & { readonly hasPlaceholders: boolean })[] {
    return text
      .split("\n")
      .flatMap((line, index) =>
        (line.match(SQL_FILE_NAME) ?? []).flatMap((name) =>
          (this.#scripts.get(name) ?? []).map((script) => ({ name, line: index + 1, ...script })),
        ),
      );
  }
}

function judge(
  file: string,
  status: SortedFile["status"],
  edit: UnreadEdit,
  references: References,
): Unread | undefined {
  const inChangedLines = [
    ...references.tablesIn(edit.changedLines, file, edit),
    ...references.scriptsIn(edit.changedLines),
  ];
  const isNear = new Set(inChangedLines.map(({ name }) => name));
  const named = textsOf(edit)
    .flatMap((text): Reference[] => {
      const scripts = references.scriptsIn(text);
      return [
        ...references.tablesIn(text, file, edit),
        ...scripts.filter(({ hasPlaceholders }) => hasPlaceholders),
        ...scripts.filter(({ name }) => isNear.has(name)),
      ];
    })
    .filter(({ isNew, isInSql, name }) => !isNew && (isInSql || isNear.has(name) || !CI_SETTINGS.test(file)));
  if (named.length === 0 && !edit.isMigration) return undefined;

  // A file may list hundreds of tables, and the lines that changed tell which of them the change is about.
  const near = named.filter(({ name }) => isNear.has(name));
  const nearest = near.length > 0 ? near : named;
  const writers = named.filter(({ writes }) => writes.length > 0);
  const isFew = unique(writers.map(({ name }) => name)).length <= FEW_TABLES;
  const written = writers.filter(
    ({ name, isInSql }) => isNear.has(name) || (isFew && (isInSql || near.length === 0)),
  );

  const names = unique(nearest.map(({ name }) => name));
  const listed = listFirst(names, 3);
  const what = edit.isMigration ? "a migration that knockon does not read" : "which knockon does not read";
  const detail = `${file}, ${what}, is ${status}${listed && ` and names ${listed}`}`;
  const at = { file, line: status === "removed" || edit.tableName ? 1 : (nearest[0]?.line ?? 1), column: 1 };
  const fix =
    "Review this change by hand. If the file cannot affect the data, merge an `exclude` for it into knockon.yml.";
  return {
    at,
    datasets: uniqueBy(
      written.flatMap(({ writes }) => writes),
      nameKey,
    ),
    detail,
    gaps: [{ code: UNREAD_FILE, message: `${detail}.`, fix, at }],
    digest: edit.digest,
  };
}

/** The new code's unread files, and the stores' but for their earlier copies of this project's. */
export function findUnreadCodeIn(sides: Sides, external: readonly ExternalLineage[]): FindUnreadCode {
  return async (hashes) => {
    const wanted = await hashes();
    if (wanted.size === 0) return [];
    const own = await sides.unreadCode();
    const ownFiles = new Set([...own, ...sides.files].map(({ file }) => file));
    // A file goes by a longer path in a store that lives elsewhere.
    const isOwn = (file: string): boolean =>
      file.split("/").some((_, index, parts) => ownFiles.has(parts.slice(index).join("/")));
    const stored = external.flatMap(({ unreadCode = [] }) => unreadCode);
    const all = [...own, ...stored.filter(({ file }) => file === undefined || !isOwn(file))];
    const holdsWanted = hashFinder(wanted);
    return all.filter((code) => holdsWanted(code.hashes));
  };
}
