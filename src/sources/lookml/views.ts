import type { QualifiedName } from "../../model/dataset.js";
import type { EdgeSubtype } from "../../model/lineage.js";
import { Asset, FIELDWISE, LIVE } from "../bi/asset.js";
import { distinct, type Input, rowsOf, usedAs } from "../bi/flow.js";
import { present } from "../files/json.js";
import { ExploreQuery, joinInputs } from "./explores.js";
import { UNKNOWN_TEXT } from "./liquid.js";
import type { Model, Scope } from "./model.js";
import { child, childrenOf, type Entry, itemsOf, logicOf } from "./parse.js";
import { filteredFields } from "./project.js";
import { REFERENCE } from "./sql.js";

const AGGREGATES =
  /^(?:count|sum|average|avg|min|max|median|percentile|list|running_total|percent_of|period_over)/;
const PLAIN_TYPES = /^(?:string|number|yesno|zipcode|)$/;

export function viewAsset(model: Model, view: Entry): Asset {
  const name = view.value;
  const description = child(view, "description")?.value;
  const asset = new Asset(model.dataset("view", name), {
    kind: "view",
    at: view.at,
    traits: FIELDWISE,
    description,
  });
  const scope = { alias: name, view: name, asset };
  const tables = model.tablesOf(name);
  const table = child(view, "sql_table_name");
  asset.rowsFrom(tables.map(rowsOf), table?.at);

  const unnested = tables.length === 0 ? model.unnestedFrom(name) : undefined;
  let array: Input[] | undefined;
  if (unnested) {
    array = joinInputs(model, unnested.explore, unnested.sql, asset);
    asset.rowsFrom([...usedAs("JOIN", array), ...array.map((input) => rowsOf(input.table))], unnested.sql.at);
  } else if (tables.length === 0) {
    const fix =
      "Give `sql_table_name` a name that is known before the query runs, and scan the project's manifest.lkml.";
    asset.unresolved([], `The table of the view ${name} is unknown.`, fix, table?.at);
  }
  for (const parent of itemsOf(view, "extends").filter((parent) => !model.views.has(parent))) {
    const message = `The view ${name} extends ${parent}, which is not in the project.`;
    asset.unresolved(tables, message, "Put the imported project's files in this project's folder.");
  }
  for (const rival of model.rivalsOf(view)) {
    const theirs = child(rival, "derived_table")
      ? []
      : model.tablesIn(child(rival, "sql_table_name")?.value ?? name, name);
    const message = `The view ${name} is defined more than once, and the last definition hides this one.`;
    asset.unresolved(
      theirs,
      message,
      "Rename one, or list its file under `exclude` in knockon.yml.",
      rival.at,
    );
  }
  for (const [column, field] of model.fieldsOf(name)) {
    const about = present({ description: child(field, "description")?.value, tags: itemsOf(field, "tags") });
    const sql = child(field, "sql");
    asset.logic(column, logicOf(field));
    asset.define(
      {
        name: column,
        ...about,
        ...(field.key === "measure" && { measure: child(field, "type")?.value ?? "" }),
      },
      inputsOfField(model, field, scope, array),
      (sql ?? field).at,
      sql?.value,
    );
  }
  return asset;
}

function inputsOfField(
  model: Model,
  field: Entry,
  scope: Scope,
  array: readonly Input[] | undefined,
): Input[] {
  const type = child(field, "type")?.value ?? "";
  const isMeasure = field.key === "measure";
  const column = (name: string): Input[] =>
    array ? usedAs("TRANSFORMATION", array) : model.columnOf(scope.view, name);
  const read = (entries: readonly Entry[]): Input[] =>
    entries.flatMap((sql) => model.inputsOf(sql, scope, column));
  const named = (references: readonly string[]): Input[] =>
    references.flatMap((reference) => model.fieldInputs(reference, scope, field));

  const code = childrenOf(field, "sql", "sql_start", "sql_end", "sql_latitude", "sql_longitude");
  const cases = childrenOf(child(field, "case"), "when").flatMap((when) => childrenOf(when, "sql"));
  const others = childrenOf(
    field,
    "list_field",
    "start_location_field",
    "end_location_field",
    "based_on",
    "based_on_time",
  );
  const expressions = childrenOf(field, "expression").flatMap(({ value }) => [...value.matchAll(REFERENCE)]);
  const values = [
    ...read(code),
    ...named([...others.map(({ value }) => value), ...expressions.map(([, name = ""]) => name)]),
  ];
  const isDefined = code.length + cases.length + others.length + expressions.length > 0;
  if (!isDefined && field.key.startsWith("dimension")) values.push(...column(field.value));
  if (!isDefined && isMeasure && type !== "count") values.push(...column(field.value));
  if (array && code.some(({ value }) => /\$\{TABLE\}/.test(value))) values.push(...column(""));

  const isAggregate =
    isMeasure && (AGGREGATES.test(type) || values.some(({ role }) => role === "AGGREGATION"));
  let role: EdgeSubtype = PLAIN_TYPES.test(type) && field.key === "dimension" ? "IDENTITY" : "TRANSFORMATION";
  if (isAggregate) role = "AGGREGATION";
  return distinct([
    ...usedAs(role, values, isMeasure && type.startsWith("count")),
    ...usedAs("CONDITIONAL", [...read(cases), ...named(filteredFields(field))]),
    ...usedAs("GROUP_BY", read(childrenOf(field, "sql_distinct_key"))),
    ...usedAs("SORT", named(childrenOf(field, "order_by_field").map(({ value }) => value))),
    ...(isAggregate ? model.tablesOf(scope.view).map(rowsOf) : []),
  ]);
}

const PERSISTENCE = ["datagroup_trigger", "sql_trigger_value", "interval_trigger", "materialized_view"];

export function derivedTableAsset(model: Model, view: Entry): Asset | undefined {
  const table = child(view, "derived_table");
  const subquery = model.subqueryOf(view);
  const at = (table ?? subquery)?.at;
  if (!at) return undefined;
  // Looker goes on serving a persistent table whose rebuild fails.
  const isKept = childrenOf(table, ...PERSISTENCE).length > 0;
  const heading = isKept ? ({ kind: "table", at } as const) : ({ kind: "query", at, traits: LIVE } as const);
  const asset = new Asset(model.dataset("derived_table", view.value), heading);
  const source = child(table, "explore_source");
  const steps = [
    ...childrenOf(table, "sql", "sql_create"),
    ...childrenOf(child(table, "create_process"), "sql_step"),
  ];
  const [first = subquery] = steps;
  if (source) readExploreSource(model, source, asset);
  else if (first) {
    const text = steps.length > 0 ? steps.map(({ value }) => value).join(";\n") : first.value;
    readSql(model, view.value, { ...first, value: text }, asset);
  } else
    asset.unresolved(
      [],
      `The derived table of ${view.value} has no query.`,
      "Scan the view that it extends too.",
    );
  return asset;
}

function readSql(model: Model, view: string, sql: Entry, asset: Asset): void {
  const standIns: Record<string, QualifiedName> = {};
  for (const reading of model.readings(sql.value, view)) {
    // Liquid may choose between a subquery and a table.
    const text = (
      /\bselect\b/i.test(reading) || sql.key !== "sql_table_name" ? reading : `select * from ${reading}`
    )
      .replace(
        /create\s[\w\s]*?(?:table|view|model)\s+\$\{SQL_TABLE_NAME\}[\s\S]*?\bas\s+(?=\(|select|with)/i,
        "",
      )
      .replace(/\$\{\s*(?:(\w+)\.)?SQL_TABLE_NAME\s*\}/gi, (_, other: string = view) => {
        const standIn = `${other.toLowerCase()}__sql_table_name`;
        standIns[standIn] = model.tablesOf(other)[0] ?? model.dataset("view", other);
        if (!model.views.has(other)) {
          asset.unresolved(
            [],
            `The view ${other} is not in the project.`,
            "Scan the files that define it too.",
            sql.at,
          );
        }
        return standIn;
      })
      // The analyser knows what to make of a template in a table's name.
      .replace(new RegExp(`@\\{\\w+\\}|${UNKNOWN_TEXT}`, "g"), "{{ liquid }}");
    asset.query({ text, standIns, connection: model.connection, line: sql.at.line });
  }
}

function readExploreSource(model: Model, source: Entry, asset: Asset): void {
  const query = new ExploreQuery(model, source.value, asset, source);
  const columns = new Map<string, Input[]>();
  for (const column of childrenOf(source, "column")) {
    const inputs = query.field(child(column, "field")?.value ?? column.value, column);
    columns.set(column.value.toLowerCase(), inputs);
    asset.define({ name: column.value }, inputs, column.at);
    asset.rowsFrom(
      usedAs(
        "GROUP_BY",
        inputs.filter((input) => !query.isMeasure(input)),
      ),
      column.at,
    );
  }
  const scope = { alias: "", view: "", asset };
  for (const column of childrenOf(source, "derived_column")) {
    const sql = child(column, "sql");
    const inputs = sql ? model.inputsOf(sql, scope, (name) => columns.get(name.toLowerCase()) ?? []) : [];
    asset.define({ name: column.value }, inputs, column.at, sql?.value);
  }
  const custom = [...(child(source, "expression_custom_filter")?.value ?? "").matchAll(REFERENCE)].map(
    ([, name = ""]) => name,
  );
  const filters = [...filteredFields(source), ...filteredFields(source, "bind_filters"), ...custom];
  asset.rowsFrom(
    usedAs(
      "FILTER",
      filters.flatMap((field) => query.field(field, source)),
    ),
    source.at,
  );
  asset.rowsFrom(query.rows(), source.at);
  asset.logic(null, [logicOf(source), query.logic]);
}
