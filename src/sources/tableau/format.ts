import { basename } from "node:path";
import type { Asset } from "../bi/asset.js";
import { type ProjectFile, projectDocument } from "../bi/documents.js";
import type { SourceSettings } from "../config/types.js";
import type { SourceFile } from "../files/file.js";
import type { Format } from "../format.js";

const EXTENSIONS = new Set([".twb", ".tds", ".twbx", ".tdsx"]);
const ROOT =
  /^\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*<(?:workbook\s[^>]*source-build|datasource\s[^>]*(?:formatted-name|inline))=/;

function isZip(file: SourceFile): boolean {
  return file.bytes().subarray(0, 2).toString("latin1") === "PK";
}

function recognises(file: SourceFile): boolean {
  if (EXTENSIONS.has(file.extension)) return true;
  if (!file.named && file.extension !== ".xml") return false;
  return ROOT.test(file.head()) || /^PK.{28}[^/\0]+\.(?:twb|tds)/s.test(file.head());
}

async function read({ file, shown }: ProjectFile, settings: SourceSettings): Promise<Asset[]> {
  const [{ parseXml }, { readTableau }] = await Promise.all([import("./xml.js"), import("./workbook.js")]);
  const text = isZip(file)
    ? await (await import("./archive.js")).definitionIn(file.bytes(), shown)
    : file.text();
  return readTableau(parseXml(text, shown), basename(file.path).replace(/\.\w+(\.gz)?$/i, ""), settings);
}

export const tableauFormat: Format = {
  title: "Tableau workbooks",
  recognises,
  async collect(files, { workspace }) {
    const documents = files.map((file) =>
      projectDocument(workspace, { path: file.path, format: "tableau" }, [file], ({ settings }) =>
        read({ file, shown: workspace.shownPath(file.path) }, settings),
      ),
    );
    return { documents };
  },
};
