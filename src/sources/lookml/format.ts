import { basename, dirname, join } from "node:path";
import { groupBy } from "../../model/knowledge/collections.js";
import { findDialect } from "../../model/platform.js";
import { commonFolder, filesUnder, namesIn, projectDocument } from "../bi/documents.js";
import { namespaceFor, qualifyNamesakes } from "../bi/namesakes.js";
import { foldersAbove } from "../config/find.js";
import { kindAt, SourceFile } from "../files/file.js";
import type { Format } from "../format.js";
import type { Workspace } from "../workspace.js";

const STARTS_LIKE_LOOKML = /^(?:view|explore):\s*\+?\w+\s*\{|^- dashboard:\s*\w+\s*\n\s+\w+:/m;
const DEPENDENCY =
  /\blocal_dependency\s*:\s*\{[^}]*?\bproject\s*:\s*"([^"]+)"|\bremote_dependency\s*:\s*([\w-]+)/g;
const FOLDERS_SEARCHED = 6;

function recognises(file: SourceFile): boolean {
  if (file.extension === ".lkml" || file.name.endsWith(".dashboard.lookml")) return true;
  return (file.named || file.extension === ".lookml") && STARTS_LIKE_LOOKML.test(file.head());
}

/** The folder with the project's manifest, or else with its model files or their folder. */
function rootOf(folder: string): string | undefined {
  const above = [...foldersAbove(folder)].slice(0, FOLDERS_SEARCHED);
  const hasModel = (path: string): boolean => namesIn(path).some((name) => name.endsWith(".model.lkml"));
  const withManifest = above.find((path) => namesIn(path).includes("manifest.lkml"));
  const withModel = above.find(
    (path) => hasModel(join(path, "models")) || (hasModel(path) && basename(path) !== "models"),
  );
  return withManifest ?? withModel;
}

function manifestIn(folder: string): string {
  const path = join(folder, "manifest.lkml");
  return kindAt(path) === "file" ? new SourceFile(path).text().replace(/^[ \t]*#.*/gm, "") : "";
}

/** The base of a check is a copy in a folder of another name, so the name is taken from the original. */
function projectName(folder: string, workspace: Workspace): string {
  return (
    /\bproject_name\s*:\s*"?([^"\s]+[^"\n]*)/.exec(manifestIn(folder))?.[1]?.trim() ??
    workspace.folderName(folder)
  );
}

/** The projects that this one imports, and that they import, where they are among `others`, beside it or inside it. */
function importsOf(
  folder: string,
  others: ReadonlyMap<string, string>,
  workspace: Workspace,
): Map<string, string> {
  const imports = new Map([["", folder]]);
  for (const importer of imports.values()) {
    const manifest = manifestIn(importer);
    for (const [, local, remote] of manifest.matchAll(DEPENDENCY)) {
      const constant = /^@\{(\w+)\}$/.exec(local ?? "")?.[1];
      const value =
        constant &&
        new RegExp(`\\bconstant\\s*:\\s*${constant}\\s*\\{[^}]*?\\bvalue\\s*:\\s*"([^"]*)`).exec(
          manifest,
        )?.[1];
      const name = value ?? local ?? remote ?? "";
      // Anything else is no project's name, and must not lead out of the folders around this one.
      if (!/^\w[\w-]*$/.test(name)) continue;
      const inside = [join(folder, "imported_projects", name), join(folder, name)];
      const beside = [folder, workspace.original(folder)]
        .filter((each) => basename(each) !== name)
        .map((each) => join(dirname(each), name));
      const found = [others.get(name) ?? [], inside.filter((path) => rootOf(path) === path), beside]
        .flat()
        .find((path) => path !== folder && kindAt(path) === "folder");
      if (found && !imports.has(name)) imports.set(name, found);
    }
  }
  imports.delete("");
  return imports;
}

/** Its LookML files, without those of the projects inside it. */
function filesOfProject(root: string | undefined, near: readonly SourceFile[]): SourceFile[] {
  const byFolder = groupBy(near.filter(recognises), ({ path }) => dirname(path));
  return [...byFolder].flatMap(([folder, found]) => (rootOf(folder) === root ? found : []));
}

export const lookmlFormat: Format = {
  title: "LookML",
  recognises,
  async collect(files, context) {
    const { workspace, options } = context;
    const byFolder = groupBy(files, ({ path }) => dirname(path));
    const projects = [...groupBy(byFolder.keys(), rootOf)].map(([root, folders]) => {
      const folder = root ?? commonFolder(folders);
      return { root, folders, folder, path: join(folder, "*.lkml"), name: projectName(folder, workspace) };
    });
    const qualifiers = await qualifyNamesakes(
      projects.map(({ path }) => path),
      context,
      { format: "lookml", nameOf: (path) => projectName(dirname(path), workspace) },
    );
    const scanned = new Map(projects.map(({ name, folder }) => [name, folder]));
    const documents = projects.map(({ root, folders, folder, path, name }) => {
      const met = folders.flatMap((each) => byFolder.get(each) ?? []);
      const near = root
        ? filesUnder(root, workspace)
        : folders.flatMap((each) => filesUnder(each, workspace, 0));
      const imports = importsOf(folder, scanned, workspace);
      const imported = [...imports.values()].flatMap((each) =>
        filesUnder(each, workspace).filter(recognises),
      );
      const members = new Map(
        [...imported, ...filesOfProject(root, near), ...met].map((file) => [file.path, file]),
      );
      const configured = workspace.settingsOf(met[0]?.path ?? folder);
      const dialect = findDialect(options.dialect ?? "") ?? configured.dialect;
      const settings = dialect ? { ...configured, dialect } : configured;
      const namespace = namespaceFor("looker", name, qualifiers.get(path));
      const heading = { path, format: "lookml", settings, name: namespace };
      return projectDocument(workspace, heading, [...members.values()], async (project) =>
        (await import("./read.js")).readLookml(project, { namespace, folder, imports }),
      );
    });
    return { documents };
  },
};
