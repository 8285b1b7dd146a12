/** Finds the models that ask the warehouse about a table that is not there when they are built. */
import type { Refusal } from "../../../model/project-review.js";
import { type DbtNode, rawCode } from "../project.js";
import type { Reviewed } from "./reviewed.js";

/** These raise an error for an ephemeral model. The adapter's own listing just finds no columns. */
const REFUSES_EPHEMERAL = /\bdbt_utils\.(star|union_relations|unpivot|get_filtered_columns_in_relation)\s*\(/;
/** A template may treat an ephemeral model in a way of its own, which our rendering does not show. */
const TESTS_FOR_EPHEMERAL = /^(?!\{%-?\s*macro _is_ephemeral)[\s\S]*(\bis_cte\b|[=!]=\s*["']ephemeral)/;

/** An ephemeral model is only a CTE in its readers' SQL, so a query that Jinja runs cannot find it. */
function ephemeralParents(node: DbtNode, { project, environment }: Reviewed): Refusal[] {
  const { listed = [], queries = [] } = node.rendering ?? {};
  return project.parentsOf(node).flatMap((parent) => {
    if (parent.config.materialized !== "ephemeral") return [];
    const isQueried = queries.some((sql) => project.isReadBy(sql, parent));
    if (!isQueried && !listed.includes(project.datasetOf(parent).name)) return [];
    const texts = environment.macros.textsReachedFrom(rawCode(node));
    if (texts.some((text) => TESTS_FOR_EPHEMERAL.test(text))) return [];
    const asks = isQueried ? "runs a query on" : "lists the columns of";
    const isSure = isQueried || REFUSES_EPHEMERAL.test(rawCode(node));
    return {
      message: `${node.name} ${asks} ${parent.name}, which is ephemeral and so has no table.`,
      at: project.placeOfWord(node, parent.name),
      isOfOneModel: true,
      doubt: isSure ? undefined : `The list will be empty, unless ${parent.name} is made a view.`,
    };
  });
}

function ownTable(node: DbtNode, { project }: Reviewed): Refusal[] {
  const isBuiltByDbt = /^(view|table|incremental)$/.test(String(node.config.materialized));
  // A hook may create the table first.
  const hasHookWork = node.hooks?.some(({ template }) => /\{\{|create/i.test(template));
  if (!node.rendering?.needsOwnTable || !isBuiltByDbt || hasHookWork) return [];
  return [
    {
      message: `${node.name} reads its own table on its first build too.`,
      at: project.placeOfWord(node, "this"),
      isOfOneModel: true,
      doubt:
        "It runs only where that table exists. In an incremental model, put the read under `is_incremental()`.",
    },
  ];
}

export function missingTables(reviewed: Reviewed): Refusal[] {
  return [...reviewed.project.nodes.values()]
    .filter(({ type }) => type === "model" || type === "snapshot")
    .flatMap((node) => [...ephemeralParents(node, reviewed), ...ownTable(node, reviewed)]);
}
