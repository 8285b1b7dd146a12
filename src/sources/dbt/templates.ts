import { dirname, relative } from "node:path";
import type { ProjectReview } from "../../model/project-review.js";
import { withSlashes } from "../files/file.js";
import { entriesOf, type JsonObject } from "../files/json.js";
import { macrosIn } from "./folder/code.js";
import { environmentOf, type Package, profileOf, readPackage } from "./folder/environment.js";
import type { PackageFiles } from "./folder/files.js";
import { entriesOutside, ManifestBuilder } from "./folder/manifest.js";
import { Naming } from "./folder/naming.js";
import { renderGenericTests } from "./generic-tests.js";
import { DbtProject, isUncompiled, type ProjectSetting } from "./project.js";
import type { RenderMemory } from "./render/memory.js";
import { Renderer } from "./render/render.js";
import { type Compilation, renderSince } from "./render/reuse.js";
import { switchesShownBy } from "./render/switches.js";
import type { Reviewed } from "./review/reviewed.js";

// The door to all that needs Jinja or YAML. Only a scan that has uncompiled models or hooks imports it.

/** With what a check compares the project, if with anything. */
export type Comparison = "files" | "manifest" | undefined;

export interface RenderedProject {
  readonly project: DbtProject;
  /** The part of the catalog that can still be believed. */
  readonly catalog: JsonObject;
  readonly review?: ProjectReview | undefined;
}

export function profileBeside(root: PackageFiles, target: string | undefined): JsonObject {
  return profileOf(readPackage(root), target);
}

/** Renders the hooks, and gives a check what it needs besides lineage. */
async function finished(
  given: Omit<Reviewed, "hasFiles">,
  catalog: JsonObject,
  manifest: JsonObject,
  comparison: Comparison,
): Promise<RenderedProject> {
  const { project } = given;
  // A manifest holds no variables and no profile, so the side that has them must not use them either.
  const environment =
    comparison === "manifest"
      ? environmentOf(project.name, [], given.environment.macros.section, manifest, {
          ...project.setting,
          target: undefined,
          vars: undefined,
        })
      : given.environment;
  new Renderer(project, environment, catalog).renderHooks();
  if (!comparison) return { project, catalog };
  const { reviewProject } = await import("./review/review.js");
  return {
    project,
    catalog,
    review: reviewProject({ ...given, environment, hasFiles: comparison === "files" }),
  };
}

/** For a manifest that is up to date. It holds its hooks as written, and its models too after `dbt parse` or a partial run. */
export function renderManifest(
  project: DbtProject,
  files: readonly PackageFiles[],
  catalog: JsonObject,
  since: Compilation | undefined,
  comparison: Comparison,
): Promise<RenderedProject> {
  const { manifest, name, setting } = project;
  const packages = files.map(readPackage);
  const environment = environmentOf(
    name,
    packages,
    Object.fromEntries(entriesOf(manifest.macros)),
    manifest,
    setting,
  );
  if ([...project.nodes.values()].some(isUncompiled)) {
    const switches = files.length === 0 ? switchesShownBy(manifest, environment) : undefined;
    if (since) renderSince(project, { ...environment, switches }, since);
    else new Renderer(project, { ...environment, switches }, catalog).renderAll();
  }
  return finished({ project, environment, packages, parsed: [] }, catalog, manifest, comparison);
}

function localFolders([root, ...others]: readonly Package[]): Map<string, string> {
  const folderOf = (each: Package): string =>
    withSlashes(relative(dirname(root?.projectFile.path ?? ""), dirname(each.projectFile.path)));
  return new Map(others.filter(({ isLocal }) => isLocal).map((each) => [each.name, folderOf(each)]));
}

/** `manifest` gives the names, and the packages that are not installed. Without `since`, every model is rendered. */
export function projectFromFiles(
  files: readonly PackageFiles[],
  setting: ProjectSetting,
  { manifest, catalog }: Pick<Compilation, "manifest" | "catalog">,
  since: Compilation | undefined,
  comparison: Comparison,
  memory?: RenderMemory,
): Promise<RenderedProject> {
  const packages = files.map(readPackage);
  const macros = [
    ...entriesOutside(packages, [manifest.macros]),
    ...packages.flatMap((each) => macrosIn(each.files, each.name)),
  ];
  const own = environmentOf(packages[0]?.name ?? "", packages, Object.fromEntries(macros), manifest, setting);
  const environment = memory?.enter(own) ?? own;
  const builder = new ManifestBuilder(
    environment,
    new Naming(environment, manifest, environment.isSchemaAssumed),
    comparison === "files",
    memory,
  );
  for (const each of packages) builder.addPackage(each);
  const carried = entriesOutside(packages, [
    manifest.nodes,
    manifest.sources,
    manifest.exposures,
    manifest.metrics,
    manifest.semantic_models,
  ]);
  const functions = entriesOutside(packages, [manifest.functions]);
  const project = new DbtProject(builder.finish([...carried, ...functions]), {
    ...setting,
    packageFolders: localFolders(packages),
  });

  // The warehouse's columns would outrank those of the SQL, which may have been edited.
  const believed = since ? renderSince(project, environment, since) : { sources: catalog.sources };
  if (!since) {
    memory?.carryOver(project, believed);
    new Renderer(project, environment, believed).renderAll();
  }
  renderGenericTests(project, environment, believed);
  const { parsed, propertiesFiles } = builder;
  return finished(
    { project, environment, packages, parsed, propertiesFiles },
    believed,
    manifest,
    comparison,
  );
}
