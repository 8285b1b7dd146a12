/** How a built-in function treats its arguments. One that is not listed transforms them all. */
export interface FunctionTraits {
  readonly aggregates?: boolean;
  /** Its arguments cannot be read back from its result. */
  readonly masks?: boolean;
  /** Its result is one of its arguments, or a collection of them. */
  readonly keepsFields?: boolean;
  /** In a select list it gives many rows for one. */
  readonly multipliesRows?: boolean;
  /** A table's name as its argument means the whole row. */
  readonly takesRow?: boolean;
  /** WITHIN GROUP supplies its values, and not just their order. */
  readonly valuesWithinGroup?: boolean;
  /** It builds a struct or an object (from pairs, or from named arguments), takes a field, or reads a table or a variable. */
  readonly special?: "struct" | "json" | "rowAsJson" | "pack" | "field" | "dictionary" | "variable";
  /** The arguments that only choose among the others. */
  readonly chooser?: (position: number, count: number) => boolean;
  /** The choosers rank rows, as in `max_by`. */
  readonly choosesByOrder?: boolean;
  /** What its lambda does: gives the new elements, or picks among the old ones. */
  readonly lambda?: "maps" | "picks";
}

const TRAITS = new Map<string, FunctionTraits>();

function define(names: string, traits: FunctionTraits): void {
  for (const name of names.split(" ")) TRAITS.set(name, { ...TRAITS.get(name), ...traits });
}

const isFirst = (position: number): boolean => position === 0;
const isSecond = (position: number): boolean => position === 1;
const isLast = (position: number, count: number): boolean => position === count - 1;

define(
  "sum avg mean median product total stddev stddev_pop stddev_samp std stdev stdevp variance var_pop var_samp " +
    "var varp variance_pop variance_samp stddevpop stddevsamp varpop varsamp corr covar_pop covar_samp skewness " +
    "skew kurtosis entropy mad geomean geometric_mean fsum favg try_sum try_avg bool_and bool_or every some " +
    "logical_and logical_or bit_and bit_or bit_xor listagg group_concat wm_concat histogram numeric_histogram " +
    "map_union json_group_array json_group_object json_arrayagg json_objectagg xmlagg collect hll topk " +
    "hll_accumulate hll_combine st_union_aggr st_extent summap minmap maxmap groupbitmap reduce_agg",
  { aggregates: true },
);
define(
  "min max any_value arbitrary any anylast anyheavy first last array_agg arrayagg array_concat_agg " +
    "array_unique_agg list collect_list collect_set grouparray groupuniqarray set_agg",
  { aggregates: true, keepsFields: true },
);
define("max_by min_by arg_max arg_min argmax argmin", {
  aggregates: true,
  keepsFields: true,
  chooser: isSecond,
  choosesByOrder: true,
});
define("percentile_cont percentile_disc mode approx_percentile", {
  aggregates: true,
  valuesWithinGroup: true,
});
define(
  "count count_big countif count_if approx_count_distinct approx_distinct approximate_count_distinct " +
    "regr_count uniq uniqexact uniqcombined uniqhll12 hash_agg checksum_agg",
  { aggregates: true, masks: true },
);
define(
  "md5 md5_hex md5_binary md5_number sha sha1 sha2 sha224 sha256 sha384 sha512 sha1_hex sha2_hex sha2_binary " +
    "hash hashbytes hashtext hmac digest crypt crc32 farm_fingerprint xxhash64 murmur3 cityhash64 siphash64 " +
    "ora_hash standard_hash checksum binary_checksum fnv_hash func_sha1 hmac_sha256 mask",
  { masks: true },
);
define(
  "coalesce ifnull nvl isnull first_value last_value nth_value lag lead array list_value array_construct " +
    "array_concat array_cat list_concat array_reverse array_distinct array_first array_last",
  { keepsFields: true },
);
define("element_at try_element_at list_extract array_extract arrayelement", {
  keepsFields: true,
  chooser: isSecond,
});
define("if iff iif nvl2 choose elt", { keepsFields: true, chooser: isFirst });
define("decode", {
  chooser: (position, count) => count > 2 && (position === 0 || (position % 2 === 1 && position < count - 1)),
});
define("multiif", {
  keepsFields: true,
  chooser: (position, count) => position % 2 === 0 && position < count - 1,
});
define("unnest explode explode_outer posexplode posexplode_outer inline inline_outer arrayjoin", {
  multipliesRows: true,
  keepsFields: true,
});
define(
  "generate_series generate_subscripts regexp_split_to_table regexp_matches string_to_table stack " +
    "json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text json_each " +
    "jsonb_each json_each_text jsonb_each_text json_object_keys jsonb_object_keys jsonb_path_query " +
    "json_populate_recordset jsonb_populate_recordset skeys svals each",
  { multipliesRows: true },
);
define("to_json to_jsonb row_to_json to_json_string json_agg jsonb_agg array_agg any_value hstore", {
  takesRow: true,
});
define("to_json to_jsonb row_to_json", { special: "rowAsJson" });
define("json_agg jsonb_agg", { aggregates: true });
define("named_struct", { special: "struct" });
define("getvariable", { special: "variable" });
define("struct_pack", { special: "pack" });
define("struct_extract tupleelement", { special: "field" });
define("json_build_object jsonb_build_object json_object object_construct object_construct_keep_null", {
  special: "json",
});
define("transform list_transform array_transform list_apply array_apply arraymap", { lambda: "maps" });
define("filter list_filter array_filter arrayfilter array_sort arraysort arrayfirst", { lambda: "picks" });

const AGGREGATE_NAME = /_agg$|^(approx_|regr_|percentile|quantile|stats_|median)/;
/** ClickHouse puts these after any aggregate's name. */
const COMBINATOR = /(if|array|state|merge|ornull|ordefault|distinct|foreach)$/;

export function traitsOf(name: string): FunctionTraits | undefined {
  const listed = TRAITS.get(name);
  if (listed) return listed;
  if (AGGREGATE_NAME.test(name)) return { aggregates: true };
  if (name.startsWith("dictget")) return { special: "dictionary" };
  const combinator = COMBINATOR.exec(name)?.[0];
  const base = combinator ? traitsOf(name.slice(0, -combinator.length)) : undefined;
  if (!base?.aggregates) return undefined;
  return combinator === "if" ? { ...base, chooser: isLast, choosesByOrder: false } : base;
}

/** `stack(n, ...)` deals its values out row by row. These are `n` and the values of one column. */
export function stacked<T>(args: readonly T[], column: number, width: number): T[] {
  return args.filter((_, position) => position === 0 || (position - 1) % width === column);
}
