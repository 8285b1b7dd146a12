import { basename, dirname, join, resolve } from "node:path";
import { unique } from "../../model/knowledge/collections.js";
import type { SourceDocument } from "../../model/observation.js";
import { filesUnder, namesIn, projectDocument } from "../bi/documents.js";
import { foldersAbove } from "../config/find.js";
import { fingerprintOf, kindAt, type SourceFile } from "../files/file.js";
import { objectOf, parseJson, textOf } from "../files/json.js";
import type { Format } from "../format.js";
import type { Workspace } from "../workspace.js";

const REPORT_PARTS = /^(?:report|page|visual|reportextensions)\.json$/;
const FOLDERS_SEARCHED = 7;

function isModelPart({ extension }: SourceFile): boolean {
  return extension === ".tmdl" || extension === ".bim";
}

function isBinary({ extension }: SourceFile): boolean {
  return extension === ".pbix" || extension === ".pbit";
}

function folderWith(file: SourceFile, name: string): string | undefined {
  return [...foldersAbove(dirname(file.path))]
    .slice(0, FOLDERS_SEARCHED)
    .find((folder) => kindAt(join(folder, name)));
}

function reportFolderOf(file: SourceFile): string | undefined {
  return file.extension === ".pbir" || REPORT_PARTS.test(file.name)
    ? folderWith(file, "definition.pbir")
    : undefined;
}

function modelFolderOf(file: SourceFile): string {
  const own = dirname(file.path);
  if (file.extension === ".bim") return own;
  return (
    folderWith(file, "definition.pbism") ??
    folderWith(file, "model.tmdl") ??
    (basename(own) === "tables" ? dirname(own) : own)
  );
}

function titleOf(folder: string): string {
  return basename(basename(folder) === "definition" ? dirname(folder) : folder).replace(
    /\.(?:SemanticModel|Dataset|Report)$/i,
    "",
  );
}

/** Power BI Desktop keeps the user's own scripts beside the model, and they are no part of it. */
function modelFilesIn(folder: string, workspace: Workspace): SourceFile[] {
  return filesUnder(folder, workspace, 2).filter(
    (file) =>
      isModelPart(file) &&
      !/[/\\](?:TMDLScripts|cultures)[/\\]/.test(file.path) &&
      modelFolderOf(file) === folder,
  );
}

function modelDocument(folder: string, workspace: Workspace): SourceDocument {
  return projectDocument(
    workspace,
    { path: join(folder, "*.tmdl"), format: "powerbi" },
    modelFilesIn(folder, workspace),
    async (project) => (await import("./read.js")).readModel(titleOf(folder), project),
  );
}

/** A damaged one is reported when the report is read. */
function pointerIn(file: SourceFile): unknown {
  try {
    return parseJson(file.text());
  } catch {
    return undefined;
  }
}

/** With that of its model, where the report's folder leads to one. */
function reportDocuments(folder: string, workspace: Workspace): SourceDocument[] {
  const parts = filesUnder(folder, workspace).filter((file) => reportFolderOf(file) === folder);
  const pointer = parts.find(({ name }) => name === "definition.pbir");
  const { byPath, byConnection } = objectOf(objectOf(pointer && pointerIn(pointer)).datasetReference);
  const catalog = /initial catalog\s*=\s*"?([^;"]+)/i.exec(
    textOf(objectOf(byConnection).connectionString) ?? "",
  )?.[1];
  const sibling = namesIn(dirname(folder)).find(
    (name) => name === `${catalog}.SemanticModel` || name === `${catalog}.Dataset`,
  );
  const given = textOf(objectOf(byPath).path) ?? (sibling && `../${sibling}`);
  const modelFolder = given ? resolve(folder, given) : undefined;
  const modelFiles = modelFolder ? filesUnder(modelFolder, workspace, 2).filter(isModelPart).slice(0, 1) : [];
  const roots = modelFiles.map(modelFolderOf);
  const members = [...parts, ...roots.flatMap((root) => modelFilesIn(root, workspace))];
  const report = projectDocument(
    workspace,
    { path: join(folder, "definition.pbir"), format: "powerbi" },
    members,
    async (project) =>
      (await import("./read.js")).readReport(
        titleOf(folder),
        modelFolder ? titleOf(modelFolder) : (catalog ?? titleOf(folder)),
        project,
      ),
  );
  return [report, ...roots.map((root) => modelDocument(root, workspace))];
}

/** It may read anything, so it is a blind spot until it is saved as a project. */
function binaryDocument(file: SourceFile, workspace: Workspace): SourceDocument {
  const shown = workspace.shownPath(file.path);
  const gap = {
    code: "bi-unresolved",
    message: `${shown} keeps its model in a closed format, so what it reads is unknown.`,
    fix: "In Power BI Desktop, save it as a Power BI project (.pbip) in the same folder.",
    at: { file: shown, line: 1, column: 1 },
    unbounded: true,
  };
  const isSaved = kindAt(file.path.replace(/\.\w+$/, ".pbip")) !== undefined;
  const read: SourceDocument["read"] = async () => (isSaved ? [] : [{ type: "gap", gap }]);
  return {
    path: workspace.documentPath(file.path),
    format: "powerbi",
    fingerprint: fingerprintOf(shown, isSaved),
    read,
  };
}

export const powerBiFormat: Format = {
  title: "Power BI projects",
  recognises: (file) =>
    isModelPart(file) || isBinary(file) || file.extension === ".pbip" || reportFolderOf(file) !== undefined,
  async collect(files, { workspace }) {
    const ofProjects = files
      .filter(({ extension }) => extension === ".pbip")
      .map(({ path }) => path.replace(/\.pbip$/i, ".Report"))
      .filter((folder) => kindAt(join(folder, "definition.pbir")));
    const documents = [
      ...unique(files.filter(isModelPart).map(modelFolderOf)).map((folder) =>
        modelDocument(folder, workspace),
      ),
      ...unique([...ofProjects, ...files.flatMap((file) => reportFolderOf(file) ?? [])]).flatMap((folder) =>
        reportDocuments(folder, workspace),
      ),
      ...files.filter(isBinary).map((file) => binaryDocument(file, workspace)),
    ];
    return { documents: [...new Map(documents.map((document) => [document.path, document])).values()] };
  },
};
