import { ensure } from "../../../model/knowledge/collections.js";
import type { DialectName } from "../../../model/platform.js";
import type { Refusal } from "../../../model/project-review.js";
import { checkQuery, type KnownColumns } from "../../../sql/index.js";
import { objectOf } from "../../files/json.js";
import { bareCode } from "../bare-code.js";
import { compiledQuery, headerVariables } from "../jobs.js";
import { type DbtNode, isRelation, rawCode } from "../project.js";
import { partsOf } from "../relation.js";
import { seedSchema } from "../tables.js";
import type { Reviewed } from "./reviewed.js";

/** A custom materialization may do anything with a model's text, so it need not be a query. */
const OF_DBT = /^(view|table|incremental|ephemeral|materialized_view|dynamic_table|snapshot|test)$/;
/** The adapters that put a model's query in brackets, where a semicolon cannot stand. */
const WRAPS_QUERY: readonly DialectName[] = ["postgres", "redshift", "snowflake", "bigquery", "duckdb"];
/** Others take a text after FROM for a file, a stage or a table. */
const TAKES_NO_TEXT_AS_TABLE: readonly DialectName[] = ["postgres", "redshift", "bigquery", "trino"];
/** Our stand-ins for these macros write a star where the real ones list some of its columns. */
const WRITES_STAR = /\b(star|union_relations|deduplicate|unpivot)\s*\(/;
const JINJA = /\{[{%#][\s\S]*?[}%#]\}/g;
const DOUBTS = {
  function: "It runs only if the database has a function of that name.",
  table: "It runs only if the search path has a table of that name.",
};

/** Only SQL that was rendered in full is judged: what we could not render may be what makes it valid. */
function certainSql({ type, config, json, rendering }: DbtNode): string | undefined {
  const isWhole = rendering && rendering.gaps.length + (rendering.failures ?? []).length === 0;
  const isQuery = type !== "analysis" && !json.test_metadata && OF_DBT.test(String(config.materialized));
  return isWhole && isQuery ? rendering.sql : undefined;
}

/** As `from '{{ ref("orders") }}'` renders. In `is distinct from`, a text is a value. */
function isReadAsText(sql: string, table: string): boolean {
  const before = sql.split(`'${table}'`).slice(0, -1);
  return before.some((text) => /(?<!distinct\s+|--.*)\b(from|join)\s+$/i.test(text.slice(-200)));
}

function hasHookWork({ hooks = [] }: DbtNode): boolean {
  return hooks.some(({ sql, digest }) => sql ?? digest);
}

function mayHaveKey({ type, config, hooks = [] }: DbtNode): boolean {
  return type === "source" || hooks.length > 0 || objectOf(config.contract).enforced === true;
}

/** The models and singular tests whose SQL the database would refuse. The analyser reads past all of these faults. */
export function invalidSql({ project, environment }: Reviewed): Refusal[] {
  const { dialect, isDialectGuessed } = project.setting;
  if (isDialectGuessed) return [];
  const nodes = [...project.nodes.values()];
  const nameOf = (node: DbtNode): string => String(partsOf(project.sqlNameOf(node))?.map(({ text }) => text));
  const tables = new Map(nodes.filter(isRelation).map((node) => [nameOf(node), node]));
  const checked = new Map<DbtNode, ReturnType<typeof checkQuery> | undefined>();

  const hasLooseStar = (node: DbtNode): boolean =>
    environment.macros.textsReachedFrom(rawCode(node)).some((text) => WRITES_STAR.test(text));
  const check = (node: DbtNode): ReturnType<typeof checkQuery> | undefined => {
    if (checked.has(node)) return checked.get(node);
    // An incremental model reads itself.
    checked.set(node, undefined);
    const sql = certainSql(node);
    if (sql === undefined) return undefined;
    const first = checkQuery(sql, dialect, columnsOf);
    // Its own table has the columns that it makes, unless it also keeps those that it made before.
    const readsItself =
      node.config.on_schema_change !== "append_new_columns" &&
      !hasHookWork(node) &&
      sql.includes(project.sqlNameOf(node));
    const result = readsItself
      ? checkQuery(sql, dialect, (name) =>
          tables.get(String(name)) === node ? first.columns : columnsOf(name),
        )
      : first;
    return checked.set(node, result).get(node);
  };
  const seeded = new Map<DbtNode, KnownColumns>();
  const columnsOf = (name: readonly string[]): KnownColumns | undefined => {
    const node = tables.get(String(name));
    // A hook may alter a table, and an incremental model or a snapshot has the columns of its earlier builds.
    if (!node || hasLooseStar(node) || hasHookWork(node)) return undefined;
    if (node.type !== "seed")
      return /^(view|table|ephemeral)$/.test(String(node.config.materialized))
        ? check(node)?.columns
        : undefined;
    return ensure(seeded, node, () => {
      const names = seedSchema(node, project)?.columns.map((column) => column.name) ?? [];
      const plain = names.filter((each) => each === each.toLowerCase());
      return { names: plain, isWhole: names.length > 0 && plain.length === names.length };
    });
  };

  return nodes.flatMap((node): Refusal[] => {
    const sql = certainSql(node);
    if (sql === undefined) return [];
    const refuse = (reason: string, start: number, doubt?: string): Refusal => {
      const line = compiledQuery(node, project)?.writtenAs?.lines[sql.slice(0, start).split("\n").length - 1];
      const at = { ...project.placeOf(node), ...(line && { line }) };
      const subject = node.type === "test" ? `the test ${node.name}` : node.name;
      return { message: `${subject} ${reason}.`, at, isOfOneModel: true, ...(doubt && { doubt }) };
    };
    const code = bareCode(sql).trim();
    if (code === "")
      return /\{%|\{\{(?!-?\s*config\b)/.test(rawCode(node)) ? [] : [refuse("has no query", 0)];
    const isWrapped =
      WRAPS_QUERY.includes(dialect) && !(dialect === "bigquery" && node.config.materialized === "view");
    if (code.endsWith(";") && isWrapped)
      return [refuse("ends in a semicolon, and dbt puts it in brackets", sql.lastIndexOf(";"))];
    const quoted = TAKES_NO_TEXT_AS_TABLE.includes(dialect)
      ? project.parentsOf(node).find((parent) => isReadAsText(sql, project.sqlNameOf(parent)))
      : undefined;
    if (quoted)
      return [
        refuse(`has ${quoted.name} in quotes, as a text`, sql.indexOf(`'${project.sqlNameOf(quoted)}'`)),
      ];
    return (check(node)?.refusals ?? []).flatMap(({ reason, start, unless, word, restsOnStars }) => {
      // Our stand-ins for dbt's macros give SQL that has the right lineage, and need not run.
      if (word && !new RegExp(`\\b(${word})\\b`, "i").test(rawCode(node).replace(JINJA, ""))) return [];
      // A variable looks like a column that is not grouped.
      if (headerVariables(node).some((name) => sql.startsWith(name, start))) return [];
      if (restsOnStars && hasLooseStar(node)) return [];
      if (unless !== "primary key") return refuse(reason, start, unless && DOUBTS[unless]);
      // Grouping by a key is usual where there is one, and dbt's own tables have none unless they are given one.
      const parents = project.parentsOf(node);
      return parents.length === 0 || parents.some(mayHaveKey) ? [] : refuse(reason, start);
    });
  });
}
