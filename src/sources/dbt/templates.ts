import { entriesOf, type JsonObject, textOf } from "../files/json.js";
import { macrosIn } from "./folder/code.js";
import { environmentOf, profileOf, readPackage } from "./folder/environment.js";
import type { PackageFiles } from "./folder/files.js";
import { entriesOutside, ManifestBuilder } from "./folder/manifest.js";
import { Naming } from "./folder/naming.js";
import { DbtProject, type ProjectSetting } from "./project.js";
import { Renderer } from "./render/render.js";
import { type Compilation, renderSince } from "./render/reuse.js";
import { switchesShownBy } from "./render/switches.js";

// The door to all that needs Jinja or YAML. Only a scan that has uncompiled models imports it.

export function adapterInProfile(root: PackageFiles): string | undefined {
  return textOf(profileOf(readPackage(root)).type);
}

/** For a manifest that is up to date, but that `dbt parse` or a partial run wrote. */
export function renderUncompiled(
  project: DbtProject,
  files: readonly PackageFiles[],
  catalog: JsonObject,
  since?: Compilation,
): void {
  const { manifest, name, setting } = project;
  const environment = environmentOf(
    name,
    files.map(readPackage),
    Object.fromEntries(entriesOf(manifest.macros)),
    manifest,
    setting,
  );
  const switches = files.length === 0 ? switchesShownBy(manifest, environment) : undefined;
  if (since) return void renderSince(project, { ...environment, switches }, since);
  const renderer = new Renderer(project, { ...environment, switches }, catalog);
  for (const node of project.nodes.values()) renderer.render(node);
}

/** `manifest` gives the names, and the packages that are not installed. Without `since`, every model is rendered. */
export function projectFromFiles(
  files: readonly PackageFiles[],
  setting: ProjectSetting,
  { manifest, catalog }: Pick<Compilation, "manifest" | "catalog">,
  since?: Compilation,
): { project: DbtProject; catalog: JsonObject } {
  const packages = files.map(readPackage);
  const macros = [
    ...entriesOutside(packages, [manifest.macros]),
    ...packages.flatMap((each) => macrosIn(each.files, each.name)),
  ];
  const environment = environmentOf(
    packages[0]?.name ?? "",
    packages,
    Object.fromEntries(macros),
    manifest,
    setting,
  );
  const builder = new ManifestBuilder(
    environment,
    new Naming(environment, manifest, environment.isSchemaAssumed),
  );
  for (const each of packages) builder.addPackage(each);
  const carried = entriesOutside(packages, [
    manifest.nodes,
    manifest.sources,
    manifest.exposures,
    manifest.metrics,
    manifest.semantic_models,
  ]);
  const project = new DbtProject(builder.finish([...carried, ...entriesOf(manifest.functions)]), setting);

  if (since) return { project, catalog: renderSince(project, environment, since) };
  // The warehouse's columns would outrank those of the SQL, which may have been edited.
  const believed = { sources: catalog.sources };
  const renderer = new Renderer(project, environment, believed);
  for (const node of project.nodes.values()) renderer.render(node);
  return { project, catalog: believed };
}
