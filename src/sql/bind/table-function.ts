import { columnOf, knownFieldsOf, storedColumnOf, unknownColumns } from "../flow/fields.js";
import { carried, computed, copyOf, type Flow, influence, Role, rowsAfter, Veil } from "../flow/flow.js";
import { Column, type Label, labelOf, NO_KEYS, Relation } from "../flow/relation.js";
import { calledName } from "../script/routine-index.js";
import { callTableFunction } from "../script/routines.js";
import type { Call, Identifier } from "../tree/expression.js";
import type { FunctionSource, TableSource } from "../tree/query.js";
import { bindAll, bindExpression } from "./expression.js";
import { addRelation } from "./from.js";
import { stacked } from "./functions.js";
import { bindNamedByArgument } from "./named-by-argument.js";
import { bindName } from "./names.js";
import { unknownTableFunction } from "./problems.js";
import type { Binding, Scope } from "./scope.js";
import { bindSqlArgument } from "./sql-arguments.js";

const COLUMNS = new Map<string, readonly string[]>();
for (const [names, columns] of [
  ["flatten", "seq key path index value this"],
  ["split_to_table strtok_split_to_table", "seq index value"],
  ["string_split", "value ordinal"],
  ["openjson", "key value type"],
  ["json_each_text jsonb_each jsonb_each_text each", "key value"],
  ["json_each json_tree", "key value type atom id parent fullkey path"],
  ["json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text", "value"],
  ["variant_explode variant_explode_outer", "pos key value"],
  ["numbers numbers_mt", "number"],
  ["generator", ""],
] as const) {
  for (const name of names.split(" ")) COLUMNS.set(name, columns ? columns.split(" ") : []);
}

/** PostgreSQL gives these two columns of `json_each`, and SQLite and DuckDB the rest as well. */
const ALWAYS_GIVEN = new Map([
  ["json_each", 2],
  ["string_split", 1],
]);

const POSITIONS = new Set(["seq", "index", "ordinal", "pos"]);

const UNNESTS = /^(unnest|(pos)?explode(_outer)?|inline(_outer)?|array_?join)$/;
const ONE_COLUMN =
  /^(generate_series|generate_subscripts|range|regexp_split_to_table|regexp_matches|string_to_table|jsonb?_object_keys|jsonb_path_query)$/;
const RESHAPES = /^(jsonb?_|xml|open(xml|json)$|(stack|nodes|values|skeys|svals|table)$)/;
/** Built-in table functions that read nothing but their arguments and the system's own state. */
const HARMLESS =
  /^((ml|ai|sys|information_schema|pg_catalog|dbms_\w+|apex_\w+)\.|.*\binformation_schema\.|pg_|duckdb_|pragma_|fn_|st_|ts_|xml|jsonb?_|open(xml|json)$|(stack|nodes|values|repeat|glob|generate\w*|zeros|sequence|aclexplode|vector_search|gap_fill|appends|changes|tumble|hop|skeys|svals|parse_url_tuple|rows from|table)$)/;

/** One whose columns we know, and which reads only its arguments. */
export function isBuiltInTableFunction({ name }: Call): boolean {
  return COLUMNS.has(name) || UNNESTS.test(name) || ONE_COLUMN.test(name);
}

export function bindTableFunction(source: FunctionSource, scope: Scope): Binding {
  const { call } = source;
  const { script } = scope;
  const named = call.qualifier ? undefined : bindNamedByArgument(call, scope);
  if (named) return addRelation(withDeclaredColumns(named, source, scope), source, [call.name], scope);

  const args = bindArguments(call, scope);
  const defined = callTableFunction(call, args, script);
  if (defined) return addRelation(defined, source, [call.name], scope);
  const queried = bindSqlArgument(call, scope);
  if (queried) args.push(queried);
  const isBuiltIn = isBuiltInTableFunction(call);
  if (
    !isBuiltIn &&
    !queried &&
    !HARMLESS.test(calledName(call)) &&
    call.name !== "nodes" &&
    !scope.script.frame.has(call.name)
  ) {
    if (script.routines.find(call).length === 0) script.report(unknownTableFunction(calledName(call), call));
  }

  const site = script.locate(call);
  const rows = rowsAfter(call.name, [computed(Role.join, "arguments", args).at(site)]);
  const elements = args.map((argument) => carried(Role.transform, call.name, [argument]).at(site));
  const whole = computed(Role.transform, call.name, args).at(site);
  if (!isBuiltIn && !RESHAPES.test(call.name)) whole.behind(Veil.unknown);
  const isUnnest = UNNESTS.test(call.name) && elements.length > 0;
  const columns = isUnnest
    ? unnestedColumns(source, elements, whole, scope)
    : functionColumns(source, elements, whole, scope);

  const name = source.alias?.name;
  const relation = new Relation(
    withPosition(columns, source, whole, scope),
    rows,
    NO_KEYS,
    script.newOrigin(),
  );
  const binding = scope.bind(relation, [name?.key ?? call.name], name !== undefined);
  if (isUnnest && elements.length === 1) binding.element = elements[0];
  else if (name && !source.alias?.columns && columns.length === 1) binding.element = whole;
  return binding;
}

function bindArguments(call: Call, scope: Scope): Flow[] {
  scope.takesTables = true;
  const args = bindAll(call.args, scope);
  scope.takesTables = false;
  // T-SQL's `column.nodes(...)`.
  const [first] = call.qualifier ?? [];
  if (call.name === "nodes" && call.qualifier && first)
    args.unshift(bindName(call.qualifier, first, scope).flow);
  return args;
}

function withDeclaredColumns(relation: Relation, source: FunctionSource, scope: Scope): Relation {
  const [open] = relation.open;
  if (!source.columns || !open) return relation;
  return relation.withColumns(source.columns.map(({ name }) => columnOf(open, scope.script.label(name))));
}

function namedColumn(label: Label, flow: Flow): Column {
  return new Column(label, computed(Role.copy, label.key, [flow]));
}

function positionColumn(label: Label, flow: Flow): Column {
  return new Column(label, computed(Role.copy, label.key, [flow]).behind(Veil.influence));
}

function builtInLabel(name: string, scope: Scope): Label {
  return labelOf(scope.script.foldColumn(name));
}

/** The names in the alias, without the one that WITH ORDINALITY takes. */
function aliasLabels(source: FunctionSource, scope: Scope): Label[] {
  const labels = (source.alias?.columns ?? []).map((name) => scope.script.label(name));
  return source.ordinality && labels.length > 1 ? labels.slice(0, -1) : labels;
}

function withPosition(columns: Column[], source: FunctionSource, whole: Flow, scope: Scope): Column[] {
  const names = source.alias?.columns ?? [];
  const name: Identifier | undefined = source.offset ?? (names.length > 1 ? names.at(-1) : undefined);
  if (!source.offset && !source.ordinality) return columns;
  const label = name ? scope.script.label(name) : builtInLabel("ordinality", scope);
  return [...columns, positionColumn(label, whole)];
}

function functionColumns(source: FunctionSource, args: readonly Flow[], whole: Flow, scope: Scope): Column[] {
  const { script } = scope;
  const { name } = source.call;
  const labels = aliasLabels(source, scope);
  if (source.columns) {
    return source.columns.map((column, position) =>
      namedColumn(labels[position] ?? script.label(column.name), whole),
    );
  }
  if (name === "stack" && labels.length > 0) {
    return labels.map((label, position) =>
      namedColumn(label, computed(Role.transform, name, stacked(args, position, labels.length))),
    );
  }
  const builtIn = COLUMNS.get(name)?.map((column) => builtInLabel(column, scope));
  if (labels.length > 0) {
    const rest = ALWAYS_GIVEN.has(name) ? [] : (builtIn?.slice(labels.length) ?? []);
    return [...labels, ...rest].map((label) => namedColumn(label, whole));
  }
  if (builtIn) {
    const isPostgres = script.semantics.namesItemsByFunction || name === "string_split";
    const given =
      isPostgres && source.call.args.length < 3 ? builtIn.slice(0, ALWAYS_GIVEN.get(name)) : builtIn;
    return given.map((label) => (POSITIONS.has(label.key) ? positionColumn : namedColumn)(label, whole));
  }
  if (name === "table")
    return [namedColumn(builtInLabel("column_value", scope), whole), unknownColumns(whole)];
  if (!ONE_COLUMN.test(name)) return [unknownColumns(whole)];
  // The one column is named after the alias, the function, `id` or `value`, depending on the engine.
  const alias = source.alias?.name;
  const label =
    alias && script.semantics.namesItemsByFunction ? script.label(alias) : builtInLabel(name, scope);
  if (script.semantics.namesItemsByFunction || script.semantics.rowValues) return [namedColumn(label, whole)];
  return [namedColumn(builtInLabel(name === "range" ? "id" : "value", scope), whole)];
}

function unnestedColumns(
  source: FunctionSource,
  elements: readonly Flow[],
  whole: Flow,
  scope: Scope,
): Column[] {
  const { script } = scope;
  const { call } = source;
  const labels = aliasLabels(source, scope);
  const [element = whole] = elements;
  const position = call.name.startsWith("pos")
    ? [positionColumn(labels.shift() ?? labelOf("pos"), whole)]
    : [];
  const spreads = script.semantics.unnestExposesFields || call.name.startsWith("inline");
  const fields =
    spreads && elements.length === 1 ? knownFieldsOf(element, (name) => script.foldColumn(name)) : undefined;

  if (labels.length > 0) {
    const byPosition = labels.length === elements.length ? elements : fields?.map((field) => field.flow);
    const columns = labels.map((label, index) => {
      const flow = byPosition?.length === labels.length ? byPosition[index] : undefined;
      return flow ? new Column(label, flow) : namedColumn(label, whole);
    });
    return [...position, ...columns];
  }
  if (fields) return fields;
  const alias = source.alias?.name;
  if (call.name.includes("explode")) {
    // An array gives `col`; a map gives `key` and `value`.
    const isMap = /^map\b/i.test(storedColumnOf(element)?.type ?? "");
    const columns = isMap ? ["key", "value"].map((name) => namedColumn(labelOf(name), whole)) : [];
    return [...position, ...(isMap ? columns : [new Column(labelOf("col"), element)])];
  }
  if (call.name.startsWith("inline") || (!alias && spreads)) return [unknownColumns(element)];
  const argument = call.args[0];
  const ownName = call.name === "unnest" || argument?.kind !== "column" ? undefined : argument.parts.at(-1);
  if (!alias && ownName) return [];
  return elements.map(
    (flow) => new Column(alias ? script.label(alias) : builtInLabel("unnest", scope), flow),
  );
}

/** `FROM t, t.items AS item`: an UNNEST without the word. */
export function bindArrayPath(table: TableSource, scope: Scope): Binding {
  const { script } = scope;
  const site = script.locate(table);
  const array = bindExpression(
    { kind: "column", parts: table.name, start: table.start, end: table.end },
    scope,
  );
  const element = carried(Role.transform, "unnest", [array]).at(site);
  const name = table.alias?.name ?? table.name.at(-1);
  const columns = name ? [new Column(script.label(name), element)] : [];
  if (table.offset) columns.push(positionColumn(script.label(table.offset), copyOf(element)));
  const rows = rowsAfter("unnest", [influence(Role.join, array).at(site)]);
  const binding = scope.bind(
    new Relation(columns, rows, NO_KEYS, script.newOrigin()),
    name ? [name.key] : [],
    true,
  );
  binding.element = element;
  return binding;
}
