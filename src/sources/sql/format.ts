import { basename, extname } from "node:path";
import { listFirst } from "../../model/list-first.js";
import type { Observation, SourceDocument, StandaloneFile } from "../../model/observation.js";
import { type DialectName, foldCase, PLATFORMS, PSQL_DIALECTS } from "../../model/platform.js";
import type { SourceSettings } from "../config/types.js";
import { fingerprintOf, SourceFile, withSlashes } from "../files/file.js";
import { present } from "../files/json.js";
import type { Format, ScanContext } from "../format.js";
import type { Workspace } from "../workspace.js";
import { chooseDialects } from "./dialect.js";
import { hashWithoutSecrets } from "./file-hash.js";
import { includedSearchPaths, includesOthers } from "./includes.js";
import { mayUndoAnother, undoesMigration } from "./migrations.js";
import { mayLoadFiles, SqlTemplates } from "./templates/project.js";
import { isStrayTest } from "./tests.js";

const EXTENSIONS = new Set(
  ".sql .ddl .dml .hql .psql .pgsql .tsql .mysql .bqsql .sparksql .plsql .pls .pks .pkb .prc".split(" "),
);
const LEADING_COMMENTS = /^(?:\s|--[^\n]*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*/;
/** Strict enough that prose which starts with "Create" or "With" is not taken for SQL. */
const CLEARLY_SQL =
  /^(?:create\s+(?:\w+\s+){0,4}(?:table|view)\s+(?:if\s+not\s+exists\s+)?\S+\s*(?:\(|as\b)|(?:insert|merge)\s+into\s+\S+\s*(?:\(|select|values|with|using)|with\s+\S+\s+as\s*\()/i;
const STARTS_LIKE_SQL =
  /^\(*(?:select|with|create|insert|update|delete|merge|alter|drop|truncate|use|set|begin|declare|copy)\s/i;

/** Ends the name of `orders.sql.j2`, and stands inside that of `orders.j2.sql`. */
const JINJA_EXTENSION = /\.(?:j2|jinja2?)(?=(?:\.\w+)?(?:\.gz)?$)/i;

function recognises(file: SourceFile): boolean {
  // pg_dump's binary archives are often called .sql.
  if (EXTENSIONS.has(extname(file.name.replace(JINJA_EXTENSION, ""))))
    return !file.head().slice(0, 16).includes("\0");
  if (!file.named && file.extension !== "" && file.extension !== ".txt") return false;
  return (file.named ? STARTS_LIKE_SQL : CLEARLY_SQL).test(file.head().replace(LEADING_COMMENTS, ""));
}

/** The table that a file called `orders.sql` or `mart.orders.sql` defines. */
function tableNamedAfter(file: SourceFile, dialect: DialectName, settings: SourceSettings): string {
  const { tableCase, defaultSchema } = PLATFORMS[dialect];
  const parts = basename(file.path)
    .replace(JINJA_EXTENSION, "")
    .replace(/(\.[^.]+)?(\.gz)?$/i, "")
    .split(".");
  const schema = settings.defaultSchema ?? (settings.defaultDatabase && defaultSchema);
  if (parts.length === 1 && schema) parts.unshift(schema);
  if (parts.length < PLATFORMS[dialect].nameParts && settings.defaultDatabase) {
    parts.unshift(settings.defaultDatabase);
  }
  return foldCase(parts.join("."), tableCase, false);
}

function documentOf(
  file: SourceFile,
  dialect: DialectName,
  workspace: Workspace,
  templates: SqlTemplates,
  searchPath?: readonly string[],
): SourceDocument {
  const path = workspace.documentPath(file.path);
  const shown = workspace.shownPath(file.path);
  const settings = workspace.settingsOf(file.path);
  const { namespace = dialect, defaultDatabase, defaultSchema, environment } = settings;
  const target = settings.selectDefinesTable
    ? { namespace, name: tableNamedAfter(file, dialect, settings) }
    : undefined;
  const at = { file: shown, line: 1, column: 1 };
  const isLeftOut = undoesMigration(withSlashes(file.path)) || isStrayTest(file);

  async function read(): Promise<Observation[]> {
    const rendered = isLeftOut ? undefined : await templates.render(file);
    if (!rendered) return [];
    const { variants, branches, gaps } = rendered;
    const context = present({ defaultDatabase, defaultSchema, searchPath, target });
    const job = { namespace, name: shown };
    const jobs = variants.map((variant): Observation => {
      const sql = { ...variant, dialect, namespace, file: shown, ...context };
      return { type: "job", job, origin: "code", sql, at, ...present({ environment, branches }) };
    });
    return [...jobs, ...gaps.map((gap): Observation => ({ type: "gap", gap }))];
  }
  return {
    path,
    format: `sql:${dialect}`,
    fingerprint: fingerprintOf(
      hashWithoutSecrets(file, dialect),
      shown,
      dialect,
      settings,
      searchPath,
      isLeftOut,
      templates.tiesOf(file),
    ),
    read,
  };
}

function standaloneFile(
  { path, named }: SourceFile,
  dialect: DialectName,
  context: ScanContext,
): StandaloneFile {
  return {
    path,
    withBytes(bytes) {
      const file = new SourceFile(path, named, Buffer.from(bytes));
      if (!recognises(file) || includesOthers(file) || mayLoadFiles(file)) return undefined;
      // A script that includes this one would go on with its search path.
      if (/search_path/i.test(file.bytes().toString("latin1"))) return undefined;
      return documentOf(file, dialect, context.workspace, SqlTemplates.alone(file, dialect, context));
    },
  };
}

export const sqlFormat: Format = {
  title: "SQL files",
  recognises,
  async collect(files, context) {
    const { dialects, notices } = await chooseDialects(files, context);
    const { workspace } = context;
    const forPsql = files.filter((file) => PSQL_DIALECTS.has(dialects.get(file)));
    const searchPaths = includedSearchPaths(forPsql, workspace);
    const templates = await SqlTemplates.open(dialects, context);
    // One file bears on another if it includes it, or if it is the migration that the other undoes.
    const areStandalone =
      searchPaths.size === 0 && !templates.loadsFiles() && !files.some(({ path }) => mayUndoAnother(path));
    const documents = [...dialects].map(([file, dialect]) => ({
      ...documentOf(file, dialect, workspace, templates, searchPaths.get(workspace.original(file.path))),
      standalone: areStandalone && !includesOthers(file) ? standaloneFile(file, dialect, context) : undefined,
    }));
    const tests = files.filter(isStrayTest).map(({ path }) => workspace.shownPath(path));
    const message = `Left out as pgTAP or tSQLt tests: ${listFirst(tests, 1)}. To read such a file, name it.`;
    const leftOut = tests.length > 0 ? [{ code: "tests-left-out", message }] : [];
    return { documents, notices: [...notices, ...leftOut], included: templates.includedPaths() };
  },
};
