import { basename, dirname, join } from "node:path";
import { groupBy } from "../../model/knowledge/collections.js";
import { findDialect } from "../../model/platform.js";
import { commonFolder, filesUnder, namesIn, projectDocument } from "../bi/documents.js";
import { foldersAbove } from "../config/find.js";
import type { SourceFile } from "../files/file.js";
import type { Format } from "../format.js";

const STARTS_LIKE_LOOKML = /^(?:view|explore):\s*\+?\w+\s*\{|^- dashboard:\s*\w+\s*\n\s+\w+:/m;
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

export const lookmlFormat: Format = {
  title: "LookML",
  recognises,
  async collect(files, { workspace, options }) {
    const byFolder = groupBy(files, ({ path }) => dirname(path));
    const byRoot = groupBy(byFolder.keys(), rootOf);
    const roots = [...byRoot].map(([root, folders]) => ({ root, folders }));
    const documents = roots.map(({ root, folders }) => {
      const folder = root ?? commonFolder(folders);
      const met = folders.flatMap((each) => byFolder.get(each) ?? []);
      const near = root
        ? filesUnder(root, workspace)
        : folders.flatMap((each) => filesUnder(each, workspace, 0));
      const around = groupBy(near.filter(recognises), ({ path }) => dirname(path));
      const rest = [...around].flatMap(([each, found]) => (rootOf(each) === root ? found : []));
      const members = new Map([...rest, ...met].map((file) => [file.path, file]));
      const configured = workspace.settingsOf(met[0]?.path ?? folder);
      const dialect = findDialect(options.dialect ?? "") ?? configured.dialect;
      const settings = dialect ? { ...configured, dialect } : configured;
      const heading = { path: join(folder, "*.lkml"), format: "lookml", settings };
      return projectDocument(workspace, heading, [...members.values()], async (project) =>
        (await import("./read.js")).readLookml(project, basename(folder)),
      );
    });
    return { documents };
  },
};
