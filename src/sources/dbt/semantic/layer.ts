import { reachable } from "../../../model/knowledge/collections.js";
import { type JsonObject, objectOf, objectsOf, textOf } from "../../files/json.js";
import type { DbtNode, DbtProject } from "../project.js";

/** An aggregate over one semantic model. Before dbt 1.12 it is a measure; since, part of a simple metric. */
export interface Measure {
  readonly model: DbtNode;
  readonly expression: string;
  readonly definition: JsonObject;
  readonly filter: unknown;
}

export interface InputMetric {
  readonly metric: DbtNode;
  readonly filter: unknown;
}

/** An entity's, dimension's or measure's SQL is its `expr`, else its name. */
export function expressionOf(element: JsonObject): string {
  return String(element.expr ?? element.name).trim();
}

export function elementOf(model: DbtNode, section: string, name: unknown): JsonObject | undefined {
  const wanted = textOf(name)?.toLowerCase();
  return objectsOf(model.json[section]).find((element) => textOf(element.name)?.toLowerCase() === wanted);
}

/** Finds the parts of a project's semantic models and metrics by name. */
export class SemanticLayer {
  readonly models: DbtNode[];
  readonly #metrics: Map<unknown, DbtNode>;

  constructor(readonly project: DbtProject) {
    const all = [...project.nodes.values()];
    this.models = all.filter(({ type }) => type === "semantic_model");
    this.#metrics = new Map(
      all.filter(({ type }) => type === "metric").map((metric) => [metric.name, metric]),
    );
  }

  metric(name: unknown): DbtNode | undefined {
    return this.#metrics.get(name);
  }

  /** The table behind a semantic model or an old-style metric, as SQL names it. */
  tableOf(node: DbtNode): string | undefined {
    const model = this.project.parentsOf(node).find(({ type }) => type !== "metric");
    return model ? this.project.sqlNameOf(model) : textOf(objectOf(node.json.node_relation).relation_name);
  }

  /** The semantic models in which this entity identifies a row. */
  modelsKeyedBy(entity: string): DbtNode[] {
    return this.models.filter((model) => {
      const type = elementOf(model, "entities", entity)?.type;
      return model.json.primary_entity === entity || (type !== undefined && type !== "foreign");
    });
  }

  measuresOf(metric: DbtNode): Measure[] {
    const parameters = objectOf(metric.json.type_params);
    const own = objectOf(parameters.metric_aggregation_params);
    const ownModel = this.models.find(({ name }) => name === own.semantic_model);
    if (ownModel) {
      const expression = expressionOf({ expr: parameters.expr ?? own.expr, name: metric.name });
      return [{ model: ownModel, expression, definition: own, filter: undefined }];
    }
    const conversion = objectOf(parameters.conversion_type_params);
    return objectsOf([parameters.measure, conversion.base_measure, conversion.conversion_measure]).flatMap(
      (input) => {
        const model = this.models.find((candidate) => elementOf(candidate, "measures", input.name));
        const definition = model && elementOf(model, "measures", input.name);
        return definition
          ? [{ model, expression: expressionOf(definition), definition, filter: input.filter }]
          : [];
      },
    );
  }

  inputsOf(node: DbtNode): InputMetric[] {
    const parameters = objectOf(node.json.type_params);
    const conversion = objectOf(parameters.conversion_type_params);
    const named = [
      ...objectsOf(parameters.metrics),
      ...objectsOf([
        parameters.numerator,
        parameters.denominator,
        objectOf(parameters.cumulative_type_params).metric,
      ]),
      ...objectsOf([conversion.base_metric, conversion.conversion_metric]),
      ...[objectOf(node.json.query_params).metrics ?? []].flat().map((name): JsonObject => ({ name })),
    ].flatMap(({ name, filter }) => {
      const metric = this.metric(name);
      return metric ? [{ metric, filter }] : [];
    });
    if (named.length > 0 || node.json.type_params) return named;
    const parents = this.project.parentsOf(node).filter(({ type }) => type === "metric");
    return parents.map((metric) => ({ metric, filter: undefined }));
  }

  /** The measures at the bottom of a metric or saved query: its filters and groupings apply to each. */
  measuresBeneath(node: DbtNode): Measure[] {
    const reached = reachable([node], (each) => this.inputsOf(each).map(({ metric }) => metric));
    return [...reached].flatMap((metric) => this.measuresOf(metric));
  }
}
