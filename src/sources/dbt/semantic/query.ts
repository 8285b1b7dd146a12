import { objectOf, objectsOf, textOf, textsOf } from "../../files/json.js";
import type { DbtNode } from "../project.js";
import { quoteName } from "../relation.js";
import { elementOf, expressionOf, type Measure, type SemanticLayer } from "./layer.js";

const REFERENCE = /\b(Dimension|TimeDimension|Entity|Metric)\(\s*(?:\w+\s*=\s*)?["']([^"']+)["']/;
const GRAIN = /__(?:(?:nano|micro|milli)?second|minute|hour|day|week|month|quarter|year)$/;

interface Subquery {
  readonly alias: string;
  /** Each expression's name. */
  readonly columns: Map<string, string>;
  joinedOn?: string;
}

/**
 * Writes the SQL that MetricFlow would, as far as lineage goes, so that the analyser can read the
 * expressions in it. Each semantic model is a subquery of just what is asked of it.
 */
export class SemanticQuery {
  /** Metrics that filters name. */
  readonly filterMetrics = new Set<DbtNode>();
  /** References that no semantic model defines. */
  readonly unresolved = new Set<string>();
  readonly #subqueries = new Map<DbtNode, Subquery>();
  readonly #outputs = new Map<string, string[]>();
  readonly #conditions = new Set<string>();
  readonly #groups = new Set<string>();

  constructor(private readonly layer: SemanticLayer) {}

  /** How the outer query names an expression over a model's table. */
  use(model: DbtNode, expression: string): string {
    const subquery = this.#subqueryOf(model);
    const isName = /^[a-z_]\w*$/i.test(expression) && !/^expr_\d+$/.test(expression);
    const name =
      subquery.columns.get(expression) ?? this.#quote(isName ? expression : `expr_${subquery.columns.size}`);
    subquery.columns.set(expression, name);
    return `${subquery.alias}.${name}`;
  }

  select(name: string, expression: string): void {
    this.#outputs.set(name, [...new Set([...(this.#outputs.get(name) ?? []), expression])]);
  }

  get outputs(): string[] {
    return [...this.#outputs.keys()];
  }

  groupBy(name: string, expression: string): void {
    this.select(name, expression);
    this.#groups.add(expression);
  }

  where(condition: string): void {
    this.#conditions.add(`(${condition}\n)`);
  }

  /** Takes a filter as the manifest has it: Jinja around references to dimensions, entities and metrics. */
  filter(given: unknown, measure: Measure): void {
    const filters = objectsOf(objectOf(given).where_filters ?? given).map(
      (filter) => filter.where_sql_template,
    );
    for (const template of textsOf(typeof given === "string" ? given : filters)) {
      this.where(
        template.replace(/\{\{[\s\S]*?\}\}/g, (reference) => this.resolve(reference, measure)?.sql ?? "null"),
      );
    }
  }

  /** `reference` is such as `Dimension('customer__region')`. */
  resolve(reference: string, measure: Measure): { name: string; sql: string } | undefined {
    const [, kind, given = reference] = REFERENCE.exec(reference) ?? [];
    const metric = kind === "Metric" ? this.layer.metric(given) : undefined;
    if (metric) {
      this.filterMetrics.add(metric);
      return undefined;
    }
    const name = given.trim().replace(GRAIN, "");
    const leading = /entity_path\s*=\s*\[([^\]]*)\]/.exec(reference)?.[1]?.match(/\w+/g) ?? [];
    const sql =
      name === "metric_time"
        ? this.timeOf(measure)
        : this.#follow(measure.model, [...leading, ...name.split("__")]);
    if (sql === undefined) this.unresolved.add(given);
    return sql === undefined ? undefined : { name, sql };
  }

  timeOf({ model, definition }: Measure): string | undefined {
    const name = textOf(definition.agg_time_dimension) ?? objectOf(model.json.defaults).agg_time_dimension;
    return textOf(name) && this.local(model, name);
  }

  /** A dimension or entity of the model itself. */
  local(model: DbtNode, name: unknown): string | undefined {
    const element = elementOf(model, "dimensions", name) ?? elementOf(model, "entities", name);
    return element && this.use(model, expressionOf(element));
  }

  /** Nothing, if no table was asked for anything. */
  sql(): string | undefined {
    if (this.#subqueries.size === 0) return undefined;
    const outputs = [...this.#outputs].map(([name, expressions]) => {
      const value = expressions.length > 1 ? `coalesce(${expressions.join(", ")})` : expressions[0];
      return `${value} as ${this.#quote(name)}`;
    });
    const from = [...this.#subqueries].map(([model, { alias, columns, joinedOn }], index) => {
      // An expression may end in a comment.
      const list = [...columns].map(
        ([expression, name]) => `${expression}${expression.includes("--") ? "\n" : " "}as ${name}`,
      );
      const table = `(select ${list.join(", ")} from ${this.layer.tableOf(model)}) as ${alias}`;
      if (index === 0) return `from ${table}`;
      return joinedOn ? `left join ${table} on ${joinedOn}` : `cross join ${table}`;
    });
    const where = this.#conditions.size > 0 ? [`where ${[...this.#conditions].join(" and ")}`] : [];
    const groups = this.#groups.size > 0 ? [`group by ${[...this.#groups].join(", ")}`] : [];
    return [`select ${outputs.join(", ")}`, ...from, ...where, ...groups].join("\n");
  }

  /** Joins from entity to entity along a path such as `order__customer__region`. */
  #follow(model: DbtNode, path: readonly string[]): string | undefined {
    const [entity, next, ...rest] = path;
    if (entity === undefined || next === undefined) return this.local(model, entity);
    const offers = (other: DbtNode): boolean =>
      !!(elementOf(other, "dimensions", next) ?? elementOf(other, "entities", next));
    const candidates = this.layer.modelsKeyedBy(entity).filter(offers);
    const other = candidates.includes(model) ? model : candidates[0];
    if (!other) return undefined;
    if (other !== model) {
      const keys = [model, other].flatMap((side) => this.local(side, entity) ?? []);
      if (keys.length === 2) this.#subqueryOf(other).joinedOn ??= keys.join(" = ");
    }
    return this.#follow(other, [next, ...rest]);
  }

  #subqueryOf(model: DbtNode): Subquery {
    const subquery = this.#subqueries.get(model) ?? { alias: this.#quote(model.name), columns: new Map() };
    this.#subqueries.set(model, subquery);
    return subquery;
  }

  #quote(name: string): string {
    return quoteName(name, this.layer.project.setting.dialect);
  }
}
