import { createHash } from "node:crypto";
import { basename } from "node:path";
import type { SourceFile } from "../../files/file.js";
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
function blocksIn(
  text: string,
  keyword: "macro" | "test" | "snapshot" | "materialization" | "docs",
): NamedBlock[] {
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

/** dbt also takes templates whose names end in `.sql.j2` and the like. */
const SQL_ENDING = /\.sql(\.(j2|jinja2?))?$/i;

/** The name that a manifest gives to the macro of a `materialization` block. */
function materializationName({ name, whole }: NamedBlock): string {
  const adapter = /^[^%]*%[^%]*\badapter\s*=\s*["'](\w+)/.exec(whole)?.[1] ?? "default";
  return `materialization_${name}_${adapter}`;
}

/** To dbt, `{% test positive(...) %}` is the macro `test_positive`. */
function testAsMacro(block: string): string {
  return block
    .replace(/^(\{%[-+]?\s*)test\s+/, "$1macro test_")
    .replace(/endtest(\s*[-+]?%\})$/, "endmacro$1");
}

/** As in a manifest's `macros`. A macro that is defined twice is listed twice. */
export function macrosIn(files: readonly ProjectFile[], owner: string): [string, JsonObject][] {
  return files
    .filter(
      ({ role, path, folders }) =>
        (role === "macro" || (role === "test" && folders[0] === "generic")) && SQL_ENDING.test(path),
    )
    .flatMap((file) => {
      const text = textIn(file);
      const materializations = text.includes("endmaterialization") ? blocksIn(text, "materialization") : [];
      const blocks = [
        ...blocksIn(text, "macro"),
        ...(text.includes("endtest") ? blocksIn(text, "test") : []).map((block) => ({
          ...block,
          name: `test_${block.name}`,
          whole: testAsMacro(block.whole),
        })),
        ...materializations.map((block) => ({ ...block, name: materializationName(block) })),
      ];
      return blocks.map(({ name, whole }): [string, JsonObject] => [
        `macro.${owner}.${name}`,
        { name, package_name: owner, macro_sql: whole, original_file_path: file.path },
      ]);
    });
}

export function docsIn(files: readonly SourceFile[]): { name: string; text: string; file: SourceFile }[] {
  return files.flatMap((file) =>
    blocksIn(file.text(), "docs").map(({ name, body }) => ({ name, text: body.trim(), file })),
  );
}

/** The nodes that a file holds: the fields that come from the file alone. */
export function codeIn(source: ProjectFile): JsonObject[] {
  const { role, file, path, folders } = source;
  const common = {
    resource_type: role,
    name: basename(path).replace(SQL_ENDING.test(path) ? SQL_ENDING : /\.\w+$/, ""),
    original_file_path: path,
  };
  if (role === "seed")
    return file.extension === ".csv" ? [{ ...common, checksum: { checksum: checksumOf(file.text()) } }] : [];
  if ((role === "model" || role === "function") && file.extension === ".py")
    return role === "function" || /\bdef model\s*\(/.test(file.text())
      ? [{ ...common, language: "python", raw_code: textIn(source).trim() }]
      : [];
  if (
    !SQL_ENDING.test(path) ||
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
