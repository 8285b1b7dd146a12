import { copyFileSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Check } from "../../analysis/gate/types.js";
import { KnockonError } from "../../model/errors.js";
import { unique } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { Policy } from "../../model/policy.js";
import { foldersAbove } from "../../sources/config/find.js";
import type { Config } from "../../sources/config/types.js";
import { artifactIn, artifactKind } from "../../sources/dbt/artifact.js";
import { PROJECT_FILE } from "../../sources/dbt/layout.js";
import { kindAt, pathWithin, SourceFile } from "../../sources/files/file.js";
import { deletedSql, exportProject, sqlOutside, unseenChanges } from "../../sources/git/base.js";
import { findCommit, mergeBase, repositoryOf } from "../../sources/git/commits.js";
import type { DiscoverOptions, Discovery, EventFile } from "../../sources/types.js";
import { Workspace } from "../../sources/workspace.js";
import type { ReadDocument } from "../../store/write/documents.js";
import type { CheckOptions } from "./operations.js";
import { asBase, discoverAny, readAll } from "./reading.js";

/** The two versions of the code, read alike and named alike. */
export interface Sides {
  readonly base: Check["base"];
  readonly folder: string | undefined;
  readonly before: readonly ReadDocument[];
  readonly after: readonly ReadDocument[];
  readonly policy: Policy;
  /** Changes that the base does not show. */
  readonly unseen: readonly Gap[];
  /** With a folder that has no knockon.yml above it. */
  readonly events: { readonly files: readonly EventFile[]; readonly cwd: string };
  readonly notices: string[];
}

/** The new code. */
interface Project {
  readonly path: string;
  /** The folder of its knockon.yml, or of its dbt project, or else its own. */
  readonly root: string;
  readonly config?: Config;
  readonly options: DiscoverOptions;
}

/** Where the base is on disk. */
interface Located {
  readonly base: Check["base"];
  /** What the paths in reports start from. */
  readonly top: string;
  /** What stands for the project's `original`. */
  readonly path: string;
  readonly original: string;
  readonly kind: "ref" | "folder" | "manifest";
  /** What the new code must be read without, and with. */
  readonly options?: DiscoverOptions;
  readonly unseen?: readonly Gap[];
  readonly notices?: readonly string[];
  /** Called if it holds nothing. */
  refuseEmpty(): Promise<void>;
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

async function projectAt(cwd: string, { path: given = ".", dialect }: CheckOptions): Promise<Project> {
  const workspace = new Workspace({ cwd });
  const path = workspace.locate(given);
  if (!kindAt(path))
    throw new KnockonError("no-such-path", `There is no file or folder at ${given}.`, "Check the path.");
  const folder = folderOf(path);
  const config = await workspace.loadConfigAbove(folder);
  const root =
    config?.folder ?? [...foldersAbove(folder)].find((each) => kindAt(join(each, PROJECT_FILE))) ?? folder;
  return { path, root, config, options: { dialect, cwd: root, home: root, render: true } };
}

function folderOf(path: string): string {
  return kindAt(path) === "file" ? dirname(path) : path;
}

async function locate(cwd: string, name: string, project: Project, scratch: string): Promise<Located> {
  const given = resolve(cwd, name);
  if (!kindAt(given)) return locateRef(name, project, scratch);
  if (!/^[./\\]|^\w:|\/$/.test(name)) {
    const commit = await findCommit(project.root, name).catch(() => undefined);
    const fix = `Write ./${name} for the path, or ${name}^0 for the ref.`;
    if (commit) throw new KnockonError("ambiguous-base", `"${name}" is both a git ref and a path.`, fix);
  }
  const path = realpathSync(given);
  if (path === project.path) {
    const fix = "Give the earlier version as the base: a git ref, another folder or an older manifest.";
    throw new KnockonError("bad-option", `The base ${name} is the very code that is being checked.`, fix);
  }
  const refuseEmpty = async (): Promise<void> => {
    const fix = "Give a folder that holds the earlier SQL or dbt project, or an earlier manifest.json.";
    throw new KnockonError("empty-base", `The base ${name} holds nothing that knockon reads.`, fix);
  };
  const located = { base: { name }, top: realpathSync(cwd), original: project.path, refuseEmpty };
  const isProject = (folder: string): boolean => !!kindAt(join(folder, PROJECT_FILE));
  // A folder of artifacts is what dbt's own --state takes.
  const inFolder = kindAt(path) === "folder" && !isProject(path) && isProject(folderOf(project.path));
  const manifest = inFolder
    ? (artifactIn(path, "manifest.json") ?? artifactIn(join(path, "target"), "manifest.json"))
    : path;
  if (manifest && kindAt(manifest) === "file" && artifactKind(new SourceFile(manifest)) === "manifest") {
    // A copy has no project around it, whose files would be read in its place.
    const catalog = basename(manifest).replace("manifest", "catalog").replace(/\.gz$/, "");
    const beside = artifactIn(dirname(manifest), catalog.includes("catalog") ? catalog : "catalog.json");
    copyFileSync(manifest, join(scratch, manifest.endsWith(".gz") ? "manifest.json.gz" : "manifest.json"));
    if (beside)
      copyFileSync(beside, join(scratch, beside.endsWith(".gz") ? "catalog.json.gz" : "catalog.json"));
    const options = { without: path, render: false, dbtState: manifest };
    return { ...located, path: scratch, original: folderOf(project.path), kind: "manifest", options };
  }
  if (kindAt(path) !== kindAt(project.path)) {
    const isFile = kindAt(path) === "file";
    // Reading it says best what is wrong with a damaged manifest.
    if (isFile) await asBase(name, scratch, async () => readAll(await discoverAny([path], { cwd: scratch })));
    if (isFile || new SourceFile(project.path).extension !== ".json") {
      const problem = `The base ${name} is a ${kindAt(path)}, and the code to check is not.`;
      throw new KnockonError(
        "bad-option",
        problem,
        "Give two folders, two files, or a dbt manifest as the base.",
      );
    }
    return { ...located, path, original: dirname(project.path), kind: "folder", options: { without: path } };
  }
  return { ...located, path, kind: "folder", options: { without: path } };
}

async function locateRef(name: string, project: Project, scratch: string): Promise<Located> {
  const repository = await repositoryOf(folderOf(project.path), name);
  const commit = await mergeBase(repository, name);
  const root = pathWithin(repository, project.root) === undefined ? repository : project.root;
  const checkout = { repository, commit, root };
  await exportProject(checkout, scratch);
  const [outside] = project.config ? [] : await sqlOutside(checkout);
  const notice = `Only ${pathWithin(repository, root)} was read. Consumers elsewhere in the repository, such as ${outside}, are seen only if PATH or a knockon.yml holds them.`;
  // With no knockon.yml, no more is read than was asked for.
  const original = project.config || kindAt(join(root, PROJECT_FILE)) ? root : project.path;
  return {
    base: { name, commit },
    top: repository,
    path: join(scratch, pathWithin(repository, original) ?? ""),
    original,
    kind: "ref",
    unseen: await unseenChanges(checkout, scratch),
    notices: outside === undefined ? [] : [notice],
    async refuseEmpty() {
      const [deleted] = await deletedSql(checkout);
      if (deleted === undefined) return;
      const problem = `${name} has nothing at ${pathWithin(repository, original)}, and has ${deleted}, which is gone: the project may have moved.`;
      throw new KnockonError(
        "empty-base",
        problem,
        "Check a folder that holds both places, or check out the base and give its folder.",
      );
    },
  };
}

async function read(project: Project, located: Located, scratch: string): Promise<Sides> {
  const { base, path, original, kind } = located;
  const { config } = project;
  const own = await asBase(base.name, scratch, () => new Workspace({}).loadConfigAbove(folderOf(path)));
  const hasOwnConfig = own !== undefined && own.path !== config?.path;
  const readsWhole = (given: string, its: Config | undefined): [string[], DiscoverOptions] =>
    its && given === its.folder ? [[], {}] : [kindAt(given) ? [given] : [], { configured: !!its }];

  const findHead = (stored?: Discovery["documents"]): Promise<Discovery> => {
    const [paths, more] = readsWhole(project.path, config);
    return discoverAny(paths, { ...project.options, ...located.options, ...more, stored });
  };
  let head = await findHead();
  const shared = {
    dialect: project.options.dialect,
    render: true,
    stored: head.documents,
    without: project.path,
  };
  const standIn = { ...shared, cwd: project.root, home: project.root, standIn: { path, original } };
  const found = await asBase(base.name, scratch, async () => {
    if (!hasOwnConfig)
      return discoverAny(kindAt(path) ? [path] : [], {
        ...standIn,
        cwd: kindAt(path) ? project.root : scratch,
      });
    const [paths, more] = readsWhole(
      kind === "ref" ? join(path, pathWithin(original, project.path) ?? "") : path,
      own,
    );
    return discoverAny(paths, { ...shared, ...more, cwd: own.folder, home: own.folder });
  });
  const isCode = ({ format }: { format: string }): boolean => format !== "config";
  if (!found.documents.some(isCode)) {
    await located.refuseEmpty();
    if (!head.documents.some(isCode))
      throw new KnockonError(
        "nothing-to-scan",
        `Found nothing to read in ${project.path}, now or at ${base.name}.`,
        "Run the check in your project, or give its PATH.",
      );
  }
  // A dialect that the base sets outranks a guess.
  const formats = new Map(found.documents.map((document) => [document.path, document.format]));
  if (head.documents.some((document) => (formats.get(document.path) ?? document.format) !== document.format))
    head = await findHead(found.documents);

  const after = await readAll(head);
  const stated = await asBase(base.name, scratch, () => readAll(found));
  const notices = [
    ...(located.notices ?? []),
    ...head.notices.filter(({ code }) => code !== "passed-over").map(({ message }) => message),
  ];
  const sides = {
    base,
    folder: pathWithin(located.top, project.root) || undefined,
    after,
    unseen: located.unseen ?? [],
    events: { files: head.eventFiles.filter(({ format }) => format !== "dbt-results"), cwd: tmpdir() },
  };
  if (hasOwnConfig) return { ...sides, before: stated, policy: own.policy, notices: unique(notices) };

  if (kind === "manifest") {
    if (config)
      notices.push(
        "A manifest holds only dbt's code, so the policy, the owners and all other sources are those of the working tree.",
      );
    return {
      ...sides,
      before: withManifest(after, stated, base.name),
      policy: config?.policy ?? {},
      notices,
    };
  }
  const workspace = new Workspace(standIn);
  await workspace.loadConfigAbove(project.root);
  const scopes = workspace.scopesOf(original);
  const isReplaced = (document: ReadDocument): boolean =>
    formats.has(document.path) || scopes.some((scope) => `${document.path}/`.startsWith(scope));
  const before = [...stated, ...after.filter((document) => !isReplaced(document))];
  if (!config || pathWithin(original, config.path) === undefined)
    return { ...sides, before, policy: config?.policy ?? {}, notices };
  notices.push("The base has no knockon.yml, so the default policy applies.");
  const withoutRules = before.map((document) =>
    isCode(document)
      ? document
      : {
          ...document,
          observations: document.observations.filter(({ type }) => type !== "rule" && type !== "owner"),
        },
  );
  return { ...sides, before: withoutRules, policy: {}, notices };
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
