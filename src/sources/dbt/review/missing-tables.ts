/** Finds the models that ask the warehouse for a table or a result that is not there at that moment. */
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

/** While dbt parses, `run_query` gives nothing, and a template that takes a column or a row of that stops it. */
function unguardedResult(node: DbtNode, { project, environment }: Reviewed): Refusal[] {
  if (!node.rendering?.queries?.length) return [];
  const code = environment.macros.textsReachedFrom(rawCode(node)).join("\n");
  const isGuarded = /\b(execute|is_incremental|load_relation|get_relation)\b/.test(code);
  if (isGuarded || !/\.(columns|rows)\s*\[/.test(code)) return [];
  const message = `${node.name} uses the result of a query, and there is none while dbt parses.`;
  return [{ message, at: project.placeOf(node), doubt: "Put that use under `{% if execute %}`." }];
}

export function missingTables(reviewed: Reviewed): Refusal[] {
  return [...reviewed.project.nodes.values()]
    .filter(({ type }) => type === "model" || type === "snapshot")
    .flatMap((node) => [ephemeralParents, ownTable, unguardedResult].flatMap((find) => find(node, reviewed)));
}
