import { unique } from "../../model/knowledge/collections.js";
import { globOfTemplate } from "../../model/placeholders.js";
import { foldCase } from "../../model/platform.js";
import { ambiguousTable, templatedTable } from "../bind/problems.js";
import { unknownColumns } from "../flow/fields.js";
import { isIndirect, NOTHING, rowsFrom } from "../flow/flow.js";
import type { Name } from "../tree/expression.js";
import type { Use } from "../tree/statement.js";
import { LastingTable } from "./lasting-table.js";
import type { ScriptState } from "./state.js";
import type { Table } from "./table.js";
import { TemporaryTable } from "./temporary-table.js";

/** Qualifiers that only say that a table is temporary. */
const TEMPORARY_SCHEMAS = new Set(["pg_temp", "temp", "tempdb", "_session", "global_temp", "session"]);

const VARIABLE = /^(?:identifier\()?([@$:]\w+)\)?$/;
export const TEMPLATE = /\{|%\(|\$\(|^[&:$]|^identifier\(/i;

/** A glob for the schema and table of a name with placeholders in it. Nothing, if no letter of them is known. */
function patternOf(name: Name): string | undefined {
  const globs = name.slice(-2).map(({ text }) => {
    const glob = globOfTemplate(text);
    return TEMPLATE.test(glob) ? "*" : glob;
  });
  return /[\p{L}\p{N}]/u.test(globs.join("")) ? globs.join(".") : undefined;
}

/** Turns the names in a script into tables. */
export class Tables {
  /** By the name that is reported. */
  readonly lasting = new Map<string, LastingTable>();
  private readonly bySpelling = new Map<string, LastingTable>();
  /** By its full name, the key of each temporary table, which a later USE does not change. */
  private readonly temporaryHomes = new Map<string, string>();
  private database: string | undefined;
  private searchPath: readonly string[];
  /** A statement chose the search path, so it says nothing of where other scripts put their tables. */
  private isPathChosen: boolean;

  constructor(private readonly script: ScriptState) {
    const { defaultDatabase, defaultSchema, searchPath } = script.context;
    this.database = defaultDatabase;
    this.searchPath = searchPath ?? (defaultSchema === undefined ? [] : [defaultSchema]);
    this.isPathChosen = searchPath !== undefined;
  }

  use({ level, names }: Use): void {
    const { semantics } = this.script;
    const paths = names
      .map((name) => this.fold(name))
      .filter(([first]) => first && first !== "$user" && first !== "pg_catalog");
    const [first = []] = paths;
    this.isPathChosen = true;
    const choosesDatabase = (level === "either" ? semantics.useChooses : level) === "database";
    if (first.length === 1 && choosesDatabase && semantics.nameParts === 3) {
      this.database = first[0];
      this.searchPath = [];
      return;
    }
    if (first.length > 1) this.database = first.at(-2);
    this.searchPath = paths.flatMap((path) => path.at(-1) ?? []);
  }

  /** The table that a name means when it is read or written. */
  resolve(written: Name): Table {
    const name = this.withoutLiveSchema(written);
    if (this.isScratch(name)) return this.findTemporary(name) ?? this.create(name, false);
    return this.findTemporary(name) ?? this.fromVariable(name) ?? this.findLasting(name);
  }

  /** In a pipeline `LIVE.x` is the pipeline's own x. Elsewhere `live` may be a schema like any other. */
  private withoutLiveSchema(name: Name): Name {
    const { semantics, isPipeline } = this.script;
    if (!semantics.pipelines || name.length !== 2 || name[0]?.key !== "live") return name;
    const bare = name.slice(1);
    return isPipeline || (this.isKnown(bare) && !this.isKnown(name)) ? bare : name;
  }

  /** As a rule a DROP clears the way for a CREATE, so a table that is not known is no doubt worth telling. */
  resolveDropped(name: Name): Table {
    const isPlain = name.length === 1 && !this.isScratch(name) && !TEMPLATE.test(name[0]?.text ?? "");
    if (!isPlain || !this.isPathChosen || this.isKnown(name)) return this.resolve(name);
    return this.fromVariable(name) ?? this.create(name, false);
  }

  /** A table that was passed as a parameter, or one whose name a variable holds. */
  private fromVariable(name: Name): Table | undefined {
    const [first] = name;
    const variable = name.length === 1 && first ? VARIABLE.exec(first.key)?.[1] : undefined;
    const { frame } = this.script;
    if (!first || variable === undefined || !frame.has(variable)) return undefined;
    if (variable.startsWith("@")) {
      const rows = frame.read(variable) ?? NOTHING;
      const table = this.create(name, true);
      const indirect = rows.parts.filter((part) => isIndirect(part.role));
      table.write({
        columns: [unknownColumns(rows)],
        rows: rowsFrom(indirect),
        replaces: "everything",
        span: first,
      });
      return table;
    }
    const [text, other] = frame.readTexts(variable) ?? [];
    if (text === undefined || other !== undefined || !/^[\w$.]+$/.test(text)) return undefined;
    return this.resolve(
      text.split(".").map((part) => ({ ...first, text: part, key: part.toLowerCase(), quoted: false })),
    );
  }

  isKnown(name: Name): boolean {
    return (
      this.findTemporary(name) !== undefined || this.spellings(name).some((spelling) => this.exists(spelling))
    );
  }

  /** The table that a CREATE makes: in the first schema of the search path, whatever the others hold. */
  create(written: Name, temporary: boolean, shortLived = false): Table {
    const name = this.script.isPipeline ? this.withoutLiveSchema(written) : written;
    if (!temporary && !shortLived && !this.isScratch(name)) return this.named(this.spellings(name)[0] ?? "");
    const key = this.temporaryKey(name);
    const { frame } = this.script;
    const table = frame.holderOf(key)?.temporaryTables.get(key) ?? new TemporaryTable(this.script, key);
    table.declaredTemporary = temporary;
    this.temporaryHomes.set(this.spellings(name)[0] ?? "", key);
    frame.temporaryTables.set(key, table);
    return table;
  }

  dropTemporary(table: TemporaryTable): void {
    this.script.frame.holderOf(table.name)?.temporaryTables.delete(table.name);
  }

  named(spelling: string): LastingTable {
    let table = this.bySpelling.get(spelling);
    if (table) return table;
    const known = this.script.context.catalog?.table(spelling);
    const name = known?.name ?? spelling;
    const key = this.withoutDefaultSchema(name);
    table =
      this.bySpelling.get(key) ??
      this.lasting.get(name) ??
      new LastingTable(this.script, name, known?.schema);
    this.lasting.set(table.name, table);
    this.bySpelling.set(spelling, table).set(key, table);
    return table;
  }

  file(location: string): LastingTable {
    let table = this.lasting.get(location);
    if (!table) {
      table = new LastingTable(this.script, location, undefined, true);
      this.lasting.set(location, table);
    }
    return table;
  }

  private findLasting(name: Name): LastingTable {
    const spellings = this.spellings(name);
    const meant = this.behindTemplate(name, spellings[0] ?? "");
    if (meant) return meant;
    // A table that was created with no schema is in whichever one its session had.
    const places =
      this.isPathChosen && name.length === 1 ? unique([...spellings, ...this.fold(name)]) : spellings;
    const found = places.length > 1 ? places.find((spelling) => this.exists(spelling)) : undefined;
    if (!found && spellings.length > 1 && name[0]) this.script.report(ambiguousTable(spellings, name[0]));
    return this.named(found ?? spellings[0] ?? "");
  }

  /** `{{ schema }}.orders` is probably the one table named orders that is known. */
  private behindTemplate(name: Name, spelling: string): LastingTable | undefined {
    const lastTemplate = name.findLastIndex((part) => TEMPLATE.test(part.text));
    const [first] = name;
    if (lastTemplate < 0 || !first || this.exists(spelling)) return undefined;
    const { script } = this;
    const plain = this.fold(name.slice(lastTemplate + 1)).join(".");
    const known = plain === "" ? undefined : script.context.catalog?.table(plain);
    const meant = known?.schema && !TEMPLATE.test(known.name) ? known.name : undefined;
    if (meant !== undefined) script.report(templatedTable(spelling, { takenFor: meant }, first));
    else if (plain === "") script.report(templatedTable(spelling, { pattern: patternOf(name) }, first));
    return meant === undefined ? undefined : this.named(meant);
  }

  private exists(spelling: string): boolean {
    const local = this.bySpelling.get(spelling) ?? this.bySpelling.get(this.withoutDefaultSchema(spelling));
    return (
      local?.definition !== undefined || this.script.context.catalog?.table(spelling)?.schema !== undefined
    );
  }

  private isScratch(name: Name): boolean {
    return this.script.context.scratch?.includes(name.at(-1)?.key ?? "") === true;
  }

  private findTemporary(name: Name): TemporaryTable | undefined {
    if (!this.script.frame.parent && this.script.frame.temporaryTables.size === 0) return undefined;
    const parts = this.fold(name);
    const keys = [
      this.temporaryKey(name),
      parts.join("."),
      this.temporaryHomes.get(this.spellings(name)[0] ?? "") ?? "",
    ];
    const schema = parts.at(-2)?.toLowerCase();
    const isLasting =
      this.script.semantics.temporarySchema &&
      schema !== undefined &&
      !TEMPORARY_SCHEMAS.has(schema) &&
      !this.isScratch(name);
    for (const key of keys) {
      const table = this.script.frame.holderOf(key)?.temporaryTables.get(key);
      if (table && !(isLasting && table.declaredTemporary)) return table;
    }
    return undefined;
  }

  /** Its name without the qualifiers that could have been left out, so that USE does not hide it. */
  private temporaryKey(name: Name): string {
    const parts = this.fold(name);
    const last = parts.at(-1) ?? "";
    const schema = parts.at(-2);
    const isImplied =
      schema === undefined ||
      last.startsWith("#") ||
      this.isScratch(name) ||
      TEMPORARY_SCHEMAS.has(schema.toLowerCase()) ||
      (schema === (this.searchPath[0] ?? this.script.semantics.defaultSchema) &&
        (parts.at(-3) ?? this.database) === this.database);
    return isImplied ? last : parts.join(".");
  }

  /** The full names that a name may stand for, in the order of the search path. */
  spellings(name: Name): string[] {
    const parts = this.fold(name);
    const { defaultSchema, nameParts } = this.script.semantics;
    const database = nameParts === 3 ? this.database : undefined;
    const [first = ""] = parts;
    if (parts.length === 1 && !first.startsWith("#") && !first.startsWith("@")) {
      const schemas =
        this.searchPath.length === 0 && database && defaultSchema ? [defaultSchema] : this.searchPath;
      if (schemas.length === 0) return [first];
      return schemas.map((schema) => (database ? `${database}.${schema}.${first}` : `${schema}.${first}`));
    }
    if (parts.length === 2 && database) parts.unshift(database);
    return [parts.join(".")];
  }

  private fold(name: Name): string[] {
    const { tableCase, defaultSchema = "" } = this.script.semantics;
    return name.map((part) =>
      part.text === "" ? defaultSchema : foldCase(part.text, tableCase, part.quoted),
    );
  }

  private withoutDefaultSchema(name: string): string {
    const prefix = `${this.script.semantics.defaultSchema}.`;
    return name.startsWith(prefix) && !name.includes(".", prefix.length) ? name.slice(prefix.length) : name;
  }
}
