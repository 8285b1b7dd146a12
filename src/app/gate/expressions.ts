import type { Pair } from "../../analysis/change/pairs.js";
import type { Expressions } from "../../analysis/change/types.js";
import { jobKey, type Shape } from "../../analysis/change/version.js";
import { ensure, groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import { stemOf } from "../../model/knowledge/names.js";
import type { SqlText } from "../../model/observation.js";
import { type NamedExpression, namedExpressions, wordingOf } from "../../sql/index.js";
import type { Derived } from "./scratch-store.js";

/** `wording` is the same for two expressions that differ only in layout, comments or letter case. */
type Step = NamedExpression & { readonly wording: string };

/** The expressions of one side's edited SQL. Each dataset's are parsed when first asked for. */
class EditedSql {
  readonly #scripts = new Map<string, SqlText>();
  readonly #steps = new Map<Shape, Map<string, Step[]>>();

  constructor(edited: readonly Derived[]) {
    for (const { fact, finding } of edited) {
      const sql = fact.subject.type === "job" && fact.subject.sql;
      if (sql) for (const { recipe } of finding.outputs) this.#scripts.set(jobKey(recipe.job), sql);
    }
  }

  /** The column's own expressions, and those of the names that they use, as in the CTEs before it. */
  stepsTo(shape: Shape, column: string): Step[] {
    const byName = ensure(this.#steps, shape, () => groupBy(this.#stepsOf(shape), ({ name }) => name));
    const names = new Set([column.toLowerCase()]);
    for (const name of names)
      for (const { reads } of byName.get(name) ?? []) for (const read of reads) names.add(read);
    return uniqueBy(
      [...names].flatMap((name) => byName.get(name) ?? []),
      ({ wording }) => wording,
    );
  }

  #stepsOf({ jobs, record }: Shape): Step[] {
    const scripts = new Set(jobs.flatMap(({ job }) => this.#scripts.get(jobKey(job)) ?? []));
    return [...scripts].flatMap(({ text, dialect, target }) =>
      namedExpressions(
        text,
        dialect,
        target || record.kind === "query" ? undefined : stemOf(record.name),
      ).map((each) => ({ ...each, wording: [each.name, ...wordingOf(each.text, dialect)].join(" ") })),
    );
  }
}

/** Those that the other side lacks. A bare name counts only where nothing else tells what the column was. */
function differing(own: readonly Step[], other: readonly Step[], column: string): string {
  const [known, changed] = [other, own].map((steps) => new Set(steps.map(({ wording }) => wording)));
  const computed = own.filter(({ wording, isCopy }) => !known?.has(wording) && !isCopy);
  const replaced = other.find(({ wording, isCopy }) => !changed?.has(wording) && !isCopy)?.name;
  const copied = own.filter(
    ({ name, wording, isCopy }) => isCopy && (replaced ? name === replaced : !known?.has(wording)),
  );
  return (computed.length > 0 ? computed : copied.slice(-1))
    .map(({ name, text }) => (name === column.toLowerCase() ? text : `${text} as ${name}`))
    .join(", ");
}

/** Finds the SQL that makes a changed column differ, wherever in its query that is. */
export function expressionFinder(
  was: readonly Derived[],
  is: readonly Derived[],
): (pair: Pair, column: string) => Expressions | undefined {
  const [earlier, later] = [new EditedSql(was), new EditedSql(is)];
  return ({ base, head }, column) => {
    if (!base || !head) return undefined;
    const [had, has] = [earlier.stepsTo(base, column), later.stepsTo(head, column)];
    const [before, after] = [differing(had, has, column), differing(has, had, column)];
    return before && after ? { before, after } : undefined;
  };
}
