import type { QualifiedName } from "../../model/dataset.js";
import { UNKNOWN_CONNECTION } from "../../model/knowledge/borrowed.js";
import { ensure, withoutBlanks } from "../../model/knowledge/collections.js";
import { type DialectName, foldCase, PLATFORMS } from "../../model/platform.js";
import { guessDialect } from "../../sql/index.js";
import type { Asset } from "../bi/asset.js";
import { type Connection, tableAt } from "../bi/connection.js";
import { copyOf, doubted, type Input } from "../bi/flow.js";
import type { SourceSettings } from "../config/types.js";
import { partsOf } from "../dbt/relation.js";
import { readingsOf, UNKNOWN_TEXT, withEmptyBranches } from "./liquid.js";
import { child, childrenOf, type Entry } from "./parse.js";
import { Project } from "./project.js";
import { inputsOfSql, type Surroundings } from "./sql.js";

/** Where a piece of SQL stands: in a view, or in an explore that gives its views other names. */
export interface Scope {
  readonly alias: string;
  readonly view: string;
  readonly aliases?: ReadonlyMap<string, string>;
  /** It gets the gaps. */
  readonly asset: Asset;
}

/** A project, with the names of its datasets and the tables behind its views. */
export class Model extends Project {
  readonly namespace: string;
  readonly connection: Connection;
  readonly #tables = new Map<string, QualifiedName[]>();

  constructor(entries: readonly Entry[], folderName: string, settings: SourceSettings) {
    super(entries);
    const setting = (key: string): string | undefined => entries.find((entry) => entry.key === key)?.value;
    this.namespace = `looker://${setting("project_name") ?? folderName}`;
    const { defaultDatabase, defaultSchema } = settings;
    const name = this.withConstants(setting("connection") ?? "looker");
    const namespace = settings.namespace ?? settings.dialect ?? UNKNOWN_CONNECTION + name;
    const dialect = settings.dialect ?? guessFrom(entries);
    this.connection = withoutBlanks({ dialect, namespace, defaultDatabase, defaultSchema });
  }

  dataset(kind: "view" | "derived_table" | "explore" | "dashboard", name: string): QualifiedName {
    return { namespace: this.namespace, name: `${kind}:${name}` };
  }

  readings(sql: string, view: string): string[] {
    return readingsOf(this.withConstants(sql), (reference) => {
      const [found] = this.resolve(reference, { alias: view, view });
      const parameter = found && this.fieldsOf(found.view).get(found.field);
      // Only an unquoted value can be a name. Any other is a literal.
      if (child(parameter, "type")?.value !== "unquoted") return ["0"];
      const allowed = childrenOf(parameter, "allowed_value").map((value) => child(value, "value"));
      return allowed.flatMap((value) => value?.value ?? []);
    });
  }

  /** What `${TABLE}` is. Liquid can choose among several tables. A subquery counts as a derived table. */
  tablesOf(name: string): QualifiedName[] {
    return ensure(this.#tables, name, () => {
      this.#tables.set(name, []);
      const view = this.views.get(name);
      if (!view) return [];
      if (child(view, "derived_table") || this.subqueryOf(view)) return [this.dataset("derived_table", name)];
      const given = child(view, "sql_table_name");
      if (!given && this.unnestedFrom(name)) return [];
      return this.tablesIn(given?.value ?? name, name);
    });
  }

  tablesIn(tableName: string, view: string): QualifiedName[] {
    const template = /\{%-?\s*else\b/.test(tableName) ? tableName : withEmptyBranches(tableName);
    return this.readings(template, view).flatMap((text) => this.#tablesNamed(text));
  }

  subqueryOf(view: Entry): Entry | undefined {
    const table = child(view, "sql_table_name");
    return table && /\bselect\b/i.test(table.value) ? table : undefined;
  }

  /** The join that makes the view's rows out of another view's array. */
  unnestedFrom(view: string): { explore: Entry; sql: Entry } | undefined {
    for (const explore of this.explores.values()) {
      for (const join of childrenOf(explore, "join")) {
        const sql = child(join, "sql");
        const isView = (child(join, "from")?.value ?? join.value) === view;
        if (isView && sql && /\b(?:unnest|flatten|explode)\b/i.test(sql.value)) return { explore, sql };
      }
    }
    return undefined;
  }

  #tablesNamed(written: string): QualifiedName[] {
    const text = written
      .replace(/--.*|\/\*[\s\S]*?\*\//g, "")
      .trim()
      .replace(/\s*\.\s*/g, ".");
    const other = /^\$\{\s*(\w+)\.SQL_TABLE_NAME\s*\}$/i.exec(text)?.[1];
    if (other) return this.tablesOf(other);
    const { tableCase } = PLATFORMS[this.connection.dialect];
    const parts = (partsOf(text.replace(/\s+(?:as\s+)?\w+$/i, "").replace(/^\((.*)\)$/, "$1")) ?? []).flatMap(
      (part) => foldCase(part.text, tableCase, part.quoted).split("."),
    );
    // A schema that is only known at run time is left out, and the rest of the name finds the table.
    const unknown = parts.findLastIndex(
      (part) => part.toLowerCase().includes(UNKNOWN_TEXT) || part.includes("@{"),
    );
    const known = parts.slice(unknown + 1);
    if (known.length === 0) return [];
    return [
      unknown < 0
        ? tableAt(this.connection, known)
        : { namespace: this.connection.namespace, name: known.join(".") },
    ];
  }

  columnOf(view: string, column: string): Input[] {
    return this.tablesOf(view).map((table) => copyOf(table, column));
  }

  /** The fields that a reference means. One that means none is a gap. */
  fieldInputs(reference: string, scope: Scope, { at }: Pick<Entry, "at">): Input[] {
    const found = this.resolve(reference, scope, scope.aliases);
    const inputs = found.map(({ view, field }) => copyOf(this.dataset("view", view), field));
    if (found.length > 0) return found.length > 1 ? doubted(inputs) : inputs;
    const alias = reference.split(".").at(-2);
    const view = alias === undefined ? scope.view : (scope.aliases?.get(alias) ?? alias);
    const own = this.dataset("view", view);
    const tables = own.name === scope.asset.name.name ? this.tablesOf(view) : [own];
    const fix = "Correct the name, or scan the LookML files that define it together with these.";
    scope.asset.unresolved(tables, `The field ${reference} is not defined in the project.`, fix, at);
    // If the field has just been renamed or removed, this is what breaks.
    if (this.views.has(view)) scope.asset.names([copyOf(own, reference.replace(/^.*\./, ""))], at);
    return [];
  }

  inputsOf(sql: Entry, scope: Scope, column?: Surroundings["column"]): Input[] {
    const around: Surroundings = {
      connection: this.connection,
      column: column ?? ((name) => this.columnOf(scope.view, name)),
      field: (reference) => (reference === "EXTENDED" ? [] : this.fieldInputs(reference, scope, sql)),
      viewColumn: (alias, name) => {
        const view = scope.aliases?.get(alias) ?? (alias === scope.view ? alias : undefined);
        if (view === undefined) return undefined;
        return column && view === scope.view ? column(name) : this.columnOf(view, name);
      },
      tableOf: (view) => this.tablesOf(view || scope.view)[0],
    };
    const readings = this.readings(sql.value, scope.view).filter((text) => text.trim() !== "");
    const found = readings.map((text) => inputsOfSql(text, around));
    if (found.some(({ incomplete }) => incomplete)) {
      const message = `Part of this ${sql.key} in ${scope.asset.name.name} could not be read, so it may use any column of its table.`;
      const fix =
        "Set the source's `dialect` in knockon.yml, or give the Liquid parameter its allowed values.";
      scope.asset.unresolved(this.tablesOf(scope.view), message, fix, sql.at);
    }
    return found.flatMap(({ inputs }) => inputs);
  }
}

function guessFrom(entries: readonly Entry[]): DialectName {
  const sqlOf = (entry: Entry): string[] =>
    /^sql/.test(entry.key) ? [entry.value] : entry.children.flatMap(sqlOf);
  const text = entries.flatMap(sqlOf).join("\n;\n");
  const guess = guessDialect(text.replace(/[$@]\{[^}]*\}|\{%[\s\S]*?%\}|\{\{[\s\S]*?\}\}/g, "x"));
  // These share their syntax with several warehouses, and Redshift's names match in any letter case.
  return guess === "postgres" || guess === "oracle" ? "redshift" : guess;
}
