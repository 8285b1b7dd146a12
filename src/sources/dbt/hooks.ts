import type { Observation } from "../../model/observation.js";
import { listOf, objectOf, textOf } from "../files/json.js";
import { declaredSql, jobFor } from "./jobs.js";
import { type DbtNode, type DbtProject, rawCode } from "./project.js";

/** Upkeep that names no column, whatever Jinja fills in. */
const UPKEEP =
  /^\s*(?:grant|revoke|vacuum|analy[sz]e|commit|begin|alter\s+(?:session|warehouse)|use\s+(?:role|warehouse))\b[^;]*;?\s*$/i;
const REFERENCE = /\{\{-?\s*(?:this|(ref|source)\(([^()]*)\))\s*-?\}\}/g;

/** Fills in `this`, `ref` and `source`. Any other Jinja needs dbt. */
function render(template: string, node: DbtNode, project: DbtProject): string {
  return template
    .replace(/\{#[\s\S]*?#\}/g, "")
    .replace(REFERENCE, (whole, call?: string, given?: string) => {
      if (!call) return node.type === "operation" ? whole : project.sqlNameOf(node);
      const names = [...(given ?? "").matchAll(/["']([^"']+)["']/g)].map((match) => match[1]);
      const meant = [...project.parentsOf(node), node].find(({ name, json }) => {
        const isInSource = call === "source" ? json.source_name === names[0] : json.source_name === undefined;
        return name === names.at(-1) && isInSource;
      });
      return meant ? project.sqlNameOf(meant) : whole;
    });
}

function hookObservation(
  template: string,
  suffix: string,
  node: DbtNode,
  project: DbtProject,
): Observation[] {
  if (!template.trim() || UPKEEP.test(template)) return [];
  const at = project.placeOf(node);
  const text = render(template, node, project);
  if (!/\{[{%]/.test(text))
    return [{ ...jobFor(node, project, suffix), sql: declaredSql(text, project, at) }];
  const excerpt = template.replace(/\s+/g, " ").trim().slice(0, 80);
  const gap = {
    code: "dbt-hook",
    message: `A hook of ${node.id} is Jinja that dbt has not compiled: ${excerpt}`,
    fix: "If it reads or writes tables, declare them under `edges` in knockon.yml.",
    at,
    ...(node.type !== "operation" && { dataset: project.datasetOf(node).name }),
  };
  return [{ type: "gap", gap }];
}

/** Each pre-hook and post-hook is a job of its own. The manifest holds them uncompiled. */
export function hookObservations(node: DbtNode, project: DbtProject): Observation[] {
  if (node.config.materialized === "ephemeral") return [];
  return ["pre", "post"].flatMap((when) =>
    listOf(node.config[`${when}-hook`] ?? node.config[`${when}_hook`]).flatMap((hook, index) => {
      const template = textOf(hook) ?? textOf(objectOf(hook).sql) ?? "";
      return hookObservation(template, `:${when}-hook-${index + 1}`, node, project);
    }),
  );
}

/** An on-run-start or on-run-end hook. Many compile to nothing. */
export function operationObservations(node: DbtNode, project: DbtProject): Observation[] {
  const compiled = node.json.compiled_code ?? node.json.compiled_sql;
  return hookObservation(typeof compiled === "string" ? compiled : rawCode(node), "", node, project);
}
