import { KnockonError } from "../model/errors.js";
import { unique } from "../model/knowledge/collections.js";
import { requireDialect } from "../model/platform.js";
import type { Config } from "./config/types.js";
import { kindAt, SourceFile } from "./files/file.js";
import { type Format, mergeFindings } from "./format.js";
import { FORMATS } from "./formats.js";
import { Gatherer } from "./gather.js";
import { isAddress, type LiveSource } from "./live/address.js";
import { readLive } from "./live/read.js";
import type { DiscoverOptions, Discovery } from "./types.js";
import { Workspace } from "./workspace.js";

const WHAT_WE_READ = `knockon reads ${FORMATS.map(({ title }) => title).join(", ")}.`;

/** Finds what `paths` hold or, with none, the configured sources. Documents are read only when asked. */
export async function discover(paths: readonly string[], options: DiscoverOptions = {}): Promise<Discovery> {
  if (options.dialect !== undefined) requireDialect(options.dialect);
  const workspace = new Workspace(options);
  const config = await workspace.loadConfigAbove(workspace.cwd);
  const gatherer = new Gatherer(workspace, FORMATS);
  for (const path of paths) if (!isAddress(path)) await gatherer.add(path);
  const servers = options.filesOnly ? [] : serversAmong(paths, config);
  if (paths.length === 0 || options.configured) await addConfiguredSources(gatherer, config);

  const met = [...gatherer.files.values()].sort(byPath);
  const configsAbove = workspace.configs.filter(({ path }) => !gatherer.files.has(path));
  const filesByFormat = byFormat([...met, ...configsAbove.map(({ path }) => new SourceFile(path))]);
  const passedOver = filesByFormat.get(undefined)?.length ?? 0;
  const scopes = [...gatherer.scopes].sort();

  // An emptied folder is still scanned, so that what it held goes.
  const heldSomething = options.stored?.some(({ path }) => scopes.some((scope) => path.startsWith(scope)));
  if (passedOver === met.length && !heldSomething && servers.length === 0)
    throw nothingFound(paths, passedOver);

  const formats = FORMATS.filter((format) => filesByFormat.has(format));
  let found = mergeFindings([]);
  for (const server of servers) found = mergeFindings([found, await readLive(server)]);
  for (const format of formats) {
    const context = { workspace, options, formats, documents: found.documents };
    found = mergeFindings([found, await format.collect(filesByFormat.get(format) ?? [], context)]);
  }
  const message = `Passed over ${passedOver === 1 ? "1 file" : `${passedOver} files`} of no kind that knockon reads.`;
  if (passedOver > 0) found = mergeFindings([found, { notices: [{ code: "passed-over", message }] }]);
  return {
    ...found,
    documents: found.documents.toSorted(byPath),
    scopes,
    stored: options.stored?.map(({ path }) => path),
    passedOver,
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

async function addConfiguredSources(gatherer: Gatherer, config: Config | undefined): Promise<void> {
  if (!config) {
    const fix = "Name a file or folder, as in `knockon scan .`, or run `knockon init`.";
    throw new KnockonError("nothing-to-scan", "No path was given, and there is no knockon.yml here.", fix);
  }
  if (config.sources.length + config.servers.length === 0) await gatherer.add(config.folder);
  for (const source of config.sources) {
    if (!kindAt(source.path)) {
      const problem = `${config.path}:${source.line}: there is no file or folder at ${source.path}.`;
      throw new KnockonError("bad-config", problem, "Correct the path, or remove this source.");
    }
    await gatherer.add(source.path, (path) => config.sources.some((any) => any.holds(path)));
  }
}

function byFormat(files: readonly SourceFile[]): Map<Format | undefined, SourceFile[]> {
  const groups = new Map<Format | undefined, SourceFile[]>();
  for (const file of files) {
    const format = FORMATS.find((candidate) => candidate.recognises(file));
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

function nothingFound(paths: readonly string[], passedOver: number): KnockonError {
  const where =
    paths.length > 0
      ? paths.map((path) => (path === "." ? "this folder" : path)).join(", ")
      : "the configured sources";
  const others = passedOver > 0 ? ` (files of other kinds: ${passedOver})` : "";
  return new KnockonError("nothing-to-scan", `Found nothing to read in ${where}${others}.`, WHAT_WE_READ);
}
