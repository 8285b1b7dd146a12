import { asWritten } from "../../../derive/places.js";
import { ensure } from "../../../model/knowledge/collections.js";
import type { Recipe } from "../../../model/knowledge/fact.js";
import { isUndoScript } from "../../../model/knowledge/migration.js";
import { endingOf, hasSuffix } from "../../../model/knowledge/names.js";
import type { Place } from "../../../model/lineage.js";
import type { SqlText } from "../../../model/observation.js";
import { Places } from "../../../sql/result/places.js";
import { readSettings } from "../../../sql/settings/index.js";
import type { ScriptSettings, Setting, Work } from "../../../sql/settings/types.js";
import type { Span } from "../../../sql/tree/expression.js";
import type { Derived } from "../scratch-store.js";

/** A check compares its two sides several times, and most scripts are the same object on both. */
const parsed = new WeakMap<SqlText, ScriptSettings & { readonly places: Places }>();

/** A setting, and the script that holds it. */
export interface Found {
  readonly setting: Setting;
  readonly script: Script;
}

/** A script of one side of a check. It is parsed for its settings only if they are asked for. */
export class Script {
  #lowerCase: string | undefined;
  #found: Found[] | undefined;
  #recipes: { readonly recipe: Recipe; readonly ending: string }[] | undefined;

  private constructor(
    readonly derived: Derived,
    readonly sql: SqlText,
  ) {}

  /** Leaves out rollback scripts, which say nothing of today's tables. */
  static listIn(facts: Iterable<Derived>): Script[] {
    return [...facts].flatMap((derived) => {
      const { subject, document } = derived.fact;
      return subject.type === "job" && subject.sql && !isUndoScript(document)
        ? new Script(derived, subject.sql)
        : [];
    });
  }

  get path(): string {
    return this.derived.fact.document;
  }

  get contents(): ScriptSettings & { readonly places: Places } {
    const { text, dialect, file } = this.sql;
    return ensure(parsed, this.sql, () => ({
      ...readSettings(text, dialect),
      places: new Places(text, file),
    }));
  }

  get found(): Found[] {
    this.#found ??= this.contents.settings.map((setting) => ({ setting, script: this }));
    return this.#found;
  }

  /** A cheap test that spares most scripts from being parsed. */
  mayName(name: string): boolean {
    this.#lowerCase ??= this.sql.text.toLowerCase();
    return this.#lowerCase.includes(endingOf(name));
  }

  place(span: Span): Place {
    return asWritten(this.contents.places.of(span), this.sql);
  }

  /** The words of the routine or DO block that holds the place, if one does. */
  wordsAround(at: Place): readonly string[] | undefined {
    return this.contents.work.find((work) => work.words && this.#holding(work)(at))?.words;
  }

  /** What the statement or routine writes or returns. */
  outputs(work: Work): Recipe[] {
    this.#recipes ??= this.derived.finding.outputs.map(({ recipe }) => ({
      recipe,
      ending: endingOf(recipe.output.name),
    }));
    const [holds, endings] = [this.#holding(work), work.written.map(endingOf)];
    const isOwn = (recipe: Recipe, ending: string): boolean => {
      if (work.routine) return recipe.job.name === work.routine;
      if (recipe.at && holds(recipe.at)) return true;
      return endings.includes(ending) && work.written.some((name) => hasSuffix(recipe.output.name, name));
    };
    return this.#recipes
      .filter(({ recipe, ending }) => this.sql.target || isOwn(recipe, ending))
      .map(({ recipe }) => recipe);
  }

  /** Gives a test of whether a place lies in the span. */
  #holding(span: Span): (at: Place) => boolean {
    const [first, last] = [this.place(span), this.place({ start: span.end, end: span.end })];
    const isBefore = (a: Place, b: Place): boolean => (a.line - b.line || a.column - b.column) < 0;
    return (at) => !isBefore(at, first) && isBefore(at, last);
  }
}
