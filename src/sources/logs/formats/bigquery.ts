import { objectOf, objectsOf, textOf } from "../../files/json.js";
import type { Row } from "../../files/table/rows.js";
import type { LogEntry, LogFormat, Stamp } from "../entry.js";
import { outcomeOf } from "./history.js";

/** `t$20250101` is one partition of `t`. */
const PARTITION = /\$\w+$/;
const LEGACY_NAME = /(?<=\b(?:from|join)\s{1,40}|,\s{0,40})\[([\w.-]+):(\w+\.\w+)(?:[$@][\w-]+)?\]/gi;

function tableIn(value: unknown): string[] | undefined {
  const table = objectOf(value);
  const parts = ["project", "dataset", "table"].flatMap(
    (part) => textOf(table[`${part}_id`] ?? table[`${part}Id`])?.replace(PARTITION, "") ?? [],
  );
  // The results of a plain SELECT, and a script's temporary tables, go to hidden datasets.
  return parts.length === 3 && !parts[1]?.startsWith("_") ? parts : undefined;
}

/** A record's field, whether the export nests it, writes it as JSON or gives it a column of its own. */
function fieldOf(row: Row, record: string, field: string): string | undefined {
  return textOf(objectOf(row.json(record))[field]) ?? row.text(`${record}_${field}`);
}

function destinationOf(row: Row): string | undefined {
  const fields = ["project_id", "dataset_id", "table_id"].map((field) => [
    field,
    fieldOf(row, "destination_table", field),
  ]);
  return tableIn(Object.fromEntries(fields))?.join(".");
}

function referencedIn(row: Row): string[][] {
  const given = row.json("referenced_tables");
  // The console wraps a repeated record in an object of its own name.
  const tables = objectsOf(objectOf(given).referenced_tables ?? given).map(tableIn);
  return tables.filter((table) => table !== undefined);
}

/** The view has no default dataset, so a table that the query names alone tells it. */
function defaultDataset(text: string, referenced: readonly string[][]): string[] | undefined {
  if (referenced.length === 0) return undefined;
  const bare = new Set(
    Array.from(text.matchAll(/\b(?:from|join)\s+`?(\w+)\b`?(?![-.`])/gi), (match) => match[1]),
  );
  return referenced.find((table) => bare.has(table[2]));
}

function entryOf(row: Row): LogEntry {
  const given = row.text("query");
  const text = given?.includes("[") ? given.replace(LEGACY_NAME, "`$1.$2`") : given;
  const [referenced, destination] = [referencedIn(row), destinationOf(row)];
  const error = row.json("error_result");
  const failed =
    typeof error === "string" ||
    fieldOf(row, "error_result", "reason") ||
    fieldOf(row, "error_result", "message");
  const [project = row.text("project_id"), dataset] = defaultDataset(text ?? "", referenced) ?? [];
  const named = (name: string): { namespace: string; name: string } => ({ namespace: "", name });
  const inputs = referenced.map((parts) => parts.join(".")).filter((name) => name !== destination);
  const isSelect =
    row.text("statement_type")?.toUpperCase() === "SELECT" || /^[\s(]*(select|with)\b/i.test(text ?? "");
  const labels = objectsOf(row.json("labels")).map(({ key, value }) => `${key}=${value}`);
  return {
    text,
    tables:
      text === undefined
        ? { inputs: inputs.map(named), output: destination ? named(destination) : undefined }
        : undefined,
    outcome: failed ? "failed" : outcomeOf(row.text("state")),
    id: row.text("job_id"),
    user: row.text("user_email"),
    session:
      fieldOf(row, "session_info", "session_id") ??
      row.text("session_id") ??
      row.text("parent_job_id") ??
      row.text("job_id"),
    database: project,
    schema: dataset,
    target: isSelect ? destination : undefined,
    tag: labels.join(" ") || undefined,
  };
}

export const bigQueryJobs: LogFormat = {
  dialect: "bigquery",
  times: ["creation_time", "start_time", "end_time"],
  reader(sink) {
    const scripts: { entry: LogEntry; stamp: Stamp }[] = [];
    const parents = new Set<string | undefined>();
    return {
      open: () => (row, stamp) => {
        const [entry, parent] = [entryOf(row), row.text("parent_job_id")];
        if (parent !== undefined && !parents.has(parent)) parents.add(structuredClone(parent));
        if (row.text("statement_type")?.toUpperCase() === "SCRIPT")
          scripts.push({ entry: structuredClone(entry), stamp });
        else sink.add(entry, stamp);
      },
      // A script repeats its children, which also tell which of its statements ran.
      finish() {
        for (const { entry, stamp } of scripts) if (!parents.has(entry.id)) sink.add(entry, stamp);
      },
    };
  },
};
