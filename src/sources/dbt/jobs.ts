import type { Place } from "../../model/lineage.js";
import type { JobObservation, SqlText } from "../../model/observation.js";
import { objectsOf, present, textOf } from "../files/json.js";
import { matchLines } from "./lines.js";
import { compiledSql, type DbtNode, type DbtProject, rawCode } from "./project.js";

const INLINED_PREFIX = "__dbt__cte__";

/** What all of a project's jobs have in common. */
export function jobFor(node: DbtNode, project: DbtProject, suffix = ""): JobObservation {
  const { environment } = project.setting;
  const job = project.jobOf(node, suffix);
  return { type: "job", job, origin: "code", ...present({ environment }), at: project.placeOf(node) };
}

/** SQL that nobody wrote as such: every line of it points at the declaration that it stands for. */
export function declaredSql(text: string, project: DbtProject, at: Place): SqlText {
  const file = at.file ?? "";
  const lines = text.split("\n").map(() => at.line);
  return { ...project.sqlOf(text, file), writtenAs: { file, lines, column: at.column } };
}

/** The ephemeral models that dbt pasted into this SQL, each under its CTE's name. */
function inlinedIn(text: string, node: DbtNode, project: DbtProject): Record<string, string> | undefined {
  if (!text.includes(INLINED_PREFIX)) return undefined;
  const isEphemeral = (parent: DbtNode): boolean => parent.config.materialized === "ephemeral";
  const ancestors = new Set(project.parentsOf(node).filter(isEphemeral));
  for (const ancestor of ancestors) {
    for (const parent of project.parentsOf(ancestor).filter(isEphemeral)) ancestors.add(parent);
  }
  const cteNames = new Set(text.match(/__dbt__cte__[\p{L}\p{N}_]+/gu));
  // One that was not compiled by itself is better traced through its pasted copy.
  const entries = [...ancestors].filter(compiledSql).flatMap((model) => {
    const names = [model.json.alias, model.name].map((name) => INLINED_PREFIX + name);
    const name = names.find((candidate) => cteNames.has(candidate));
    return name ? [[name, project.datasetOf(model).name]] : [];
  });
  return Object.fromEntries(entries);
}

/** Blanks the pasted CTEs, whose lines belong to other files. */
function ownLines(text: string, node: DbtNode): string[] {
  let own = text;
  for (const { sql } of objectsOf(node.json.extra_ctes)) {
    const pasted = textOf(sql);
    if (pasted) own = own.replace(pasted, pasted.replace(/[^\n]+/g, ""));
  }
  return own.split("\n");
}

/** The node's compiled SQL, as the query that fills its dataset. `declaredAt` is for SQL that a macro wrote. */
export function compiledQuery(node: DbtNode, project: DbtProject, declaredAt?: Place): SqlText | undefined {
  const text = compiledSql(node);
  if (text === undefined) return undefined;
  const source = project.fileOf(node);
  const usual = `target/compiled/${textOf(node.json.package_name) ?? project.name}/${node.json.original_file_path ?? node.id}`;
  const file = project.shown((textOf(node.json.compiled_path) ?? usual).replaceAll("\\", "/"));
  const context = present({ target: project.datasetOf(node), inlined: inlinedIn(text, node, project) });
  if (declaredAt) return { ...declaredSql(text, project, declaredAt), ...context };

  if (node.json.test_metadata) return { ...project.sqlOf(text, file), ...context };

  // The manifest's copy has lost the file's leading blank lines, and a snapshot's its surroundings.
  const written = (source.endsWith(".sql") ? project.textOf(source) : undefined) ?? rawCode(node);
  const lines = matchLines(ownLines(text, node), written.split("\n"));
  return { ...project.sqlOf(text, file), writtenAs: { file: project.shown(source), lines }, ...context };
}
