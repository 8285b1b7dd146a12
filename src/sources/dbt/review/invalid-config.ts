import type { DialectName } from "../../../model/platform.js";
import type { Refusal } from "../../../model/project-review.js";
import { entriesOf, objectOf, objectsOf, textOf } from "../../files/json.js";
import type { DbtNode } from "../project.js";
import type { MissingPackage } from "./packages.js";
import { titleOf } from "./refusals.js";
import type { Reviewed } from "./reviewed.js";

// Settings of a model, a snapshot or a metric that dbt refuses.

const MATERIALIZATIONS =
  /^(view|table|incremental|ephemeral|materialized_view|dynamic_table|snapshot|seed|clone)$/;
/** For the adapters whose incremental strategies and materializations we know in full. */
const STRATEGIES: Partial<Record<DialectName, RegExp>> = {
  postgres: /^(default|append|delete\+insert|merge|microbatch)$/,
  redshift: /^(default|append|delete\+insert|merge|microbatch)$/,
  snowflake: /^(default|append|delete\+insert|merge|microbatch|insert_overwrite)$/,
  bigquery: /^(merge|insert_overwrite|microbatch)$/,
};

/** dbt-postgres stops at a longer name, which the database would cut short. */
const LONGEST_POSTGRES_NAME = 63;

/** What follows the node's name in a sentence, and the word at which to point. */
type Fault = Omit<Refusal, "at"> & { readonly word?: string };

/** A setting whose Jinja could not be rendered is `null`, and may have any value. */
const lacks = ({ config }: DbtNode, keys: readonly string[]): string[] =>
  keys.filter((key) => config[key] === undefined);

function findAccessFaults({ config, json }: DbtNode, groups: ReadonlySet<string>, doubt?: string): Fault[] {
  const [group, access] = ["group", "access"].map((key) => textOf(config[key]) ?? textOf(json[key]));
  const faults: Fault[] = [];
  if (group && !groups.has(group))
    faults.push({ message: `is in the group ${group}, which is not declared`, word: group, doubt });
  if (access && !/^(private|protected|public)$/.test(access))
    faults.push({
      message: `has the access ${access}, which is not private, protected or public`,
      word: access,
    });
  if (access === "public" && config.materialized === "ephemeral")
    faults.push({ message: "is ephemeral, and so cannot be public", word: access });
  return faults;
}

function findBuildFaults(node: DbtNode, { project, environment }: Reviewed, hasAllMacros: boolean): Fault[] {
  const { config, json, type } = node;
  const { dialect, isDialectGuessed } = project.setting;
  const [materialized, strategy] = [textOf(config.materialized), textOf(config.incremental_strategy)];
  const strategies = hasAllMacros && !isDialectGuessed ? STRATEGIES[dialect] : undefined;
  const defines = (part: string): boolean =>
    Object.keys(environment.macros.section).some((id) => id.includes(part));
  const faults: Fault[] = [];
  const needs = (what: string, keys: readonly string[]): void => {
    const lacking = lacks(node, keys);
    if (lacking.length > 0) faults.push({ message: `${what}, and so needs ${lacking.join(" and ")}` });
  };
  if (
    strategies &&
    materialized &&
    !MATERIALIZATIONS.test(materialized) &&
    !defines(`.materialization_${materialized}_`)
  )
    faults.push({
      message: `has the materialization ${materialized}, which was not found`,
      word: materialized,
      isOfOneModel: true,
    });
  const isTooLong = (textOf(json.alias) ?? node.name).length > LONGEST_POSTGRES_NAME;
  if (isTooLong && dialect === "postgres" && !isDialectGuessed && materialized !== "ephemeral")
    faults.push({
      message: `has a table name of more than ${LONGEST_POSTGRES_NAME} characters, which PostgreSQL does not allow`,
      isOfOneModel: true,
      doubt: json.is_name_guessed ? "The project's own naming may shorten it." : undefined,
    });
  if (type === "snapshot") {
    const own = { timestamp: ["updated_at"], check: ["check_cols"] }[String(config.strategy)] ?? [];
    needs("keeps history", ["unique_key", "strategy", ...own]);
  }
  const isContracted = type === "model" && objectOf(config.contract).enforced === true;
  const untyped = entriesOf(json.columns).find(([, column]) => column.data_type === undefined)?.[0];
  if (isContracted && untyped && materialized !== "ephemeral")
    faults.push({
      message: `has a contract, and its column ${untyped} has no data_type`,
      isOfOneModel: true,
    });
  if (materialized !== "incremental") return faults;

  if (strategy === "microbatch") needs("is built in batches", ["event_time", "begin", "batch_size"]);
  if (
    strategy &&
    strategies &&
    !strategies.test(strategy) &&
    !defines(`get_incremental_${strategy}_sql`) &&
    !defines(".materialization_incremental_")
  )
    faults.push({
      message: `has the strategy ${strategy}, which ${dialect} does not have`,
      word: strategy,
      isOfOneModel: true,
    });
  if (
    isContracted &&
    config.on_schema_change !== null &&
    !/^(append_new_columns|fail)$/.test(String(config.on_schema_change))
  )
    faults.push({ message: "has a contract, so its on_schema_change must be append_new_columns or fail" });
  return faults;
}

/** The measures and metrics that a metric is made of. */
function findMetricFaults({ json }: DbtNode, known: ReadonlySet<string>, doubt?: string): Fault[] {
  const { measure, numerator, denominator, metrics } = objectOf(json.type_params);
  const inputs = [
    ...objectsOf([measure]).map(({ name }) => ["measure", String(name)] as const),
    ...objectsOf([numerator, denominator, metrics].flat()).map(
      ({ name }) => ["metric", String(name)] as const,
    ),
  ];
  // In the form that dbt had before 1.6, and in the one of 1.12, a measure and a metric are not told apart.
  return inputs.flatMap(([kind, name]) =>
    known.has(name)
      ? []
      : { message: `depends on the ${kind} ${name}, which was not found`, word: name, doubt },
  );
}

export function invalidConfigs(reviewed: Reviewed, missing: readonly MissingPackage[]): Refusal[] {
  const { project, parsed, packages } = reviewed;
  const nodes = [...project.nodes.values()];
  const doubt = missing.some(({ mayHaveModels }) => mayHaveModels)
    ? "Only a package that is not installed could have it."
    : undefined;
  const namesOf = (type: string): string[] =>
    parsed.flatMap(({ json }) => (json.resource_type === type ? String(json.name) : []));
  const groups = new Set(namesOf("group"));
  const measures = nodes.flatMap(({ json }) => objectsOf(json.measures).map(({ name }) => String(name)));
  const inputs = new Set([...namesOf("metric"), ...measures]);
  const unsure = new Set(parsed.flatMap(({ id, isUnsure }) => (isUnsure ? id : [])));
  const allowsSpaces = objectOf(packages[0]?.settings.flags).require_resource_names_without_spaces === false;

  const readsJinjaFiles = objectOf(packages[0]?.settings.flags).allow_jinja_file_extensions === true;
  const hasTimeSpine = nodes.some(({ name, json }) => json.time_spine || name === "metricflow_time_spine");

  return nodes.flatMap((node) => {
    const isBuilt = /^(model|snapshot|seed)$/.test(node.type);
    if (node.config.enabled === null) return [];
    const faults: Fault[] = [
      ...(isBuilt ? findAccessFaults(node, groups, doubt) : []),
      ...(isBuilt && !unsure.has(node.id) ? findBuildFaults(node, reviewed, missing.length === 0) : []),
      ...(node.type === "metric" ? findMetricFaults(node, inputs, doubt) : []),
    ];
    if (isBuilt && node.name.includes(" ") && !allowsSpaces)
      faults.push({ message: "has a space in its name", doubt: "Only dbt 1.9 and earlier allow it." });
    const isJinjaFile = /\.(j2|jinja2?)$/i.test(String(node.json.original_file_path));
    if (isBuilt && isJinjaFile && !readsJinjaFiles && node.json.package_name === project.name)
      faults.push({
        message: "is in a file that dbt passes over",
        doubt: "Give it the ending .sql, or set the flag allow_jinja_file_extensions of dbt 1.12.",
      });
    if (node.type === "semantic_model" && !hasTimeSpine)
      faults.push({
        message: "needs a time spine, and no model is one",
        missing: "time spine",
        doubt: doubt ?? "Run `dbt parse` to be sure.",
      });
    return faults.map(({ message, word, ...rest }) => ({
      ...rest,
      message: `${titleOf(node)} ${message}.`,
      at: project.placeOfWord(node, word ?? node.name),
    }));
  });
}
