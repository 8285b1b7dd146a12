import type { Column } from "../../model/dataset.js";
import { ensure, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Place } from "../../model/lineage.js";
import type { Observation } from "../../model/observation.js";
import { type DialectName, foldCase, PLATFORMS } from "../../model/platform.js";
import type { SourceSettings } from "../config/types.js";
import type { SourceFile } from "../files/file.js";
import type { TableLayout } from "../files/table/layout.js";
import { readRows } from "../files/table/rows.js";

const SYSTEM_SCHEMA = /^(?:information_schema|pg_catalog|pg_internal|performance_schema|sys)$/i;
const BAD_ROWS_TOLD = 20;

export async function readColumnList(
  file: SourceFile,
  layout: TableLayout,
  shown: string,
  {
    dialect,
    namespace = dialect,
    defaultDatabase,
    defaultSchema,
    environment,
  }: SourceSettings & { dialect: DialectName },
): Promise<Observation[]> {
  const { tableCase, columnCase, nameParts } = PLATFORMS[dialect];
  const tables = new Map<string, { at: Place; columns: { position: number; column: Column }[] }>();
  const bad: { at: Place; problem: string }[] = [];
  for await (const batch of readRows(file, layout)) {
    for (const row of batch) {
      const at = { file: shown, line: row.line, column: 1 };
      if ("problem" in row) {
        bad.push({ at, problem: row.problem });
        continue;
      }
      const first = (...names: string[]): string | undefined =>
        names.map((name) => row.text(name)).find(Boolean);
      // A column may well be called `none` or `null`.
      const [table, name] = ["table_name", "column_name"].map((key) => String(row.cell(key) ?? "").trim());
      const schema = first("table_schema", "schema_name", "owner") ?? defaultSchema;
      if (!table || !name) bad.push({ at, problem: "The row names no table or no column." });
      if (!table || !name || SYSTEM_SCHEMA.test(schema ?? "") || first("deleted")) continue;
      const database =
        nameParts === 3 && schema ? (first("table_catalog", "database_name") ?? defaultDatabase) : undefined;
      const full = foldCase([database, schema, table].filter(Boolean).join("."), tableCase, true);
      const column = withoutBlanks({
        name: foldCase(name, columnCase, true),
        type: first("full_data_type", "column_type", "data_type"),
        description: first("comment", "column_comment", "description", "remarks"),
      });
      const position = Number.parseFloat(first("ordinal_position") ?? "") || 0;
      ensure(tables, full, () => ({ at, columns: [] })).columns.push({ position, column });
    }
  }

  const datasets = [...tables].map(([name, { at, columns: found }]): Observation => {
    const columns = uniqueBy(
      found.sort((a, b) => a.position - b.position).map(({ column }) => column),
      (column) => column.name,
    );
    // A bad row may be any table's, and a table that seemed whole without it would hide the column's readers.
    const schema = bad.length > 0 ? { columns, partial: true } : { columns };
    return withoutBlanks({ type: "dataset", dataset: { namespace, name }, schema, environment, at });
  });
  const gaps = bad.slice(0, BAD_ROWS_TOLD).map(({ at, problem }, index): Observation => {
    const message = `${problem} It was left out (${index + 1} of ${bad.length}).`;
    return {
      type: "gap",
      gap: { code: "bad-row", message, fix: "Correct the row, or export the file again.", at },
    };
  });
  return [...datasets, ...gaps];
}
