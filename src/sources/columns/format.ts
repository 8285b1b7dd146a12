import { type DialectName, findDialect } from "../../model/platform.js";
import { fingerprintOf, type SourceFile } from "../files/file.js";
import { findTable, type TableLayout } from "../files/table/layout.js";
import { type Findings, type Format, mergeFindings, type ScanContext } from "../format.js";
import { commonest } from "../sql/dialect.js";

/** These are in the views of keys, indexes and grants, which list only some of a table's columns. */
const OTHER_VIEWS = ["constraint_name", "index_name", "grantee", "view_name", "tag_name", "field_path"];

/** Headers and types that only one warehouse has. The first that matches wins. */
const SIGNS: readonly (readonly [DialectName, RegExp])[] = [
  ["bigquery", /is_partitioning_column|clustering_ordinal_position|\b(?:INT64|FLOAT64)\b/i],
  ["databricks", /full_data_type|partition_index/i],
  ["snowflake", /table_catalog_id|identity_ordered|schema_evolution_record|\bTIMESTAMP_(?:NTZ|LTZ|TZ)\b/i],
  ["mysql", /\bcolumn_key\b/i],
  ["oracle", /\bVARCHAR2\b/],
  ["tsql", /\b(?:nvarchar|datetime2|uniqueidentifier)\b/],
];
const WEAK_SIGNS: typeof SIGNS = [
  ["snowflake", /\bNUMBER\b/],
  ["postgres", /\budt_name\b|character varying|time zone|\b(?:integer|numeric|text)\b/],
];

function layoutOf(file: SourceFile): TableLayout | undefined {
  return findTable(
    file,
    (columns) =>
      columns.has("table_name") &&
      columns.has("column_name") &&
      ["table_schema", "data_type", "ordinal_position"].some((name) => columns.has(name)) &&
      !OTHER_VIEWS.some((name) => columns.has(name)),
  );
}

function findingsOf(
  file: SourceFile,
  layout: TableLayout,
  { workspace, options, documents }: ScanContext,
): Findings {
  const [path, shown] = [workspace.documentPath(file.path), workspace.shownPath(file.path)];
  const configured = workspace.settingsOf(file.path);
  const stored = options.stored ?? [];
  const earlier = commonest(stored.filter((each) => each.path === path && each.format !== "columns:ansi"));
  const known = findDialect(options.dialect ?? "") ?? configured.dialect ?? earlier;
  const signOf = (signs: typeof SIGNS): DialectName | undefined =>
    signs.find(([, sign]) => sign.test(file.head()))?.[0];
  const dialect =
    known ?? signOf(SIGNS) ?? commonest([...documents, ...stored]) ?? signOf(WEAK_SIGNS) ?? "ansi";
  const settings = { ...configured, dialect };
  const read = async () => (await import("./read.js")).readColumnList(file, layout, shown, settings);
  const message = `${shown} is taken to list the columns of ${dialect} tables. To choose another, pass --dialect or set \`dialect\` in knockon.yml.`;
  return {
    documents: [
      { path, format: `columns:${dialect}`, fingerprint: fingerprintOf(file.hash(), shown, settings), read },
    ],
    notices: known ? [] : [{ code: "dialect-guessed", message }],
  };
}

export const columnsFormat: Format = {
  title: "information_schema.columns exports",
  recognises: (file) => layoutOf(file) !== undefined,
  collect: async (files, context) =>
    mergeFindings(
      files.flatMap((file) => {
        const layout = layoutOf(file);
        return layout ? [findingsOf(file, layout, context)] : [];
      }),
    ),
};
