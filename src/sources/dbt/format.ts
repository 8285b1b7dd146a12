import { basename, dirname, join } from "node:path";
import { KnockonError } from "../../model/errors.js";
import type { SourceDocument } from "../../model/observation.js";
import { type DialectName, findDialect } from "../../model/platform.js";
import { configFormat } from "../config/format.js";
import { fingerprintOf, kindAt, SourceFile } from "../files/file.js";
import { type Findings, type Format, mergeFindings, type ScanContext } from "../format.js";
import type { EventFile, Notice } from "../types.js";
import { adapterOf, artifactIn, artifactKind, nearestDialect } from "./artifact.js";
import {
  editedSince,
  isCompiledOutput,
  manifestOfProject,
  openProject,
  PROJECT_FILE,
  projectFolderOf,
} from "./layout.js";
import type { DbtProject } from "./project.js";

/** A manifest, with the artifacts that describe the same project. */
interface Bundle {
  readonly manifest: SourceFile;
  readonly catalogs: SourceFile[];
  readonly results: SourceFile[];
}

function dialectFor(manifest: SourceFile, { workspace, options }: ScanContext): [DialectName, Notice[]] {
  const adapter = adapterOf(manifest);
  const own = findDialect(adapter ?? "");
  if (own) return [own, []];
  const chosen = findDialect(options.dialect ?? "") ?? workspace.settingsOf(manifest.path).dialect;
  if (chosen) return [chosen, []];
  const nearest = nearestDialect(adapter ?? "") ?? "ansi";
  const cause = adapter
    ? `The dbt adapter ${adapter} has no dialect of its own here`
    : "The manifest names no adapter";
  const message = `${cause}, so its SQL is read as ${nearest}, the nearest. To choose another, pass --dialect.`;
  return [nearest, [{ code: "nearest-dialect", message }]];
}

/** `prod_manifest.json` goes with `prod_catalog.json`, and the other way round. */
function sibling(file: SourceFile, from: RegExp, to: string): string | undefined {
  const name = basename(file.path).replace(/\.gz$/i, "");
  const twin = from.test(name) ? artifactIn(dirname(file.path), name.replace(from, to)) : undefined;
  return twin ?? artifactIn(dirname(file.path), `${to}.json`);
}

function bundlesOf(files: readonly SourceFile[]): { bundles: Bundle[]; orphans: SourceFile[] } {
  const bundles = new Map<string, Bundle>();
  const bundleOf = (manifest: SourceFile): Bundle => {
    const key = manifest.path.replace(/\.gz$/i, "");
    const bundle = bundles.get(key) ?? { manifest, catalogs: [], results: [] };
    bundles.set(key, bundle);
    return bundle;
  };
  const inProjects = files
    .filter(({ name }) => name === PROJECT_FILE)
    .map(({ path }) => manifestOfProject(dirname(path)));
  const isManifest = (file: SourceFile): boolean =>
    inProjects.includes(file.path) || artifactKind(file) === "manifest";
  const manifests = files.filter(isManifest).map(bundleOf);
  for (const path of inProjects) if (path) bundleOf(new SourceFile(path));

  const orphans: SourceFile[] = [];
  for (const file of files.filter((other) => other.name !== PROJECT_FILE && !isManifest(other))) {
    const folder = projectFolderOf(file.path);
    const inProject = folder && kindAt(join(folder, PROJECT_FILE)) ? manifestOfProject(folder) : undefined;
    const path = sibling(file, /catalog|run_results|sources/, "manifest") ?? inProject;
    const onlyOne = bundles.size === 1 ? manifests[0] : undefined;
    const bundle = path ? bundleOf(new SourceFile(path)) : onlyOne;
    if (!bundle) orphans.push(file);
    else (artifactKind(file) === "catalog" ? bundle.catalogs : bundle.results).push(file);
  }
  return { bundles: [...bundles.values()], orphans };
}

function findingsOf({ manifest, catalogs, results }: Bundle, context: ScanContext): Required<Findings> {
  const { workspace } = context;
  const beside = sibling(manifest, /manifest/, "catalog");
  const catalog =
    catalogs.find((file) => file.named) ??
    (beside === undefined ? catalogs[0] : new SourceFile(beside, true));
  const [dialect, notices] = dialectFor(manifest, context);
  const { namespace = dialect, environment } = workspace.settingsOf(manifest.path);
  const folder = projectFolderOf(manifest.path);
  const shownFolder = folder
    ? workspace.shownPath(join(folder, PROJECT_FILE)).slice(0, -PROJECT_FILE.length)
    : "";
  const setting = { dialect, namespace, environment, shownFolder };

  const edited = folder && editedSince(manifest, folder);
  if (edited) {
    const message = `${workspace.shownPath(edited)} is newer than the dbt manifest, so its lineage may be out of date. Run \`dbt compile\`, and scan again.`;
    notices.push({ code: "stale-dbt-manifest", message });
  }

  let opened: Promise<DbtProject> | undefined;
  const open = (): Promise<DbtProject> => {
    opened ??= import("./project.js").then(
      ({ DbtProject }) => new DbtProject(manifest, { ...setting, folder }),
    );
    return opened;
  };
  const document: SourceDocument = {
    path: workspace.documentPath(manifest.path.replace(/\.gz$/i, "")),
    format: `dbt:${dialect}`,
    fingerprint: fingerprintOf(manifest.hash(), catalog?.hash(), setting),
    read: async () => (await import("./manifest.js")).readManifest(await open(), catalog),
  };
  const eventFiles = results.map((file): EventFile => {
    const shown = workspace.shownPath(file.path);
    return {
      file: shown,
      format: "dbt-results",
      read: async () => (await import("./results.js")).readResults(file, shown, open),
    };
  });
  return { documents: [document], eventFiles, notices };
}

/** Beside other sources it is only a blind spot. Alone, or where its lineage would be lost, it is an error. */
function uncompiledProject(
  projectFile: SourceFile,
  isAlone: boolean,
  { workspace, options }: ScanContext,
): Findings {
  const folder = dirname(projectFile.path);
  const problem = `The dbt project in ${folder} has no target/manifest.json, and its Jinja cannot be read without one.`;
  const fix = "Run `dbt docs generate` (or `dbt compile`) there, and scan again.";
  const scopes = workspace.scopesOf(folder);
  const wasRead = options.stored?.some(
    ({ path, format }) => format.startsWith("dbt:") && scopes.some((scope) => path.startsWith(scope)),
  );
  if (isAlone || wasRead) throw new KnockonError("no-dbt-manifest", problem, fix);

  const at = { file: workspace.shownPath(projectFile.path), line: 1, column: 1 };
  const message = `The dbt project of ${at.file} has no manifest, so its models are unknown.`;
  const document: SourceDocument = {
    // The manifest will take this place once it is written.
    path: workspace.documentPath(join(folder, "target", "manifest.json")),
    format: "dbt",
    fingerprint: fingerprintOf(at),
    read: async () => [{ type: "gap", gap: { code: "no-dbt-manifest", message, fix, at, unbounded: true } }],
  };
  return { documents: [document], notices: [{ code: "no-dbt-manifest", message: `${problem} ${fix}` }] };
}

function orphaned(file: SourceFile, isAlone: boolean): Findings {
  const problem = `${file.path} cannot be read without the dbt manifest of its project.`;
  const fix = "Put manifest.json beside it, or name both in one scan.";
  if (file.named || isAlone) throw new KnockonError("no-dbt-manifest", problem, fix);
  return { notices: [{ code: "no-dbt-manifest", message: `${problem} ${fix}` }] };
}

export const dbtFormat: Format = {
  title: "dbt artifacts",
  project: { marker: PROJECT_FILE, open: openProject },
  repeats: isCompiledOutput,
  recognises: (file) => file.name === PROJECT_FILE || artifactKind(file) !== undefined,
  async collect(files, context) {
    const { bundles, orphans } = bundlesOf(files);
    const others = context.formats.filter((format) => format !== dbtFormat && format !== configFormat);
    const isAlone = bundles.length === 0 && others.length === 0;
    const uncompiled = files.filter(
      ({ name, path }) => name === PROJECT_FILE && !manifestOfProject(dirname(path)),
    );
    const all = [
      ...bundles.map((bundle) => findingsOf(bundle, context)),
      ...uncompiled.map((file) => uncompiledProject(file, isAlone, context)),
      ...orphans.map((file) => orphaned(file, isAlone)),
    ];
    return mergeFindings(all);
  },
};
