import type { Observation } from "../../model/observation.js";
import { type JsonObject, listOf, objectOf, textOf } from "../files/json.js";
import { declaredSql, jobFor } from "./jobs.js";
import { type DbtNode, type DbtProject, type RenderedHook, rawCode } from "./project.js";

const MOST_QUOTED = 80;
const STRINGS = /'[^']*'|"[^"]*"/g;

/** The pre-hooks and post-hooks of a config, as they are written. */
export function hooksIn(config: JsonObject): Pick<RenderedHook, "suffix" | "template">[] {
  if (config.materialized === "ephemeral") return [];
  return ["pre", "post"].flatMap((when) =>
    listOf(config[`${when}-hook`] ?? config[`${when}_hook`]).map((hook, index) => ({
      suffix: `:${when}-hook-${index + 1}`,
      template: textOf(hook) ?? textOf(objectOf(hook).sql) ?? "",
    })),
  );
}

export function hasHooks(node: DbtNode): boolean {
  return node.type === "operation"
    ? rawCode(node) !== "" || !!node.json.compiled_code
    : hooksIn(node.config).length > 0;
}

/**
 * Each hook that has lineage is a job of its own. One that cannot be rendered is a gap of each model that has it, in
 * the same words and at the same place, so that an answer shows it once.
 */
export function hookObservations(node: DbtNode, project: DbtProject): Observation[] {
  return (node.hooks ?? []).flatMap(({ suffix, template, sql, failure }): Observation[] => {
    if (sql)
      return [{ ...jobFor(node, project, suffix), sql: declaredSql(sql, project, project.placeOf(node)) }];
    if (!failure) return [];
    // With no rendered SQL, nothing tells which of its strings are secrets.
    const excerpt = template.replace(STRINGS, "'…'").replace(/\s+/g, " ").trim().slice(0, MOST_QUOTED);
    const gap = {
      code: "dbt-hook",
      message: `It is not known what the hook ${excerpt} does: ${failure.replaceAll(project.sqlNameOf(node), "its table")}.`,
      fix: failure.endsWith("is not defined")
        ? "If it is a package's macro, run `dbt deps`, and scan again."
        : "If it reads or writes tables, declare them under `edges` in knockon.yml.",
      at: project.placeOf(project.firstWithHook(template) ?? node),
      ...(node.type !== "operation" && { dataset: project.datasetOf(node).name }),
    };
    return [{ type: "gap", gap }];
  });
}
