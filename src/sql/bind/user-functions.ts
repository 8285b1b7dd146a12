import { wordSet } from "../lexer/words.js";
import { calledName } from "../script/routine-index.js";
import type { ScriptState } from "../script/state.js";
import type { Call } from "../tree/expression.js";
import { unknownFunction } from "./problems.js";
import { isListedFunction } from "./veils.js";

// A function that someone wrote may read tables of its own. We do not list every built-in function of every
// dialect, so a call is a gap only where something shows that it is not built in.

/** Schemas and packages that come with an engine or a common extension, and whose functions read no user's table. */
const LIBRARIES =
  /^(safe|net|keys|aead|hll_count|kll_quantiles|d3a_count|ml|ai|obj|bq|bqutil|snowflake|system|sys|standard|builtin|pg_catalog|information_schema|extensions|auth|cron|htf|ora|(dbms|utl|sdo|apex|ctx|owa|json|sys)_.*|xmltype|anydata|mdsys|geometry|geography|hierarchyid)$/;
/** What teams call their functions. Few built-in ones start with `get`. */
const USERS_NAME =
  /^(u?fn|udf|fnc|f|calc|calculate|lookup)_|_(udf|fn)$|^get_(?!(bit|byte|path|ddl|lock|format|lineage|json_object|ignore_case|presigned_url|stage_location|absolute_path|relative_path|object_references|query_operator_stats|block_size|current_\w+)$)/;

/** With the functions that other files here list, these are PostgreSQL's own and those of its usual extensions. */
const POSTGRES_FAMILIES =
  /^(_?pg_|_st_|has_|regexp_|txid_|lo_|ts_|inet_|enum_|make_|justify_|current_|gen_|uuid|range_|bit_|brin_|gin_|pgp_|dblink|h3_|postgis_|time_bucket|unicode_|random|trim_|tsvector_|tsquery_)|(range|_tsquery|_description|_xml|_xmlschema|_timestamp|similarity|_distance)$|^(a?(sin|cos|tan|cot)[dh]?|atan2d?|(int|float)[248]|(lower|upper)_in[cf]|[sg]et_(bit|byte))$/;
const POSTGRES_FUNCTIONS = wordSet(
  "abbrev acldefault aclexplode area bit bool box bpchar broadcast casefold cbrt center cidr circle cume_dist currval " +
    "diagonal diameter erf erfc factorial family format_type gamma gcd height host hostmask interval is_normalized " +
    "isclosed isempty isfinite isopen lastval lcm lgamma line lseg macaddr masklen merge_action min_scale money name " +
    "netmask network nextval now npoints numeric numnode oid oidvectortypes overlaps parse_ident path pclose " +
    "percent_rank pi point polygon popen querytree radius regclass row_number row_security_active scale set_config " +
    "set_masklen setseed setval setweight slope timeofday timestamptz timetz unistr version width width_bucket " +
    "xpath xpath_exists any all some exists cube rollup " +
    "soundex difference metaphone dmetaphone akeys avals exist defined delete populate_record nlevel subpath subltree " +
    "index lca text2ltree ltree2text ll_to_earth earth_box encrypt decrypt armor dearmor locf interpolate " +
    "geometry geography geometrytype box2d box3d addgeometrycolumn updategeometrysrid create_hypertable " +
    "getdate sysdate",
);

/** Reports a call to a function whose body was not read, and which could read tables. */
export function reportUserFunction(call: Call, script: ScriptState): void {
  if (!script.semantics.functionsReadTables || script.frame.has(call.name)) return;
  const known = script.routines.find(call);
  // Of the other languages, only PostgreSQL's procedural ones can run a query.
  const language = known.find((routine) => routine.foreignLanguage?.startsWith("pl"))?.foreignLanguage;
  if (known.length > 0 ? !language : !isUsersFunction(call, script)) return;
  const problem = unknownFunction(calledName(call), language, likelyTables(call), call);
  // One statement may call it hundreds of times, for one cause.
  if (!script.needs.problems.some(({ message }) => message === problem.message)) script.report(problem);
}

/** Words in a function's name that say what it does, and not to what. */
const NOT_SUBJECTS = wordSet(
  "calc calculate lookup find fetch make build clean format parse normalize from with last first date time name value " +
    "text array json number string",
);

/**
 * It could read any table, but a blind spot on every answer would soon be ignored. So it shows for the tables of
 * its own schema, and for those that it is named after: `get_exchange_rate` and `rates`.
 */
function likelyTables({ name, qualifier }: Call): string[] {
  const schema = qualifier?.at(-1)?.key;
  const subjects = name.split("_").filter((word) => word.length > 3 && !NOT_SUBJECTS.has(word));
  return [
    ...(schema ? [`${schema}.*`] : []),
    ...subjects.map((word) => `*${word.replace(/(ies|y|s)$/, "")}*`),
  ];
}

export function isUsersFunction({ name, qualifier = [] }: Call, { semantics }: ScriptState): boolean {
  if (qualifier.some(({ key }) => LIBRARIES.test(key))) return false;
  const isQualified = qualifier.length > 0;
  switch (semantics.builtInFunctions) {
    case "listed":
      // An extension's functions may be in any schema, and a dump names the schema of each.
      if (isQualified && qualifier.at(-1)?.key !== semantics.defaultSchema) return !name.startsWith("st_");
      return !isListedFunction(name) && !POSTGRES_FUNCTIONS.has(name) && !POSTGRES_FAMILIES.test(name);
    case "chained":
      return USERS_NAME.test(name);
    case "unqualified":
      // `shape.STArea()` is a method of a column that we may not know.
      return isQualified && (qualifier.at(-1)?.key === semantics.defaultSchema || !name.startsWith("st"));
    case "unlisted":
      return isQualified || USERS_NAME.test(name);
  }
}
