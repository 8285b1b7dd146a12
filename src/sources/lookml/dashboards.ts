import { isMap, isSeq, type Node, parseDocument } from "yaml";
import type { Place } from "../../model/lineage.js";
import { Asset } from "../bi/asset.js";
import { type Input, usedAs } from "../bi/flow.js";
import { malformed, placesIn } from "../bi/text.js";
import { type JsonObject, objectOf, objectsOf, parseJson, textOf, textsOf } from "../files/json.js";
import { ExploreQuery } from "./explores.js";
import type { Model } from "./model.js";
import { REFERENCE } from "./sql.js";

/** Looker is more lenient than YAML, as with an unquoted `@{CONSTANT}`, and nothing is lost by these. */
const TOLERATED = ["BAD_DQ_ESCAPE", "BAD_SCALAR_START"];

interface Placed {
  readonly data: JsonObject;
  readonly at: Place;
}

export interface Dashboard extends Placed {
  readonly elements: readonly Placed[];
}

export function parseDashboards(text: string, file: string): Dashboard[] {
  const placeOf = placesIn(text, file);
  const document = parseDocument(text, { uniqueKeys: false, strict: false, prettyErrors: false });
  const error = document.errors.find(({ code }) => !TOLERATED.includes(code));
  if (error)
    throw malformed(
      placeOf(error.pos[0]),
      `this dashboard is not valid YAML: ${error.message}.`,
      "Correct the file",
    );
  const placed = (node: Node): Placed => ({
    data: objectOf(node.toJS(document)),
    at: placeOf(node.range?.[0] ?? 0),
  });
  const maps = (node: unknown) => (isSeq(node) ? node.items : [node]).filter(isMap);
  try {
    return maps(document.contents).map((node) => ({
      ...placed(node),
      elements: maps(node.get("elements")).map(placed),
    }));
  } catch (cause) {
    if (!(cause instanceof ReferenceError)) throw cause;
    throw malformed(placeOf(0), `its YAML aliases cannot be followed: ${cause.message}.`, "Write them out");
  }
}

export function dashboardAssets(model: Model, dashboards: readonly Dashboard[]): Asset[] {
  const byName = new Map(dashboards.map((dashboard) => [textOf(dashboard.data.dashboard), dashboard]));
  function elementsOf(dashboard: Dashboard, seen: readonly Dashboard[]): Placed[] {
    if (seen.includes(dashboard)) return [];
    const parents = textsOf(dashboard.data.extends).flatMap((name) => byName.get(name) ?? []);
    const elements = parents.flatMap((parent) => elementsOf(parent, [...seen, dashboard]));
    const inherited = new Map(elements.map((element, index) => [element.data.name, index]));
    for (const element of dashboard.elements) {
      const index = inherited.get(element.data.name) ?? elements.length;
      elements[index] = { ...element, data: { ...elements[index]?.data, ...element.data } };
    }
    return elements;
  }

  return dashboards.flatMap((dashboard) => {
    const { data, at } = dashboard;
    const name = textOf(data.dashboard);
    if (!name || data.extension === "required") return [];
    const [title, description] = [textOf(data.title), textOf(data.description)];
    const asset = new Asset(model.dataset("dashboard", name), { kind: "dashboard", at, title, description });
    for (const element of elementsOf(dashboard, [])) {
      const queries = [element.data, ...objectsOf(element.data.merged_queries)].filter(exploreOf);
      if (queries.length === 0) continue;
      const tile = asset.freeName(textOf(element.data.title) ?? textOf(element.data.name) ?? "");
      // Merged queries listen to the dashboard's filters through one list, in their order.
      const listeners = objectsOf(element.data.listen);
      const inputs = queries.flatMap((query, index) =>
        inputsOfQuery(model, { data: { listen: listeners[index], ...query }, at: element.at }, asset, tile),
      );
      asset.define({ name: tile }, inputs, element.at);
    }
    for (const filter of objectsOf(data.filters)) {
      const [explore, field] = [textOf(filter.explore), textOf(filter.field)];
      if (!explore || !field) continue;
      const inputs = new ExploreQuery(model, explore, asset, dashboard).field(field, dashboard);
      asset.define({ name: asset.freeName(`${textOf(filter.name) ?? field} filter`) }, inputs);
    }
    return [asset];
  });
}

/** The oldest dashboards call it `base_view`. */
function exploreOf({ explore, base_view }: JsonObject): string | undefined {
  return textOf(explore) ?? textOf(base_view);
}

function dynamicFieldsOf(value: unknown): JsonObject[] {
  try {
    return objectsOf(typeof value === "string" ? parseJson(value) : value);
  } catch {
    return [{ expression: value }];
  }
}

function inputsOfQuery(model: Model, element: Placed, asset: Asset, tile: string): Input[] {
  const { data } = element;
  const query = new ExploreQuery(model, exploreOf(data) ?? "", asset, element);
  const dynamic = dynamicFieldsOf(data.dynamic_fields);
  const ownNames = new Set(
    dynamic.map((field) => field.table_calculation ?? field.measure ?? field.dimension),
  );
  // A name with no view in it is the base view's, or else a calculation whose own inputs are listed here.
  const fields = (names: readonly string[]): Input[] =>
    names
      .filter((name) => name.includes(".") || (query.has(name) && !ownNames.has(name)))
      .flatMap((name) => query.field(name, element));
  const inExpression = (text: unknown): string[] =>
    [...(textOf(text) ?? "").matchAll(REFERENCE)].map(([, name = ""]) => name);

  const shown = fields([data.fields, data.dimensions, data.measures, data.pivots].flatMap(textsOf));
  const computed = fields(
    dynamic.flatMap((field) => [
      ...textsOf(field.based_on),
      ...textsOf(field.args).filter((name) => /^\w+\.[a-z_]\w*$/i.test(name)),
      ...inExpression(field.expression),
    ]),
  );
  const filters = fields([
    ...[data, ...dynamic].flatMap((each) => [
      ...Object.keys(objectOf(each.filters)),
      ...inExpression(each.filter_expression),
    ]),
    ...Object.values(objectOf(data.listen)).flatMap(textsOf),
  ]);
  const sorts = fields(textsOf(data.sorts).map((sort) => sort.split(" ")[0] ?? ""));
  const rows = query.rows();
  asset.logic(tile, [data.filters, data.filter_expression, data.limit, dynamic, query.logic]);
  return [
    ...shown,
    ...usedAs("TRANSFORMATION", computed),
    ...usedAs("FILTER", filters),
    ...usedAs("SORT", sorts),
    ...rows,
  ];
}
