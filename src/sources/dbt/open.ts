import type { SourceFile } from "../files/file.js";
import type { JsonObject } from "../files/json.js";
import { parseArtifact } from "./artifact.js";
import { driftOf } from "./folder/drift.js";
import type { PackageFiles } from "./folder/files.js";
import { hasHooks } from "./hooks.js";
import { DbtProject, isUncompiled, type ProjectSetting } from "./project.js";
import type { RenderMemory } from "./render/memory.js";
import type { RenderedProject } from "./templates.js";

interface Artifacts {
  readonly manifest?: SourceFile;
  readonly catalog?: SourceFile;
}

/** What there is of a project. There is a manifest, or there are files, or both. */
export interface Materials extends Artifacts {
  /** Of an earlier version of the project, which this one is being compared with. */
  readonly state?: Artifacts;
  /** The root project first. */
  readonly packages: readonly PackageFiles[];
  /** The root's files that were saved after the manifest. */
  readonly newer: readonly SourceFile[];
  /** The files decide, however fresh the manifest is. */
  readonly prefersFiles: boolean;
  /** It is one side of a check. */
  readonly isCompared: boolean;
  /** Of the other side's rendering. */
  readonly memory?: RenderMemory | undefined;
}

/** From the manifest while it agrees with the files, and otherwise from the files. */
export async function openMaterials(materials: Materials, setting: ProjectSetting): Promise<RenderedProject> {
  const { packages, newer, prefersFiles, state } = materials;
  const comparison = materials.isCompared ? (prefersFiles ? "files" : "manifest") : undefined;
  const own = parsed(materials);
  const other = state && { ...parsed(state), hasSameSettings: false };
  const earlier = materials.manifest ? own : (other ?? own);
  const project = new DbtProject(own.manifest, setting);
  const drift = packages[0] && driftOf(own.manifest, project.name, packages[0], newer);
  if (drift && (prefersFiles || !materials.manifest || drift.hasNewCode || drift.hasNewSettings)) {
    const since = other ?? (materials.manifest && { ...own, hasSameSettings: !drift.hasNewSettings });
    const { projectFromFiles } = await import("./templates.js");
    return projectFromFiles(
      packages,
      setting,
      earlier,
      prefersFiles ? undefined : since,
      comparison,
      materials.memory,
    );
  }
  if (comparison || [...project.nodes.values()].some((node) => isUncompiled(node) || hasHooks(node)))
    return (await import("./templates.js")).renderManifest(project, packages, own.catalog, other, comparison);
  return { project, catalog: own.catalog };
}

function parsed({ manifest, catalog }: Artifacts): { manifest: JsonObject; catalog: JsonObject } {
  return {
    manifest: manifest ? parseArtifact(manifest, "manifest") : {},
    catalog: catalog ? parseArtifact(catalog, "catalog") : {},
  };
}
