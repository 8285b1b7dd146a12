import { extname, resolve } from "node:path";
import { KnockonError } from "../model/errors.js";
import { unique, uniqueBy } from "../model/knowledge/collections.js";
import { listFirst } from "../model/list-first.js";
import { requireDialect } from "../model/platform.js";
import type { Config } from "./config/types.js";
import { addConfiguredSources, emptiedSources } from "./configured.js";
import { pathWithin, SourceFile } from "./files/file.js";
import { type Format, mergeFindings } from "./format.js";
import { FORMATS } from "./formats.js";
import { findFormerCopies, withCurrentIdentities } from "./former-copies.js";
import { Gatherer } from "./gather.js";
import { isAddress, type LiveSource } from "./live/address.js";
import { readLive } from "./live/read.js";
import { MissingSources } from "./missing.js";
import { productionScriptsIn } from "./sql/test-folders.js";
import type { DiscoverOptions, Discovery, Notice } from "./types.js";
import { isProgram } from "./unread/kinds.js";
import { Workspace } from "./workspace.js";

const WHAT_WE_READ = `knockon reads ${FORMATS.map(({ title }) => title).join(", ")}.`;
/** A dbt project's folders may also hold files that dbt itself passes over. */
const READ_IN_PROJECTS = /\.(sql(\.(j2|jinja2?))?|py|csv|ya?ml|json|gz)$/i;
/** A large repository has thousands of these, and none needs opening to be ruled out. */
const PACKAGE_SETTINGS = /^(package|package-lock|tsconfig[\w.]*)\.json$|^licen[cs]e(\.txt)?$/;

/** Finds what `paths` hold or, with none, the configured sources. Documents are read only when asked. */
export async function discover(paths: readonly string[], options: DiscoverOptions = {}): Promise<Discovery> {
  if (options.dialect !== undefined) requireDialect(options.dialect);
  const workspace = new Workspace(options);
  const config = await workspace.loadConfigAbove(workspace.cwd);
  const { stored = [], gone = [] } = options;
  // A check compares two versions of the code, and there a source that has gone is the very change.
  const missing = new MissingSources(workspace, config, options.keepsMissing ? stored : [], gone);
  const gatherer = new Gatherer(workspace, FORMATS, (path) => missing.holds(path), options.isIgnored);
  for (const path of paths) if (!isAddress(path)) await gatherer.add(path);
  const servers = options.filesOnly ? [] : serversAmong(paths, config);
  const isWholeProject = paths.length === 0 || options.configured;
  if (isWholeProject && (config || gone.length === 0)) await addConfiguredSources(gatherer, config, missing);
  if (options.keepsMissing) await gatherer.findDanglingInProjects();

  const testFolders = [...gatherer.testFolders].filter((folder) => !gatherer.roots.has(folder));
  const reliedOn = await productionScriptsIn(testFolders, [...gatherer.files.values()], workspace);
  for (const file of reliedOn) if (!gatherer.files.has(file.path)) gatherer.files.set(file.path, file);

  const met = [...gatherer.files.values()].sort(byPath);
  const configsAbove = workspace.configs.filter(({ path }) => !gatherer.files.has(path));
  const filesByFormat = byFormat([...met, ...configsAbove.map(({ path }) => new SourceFile(path))]);
  const leftovers = new Set(filesByFormat.get(undefined)?.map(({ path }) => path));
  const passedOver = leftovers.size;
  const scopes = [...gatherer.scopes].sort();

  const emptied = isWholeProject && config ? emptiedSources(config, gatherer, leftovers) : [];
  const absences = [...gatherer.absences, ...emptied];
  const current = withCurrentIdentities(stored, workspace);

  // An emptied folder is still scanned, so that what it held goes.
  const heldSomething =
    gone.length > 0 ||
    absences.some(({ path }) => missing.holds(path)) ||
    current.some(({ path }) => scopes.some((scope) => path.startsWith(scope)));
  // An application's code may be scanned for the tables that it names, which other scans have brought.
  const mayNameStored = !!options.stored?.length && [...leftovers].some((path) => isProgram(extname(path)));
  if (
    passedOver === met.length &&
    !heldSomething &&
    !mayNameStored &&
    !options.mayBeEmpty &&
    servers.length === 0
  )
    throw (
      absences.find(({ error }) => error)?.error ??
      nothingFound(
        paths,
        passedOver,
        testFolders.map((folder) => workspace.shownPath(folder)),
      )
    );

  const formats = FORMATS.filter((format) => filesByFormat.has(format));
  let found = mergeFindings([]);
  for (const server of servers) found = mergeFindings([found, await readLive(server)]);
  for (const format of formats) {
    const context = {
      workspace,
      options: { ...options, stored: current },
      formats,
      documents: found.documents,
    };
    found = mergeFindings([found, await format.collect(filesByFormat.get(format) ?? [], context)]);
  }
  found = mergeFindings([
    found,
    {
      notices: testsLeftOut(
        testFolders.map((folder) => workspace.shownPath(folder)),
        reliedOn.length,
      ),
    },
  ]);
  // A file that a template includes is read as a part of that template.
  const included = new Set(found.included);
  for (const path of included) leftovers.delete(path);
  const documents = missing.keep(
    uniqueBy(found.documents, ({ path }) => path),
    absences,
  );
  const formerCopies = options.keepsMissing
    ? await findFormerCopies(workspace, documents, [...gatherer.roots], stored)
    : [];
  return {
    ...found,
    notices: [...found.notices, ...ignoredLeftOut(gatherer, workspace, missing)],
    documents: documents.toSorted(byPath),
    scopes,
    gone: missing.gone(paths.length === 0),
    formerCopies,
    stored: options.stored?.map(({ path }) => path),
    passedOver,
    describe: (path) => ({
      shown: workspace.shownPath(path),
      isRead:
        included.has(path) ||
        (gatherer.files.has(path) && !leftovers.has(path)) ||
        (gatherer.isOwned(path) && READ_IN_PROJECTS.test(path)),
      isExcluded: workspace.isExcludedByConfig(path),
    }),
    isIgnored: (path) => gatherer.isLeftOutAsIgnored(path),
    async unreadFiles() {
      const { accountFor } = await import("./unread/account.js");
      const project = isWholeProject && config?.sources.length ? config : undefined;
      const read = new Set([
        ...current.map(({ path }) => path),
        ...[...included].map((path) => workspace.documentPath(path)),
      ]);
      const formerScopes = [
        ...formerCopies.map(({ prefix }) => prefix),
        ...gone.flatMap((given) => [`${given}:`, workspace.folderPath(resolve(workspace.cwd, given))]),
      ];
      return accountFor({ workspace, gatherer, paths: [...leftovers], project, stored: read, formerScopes });
    },
    projects: workspace.configs.map(({ folder, policy }) => ({ folder, policy })),
  };
}

/** An address that is also a configured source keeps its settings. */
function serversAmong(paths: readonly string[], config: Config | undefined): readonly LiveSource[] {
  if (paths.length === 0) return config?.servers ?? [];
  return unique(paths.filter(isAddress)).map(
    (url) =>
      config?.servers.find((server) => server.url === url) ?? { url, settings: config?.defaults ?? {} },
  );
}

function byPath(a: { readonly path: string }, b: { readonly path: string }): number {
  return a.path < b.path ? -1 : 1;
}

/** Most of what git ignores is of no interest. SQL is, and so is whatever an earlier scan read. */
function ignoredLeftOut(
  { ignored, roots, files }: Gatherer,
  workspace: Workspace,
  missing: MissingSources,
): Notice[] {
  const telling = [...ignored]
    .filter((path) => !roots.has(path) && !files.has(path))
    .filter(
      (path) =>
        /\.sql$/i.test(path) ||
        (missing.holds(path) && ![...files.keys()].some((file) => pathWithin(path, file))),
    );
  if (telling.length === 0) return [];
  const shown = telling.map((path) => workspace.shownPath(path));
  const message = `Left out because git ignores them: ${listFirst(shown, 3)}. To read one, name it, or list it under \`sources\` in knockon.yml.`;
  return [{ code: "ignored-left-out", message }];
}

function byFormat(files: readonly SourceFile[]): Map<Format | undefined, SourceFile[]> {
  const groups = new Map<Format | undefined, SourceFile[]>();
  for (const file of files) {
    const isSettings = !file.named && PACKAGE_SETTINGS.test(file.name);
    const format = isSettings ? undefined : FORMATS.find((candidate) => candidate.recognises(file));
    if (!format && file.named) throw unknownFormat(file);
    const group = groups.get(format) ?? [];
    groups.set(format, group);
    group.push(file);
  }
  return groups;
}

function unknownFormat(file: SourceFile): KnockonError {
  if (file.head().trim() === "") {
    return new KnockonError(
      "unknown-format",
      `${file.path} is empty or damaged.`,
      "Export or copy it again.",
    );
  }
  const fix = file.extension === ".sql" ? "Save it as plain text." : "If it is SQL, end its name in .sql.";
  return new KnockonError(
    "unknown-format",
    `${file.path} is of no kind that we know.`,
    `${WHAT_WE_READ} ${fix}`,
  );
}

function testsLeftOut(folders: readonly string[], reliedOn = 0): Notice[] {
  if (folders.length === 0) return [];
  const except = reliedOn > 0 ? `, but for the scripts that build what other SQL reads (${reliedOn})` : "";
  const message = `Left out as tests: ${listFirst(folders, 3)}${except}. To read such a folder, name it, or list it under \`sources\` in knockon.yml.`;
  return [{ code: "tests-left-out", message }];
}

function nothingFound(
  paths: readonly string[],
  passedOver: number,
  testFolders: readonly string[],
): KnockonError {
  const where =
    paths.length > 0
      ? paths.map((path) => (path === "." ? "this folder" : path)).join(", ")
      : "the configured sources";
  const others = passedOver > 0 ? ` (files of other kinds: ${passedOver})` : "";
  const fix = testsLeftOut(testFolders)[0]?.message ?? WHAT_WE_READ;
  return new KnockonError("nothing-to-scan", `Found nothing to read in ${where}${others}.`, fix);
}
