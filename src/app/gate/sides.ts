import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import type { Check } from "../../analysis/gate/types.js";
import { KnockonError } from "../../model/errors.js";
import { ensure, unique } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import { type Policy, strictestOf } from "../../model/policy.js";
import type { UnreadCode } from "../../model/unread/types.js";
import { CONFIG_NAMES } from "../../sources/config/find.js";
import type { Config } from "../../sources/config/types.js";
import { RenderMemory } from "../../sources/dbt/render/memory.js";
import { kindAt, pathWithin } from "../../sources/files/file.js";
import type { IgnoreTest } from "../../sources/git/ignored.js";
import type { Discovery, EventFile } from "../../sources/types.js";
import { identifiersInFile, readCodeIfAllowed } from "../../sources/unread/text.js";
import { Workspace } from "../../sources/workspace.js";
import type { ReadDocument } from "../../store/write/documents.js";
import { baseInPlace, withUnchangedFiles } from "./base-in-place.js";
import { type SortedFile, sortChangedFiles } from "./changed-files.js";
import { HiddenLiterals } from "./hidden-literals.js";
import { folderOf, type Located, locate, type Project, projectAt } from "./locate.js";
import type { CheckOptions } from "./operations.js";
import { asBase, DocumentsRead, discoverAny, discoverProject, refuseNewDamage } from "./reading.js";

/** The two versions of the code, read alike and named alike. */
export interface Sides {
  readonly base: Check["base"];
  readonly folder: string | undefined;
  readonly before: readonly ReadDocument[];
  readonly after: readonly ReadDocument[];
  readonly policy: Policy;
  readonly literals: HiddenLiterals;
  /** Changes that the base does not show. */
  readonly unseen: readonly Gap[];
  /** Every file that differs. */
  readonly files: readonly SortedFile[];
  /** Of the new code. It reads every file that no reader takes, so it is called only if something has changed. */
  unreadCode(): Promise<UnreadCode[]>;
  /** What is kept with the code and tells of things that happened. */
  readonly events: Pick<Discovery, "eventFiles" | "logs">;
  readonly notices: string[];
}

export async function withSides<T>(
  cwd: string,
  options: CheckOptions,
  use: (sides: Sides) => Promise<T>,
): Promise<T> {
  const project = await projectAt(cwd, options);
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "knockon-base-")));
  try {
    const located = await locate(cwd, options.base, project, scratch);
    return await use(await read(project, located, scratch));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function read(given: Project, located: Located, scratch: string): Promise<Sides> {
  const memories = new Map<string, RenderMemory>();
  const renderMemory = (document: string): RenderMemory =>
    ensure(memories, document, () => new RenderMemory());
  const project = { ...given, options: { ...given.options, renderMemory } };
  const { base } = located;
  const findHead = (stored?: Discovery["documents"]): Promise<Discovery> =>
    discoverProject(project.path, project.config, { ...project.options, ...located.options, stored });
  let head = await findHead();
  const inPlace = located.editedFiles && baseInPlace(head, located.editedFiles);
  const unseen = inPlace ? [] : ((await located.checkOut?.()) ?? []);
  const { found, config } = inPlace
    ? { found: inPlace, config: project.config }
    : await asBase(base.name, scratch, () => findBase(project, located, head));
  if (!found.documents.some(isCode)) {
    await located.refuseEmpty();
    const problem = `Found nothing to read in ${project.path}, now or at ${base.name}.`;
    if (!head.documents.some(isCode))
      throw new KnockonError("nothing-to-scan", problem, "Run the check in your project, or give its PATH.");
  }
  // A dialect that the base sets outranks a guess.
  const formats = new Map(found.documents.map(({ path, format }) => [path, format]));
  if (head.documents.some(({ path, format }) => (formats.get(path) ?? format) !== format))
    head = await findHead(found.documents);

  const isIgnored = ignoredInBase(located, head);
  const changed = (await located.changedFiles()).filter(({ basePath }) => !isIgnored(basePath));
  const literals = new HiddenLiterals();
  const documents = new DocumentsRead();
  const after = await documents.readAll(head, literals.numbering("head"));
  const shared = inPlace ?? withUnchangedFiles(found, head, changed);
  const stated = await asBase(base.name, scratch, () =>
    documents.readAll(shared, literals.numbering("base")),
  );
  const { before, policy, notice } = config
    ? { before: stated, policy: config.policy, notice: undefined }
    : await completed(project, located, found, stated, after);
  // A large project's renderings take hundreds of megabytes, which the analysis can use.
  memories.clear();
  refuseNewDamage(before, after);
  const told = head.notices
    .filter(({ code }) => code !== "tests-left-out" && code !== "ignored-left-out")
    .map(({ message }) => message);
  const files = sortChangedFiles(changed, project.root, found, head);
  let unreadCode: Promise<UnreadCode[]> | undefined;
  // Places are given from their own project's folder, which may be below the one that was asked for.
  const [inner, another] = project.config ? [] : (head.projects ?? []);
  return {
    ...{ base, before, after, policy, literals },
    folder: pathWithin(located.top, inner && !another ? inner.folder : project.root) || undefined,
    unseen,
    files,
    unreadCode() {
      unreadCode ??= readUnread(head).then((code) => [...code, ...newlyExcluded(before, head, project.root)]);
      return unreadCode;
    },
    events: { eventFiles: eventFilesOfBoth(found, head, files), logs: head.logs },
    notices: unique([...(located.notices ?? []), ...told, ...(notice ? [notice] : [])]),
  };
}

/** The base's events count too, or deleting a file of them would hide their consumers. */
function eventFilesOfBoth(base: Discovery, head: Discovery, changed: readonly SortedFile[]): EventFile[] {
  const same = new Set(head.eventFiles.map(({ file }) => file));
  for (const { file } of changed) same.delete(file);
  // A source's settings fill in what its events leave out.
  if (changed.some(({ file }) => CONFIG_NAMES.includes(basename(file)))) same.clear();
  const all = [...base.eventFiles.filter(({ file }) => !same.has(file)), ...head.eventFiles];
  return all.filter(({ format }) => format !== "dbt-results");
}

async function readUnread(discovery: Discovery): Promise<UnreadCode[]> {
  const folders = await (await discovery.unreadFiles?.())?.startReading()();
  return folders?.flatMap(({ files }) => files) ?? [];
}

/** A change that excludes a script hides it from knockon, but does not stop it from running. */
function newlyExcluded(before: readonly ReadDocument[], head: Discovery, root: string): UnreadCode[] {
  const scripts = before.flatMap(({ observations }) =>
    observations.flatMap((each) => (each.type === "job" && each.at?.file) || []),
  );
  return unique(scripts).flatMap((file) => {
    const path = resolve(root, file);
    if (!head.describe?.(path).isExcluded || kindAt(path) !== "file") return [];
    return { file, ...identifiersInFile(readCodeIfAllowed(path), file) };
  });
}

function ignoredInBase({ isIgnored }: Located, head: Discovery): IgnoreTest {
  return (path) => isIgnored?.(path, (counterpart) => head.isIgnored?.(counterpart) ?? false) ?? false;
}

function isCode({ format }: { readonly format: string }): boolean {
  return format !== "config";
}

/** `config` is the base's own knockon.yml. Without one, the base is read as a part of the new code's project. */
async function findBase(
  project: Project,
  located: Located,
  head: Discovery,
): Promise<{ found: Discovery; config?: Config }> {
  const { path, original, kind } = located;
  const isIgnored = ignoredInBase(located, head);
  const config = await new Workspace({}).loadConfigAbove(folderOf(path));
  const options = { ...project.options, stored: head.documents, without: project.path, isIgnored };
  if (config && config.path !== project.config?.path) {
    const asked = kind === "ref" ? join(path, pathWithin(original, project.path) ?? "") : path;
    const { folder } = config;
    const copyOf = { path: folder, original: project.root };
    return {
      found: await discoverProject(asked, config, { ...options, cwd: folder, home: folder, copyOf }),
      config,
    };
  }
  return {
    found: await discoverAny(kindAt(path) ? [path] : [], { ...options, standIn: { path, original } }),
  };
}

/** A base that stands for part of a project gets the rest, and its policy, from the new code. */
async function completed(
  { config, options }: Project,
  located: Located,
  found: Discovery,
  stated: ReadDocument[],
  after: readonly ReadDocument[],
): Promise<{ before: ReadDocument[]; policy: Policy; notice?: string | undefined }> {
  const { base, original, kind } = located;
  if (kind === "manifest") {
    const notice =
      "A manifest holds only dbt's code, so the policy, knockon.yml's owners and all other sources are those of the working tree.";
    return {
      before: withManifest(after, stated, base.name),
      policy: config?.policy ?? {},
      notice: config && notice,
    };
  }
  // It may hold several projects, each with a knockon.yml.
  if (!config)
    return { before: stated, policy: strictestOf(found.projects?.map(({ policy }) => policy) ?? []) };
  if (pathWithin(original, config.path) === undefined) {
    const replaced = [
      ...(await discoverAny([original], { ...options, ...located.options })).documents,
      ...stated,
    ];
    const paths = new Set(replaced.map(({ path }) => path));
    return { before: [...stated, ...after.filter(({ path }) => !paths.has(path))], policy: config.policy };
  }
  // The change brings the knockon.yml in. Its settings serve both sides, and its word on owners does not.
  const before = stated.map((document) => {
    const observations = document.observations.filter(({ type }) => type !== "rule" && type !== "owner");
    return isCode(document) ? document : { ...document, observations };
  });
  return { before, policy: {}, notice: "The base has no knockon.yml, so the default policy applies." };
}

/** The new code, with the earlier manifest in the place of its dbt project. */
function withManifest(
  after: readonly ReadDocument[],
  stated: readonly ReadDocument[],
  name: string,
): ReadDocument[] {
  const isDbt = ({ format }: ReadDocument): boolean => format.startsWith("dbt");
  const projectOf = (document?: ReadDocument): string | undefined =>
    document?.observations.find((said) => said.type === "job")?.job.namespace;
  const manifest = stated.find(isDbt);
  const candidates = after.filter(isDbt);
  const same =
    candidates.length === 1
      ? candidates
      : candidates.filter((each) => projectOf(each) === projectOf(manifest));
  const [replaced] = same;
  if (!manifest || !replaced || same.length > 1) {
    const problem = `The base ${name} is a dbt manifest, and the code to check holds ${same.length > 1 ? "several versions of its" : "no such dbt"} project.`;
    throw new KnockonError("bad-option", problem, "Give the project's folder, or its new manifest, as PATH.");
  }
  return after.map((document) => (document === replaced ? { ...manifest, path: replaced.path } : document));
}
