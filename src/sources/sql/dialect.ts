import type { SourceDocument } from "../../model/observation.js";
import { type DialectName, findDialect, requireDialect } from "../../model/platform.js";
import type { SourceFile } from "../files/file.js";
import type { ScanContext } from "../format.js";
import type { Notice } from "../types.js";

const SAMPLE_CHARACTERS = 2_000_000;
const HOW_TO_SET = "To choose another, pass --dialect or set `dialect` in knockon.yml.";

type Known = Pick<SourceDocument, "path" | "format">;

function dialectOf({ format }: Known): DialectName | undefined {
  return findDialect(format.split(":")[1] ?? "");
}

export function commonest(documents: readonly Known[]): DialectName | undefined {
  const counts = new Map<DialectName, number>();
  for (const dialect of documents.map(dialectOf)) {
    if (dialect) counts.set(dialect, (counts.get(dialect) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))[0]?.[0];
}

function folderOf(documentPath: string): string {
  return documentPath.replace(/[^/:]*$/, "");
}

/** One guess for them all. Each file has its share of the sample, so that one long dump does not decide. */
export async function guessDialectOf(files: readonly SourceFile[]): Promise<DialectName> {
  const { guessDialect } = await import("../../sql/dialects/guess.js");
  const share = Math.max(2000, Math.floor(SAMPLE_CHARACTERS / files.length));
  const step = Math.ceil((files.length * share) / SAMPLE_CHARACTERS);
  const samples = files.filter((_, index) => index % step === 0).map((file) => file.text());
  const wholeLines = (text: string): string =>
    text.slice(0, Math.max(text.lastIndexOf("\n", share), share / 2));
  return guessDialect(samples.map((text) => (text.length > share ? wholeLines(text) : text)).join("\n;\n"));
}

/**
 * The dialect names the namespace, so files that belong together must get the same one, in this scan and
 * in later ones. In order: the one given, the one configured, the one that the file had, that of the files
 * around it, and a guess from all the files left. A guess with no evidence yields to any known dialect.
 */
export async function chooseDialects(
  files: readonly SourceFile[],
  { workspace, options, documents }: ScanContext,
): Promise<{ dialects: Map<SourceFile, DialectName>; notices: Notice[] }> {
  const given = options.dialect === undefined ? undefined : requireDialect(options.dialect);
  const stored = new Map(options.stored?.map((document) => [document.path, document]));
  const dialects = new Map<SourceFile, DialectName>();
  const open: SourceFile[] = [];
  for (const file of files) {
    const dialect = given ?? workspace.settingsOf(file.path).dialect;
    const earlier = stored.get(workspace.documentPath(file.path));
    const chosen = dialect ?? (earlier && dialectOf(earlier));
    if (chosen) dialects.set(file, chosen);
    if (!dialect) open.push(file);
  }
  let fresh = open.filter((file) => !dialects.has(file));
  if (fresh.length === 0) return { dialects, notices: [] };

  const scanned = new Set(files.map((file) => workspace.documentPath(file.path)));
  const folders = new Set(fresh.map((file) => folderOf(workspace.documentPath(file.path))));
  const neighbours = [...stored.values()].filter(
    ({ path }) => scanned.has(path) || folders.has(folderOf(path)),
  );
  let inherited = commonest(neighbours);
  // `ansi` was for want of evidence. New files may bring some, and the set can move if all of it is here.
  const isAllHere = [...stored.values()].every(
    ({ path, format }) => format !== "sql:ansi" || scanned.has(path),
  );
  if (inherited === "ansi" && isAllHere) {
    inherited = undefined;
    fresh = open.filter((file) => (dialects.get(file) ?? "ansi") === "ansi");
  }
  const guessed = inherited ?? (await guessDialectOf(fresh));
  const known = guessed === "ansi" && !inherited ? commonest([...documents, ...stored.values()]) : inherited;
  const dialect = known ?? guessed;
  for (const file of fresh) dialects.set(file, dialect);

  const which = fresh.length === 1 ? "1 SQL file" : `${fresh.length} SQL files`;
  const reason = known ? "like the other sources" : "which is a guess";
  const message = `No dialect was given, so ${which} will be read as ${dialect}, ${reason}. ${HOW_TO_SET}`;
  return { dialects, notices: [{ code: "dialect-guessed", message }] };
}
