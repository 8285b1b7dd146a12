import { append, ensure, reachable } from "../../../model/knowledge/collections.js";
import { entriesOf, type JsonObject, textOf } from "../../files/json.js";
import { Unrenderable } from "../../jinja/budget.js";
import { parseTemplate, tagsIn } from "../../jinja/parse.js";
import type { Block, Macro } from "../../jinja/tree.js";
import { FALLBACK_MACROS, type MacroSource, PREFERRED_MACROS } from "./builtins.js";

/** The adapter whose macros another one inherits. */
const PARENT_ADAPTERS = new Map([
  ["redshift", "postgres"],
  ["databricks", "spark"],
  ["sqlserver", "fabric"],
  ["synapse", "fabric"],
]);

export function wordsOf(text: string): Set<string> {
  return new Set(text.match(/\w+/g));
}

/** The tags of a template, without its comments and the SQL between them. */
export function jinjaIn(text: string): string[] {
  return tagsIn(text).flatMap(({ kind, start, end }) => (kind === "comment" ? [] : text.slice(start, end)));
}

/** The name that dispatches to it. */
export function plainNameOf(macro: string): string {
  return macro.replace(/^[a-z0-9]+__/, "");
}

/** A project's macros, by package. Each is parsed when it is first called. */
export class Macros {
  /** What goes before `__name` in the macros that a dispatch may choose, best first. */
  readonly prefixes: readonly string[];
  readonly #packages = new Map<string, Map<string, MacroSource>>();
  readonly #parsed = new Map<MacroSource, Macro>();
  /** The macros of the project and its packages, under the name that dispatches to them. */
  readonly #byPlainName = new Map<string, MacroSource[]>();
  readonly #templates = new Map<string, Block>();
  readonly #values = new Map<string, Block>();
  readonly #named = new Map<string, MacroSource[]>();

  /** `section` is a manifest's `macros`. */
  constructor(
    readonly section: JsonObject,
    adapter: string,
  ) {
    this.prefixes = [adapter, PARENT_ADAPTERS.get(adapter) ?? [], "default"].flat();
    const internal = new Set(["dbt", ...this.prefixes.map((prefix) => `dbt_${prefix}`)]);
    const given = entriesOf(section).map(([, macro]): MacroSource => {
      const owner = textOf(macro.package_name) ?? "";
      return {
        owner: internal.has(owner) ? "dbt" : owner,
        name: textOf(macro.name) ?? "",
        text: textOf(macro.macro_sql) ?? "",
      };
    });
    for (const macro of [...FALLBACK_MACROS, ...given, ...PREFERRED_MACROS])
      ensure(this.#packages, macro.owner, () => new Map()).set(macro.name, macro);
    for (const macro of given.filter(({ owner }) => owner !== "dbt"))
      for (const name of new Set([macro.name, plainNameOf(macro.name)]))
        append(this.#byPlainName, name, macro);
  }

  hasPackage(name: string): boolean {
    return this.#packages.has(name);
  }

  find(packages: readonly string[], name: string): MacroSource | undefined {
    for (const owner of packages) {
      const macro = this.#packages.get(owner)?.get(name);
      if (macro) return macro;
    }
    return undefined;
  }

  /** The same package's macros of this name for other adapters. */
  alternativesTo(macro: MacroSource): MacroSource[] {
    const namesakes = this.#byPlainName.get(plainNameOf(macro.name)) ?? [];
    return namesakes.filter(
      (each) => each !== macro && each.owner === macro.owner && each.name !== plainNameOf(each.name),
    );
  }

  treeOf(macro: MacroSource): Macro {
    return ensure(this.#parsed, macro, () => {
      const tree = parseTemplate(macro.text).find((statement) => statement.type === "Macro");
      if (!tree) throw new Unrenderable(`${macro.name} is not a macro`);
      return tree;
    });
  }

  /** A model is rendered several times, and one hook or variable may serve every model. */
  parse(template: string, marksLines: boolean): Block {
    if (!marksLines) return ensure(this.#values, template, () => parseTemplate(template));
    return ensure(this.#templates, template, () => parseTemplate(template, true));
  }

  /** The template, and the text of every macro that it could call on any branch. */
  textsReachedFrom(template: string): string[] {
    return [...reachable([template], (text) => this.#namedIn(text).map((macro) => macro.text))];
  }

  #namedIn(text: string): MacroSource[] {
    return ensure(this.#named, text, () =>
      [...wordsOf(jinjaIn(text).join(" "))].flatMap((word) => this.#byPlainName.get(word) ?? []),
    );
  }
}
