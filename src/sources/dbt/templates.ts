import { entriesOf, type JsonObject, textOf } from "../files/json.js";
import { macrosIn } from "./folder/code.js";
import type { Drift } from "./folder/drift.js";
import { environmentOf, profileOf, readPackage } from "./folder/environment.js";
import type { PackageFiles } from "./folder/files.js";
import { entriesOutside, ManifestBuilder } from "./folder/manifest.js";
import { Naming } from "./folder/naming.js";
import { compiledSql, type DbtNode, DbtProject, type ProjectSetting } from "./project.js";
import { Renderer } from "./render/render.js";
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
  const renderer = new Renderer(project, { ...environment, switches }, catalog);
  for (const node of project.nodes.values()) renderer.render(node);
}

/** The nodes whose files have changed, and all that is built from them. */
function touchedBy({ paths, isGeneral }: Drift, project: DbtProject): Set<DbtNode> {
  const nodes = [...project.nodes.values()].filter(({ type }) => type !== "source");
  const touched = new Set(nodes.filter((node) => isGeneral || paths.has(project.fileOf(node))));
  for (let size = 0; size < touched.size; ) {
    size = touched.size;
    for (const node of nodes)
      if (project.parentsOf(node).some((parent) => touched.has(parent))) touched.add(node);
  }
  return touched;
}

/** What dbt once made of the project, and how the files have moved on since. */
export interface Earlier {
  readonly manifest: JsonObject;
  readonly catalog: JsonObject;
  readonly drift: Drift;
  /** Whether its compiled SQL may stand in for an untouched model that needs the warehouse. */
  readonly lendsSql: boolean;
}

export function projectFromFiles(
  files: readonly PackageFiles[],
  setting: ProjectSetting,
  { manifest, catalog, drift, lendsSql }: Earlier,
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

  const touched = new Set([...touchedBy(drift, project)].map(({ id }) => id));
  const untouched = (section: unknown): [string, JsonObject][] =>
    entriesOf(section).filter(([id]) => !touched.has(id));
  // The warehouse's columns would outrank those of the edited SQL.
  const believed = { ...catalog, nodes: Object.fromEntries(lendsSql ? untouched(catalog.nodes) : []) };
  const renderer = new Renderer(project, environment, believed);
  const compiled = new Map(lendsSql ? untouched(manifest.nodes) : []);
  for (const [id, node] of project.nodes) {
    renderer.render(node);
    const earlier = { ...node, rendering: undefined, json: compiled.get(id) ?? {} };
    if (node.rendering?.gaps.length && compiledSql(earlier)) project.nodes.set(id, earlier);
  }
  return { project, catalog: believed };
}
