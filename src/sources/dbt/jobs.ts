import type { Place } from "../../model/lineage.js";
import type { JobObservation, SqlText } from "../../model/observation.js";
import { objectsOf, present, textOf, textsOf } from "../files/json.js";
import { bareCode } from "./bare-code.js";
import { matchLines, withoutUnclear } from "./lines.js";
import { compiledSql, type DbtNode, type DbtProject, rawCode } from "./project.js";

const INLINED_PREFIX = "__dbt__cte__";
const CTE_NAME = /__dbt__cte__[\p{L}\p{N}_]+/gu;
const CTE_DEFINITION = /__dbt__cte__[\p{L}\p{N}_]+(?=["`\]]?\s+(?:as|AS)\s*\()/gu;
const EMPTY_OBJECT_OR_TEXT = /\{\}|'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\//g;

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

/**
 * Finds the ephemeral models in compiled SQL. A pasted one is listed under its CTE's name. One that is only
 * named, as with --no-inject-ephemeral-ctes, is given its dataset's name in the text.
 */
function withEphemerals(
  compiled: string,
  node: DbtNode,
  project: DbtProject,
): Pick<SqlText, "text" | "inlined"> {
  if (!compiled.includes(INLINED_PREFIX)) return { text: compiled };
  const isEphemeral = (parent: DbtNode): boolean => parent.config.materialized === "ephemeral";
  const ancestors = new Set(project.parentsOf(node).filter(isEphemeral));
  const byCte = new Map<string, DbtNode>();
  for (const ancestor of ancestors) {
    for (const name of textsOf([ancestor.name, ancestor.json.alias]))
      byCte.set(INLINED_PREFIX + name, ancestor);
    for (const parent of project.parentsOf(ancestor).filter(isEphemeral)) ancestors.add(parent);
  }

  const pasted = new Set(compiled.match(CTE_DEFINITION));
  const text = compiled.replace(CTE_NAME, (name) => {
    const model = pasted.has(name) ? undefined : byCte.get(name);
    return model ? project.sqlNameOf(model) : name;
  });
  // One that was not compiled by itself is better traced through its pasted copy.
  const inlined = [...byCte].filter(([name, model]) => pasted.has(name) && compiledSql(model));
  return {
    text,
    inlined: Object.fromEntries(inlined.map(([name, model]) => [name, project.datasetOf(model).name])),
  };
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
  const compiled = compiledSql(node);
  if (compiled === undefined) return undefined;
  // In other SQL `{}` may be a placeholder. dbt leaves none, so it is an empty object, which `{ }` is sure to be.
  const text = compiled.includes("{}")
    ? compiled.replace(EMPTY_OBJECT_OR_TEXT, (found) => (found === "{}" ? "{ }" : found))
    : compiled;
  const source = project.fileOf(node);
  const usual = `target/compiled/${textOf(node.json.package_name) ?? project.name}/${node.json.original_file_path ?? node.id}`;
  const file = project.shown((textOf(node.json.compiled_path) ?? usual).replaceAll("\\", "/"));
  const context = { target: project.datasetOf(node), ...withEphemerals(text, node, project) };
  if (declaredAt) return { ...declaredSql(text, project, declaredAt), ...context };

  if (node.json.test_metadata) return { ...project.sqlOf(text, file), ...context };

  // The manifest's copy has lost the file's leading blank lines, and a snapshot's its surroundings.
  const written = (source.endsWith(".sql") ? project.textOf(source) : undefined) ?? rawCode(node);
  const parts = node.rendering?.parts ?? [text];
  const matched = parts.flatMap((part) => matchLines(ownLines(part, node), written.split("\n")));
  // SQL that we rendered is in no file, so a line of unclear origin is put after the last clear one.
  const lines = node.rendering ? withoutUnclear(matched, written) : matched;
  return {
    ...project.sqlOf(text, node.rendering ? project.shown(source) : file),
    writtenAs: { file: project.shown(source), lines },
    ...context,
  };
}

/** The variables that a BigQuery model's `sql_header` declares, which its query may name as it would a column. */
export function headerVariables({ config }: DbtNode): string[] {
  const header = bareCode(textOf(config.sql_header) ?? "");
  return [...header.matchAll(/\bdeclare\s+(\w+(?:\s*,\s*\w+)*)/gi)].flatMap(([, names = ""]) =>
    names.split(/\s*,\s*/),
  );
}
