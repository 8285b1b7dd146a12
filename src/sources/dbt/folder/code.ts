import { createHash } from "node:crypto";
import { basename, extname } from "node:path";
import type { JsonObject } from "../../files/json.js";
import { tagsIn } from "../../jinja/parse.js";
import type { ProjectFile } from "./files.js";

interface NamedBlock {
  readonly name: string;
  /** With its opening and closing tags. */
  readonly whole: string;
  readonly body: string;
}

/** The `{% keyword name %} ... {% endkeyword %}` blocks at the top of a file. */
function blocksIn(text: string, keyword: "macro" | "snapshot"): NamedBlock[] {
  const blocks: NamedBlock[] = [];
  const open: { name: string; start: number; end: number }[] = [];
  for (const { kind, start, end } of tagsIn(text)) {
    const [, word, name = ""] =
      (kind === "statement" && /^\{%[-+]?\s*(\w+)\s*(\w*)/.exec(text.slice(start, end))) || [];
    if (word === keyword) open.push({ name, start, end });
    const opening = word === `end${keyword}` ? open.pop() : undefined;
    if (opening && open.length === 0)
      blocks.push({
        name: opening.name,
        whole: text.slice(opening.start, end),
        body: text.slice(opening.end, start),
      });
  }
  // One that is never closed is kept, so that whatever uses it says that it does not parse.
  return [
    ...blocks,
    ...open
      .slice(0, 1)
      .map(({ name, start }) => ({ name, whole: text.slice(start), body: text.slice(start) })),
  ];
}

/** As dbt works it out, so that a seed can be compared with a manifest's. */
function checksumOf(text: string): string {
  return createHash("sha256").update(text.trim()).digest("hex");
}

function textIn({ file }: ProjectFile): string {
  return file.text().replaceAll("\r\n", "\n");
}

/** As in a manifest's `macros`. */
export function macrosIn(files: readonly ProjectFile[], owner: string): [string, JsonObject][] {
  return files
    .filter(({ role, file }) => role === "macro" && file.extension === ".sql")
    .flatMap((file) => blocksIn(textIn(file), "macro"))
    .map(({ name, whole }) => [`macro.${owner}.${name}`, { name, package_name: owner, macro_sql: whole }]);
}

/** The nodes that a file holds: the fields that come from the file alone. */
export function codeIn(source: ProjectFile): JsonObject[] {
  const { role, file, path, folders } = source;
  const common = { resource_type: role, name: basename(path, extname(path)), original_file_path: path };
  if (role === "seed")
    return file.extension === ".csv" ? [{ ...common, checksum: { checksum: checksumOf(file.text()) } }] : [];
  if (role === "model" && file.extension === ".py")
    return /\bdef model\s*\(/.test(file.text())
      ? [{ ...common, language: "python", raw_code: textIn(source).trim() }]
      : [];
  if (
    file.extension !== ".sql" ||
    role === "macro" ||
    (role === "test" && /^(generic|fixtures)$/.test(folders[0] ?? ""))
  )
    return [];
  if (role === "snapshot")
    return blocksIn(textIn(source), "snapshot").map(({ name, body }) => ({
      ...common,
      name,
      raw_code: body,
    }));
  return [{ ...common, raw_code: textIn(source).trim() }];
}
