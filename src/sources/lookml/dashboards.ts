import { isMap, isSeq, type Node } from "yaml";
import { groupBy } from "../../model/knowledge/collections.js";
import type { Place } from "../../model/lineage.js";
import { Asset } from "../bi/asset.js";
import { type Input, usedAs } from "../bi/flow.js";
import { distinguish, qualified } from "../bi/namesakes.js";
import { malformed, placesIn } from "../bi/text.js";
import { type JsonObject, objectOf, objectsOf, parseJson, textOf, textsOf } from "../files/json.js";
import { parseYamlDocument } from "../files/yaml.js";
import { ExploreQuery } from "./explore-query.js";
import type { Model } from "./model.js";
import { referencesIn } from "./references.js";

/** Looker is more lenient than YAML, as with an unquoted `@{CONSTANT}`, and nothing is lost by these. */
const TOLERATED = ["BAD_DQ_ESCAPE", "BAD_SCALAR_START"];

/** What decides a tile's data, beside the fields that it selects. All else in a tile draws the result. */
const QUERY_KEYS = [
  "model",
  "filters",
  "filter_expression",
  "limit",
  "column_limit",
  "sorts",
  "pivots",
  "fill_fields",
  "query_timezone",
  "merge_fields",
  "join_fields",
];

interface Placed {
  readonly data: JsonObject;
  readonly at: Place;
}

export interface Dashboard extends Placed {
  readonly elements: readonly Placed[];
}

/** Looker continues a quoted text at the indentation of its key, where YAML wants more. Lines keep their numbers. */
function withQuotesIndented(text: string): string {
  return text.replace(/^([ -]*)\w[\w ]*: +"(?:[^"\\]|\\[\s\S])*"/gm, (scalar, indent: string) =>
    scalar.replaceAll("\n", `\n${" ".repeat(indent.length + 1)}`),
  );
}

export function parseDashboards(text: string, file: string, isMended = false): Dashboard[] {
  const placeOf = placesIn(text, file);
  const document = parseYamlDocument(text, file, { uniqueKeys: false, strict: false });
  const error = document.errors.find(({ code }) => !TOLERATED.includes(code));
  if (error?.code === "MISSING_CHAR" && !isMended)
    return parseDashboards(withQuotesIndented(text), file, true);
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
  return maps(document.contents).map((node) => ({
    ...placed(node),
    elements: maps(node.get("elements")).map(placed),
  }));
}

export function dashboardAssets(model: Model, dashboards: readonly Dashboard[]): Asset[] {
  const byName = groupBy(dashboards, ({ data }) => textOf(data.dashboard));
  /** A dashboard's tiles or filters, laid over those of the same name in the dashboards that it extends. */
  function inherit(
    dashboard: Dashboard,
    parts: (each: Dashboard) => readonly Placed[],
    seen: readonly Dashboard[] = [],
  ): Placed[] {
    if (seen.includes(dashboard)) return [];
    const parents = textsOf(dashboard.data.extends).flatMap((name) => byName.get(name) ?? []);
    const all = parents.flatMap((parent) => inherit(parent, parts, [...seen, dashboard]));
    const inherited = new Map(all.map((part, index) => [part.data.name, index]));
    for (const part of parts(dashboard)) {
      const index = inherited.get(part.data.name) ?? all.length;
      all[index] = { ...part, data: { ...all[index]?.data, ...part.data } };
    }
    return all;
  }

  return dashboards.flatMap((dashboard) => {
    const { data, at } = dashboard;
    const name = textOf(data.dashboard);
    if (!name || data.extension === "required") return [];
    const files = [...new Set(byName.get(name)?.map((each) => each.at.file ?? ""))];
    const qualifier = files.length > 1 ? distinguish(files)[files.indexOf(at.file ?? "")] : undefined;
    const dataset = { namespace: model.namespace, name: qualified(qualifier, `dashboard:${name}`) };
    const [title, description] = [textOf(data.title), textOf(data.description)];
    const asset = new Asset(dataset, { kind: "dashboard", at, title, description });
    for (const parent of textsOf(data.extends).filter((each) => !byName.has(each)))
      model.reportMissing(`The dashboard ${parent}, which ${name} extends,`, asset, [], dashboard);

    const filters = inherit(dashboard, (each) => objectsOf(each.data.filters).map((data) => ({ data, at })));
    for (const element of inherit(dashboard, ({ elements }) => elements)) {
      const queries = [element.data, ...objectsOf(element.data.merged_queries)].filter(exploreOf);
      if (queries.length === 0) continue;
      const tile = asset.freeName(textOf(element.data.title) ?? textOf(element.data.name) ?? "");
      // Merged queries listen to the dashboard's filters through one list, in their order.
      const listeners = objectsOf(element.data.listen);
      const inputs = queries.flatMap((query, index) =>
        inputsOfQuery(model, { data: { listen: listeners[index], ...query }, at: element.at }, asset, tile),
      );
      asset.define({ name: tile }, inputs, element.at);
      const heard = filters.filter((filter) => listeners.some((each) => String(filter.data.name) in each));
      const merged = element.data.merged_queries && dynamicFieldsOf(element.data.dynamic_fields);
      asset.logic(tile, [heard.map((filter) => filter.data.default_value), merged]);
    }
    for (const { data: filter } of filters) {
      const [explore, field] = [exploreOf(filter), textOf(filter.field)];
      if (!explore || !field) continue;
      const query = new ExploreQuery(model, explore, asset, dashboard, textOf(filter.model));
      asset.define(
        { name: asset.freeName(`${textOf(filter.name) ?? field} filter`) },
        query.field(field, dashboard),
      );
    }
    return [asset];
  });
}

/** The oldest dashboards call it `base_view`. */
function exploreOf({ explore, base_view, model }: JsonObject): string | undefined {
  // These models are Looker's own logs, and read nothing in the warehouse.
  if (model === "system__activity" || model === "i__looker") return undefined;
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
  const query = new ExploreQuery(model, exploreOf(data) ?? "", asset, element, textOf(data.model));
  const dynamic = dynamicFieldsOf(data.dynamic_fields);
  const ownNames = new Set(
    dynamic.map((field) => field.table_calculation ?? field.measure ?? field.dimension),
  );
  // A name with no view in it is the base view's, or else a calculation whose own inputs are listed here.
  const fields = (names: readonly string[], isShown = false): Input[] =>
    names
      .filter((name) => name.includes(".") || (query.has(name) && !ownNames.has(name)))
      .flatMap((name) => {
        if (query.excludes(name)) {
          const message = `${asset.name.name} uses ${name}, which \`fields\` leaves out of the explore ${exploreOf(data)}.`;
          asset.gap(
            "bi-unresolved",
            message,
            "List the field under `fields`, or take it out of the tile.",
            element.at,
          );
          asset.logic(tile, name);
        }
        return isShown ? query.shownField(name, element) : query.field(name, element);
      });
  const inExpression = (text: unknown): string[] => referencesIn(textOf(text));

  const shown = fields([data.fields, data.dimensions, data.measures, data.pivots].flatMap(textsOf), true);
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
  const sorts = fields(textsOf(data.sorts).map((sort) => sort.split(/[ :]/)[0] ?? ""));
  const rows = query.rows();
  asset.logic(tile, [QUERY_KEYS.map((key) => data[key]), dynamic, query.logic]);
  return [
    ...shown,
    ...usedAs("TRANSFORMATION", computed),
    ...usedAs("FILTER", filters),
    ...usedAs("SORT", sorts),
    ...rows,
  ];
}
