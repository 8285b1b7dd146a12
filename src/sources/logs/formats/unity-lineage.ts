import type { QualifiedName } from "../../../model/dataset.js";
import { append, ensure } from "../../../model/knowledge/collections.js";
import { nameOfLocation } from "../../../redact/names.js";
import { objectOf, textOf } from "../../files/json.js";
import type { Row } from "../../files/table/rows.js";
import type { LogEntry, LogFormat, Stamp } from "../entry.js";
import { type Source, sqlOf } from "./stated-sql.js";

/** A table, or a path where there is none, and perhaps one of its columns. */
interface End {
  readonly table?: string;
  readonly path?: string;
  readonly column?: string;
}

interface Pair {
  readonly source: End;
  readonly target: End;
}

const quote = (name: string): string => `\`${name.replaceAll("`", "``")}\``;

function endOf(row: Row, side: "source" | "target"): End {
  const parts = ["catalog", "schema", "name"].flatMap((part) => row.text(`${side}_table_${part}`) ?? []);
  const table = row.text(`${side}_table_full_name`) ?? (parts.join(".") || undefined);
  return {
    table: table?.replaceAll("`", ""),
    path: row.text(`${side}_path`),
    column: row.text(`${side}_column_name`),
  };
}

function spelled({ table, path }: End): string | undefined {
  return table ? table.split(".").map(quote).join(".") : path && `delta.${quote(path)}`;
}

function named({ table, path }: End): QualifiedName | undefined {
  return table ? { namespace: "", name: table.toLowerCase() } : path ? nameOfLocation(path) : undefined;
}

function lineageOf(pairs: readonly Pair[]): Pick<LogEntry, "text" | "tables"> {
  const target = pairs[0]?.target ?? {};
  if (pairs.some(({ source }) => !source.column) || (target.path && !target.table)) {
    const inputs = new Map(pairs.map(({ source }) => [spelled(source), named(source)]));
    const sorted = [...inputs.keys()].sort().flatMap((key) => inputs.get(key) ?? []);
    return { tables: { inputs: sorted, output: named(target) } };
  }
  const read = new Map<string, string[]>();
  const columns = new Map<string, Source[]>();
  for (const pair of pairs.toSorted((a, b) => ((a.target.column ?? "") < (b.target.column ?? "") ? -1 : 1))) {
    const source = { table: spelled(pair.source) ?? "", column: pair.source.column ?? "" };
    append(read, source.table, source.column);
    if (pair.target.column) append(columns, pair.target.column, source);
  }
  const table = spelled(target);
  return { text: sqlOf({ read, write: table ? { table, replaces: false, columns } : undefined }, quote) };
}

/** `system.access.table_lineage` and `column_lineage`, which have a row for each pair that a query ties. */
export const unityLineage: LogFormat = {
  dialect: "databricks",
  times: ["event_time", "event_date"],
  reader(sink) {
    const known = new Map<string, Pair>();
    const queries = new Map<string, { pairs: Pair[]; entry: LogEntry; stamp: Stamp }>();
    return {
      open: (columns) => (row, stamp) => {
        const [source, target] = [endOf(row, "source"), endOf(row, "target")];
        if (!spelled(source)) return;
        const pair = JSON.stringify({ source, target });
        const run = row.text("statement_id") ?? row.text("entity_run_id") ?? row.text("entity_id");
        const user = row.text("created_by");
        const id = JSON.stringify([run, user, stamp.at, spelled(target), columns.has("source_column_name")]);
        const query = ensure(queries, id, () => {
          const isDashboard = /DASHBOARD/i.test(row.text("entity_type") ?? "");
          const dashboard = isDashboard
            ? row.text("entity_id")
            : textOf(objectOf(row.json("entity_metadata")).dashboard_id);
          return {
            pairs: [],
            entry: structuredClone<LogEntry>({ id, user, dashboard, outcome: "success", stated: true }),
            stamp,
          };
        });
        const shared = ensure(known, pair, () => JSON.parse(pair));
        if (!query.pairs.includes(shared)) query.pairs.push(shared);
      },
      finish() {
        for (const { pairs, entry, stamp } of queries.values())
          sink.add({ ...entry, ...lineageOf(pairs) }, stamp);
      },
    };
  },
};
