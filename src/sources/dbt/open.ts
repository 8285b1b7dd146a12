import type { SourceFile } from "../files/file.js";
import type { JsonObject } from "../files/json.js";
import { parseArtifact } from "./artifact.js";
import { driftOf } from "./folder/drift.js";
import type { PackageFiles } from "./folder/files.js";
import { DbtProject, isUncompiled, type ProjectSetting } from "./project.js";

/** What there is of a project. There is a manifest, or there are files, or both. */
export interface Materials {
  readonly manifest?: SourceFile;
  readonly catalog?: SourceFile;
  /** The root project first. */
  readonly packages: readonly PackageFiles[];
  /** The root's files that were saved after the manifest. */
  readonly newer: readonly SourceFile[];
  /** The files decide, however fresh the manifest is. */
  readonly prefersFiles: boolean;
}

export interface OpenedProject {
  readonly project: DbtProject;
  /** The part of the catalog that can still be believed. */
  readonly catalog: JsonObject;
}

/** From the manifest while it agrees with the files, and otherwise from the files. */
export async function openMaterials(materials: Materials, setting: ProjectSetting): Promise<OpenedProject> {
  const { packages, newer, prefersFiles } = materials;
  const manifest = materials.manifest ? parseArtifact(materials.manifest, "manifest") : {};
  const catalog = materials.catalog ? parseArtifact(materials.catalog, "catalog") : {};
  const project = new DbtProject(manifest, setting);
  const drift = packages[0] && driftOf(manifest, project.name, packages[0], newer);
  if (drift && (prefersFiles || drift.isGeneral || drift.paths.size > 0)) {
    const { projectFromFiles } = await import("./templates.js");
    const earlier = { manifest, catalog, drift, lendsSql: !prefersFiles };
    return projectFromFiles(packages, setting, earlier);
  }
  if ([...project.nodes.values()].some(isUncompiled))
    (await import("./templates.js")).renderUncompiled(project, packages, catalog);
  return { project, catalog };
}
