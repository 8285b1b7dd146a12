import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Observation, SourceDocument } from "../../model/observation.js";
import { foldersAbove } from "../config/find.js";
import type { SourceSettings } from "../config/types.js";
import { fingerprintOf, kindAt, pathWithin, SourceFile } from "../files/file.js";
import type { Workspace } from "../workspace.js";
import type { Asset } from "./asset.js";

/** A file of a BI project. `shown` is its name in places. */
export interface ProjectFile {
  readonly file: SourceFile;
  readonly shown: string;
}

export interface BiProject {
  readonly files: readonly ProjectFile[];
  readonly settings: SourceSettings;
}

/** Files that only make sense together are one document, which is filed under `path`. */
export function projectDocument(
  workspace: Workspace,
  { path, format, settings }: { path: string; format: string; settings?: SourceSettings },
  members: readonly SourceFile[],
  read: (project: BiProject) => Promise<readonly (Asset | Observation)[]>,
): SourceDocument {
  const files = members
    .map((file) => ({ file, shown: workspace.shownPath(file.path) }))
    .sort((a, b) => (a.shown < b.shown ? -1 : 1));
  const project = { files, settings: settings ?? workspace.settingsOf(members[0]?.path ?? path) };
  const contents = files.map(({ file, shown }) => [shown, file.hash()]);
  return {
    path: workspace.documentPath(path),
    format,
    fingerprint: fingerprintOf(contents, project.settings),
    read: async () => observationsOf(await read(project), project.settings),
  };
}

export function observationsOf(
  found: readonly (Asset | Observation)[],
  settings: SourceSettings,
): Observation[] {
  return found.flatMap((each) => ("type" in each ? each : each.observations(settings.environment)));
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

export function commonFolder(folders: readonly string[]): string {
  const [first = ""] = folders;
  return (
    [...foldersAbove(first)].find((above) =>
      folders.every((each) => pathWithin(above, each) !== undefined),
    ) ?? first
  );
}

/** One file of a project stands for all of it, so the rest are fetched whether or not the scan met them. */
export function filesUnder(folder: string, workspace: Workspace, depth = 12): SourceFile[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    if (name.startsWith(".") || name === "node_modules" || workspace.isExcluded(path)) return [];
    const kind = kindAt(path);
    if (kind === "folder") return depth > 0 ? filesUnder(path, workspace, depth - 1) : [];
    return kind === "file" ? [new SourceFile(path)] : [];
  });
}
