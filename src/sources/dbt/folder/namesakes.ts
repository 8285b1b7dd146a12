import { groupBy } from "../../../model/knowledge/collections.js";
import { type JsonObject, objectOf, textsOf } from "../../files/json.js";

/** A model or snapshot, and a source of the same schema and table name. */
interface Namesakes {
  readonly model: JsonObject;
  readonly source: JsonObject;
}

function schemaAndTable({ schema, alias, identifier }: JsonObject): string {
  return `${schema}.${alias ?? identifier}`.toLowerCase();
}

function parentIds(node: JsonObject | undefined): string[] {
  return textsOf(objectOf(node?.depends_on).nodes);
}

/** Whether the two have one name only for want of a database, as when `env_var` gives it. */
function isUnsure({ model, source }: Namesakes): boolean {
  if (source.unknown_database) return true;
  if (!source.database) return false;
  return !model.database || (model.is_name_guessed === true && model.database === source.database);
}

/**
 * Whether the model is made from the source. It does not count if an incremental model on the way is the
 * reader: a source is how it reads what an earlier run left in a later model, with no cycle for dbt to refuse.
 */
function isMadeFrom({ model, source }: Namesakes, nodes: ReadonlyMap<string, JsonObject>): boolean {
  const ancestors = new Set(parentIds(model));
  if (ancestors.has(String(source.unique_id))) return true;
  for (const id of ancestors) {
    const node = nodes.get(id);
    const parents = parentIds(node);
    if (parents.includes(String(source.unique_id)) && objectOf(node?.config).materialized !== "incremental")
      return true;
    for (const parent of parents) ancestors.add(parent);
  }
  return false;
}

/**
 * The models and sources that would be taken for one table only because a database is not known.
 *
 * No model is made from its own table. So if one is made from its namesake in some database, the project builds in
 * another, which also tells its other models from their namesakes there. Of the rest, each pair `mayBeOne` table.
 */
export function findNamesakes(nodes: ReadonlyMap<string, JsonObject>): (Namesakes & { mayBeOne: boolean })[] {
  const all = [...nodes.values()];
  const sources = groupBy(
    all.filter((node) => node.resource_type === "source"),
    schemaAndTable,
  );
  const pairs = all
    .filter((node) => node.resource_type === "model" || node.resource_type === "snapshot")
    .flatMap((model) => (sources.get(schemaAndTable(model)) ?? []).map((source) => ({ model, source })))
    .filter(isUnsure);
  const databases = ({ model, source }: Namesakes): string =>
    JSON.stringify([
      objectOf(model.unrendered_config).database ?? objectOf(model.config).database,
      source.unknown_database ?? source.database,
    ]).toLowerCase();
  const different = new Set(pairs.filter((pair) => isMadeFrom(pair, nodes)).map(databases));
  return (
    pairs
      .map((pair) => ({ ...pair, mayBeOne: !different.has(databases(pair)) }))
      // A source is the usual way to declare the project's own snapshot, and so is one whose database is as unknown.
      .filter(
        ({ model, source, mayBeOne }) =>
          !mayBeOne || (model.resource_type === "model" && !(source.unknown_database && !model.database)),
      )
  );
}
