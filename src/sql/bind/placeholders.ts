import { piecesMatcher } from "../../model/linear-pattern.js";
import { PLACEHOLDER } from "../../model/placeholders.js";
import { PSQL_DIALECTS } from "../../model/platform.js";
import { computed, constant, Flow, Role } from "../flow/flow.js";
import { Column } from "../flow/relation.js";
import type { ColumnExpression, Expression, Operation, Span } from "../tree/expression.js";
import type { Binding, Scope } from "./scope.js";

/** ClickHouse's `{x:UInt8}` is bound as a value. So are `?`, `%s` and `$1`, which `PLACEHOLDER` leaves out. */
const TYPED_PARAMETER = /^\{\w+: ?(?!Identifier)[A-Z]/;
/** The variables in which Airflow gives a run's date and name. They are never a column. */
const RUN_VALUE =
  /^\{\{-?\s*\(*(?:(?:\w+_)?[dt]s(?:_nodash\w*)?|\w*execution_date\w*|logical_date|\w*data_interval_(?:start|end)\w*|run_id|macros\.(?:ds_\w+|datetime|time|dateutil))\b/;
const COMPARISON =
  /^(?:not )?(?:[<>]=?|<>|<=>|=|!?~~?\*?|in|between|[ir]?like|regexp|similar to|is (?:not )?distinct from)(?: \w+)?$/;

/** Whether some of this text is filled in at run time by something that could be any SQL. */
export function isSubstituted(text: string): boolean {
  return PLACEHOLDER.test(text) && !TYPED_PARAMETER.test(text);
}

/** The text of an expression that is nothing but a placeholder for any SQL. */
export function placeholderText(expression: Expression, { script }: Scope): string | undefined {
  if (script.context.bindsPlaceholders) return undefined;
  if (expression.kind === "variable") {
    const { name } = expression;
    const isPasted = /^:[a-z_"]/.test(name) && PSQL_DIALECTS.has(script.dialect) && !script.frame.has(name);
    return isPasted ? name : undefined;
  }
  if (expression.kind !== "literal" || expression.type !== "placeholder") return undefined;
  return isSubstituted(expression.text) && !RUN_VALUE.test(expression.text) ? expression.text : undefined;
}

/**
 * Whether an operand is where people write a literal: the `x` of `day = x`, of `id in (x)` or of `interval x day`.
 * `undefined` leaves that to the expression around it, as for the `x` of `day > today - x`.
 */
export function takesLiteral({ operator, args }: Operation, position: number): boolean | undefined {
  if (operator.startsWith("interval") || (operator === "at time zone" && position > 0)) return true;
  if (operator === "and" || operator === "or" || operator === "not") return false;
  // `:x is null or a = :x` is how a bound parameter is made optional.
  if (operator.endsWith(" null") && args[0]?.kind === "variable") return true;
  return COMPARISON.test(operator) ? position > 0 && args[0]?.kind !== "literal" : undefined;
}

/** Binds something at a place that takes a literal, or at one that does not. */
export function expectingLiteral<Result>(
  expects: boolean | undefined,
  scope: Scope,
  bind: () => Result,
): Result {
  const outer = scope.expectsLiteral;
  scope.expectsLiteral = expects ?? outer;
  const result = bind();
  scope.expectsLiteral = outer;
  return result;
}

/** A placeholder is a constant where a literal stands. Elsewhere it may be any of the columns in scope. */
export function bindPlaceholder(expression: Expression, scope: Scope): Flow | undefined {
  const text = placeholderText(expression, scope);
  if (text === undefined || scope.expectsLiteral || scope.bindings.length === 0) return undefined;
  return anyColumn(text, bindingsInScope(scope), () => true, expression, scope);
}

/** `t.{{ x }}` may be any column of `t`, and `{{ x }}_code` any whose name ends so. */
export function bindTemplatedName(name: ColumnExpression, scope: Scope): Column | undefined {
  const { parts } = name;
  const last = parts.at(-1);
  if (!last || scope.script.context.bindsPlaceholders || !parts.some(({ text }) => isSubstituted(text)))
    return undefined;
  const label = scope.script.label(last);
  const all = bindingsInScope(scope);
  const qualified = parts.length > 1 ? all.filter((binding) => binding.isNamed(parts, parts.length - 1)) : [];
  const bindings = qualified.length > 0 ? qualified : all;
  const isOrdinary = isSubstituted(last.text)
    ? // A CTE or an alias may have been given the same unknown name.
      bindings.some(({ relation }) => relation.find(label)) || scope.selectList?.findAlias(label)
    : qualified.length > 0;
  if (isOrdinary) return undefined;
  // Of `address.{{ x }}`, where `address` is no table, the column is the first part.
  const [first = last] = parts;
  const written = qualified.length > 0 || isSubstituted(first.text) ? last : first;
  const fits = piecesMatcher(written.key.split(PLACEHOLDER));
  const text = parts.map((part) => part.text).join(".");
  return new Column(label, anyColumn(text, bindings, fits, name, scope));
}

function bindingsInScope(scope: Scope): Binding[] {
  return scope.parent ? [...scope.bindings, ...bindingsInScope(scope.parent)] : scope.bindings;
}

function anyColumn(
  text: string,
  bindings: readonly Binding[],
  mayBe: (key: string) => boolean,
  span: Span,
  scope: Scope,
): Flow {
  const { script } = scope;
  const flows: Flow[] = [];
  for (const binding of bindings) {
    for (const column of binding.relation.columns) {
      if (!column.open && !mayBe(column.key)) continue;
      flows.push(binding.take(column).flow);
      if (column.via) script.noteRead(column.via, span, false);
    }
  }
  scope.noteUseOfAll();
  const isInclude = /^\{\{ include /.test(text);
  script.report({
    code: "templated-column",
    message: `${text} is filled in when it runs, and could name any column of the tables that its query reads.`,
    fix: isInclude
      ? "Put the included file in the project, or correct its name."
      : "Give its value under `params` in knockon.yml, or scan the rendered SQL.",
    span,
  });
  // Hashed by its text alone, so that a table's gaining a column is no change to it.
  const { hash } = constant(text.toLowerCase());
  return new Flow(Role.possible, [computed(Role.transform, "placeholder", flows)], hash).at(
    script.locate(span),
  );
}
