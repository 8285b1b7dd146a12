import { basename, dirname, join, resolve } from "node:path";
import { foldersAbove } from "../config/find.js";
import { kindAt, pathWithin, SourceFile } from "../files/file.js";
import type { ToolProject } from "../format.js";
import { artifactIn, artifactKind } from "./artifact.js";

export const PROJECT_FILE = "dbt_project.yml";

const ARTIFACT_NAME = /^(manifest|catalog)\.json(\.gz)?$/;

const DEFAULT_FOLDERS: Readonly<Record<string, readonly string[]>> = {
  "model-paths": ["models"],
  "seed-paths": ["seeds"],
  "snapshot-paths": ["snapshots"],
  "analysis-paths": ["analyses", "analysis"],
  "test-paths": ["tests"],
  "macro-paths": ["macros"],
  "function-paths": ["functions"],
  "target-path": ["target"],
  "log-path": ["logs"],
  "packages-install-path": ["dbt_packages", "dbt_modules"],
};

/** Finds a top-level path or list of paths. A YAML parser would take longer to load than a rescan takes. */
function pathsUnder(key: string, settings: string): string[] {
  const value =
    new RegExp(`^["']?${key}["']?[ \\t]*:(.*(?:\\n[ \\t\\]#-].*|\\n(?=\\n))*)`, "m").exec(settings)?.[1] ??
    "";
  const entries = value.replace(/(^|\s)#.*/g, "").split(/[[\],\n]/);
  const paths = entries.map((entry) => entry.replace(/^\s*(- )?\s*["']?|["']?\s*$/g, ""));
  return value.includes("{{") ? [] : paths.filter((path) => path !== "");
}

/** The folders that dbt_project.yml gives for this key, else dbt's own. */
export function foldersFor(key: string, settings: string): readonly string[] {
  const paths = pathsUnder(key, settings);
  return paths.length > 0 ? paths : (DEFAULT_FOLDERS[key] ?? []);
}

export function projectNameIn(settings: string): string | undefined {
  return pathsUnder("name", settings)[0];
}

/** Where the project's manifest is: its target folder, else where packages publish their docs. */
export function manifestOfProject(folder: string): string | undefined {
  const targets = pathsUnder("target-path", new SourceFile(join(folder, PROJECT_FILE)).text());
  const places = [...targets, "target", "docs", "."].map((place) => resolve(folder, place));
  return places.map((place) => artifactIn(place, "manifest.json")).find(Boolean);
}

export function openProject(folder: string): ToolProject {
  const projectFile = join(folder, PROJECT_FILE);
  const settings = new SourceFile(projectFile).text();
  const declared = Object.keys(DEFAULT_FOLDERS).flatMap((key) => foldersFor(key, settings));
  const generated = [
    "target",
    "dbt_internal_packages",
    "profiles.yml",
    "packages.yml",
    "dependencies.yml",
    "package-lock.yml",
    "vars.yml",
  ];
  const owned = [...declared, ...generated]
    .map((path) => resolve(folder, path))
    .filter((path) => path !== folder);
  const manifest = manifestOfProject(folder);
  const results = manifest
    ? ["run_results.json", "sources.json"].map((name) => artifactIn(dirname(manifest), name))
    : [];

  return {
    files: [projectFile, manifest, ...results].filter((path) => path !== undefined),
    codeFolders: ["model", "seed", "snapshot", "macro"].flatMap((role) =>
      foldersFor(`${role}-paths`, settings).map((path) => resolve(folder, path)),
    ),
    owns: (path) => path === projectFile || owned.some((root) => pathWithin(root, path) !== undefined),
    // Such as production's state, kept for `--defer`.
    supersedes: (path) =>
      manifest !== undefined && pathWithin(folder, path) !== undefined && ARTIFACT_NAME.test(basename(path)),
  };
}

/** The folder of the project that an artifact came from, if it is here. */
export function projectFolderOf(artifact: string): string | undefined {
  const folder = dirname(artifact);
  for (const above of foldersAbove(folder)) if (kindAt(join(above, PROJECT_FILE))) return above;
  return basename(folder) === "target" ? dirname(folder) : undefined;
}

/** The artifacts that a path is, or holds as a target folder does. git ignores them in nearly every project. */
export function artifactsAt(path: string): string[] {
  const names = ["manifest.json", "catalog.json", "run_results.json", "sources.json"];
  if (names.includes(basename(path).replace(/\.gz$/, ""))) return kindAt(path) === "file" ? [path] : [];
  if (kindAt(path) !== "folder") return [];
  return names.flatMap((name) => artifactIn(path, name) ?? []);
}

/** dbt's copies of the SQL that a manifest already holds, wherever the target folder has been put. */
export function isCompiledOutput(path: string): boolean {
  const manifest = /^(compiled|run)$/.test(basename(path)) && artifactIn(dirname(path), "manifest.json");
  return !!manifest && artifactKind(new SourceFile(manifest)) === "manifest";
}
