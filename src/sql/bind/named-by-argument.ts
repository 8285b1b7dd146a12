import { unknownColumns } from "../flow/fields.js";
import { anyOf, computed, Role, rowsFrom } from "../flow/flow.js";
import { Column, flowsOf, labelOf, Relation } from "../flow/relation.js";
import { runForResult } from "../script/statements.js";
import type { Call, Expression, Name } from "../tree/expression.js";
import { bindInfluence } from "./expression.js";
import { Scope } from "./scope.js";

const FILE_READERS =
  /^(read_(csv|json|ndjson|parquet|xlsx|avro|text|blob|files)(_auto|_objects)?|(parquet|delta|iceberg)_scan|cloud_files|s3|gcs|file|url|hdfs)$/;
/** These run SQL that is given as a string. */
const QUERY_RUNNERS =
  /^(crosstab\d?|dblink|openquery|openrowset|external_query|query|postgres_query|mysql_query)$/;
/** These give a table's rows. The number is where its name starts among the arguments. */
const TABLE_READERS = new Map([
  ["table_changes", 0],
  ["query_table", 0],
  ["stream", 0],
  ["remote", 1],
  ["remotesecure", 1],
  ["cluster", 1],
  ["clusterallreplicas", 1],
  ["sqlite_scan", 1],
  ["postgres_scan", 1],
  ["openrowset", 2],
]);
const SEARCHES = /^(containstable|freetexttable)$/;

/** The result of a table function whose arguments name a file, a table or a query, and are not values. */
export function bindNamedByArgument(call: Call, scope: Scope): Relation | undefined {
  const { name, args } = call;
  const isBulk = name === "openrowset" && (args[1]?.kind !== "literal" || args.length < 3);
  if (isBulk || FILE_READERS.test(name)) return readFiles(stringsIn(args[0]), call, scope);
  if (SEARCHES.test(name)) return search(call, scope);

  const last = args.at(-1);
  if (QUERY_RUNNERS.test(name) && !(name === "openrowset" && last?.kind === "column"))
    return runQuery(call, scope);
  const position = TABLE_READERS.get(name);
  if (position === undefined) return undefined;
  const table = nameIn(args.slice(position, position === 1 ? 3 : position + 1));
  return table && scope.script.tables.resolve(table).read(call);
}

function stringsIn(expression: Expression | undefined): string[] {
  if (expression?.kind === "literal") return expression.type === "string" ? [expression.text] : [];
  const isList = expression?.kind === "operation" && /^(array|tuple)$/.test(expression.operator);
  return isList ? expression.args.flatMap(stringsIn) : [];
}

/** A table's name, as one dotted argument or as a schema and a table. */
export function nameIn(args: readonly Expression[]): Name | undefined {
  const names = args.map((argument): Name => {
    if (argument.kind === "column") return argument.parts;
    const { start, end } = argument;
    const parts = argument.kind === "literal" && argument.type === "string" ? argument.text.split(".") : [];
    return parts.map((text) => ({ text, key: text.toLowerCase(), quoted: false, start, end }));
  });
  const [first = []] = names;
  if (first.length === 0) return undefined;
  return first.length > 1 ? first : names.flat();
}

function readFiles(locations: readonly string[], call: Call, scope: Scope): Relation | undefined {
  const files = locations.map((location) => scope.script.tables.file(location).read(call));
  if (files.length < 2) return files[0];
  const columns = [unknownColumns(anyOf(files.flatMap((file) => flowsOf(file.open))))];
  return new Relation(columns, rowsFrom(files.map((file) => file.rows)));
}

function runQuery(call: Call, scope: Scope): Relation | undefined {
  const isPivot = call.name.startsWith("crosstab");
  const queries = isPivot
    ? call.args
    : call.args.filter((each) => each.kind !== "literal" || each.type === "string").slice(-1);
  const results = queries.map((sql) =>
    runForResult({ kind: "execute", sql, using: [], start: call.start, end: call.end }, scope),
  );
  const [result] = results;
  if (!isPivot || !result) return result;

  // The first column names the row, and the last is spread over all the other columns.
  const [rowName, ...others] = result.columns;
  const rows = rowsFrom([
    ...results.map((each) => each.rows),
    computed(Role.groupBy, "crosstab", flowsOf(result.columns.slice(0, 1))),
  ]);
  const choosers = [...others.slice(0, -1), ...results.slice(1).flatMap((each) => each.columns)];
  const cell = computed(Role.transform, "crosstab", [
    ...flowsOf(others.length > 2 ? others : others.slice(-1)),
    computed(Role.conditional, "category", flowsOf(choosers)),
    rows,
  ]);
  return new Relation([...(rowName ? [rowName] : []), unknownColumns(cell)], rows);
}

/** T-SQL's full-text search gives the KEY and RANK of the rows whose named columns match. */
function search(call: Call, scope: Scope): Relation | undefined {
  const { script } = scope;
  const [table, searched] = call.args;
  if (table?.kind !== "column" || !searched) return undefined;
  const inner = new Scope(script, scope);
  const { rows } = inner.bind(script.tables.resolve(table.parts).read(table), [], false);
  const matching = rowsFrom([
    rows,
    ...call.args.slice(1).map((argument) => bindInfluence(Role.filter, argument, inner)),
  ]);
  const columns = ["key", "rank"].map(
    (name) => new Column(labelOf(name), computed(Role.transform, name, [matching])),
  );
  return new Relation(columns, matching);
}
