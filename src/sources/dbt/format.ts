import { basename, dirname, join } from "node:path";
import { KnockonError } from "../../model/errors.js";
import { configFormat } from "../config/format.js";
import { kindAt, pathWithin, SourceFile } from "../files/file.js";
import { type Findings, type Format, mergeFindings, type ScanContext } from "../format.js";
import { artifactIn, artifactKind } from "./artifact.js";
import { projectFindings } from "./findings.js";
import { enclosingPackageOf, localPackagesOf } from "./folder/files.js";
import {
  artifactsAt,
  isCompiledOutput,
  manifestOfProject,
  openProject,
  PROJECT_FILE,
  projectFolderOf,
} from "./layout.js";

/** A manifest, with the artifacts that describe the same project. */
interface Bundle {
  readonly manifest: SourceFile;
  readonly catalogs: SourceFile[];
  readonly results: SourceFile[];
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

/** A project's folder, with that of the package around it if the scan has met that too. */
function placeOfProject(folder: string | undefined, projectFiles: readonly SourceFile[]) {
  const around = folder && enclosingPackageOf(folder);
  return { folder, enclosing: projectFiles.map(({ path }) => dirname(path)).find((each) => each === around) };
}

function findingsOf(
  { manifest, catalogs, results }: Bundle,
  projectFiles: readonly SourceFile[],
  context: ScanContext,
): Promise<Findings> {
  const beside = sibling(manifest, /manifest/, "catalog");
  const catalog =
    catalogs.find((file) => file.named) ??
    (beside === undefined ? catalogs[0] : new SourceFile(beside, true));
  return projectFindings(
    { manifest, catalog, results, ...placeOfProject(projectFolderOf(manifest.path), projectFiles) },
    context,
  );
}

function orphaned(file: SourceFile, isAlone: boolean): Findings {
  const problem = `${file.path} cannot be read without the dbt manifest of its project.`;
  const fix = "Put manifest.json beside it, or name both in one scan.";
  if (file.named || isAlone) throw new KnockonError("no-dbt-manifest", problem, fix);
  return { notices: [{ code: "no-dbt-manifest", message: `${problem} ${fix}` }] };
}

/** A `local:` package is read with the project that lists it. It is a project too only if it can be run by itself. */
function isOnlyPackage(file: SourceFile, projectFiles: readonly SourceFile[]): boolean {
  const folder = dirname(file.path);
  return projectFiles.some(({ path }) => {
    if (path === file.path || !localPackagesOf(dirname(path)).includes(folder)) return false;
    return pathWithin(dirname(path), folder) !== undefined || !/^profile\s*:/m.test(file.text());
  });
}

export const dbtFormat: Format = {
  title: "dbt projects and artifacts",
  project: { marker: PROJECT_FILE, open: openProject },
  generatedIn: artifactsAt,
  repeats: isCompiledOutput,
  recognises: (file) => file.name === PROJECT_FILE || artifactKind(file) !== undefined,
  async collect(files, context) {
    const { bundles, orphans } = bundlesOf(files);
    const others = context.formats.filter((format) => format !== dbtFormat && format !== configFormat);
    const isAlone = bundles.length === 0 && others.length === 0;
    const projectFiles = files.filter(({ name }) => name === PROJECT_FILE);
    const uncompiled = projectFiles.filter(
      (file) => !manifestOfProject(dirname(file.path)) && !isOnlyPackage(file, projectFiles),
    );
    const projects = await Promise.all([
      ...bundles.map((bundle) => findingsOf(bundle, projectFiles, context)),
      ...uncompiled.map(({ path }) =>
        projectFindings({ ...placeOfProject(dirname(path), projectFiles), results: [] }, context),
      ),
    ]);
    return mergeFindings([
      ...projects,
      ...orphans.map((file) => orphaned(file, isAlone && projects.length === 0)),
    ]);
  },
};
