import { NO_BRANCHES } from "../../model/branches.js";
import type { Gap, Place, Read } from "../../model/lineage.js";
import type { JobObservation, OutputTraits, SqlText } from "../../model/observation.js";
import type { DialectName } from "../../model/platform.js";
import { fingerprintOf } from "../files/file.js";
import { isObject, listOf, objectOf, objectsOf, present, textOf, textsOf } from "../files/json.js";
import { filterEdge, opaqueEdge, statedLineage, tableOf } from "../stated.js";
import { bareCode, barePython } from "./bare-code.js";
import { hooksIn } from "./hooks.js";
import { compiledQuery, headerVariables, jobFor } from "./jobs.js";
import { type DbtNode, type DbtProject, rawCode } from "./project.js";
import { columnNamedBy } from "./relation.js";
import { batchedParents, rowSettings } from "./row-settings.js";

/** Settings that name columns of the table being built. Packages set them all, and each adapter heeds its own. */
const TABLE_SETTINGS: Readonly<Partial<Record<DialectName, readonly string[]>>> = {
  bigquery: ["partition_by", "cluster_by"],
  snowflake: ["cluster_by"],
  redshift: ["sort", "dist"],
  postgres: ["indexes"],
  spark: ["partition_by", "clustered_by"],
  databricks: ["partition_by", "clustered_by", "liquid_clustered_by", "zorder"],
  athena: ["partitioned_by", "bucketed_by"],
  clickhouse: ["order_by", "partition_by", "primary_key"],
};
const NOT_COLUMNS = /^(dist:(all|even|auto)|sort:auto)$/i;
/** A hook that is nothing but an index on plain columns of the model. It changes no data, but it needs those columns. */
const INDEX_ON_ITSELF =
  /^\s*create\s[\w\s"]*?\bindex\b[^;%]*?\son\s+\{\{\s*this\s*\}\}[\w\s]*\(([^(){};]+)\)[\s;]*$/i;

function traitsOf({ type, config, json }: DbtNode): OutputTraits | undefined {
  if (config.materialized === "ephemeral") return { ephemeral: true };
  const isContracted = objectOf(config.contract ?? json.contract).enforced === true;
  const isIncremental = config.materialized === "incremental" && config.full_refresh !== true;
  // `ignore`, the default, inserts the old table's columns by name. `append_new_columns`,
  // `sync_all_columns` and snapshots insert the query's, and so survive the loss of one.
  const onChange = isIncremental ? (config.on_schema_change ?? "ignore") : undefined;
  const traits = present({
    fixedColumns: isContracted || onChange === "ignore" || onChange === "fail" || undefined,
    fixedTypes: isContracted || onChange === "fail" || undefined,
    accumulates: isIncremental || type === "snapshot" || undefined,
  });
  return Object.keys(traits).length > 0 ? traits : undefined;
}

function columnSettings({ config }: DbtNode, dialect: DialectName): readonly string[] {
  if (config.materialized === "view" || config.materialized === "ephemeral") return [];
  const physical = TABLE_SETTINGS[dialect] ?? [];
  if (config.materialized !== "incremental") return physical;
  const strategy = config.incremental_strategy;
  const matchesRows = strategy !== "append" && strategy !== "insert_overwrite";
  const merging = matchesRows ? ["unique_key", "merge_update_columns"] : [];
  return [...physical, ...merging, ...(strategy === "microbatch" ? ["event_time"] : [])];
}

/** Where the model's own file mentions a setting, else its start. */
function placeOfSetting(key: string, node: DbtNode, project: DbtProject): Place {
  const file = project.fileOf(node);
  const lines = (project.textOf(file) ?? rawCode(node)).split("\n");
  const index = lines.findIndex((line) => line.includes(key));
  if (index < 0) return project.placeOf(node);
  return { file: project.shown(file), line: index + 1, column: (lines[index]?.indexOf(key) ?? 0) + 1 };
}

/** The statement that dbt wraps around the query names these columns of the model. */
function configuredReads(node: DbtNode, project: DbtProject): Read[] {
  const { dialect } = project.setting;
  const table = tableOf(project.datasetOf(node));
  const readsFor = (setting: string, names: readonly string[]): Read[] =>
    names
      .flatMap((name) => columnNamedBy(name, dialect) ?? [])
      .map((column) => ({
        ...table,
        column,
        at: placeOfSetting(setting, node, project),
        certainty: "exact",
      }));
  const isMerged =
    node.config.materialized === "incremental" && node.config.incremental_strategy !== "append";
  const predicates = isMerged ? textsOf(node.config.incremental_predicates ?? node.config.predicates) : [];
  const inPredicates = [
    ...predicates.join(" ").matchAll(/\bDBT_INTERNAL_(?:DEST|SOURCE)\.("[^"]+"|`[^`]+`|\w+)/gi),
  ].flatMap(([, name = ""]) => readsFor("predicates", [name]));
  const inLists = columnSettings(node, dialect).flatMap((key) => {
    const values = listOf(node.config[key]).flatMap((value) =>
      textsOf(isObject(value) ? (value.field ?? value.columns) : value),
    );
    const names = values.flatMap((value) => (value.includes("(") ? [] : value.split(",")));
    const columns = names.filter((name) => !NOT_COLUMNS.test(`${key}:${name}`));
    return readsFor(key, columns);
  });
  const inIndexes = hooksIn(node.config).flatMap(({ suffix, template }) => {
    const list = suffix.includes("post") ? INDEX_ON_ITSELF.exec(template)?.[1] : undefined;
    return readsFor("hook", list?.split(",") ?? []);
  });
  return [...inLists, ...inPredicates, ...inIndexes];
}

/** dbt filters each parent of a microbatch model on the parent's own `event_time`. */
function batchReads(node: DbtNode, project: DbtProject): Read[] {
  return batchedParents(node, project).flatMap((parent): Read[] => {
    const column = columnNamedBy(String(parent.config.event_time), project.setting.dialect);
    const at = placeOfSetting("microbatch", node, project);
    return column ? [{ ...tableOf(project.datasetOf(parent)), column, at, certainty: "exact" }] : [];
  });
}

/** What a snapshot calls one of the columns that dbt adds, such as `dbt_valid_to`. */
export function nameMetaColumn({ config }: DbtNode, column: string): string {
  return textOf(objectOf(config.snapshot_meta_column_names)[column]) ?? column;
}

/** Adds what dbt adds to a snapshot's query: its own columns, and the comparison that finds changed rows. */
function asSnapshot(sql: SqlText, node: DbtNode, project: DbtProject): SqlText {
  const { config } = node;
  const named = (column: string): string => nameMetaColumn(node, column);
  const key = textsOf(config.unique_key);
  const updatedAt = textOf(config.updated_at) ?? "current_timestamp";
  const checked =
    config.strategy === "check" && config.check_cols !== "all" ? textsOf(config.check_cols) : [];
  const compared = [...key, ...checked, ...textsOf(config.updated_at)].map(
    (column) => `(${column}) is not null`,
  );
  const added = [
    `md5(concat(${[...key, updatedAt].join(", ")})) as ${named("dbt_scd_id")}`,
    `${updatedAt} as ${named("dbt_updated_at")}`,
    `${updatedAt} as ${named("dbt_valid_from")}`,
    `nullif(${updatedAt}, ${updatedAt}) as ${named("dbt_valid_to")}`,
    ...(config.hard_deletes === "new_record" ? [`'False' as ${named("dbt_is_deleted")}`] : []),
  ];
  const filter = compared.length > 0 ? ` where ${compared.join(" or ")}` : "";
  const outer = `) select *, ${added.join(", ")} from snapshot_query${filter}`.replaceAll("\n", " ");
  // The query keeps its line numbers, and the added line stands for the config.
  const text = `with snapshot_query as (${sql.text.replace(/;(\s*)$/, "$1")}\n${outer}`;
  const { line } = placeOfSetting("unique_key", node, project);
  return {
    ...sql,
    text,
    writtenAs: sql.writtenAs && { ...sql.writtenAs, lines: [...sql.writtenAs.lines, line] },
  };
}

/** Declares the header's variables before the query, on a line that stands for the setting. */
function withVariables(sql: SqlText, node: DbtNode, project: DbtProject): SqlText {
  const names = project.setting.dialect === "bigquery" ? headerVariables(node) : [];
  if (names.length === 0) return sql;
  const { line } = placeOfSetting("sql_header", node, project);
  return {
    ...sql,
    text: `declare ${names.join(", ")} string;\n${sql.text}`,
    writtenAs: sql.writtenAs && { ...sql.writtenAs, lines: [line, ...sql.writtenAs.lines] },
  };
}

function missingSql(node: DbtNode, dataset: string, at: Place): Gap {
  const unknown = "so only its tables are known, and not its columns";
  if (node.json.language !== "python") {
    const fix = "Run `dbt compile` or `dbt docs generate` on the whole project, and scan again.";
    return {
      code: "no-compiled-sql",
      message: `${node.id} has no compiled SQL, ${unknown}.`,
      fix,
      at,
      dataset,
    };
  }
  const fix = "Read its code to judge the effect.";
  return { code: "python-model", message: `${node.id} is written in Python, ${unknown}.`, fix, at, dataset };
}

/** Compiled before its table existed, an incremental model lacks the filter that its later runs have. */
function hiddenBranch(node: DbtNode, sql: SqlText, project: DbtProject): Gap[] {
  const relation = textOf(node.json.relation_name);
  const readsItself = /is_incremental\(\)[\s\S]*\{\{-?\s*this\s*-?\}\}/.test(rawCode(node));
  if (node.config.materialized !== "incremental" || !readsItself || !relation || sql.text.includes(relation))
    return [];
  return [
    {
      code: "incremental-branch",
      message: `${node.id} was compiled for a full build, so what its is_incremental() branch reads is unknown.`,
      fix: "Compile against a target where its table exists, and scan again.",
      at: placeOfSetting("is_incremental", node, project),
      dataset: project.datasetOf(node).name,
    },
  ];
}

/** For code that is no query. A function's signature is part of it, and so is the `meta` that Python code asks for. */
function digestOfUnread(node: DbtNode): string {
  const { language, arguments: parameters, returns } = node.json;
  const code = (language === "python" ? barePython : bareCode)(rawCode(node));
  const signature = [...objectsOf(parameters), objectOf(returns)].map((each) => [
    each.name,
    each.data_type,
    each.default_value,
  ]);
  const isMetaRead = /\bconfig\.(meta_get|get\(\s*["']meta)/.test(code);
  return fingerprintOf(code, signature, isMetaRead && node.config.meta);
}

/** For a model, a snapshot, an analysis or a function. */
export function modelJob(node: DbtNode, project: DbtProject): JobObservation {
  const output = project.datasetOf(node);
  const parents = project.parentsOf(node).map((parent) => project.datasetOf(parent));
  const batched = batchReads(node, project);
  const reads = [...configuredReads(node, project), ...batched];
  const sql = node.type === "function" ? undefined : compiledQuery(node, project);
  const codeDigest = node.rendering?.codeDigest ?? (sql ? undefined : digestOfUnread(node));
  const branches = node.rendering && (node.rendering.branches ?? NO_BRANCHES);
  const job = {
    ...jobFor(node, project),
    ...present({ traits: traitsOf(node), codeDigest, branches, settings: rowSettings(node, project) }),
  };
  const at = project.placeOf(node);
  // The code that was not read may use any column of any parent.
  const edges = codeDigest ? parents.map((parent) => opaqueEdge(tableOf(parent), tableOf(output), at)) : [];
  edges.push(...batched.map((read) => filterEdge(read, output)));
  if (!sql) {
    const missing = node.type === "function" ? [] : [missingSql(node, output.name, at)];
    const gaps = node.rendering?.gaps.length ? node.rendering.gaps : missing;
    return { ...job, stated: [statedLineage(output, edges, reads, gaps)] };
  }
  const gaps = node.rendering?.gaps ?? [...hiddenBranch(node, sql, project), ...(node.doubts ?? [])];
  edges.push(...(node.rendering?.unrun?.edges ?? []));
  reads.push(...(node.rendering?.unrun?.reads ?? []));
  const stated =
    edges.length + reads.length + gaps.length > 0 ? [statedLineage(output, edges, reads, gaps)] : [];
  return {
    ...job,
    sql: withVariables(node.type === "snapshot" ? asSnapshot(sql, node, project) : sql, node, project),
    ...present({ dependsOn: parents, stated }),
  };
}
