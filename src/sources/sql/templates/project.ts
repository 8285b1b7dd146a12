import { append } from "../../../model/knowledge/collections.js";
import type { DialectName } from "../../../model/platform.js";
import { codeAmongRows, redactSql } from "../../../redact/sql.js";
import type { SourceFile } from "../../files/file.js";
import type { ScanContext } from "../../format.js";
import { forwardHalf } from "../migrations.js";
import { filesNamedIn, hasJinja, hasJinjaInCode, variablesSetIn } from "./detect.js";
import { IncludedFiles } from "./files.js";
import type { WrittenText } from "./parse.js";
import type { RenderedSql } from "./render.js";

/** Whether the file may load another, told without decoding it. A zero is a sign of UTF-16 or gzip. */
export function mayLoadFiles(file: SourceFile): boolean {
  return (file.bytes().includes("{%") || file.start().includes(0)) && filesNamedIn(file.text()).length > 0;
}

/** The rows of a dump may hold Jinja, as those of a table of emails do. That does not make the dump a template. */
function isTemplate(text: string, dialect: DialectName): boolean {
  if (!hasJinja(text)) return false;
  const isDump = codeAmongRows(text, dialect).length < text.length;
  return !isDump || hasJinja(redactSql(text, dialect));
}

/** The SQL files of a scan, as templates that may include each other. */
export class SqlTemplates {
  readonly #files: IncludedFiles;
  readonly #rendered = new Map<SourceFile, RenderedSql>();
  /** For each file that loads others: every name that it asked for, with the hash of what it got. */
  readonly #loaded = new Map<SourceFile, string[]>();
  readonly #included = new Set<SourceFile>();

  private constructor(
    private readonly dialects: ReadonlyMap<SourceFile, DialectName>,
    private readonly context: ScanContext,
  ) {
    this.#files = new IncludedFiles([...dialects.keys()], context);
  }

  /** Those that load other files are rendered at once, since only that shows which files their fingerprints need. */
  static async open(
    dialects: ReadonlyMap<SourceFile, DialectName>,
    context: ScanContext,
  ): Promise<SqlTemplates> {
    const templates = new SqlTemplates(dialects, context);
    for (const file of dialects.keys())
      if (mayLoadFiles(file)) templates.#rendered.set(file, await templates.#render(file));
    return templates;
  }

  /** For a file that loads no other, and that no other loads. */
  static alone(file: SourceFile, dialect: DialectName, context: ScanContext): SqlTemplates {
    return new SqlTemplates(new Map([[file, dialect]]), context);
  }

  /** Whether any of the files asks for another. */
  loadsFiles(): boolean {
    return this.#rendered.size > 0;
  }

  includedPaths(): string[] {
    return [...this.#included].map(({ path }) => path);
  }

  /** What decides the file's SQL besides its own text and its settings. */
  tiesOf(file: SourceFile): unknown {
    return [this.#loaded.get(file), this.#included.has(file)];
  }

  /** Nothing for a fragment, which has meaning only in the files that include it. */
  async render(file: SourceFile): Promise<RenderedSql | undefined> {
    const rendered = this.#rendered.get(file) ?? (await this.#render(file));
    if (!this.#included.has(file)) return rendered;
    // A whole script may be included and be run by itself too. One with blanks gets their values from its includer.
    const { isReadable } = await import("./render.js");
    const mayHaveBlanks = this.context.workspace.settingsOf(file.path).selectDefinesTable;
    const isWhole = ({ text }: { text: string }): boolean =>
      (mayHaveBlanks || !hasJinjaInCode(text)) && isReadable(text, this.#dialectOf(file));
    return rendered.variants.every(isWhole) ? rendered : undefined;
  }

  #dialectOf(file: SourceFile): DialectName {
    return this.dialects.get(file) ?? "ansi";
  }

  #written(file: SourceFile): WrittenText {
    return { file: this.context.workspace.shownPath(file.path), text: forwardHalf(file.text()) };
  }

  async #render(file: SourceFile): Promise<RenderedSql> {
    const written = this.#written(file);
    // The script's own definition runs last, so it outranks what the script was started with.
    const params = {
      ...this.context.workspace.settingsOf(file.path).params,
      ...variablesSetIn(written.text),
    };
    if (Object.keys(params).length === 0 && !isTemplate(written.text, this.#dialectOf(file)))
      return { variants: [{ text: written.text }], gaps: [] };
    const find = (name: string): WrittenText | undefined => {
      const found = this.#files.find(name, file);
      const loaded = found && this.#written(found);
      append(this.#loaded, file, `${name} ${loaded?.file} ${found?.hash()}`);
      if (found && found !== file) this.#included.add(found);
      return loaded;
    };
    const { renderSql } = await import("./render.js");
    return renderSql(written, { dialect: this.#dialectOf(file), params, find });
  }
}
