import type { QualifiedName } from "../../../model/dataset.js";
import { uniqueBy } from "../../../model/knowledge/collections.js";
import { nameKey } from "../../../model/knowledge/names.js";
import { nameOfLocation } from "../../../redact/names.js";
import { type JsonObject, objectOf, objectsOf, textOf, textsOf } from "../../files/json.js";
import type { Row } from "../../files/table/rows.js";
import type { LogEntry, LogFormat, Stamp } from "../entry.js";
import { outcomeOf } from "./history.js";

/** `t$20250101` is one partition of `t`, and `t@-3600000` is `t` an hour ago. */
const DECORATOR = /[$@][\w-]+$/;
const LEGACY_NAME = /(?<=\b(?:from|join)\s{1,40}|,\s{0,40})\[([\w.-]+):(\w+\.\w+)(?:[$@][\w-]+)?\]/gi;

function tableIn(value: unknown): string[] | undefined {
  const table = objectOf(value);
  const parts = ["project", "dataset", "table"].flatMap(
    (part) => textOf(table[`${part}_id`] ?? table[`${part}Id`])?.replace(DECORATOR, "") ?? [],
  );
  // The results of a plain SELECT, and a script's temporary tables, go to hidden datasets.
  return parts.length === 3 && !parts[1]?.startsWith("_") ? parts : undefined;
}

function tablesIn(values: unknown): string[][] {
  return objectsOf(values)
    .map(tableIn)
    .filter((table) => table !== undefined);
}

function named(parts: readonly string[]): QualifiedName {
  return { namespace: "", name: parts.join(".") };
}

/** A record's field, whether the export nests it, writes it as JSON or gives it a column of its own. */
function fieldOf(row: Row, record: string, field: string): string | undefined {
  return textOf(objectOf(row.json(record))[field]) ?? row.text(`${record}_${field}`);
}

function destinationOf(row: Row): string[] | undefined {
  const fields = ["project_id", "dataset_id", "table_id"].map((field) => [
    field,
    fieldOf(row, "destination_table", field),
  ]);
  return tableIn(Object.fromEntries(fields));
}

function listIn(row: Row, column: string): unknown {
  const given = row.json(column);
  // The console wraps a repeated record in an object of its own name.
  return objectOf(given)[column] ?? given;
}

/** The view has no default dataset, so a table that the query names alone tells it. */
function defaultDataset(text: string, referenced: readonly string[][]): string[] | undefined {
  if (referenced.length === 0) return undefined;
  const bare = new Set(
    Array.from(text.matchAll(/\b(?:from|join)\s+`?(\w+)\b`?(?![-.`])/gi), (match) => match[1]),
  );
  return referenced.find((table) => bare.has(table[2]));
}

/** For a job that has no SQL. A copy or an extract most often comes with no source, which is then a blind spot. */
function tablesOfJob(
  row: Row,
  referenced: readonly string[][],
  destination: string[] | undefined,
): LogEntry["tables"] {
  const output = destination && named(destination);
  const inputs = referenced.map(named).filter(({ name }) => name !== output?.name);
  const copies = /^(copy|extract)$/i.test(row.text("job_type") ?? "") || undefined;
  return { inputs, output, copies };
}

function entryOf(row: Row): LogEntry {
  const given = row.text("query");
  const text = given?.includes("[") ? given.replace(LEGACY_NAME, "`$1.$2`") : given;
  const [referenced, destination] = [tablesIn(listIn(row, "referenced_tables")), destinationOf(row)];
  const error = row.json("error_result");
  const failed =
    typeof error === "string" ||
    fieldOf(row, "error_result", "reason") ||
    fieldOf(row, "error_result", "message");
  const [project = row.text("project_id"), dataset] = defaultDataset(text ?? "", referenced) ?? [];
  const isSelect =
    row.text("statement_type")?.toUpperCase() === "SELECT" || /^[\s(]*(select|with)\b/i.test(text ?? "");
  const labels = objectsOf(row.json("labels")).map(({ key, value }) => `${key}=${value}`);
  return {
    text,
    tables: text === undefined ? tablesOfJob(row, referenced, destination) : undefined,
    referenced:
      text !== undefined && referenced.length > 0 ? referenced.map((parts) => parts.join(".")) : undefined,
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
    target: isSelect ? destination?.join(".") : undefined,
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
        if (entry.referenced ?? entry.tables?.inputs.length) sink.beneathViews = true;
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

/** The folder of a file, since each run of a job writes or loads files of other names. */
function folderOf(uri: string): QualifiedName {
  return nameOfLocation(uri.replace(/\*.*/, "*").replace(/(?<=\/\/.+)\/[^/]*$/, ""));
}

function transferIn({ copy, extract, load }: JsonObject): LogEntry["tables"] {
  const job = objectOf(copy ?? extract ?? load);
  const destination = tableIn(job.destinationTable);
  const output = destination && named(destination);
  if (load) return { inputs: uniqueBy(textsOf(job.sourceUris).map(folderOf), nameKey), output };
  const inputs = tablesIn(job.sourceTables ?? [job.sourceTable]).map(named);
  const [uri] = textsOf(job.destinationUris ?? job.destinationUri);
  // What takes a model, or a query's own result, elsewhere reads no table.
  return inputs.length > 0 ? { inputs, output: uri ? folderOf(uri) : output, copies: true } : { inputs: [] };
}

/**
 * What `bq ls --jobs` and the API's `jobs.list` give. Only they say what a copy, an extract or a load job reads.
 * Their queries are left to the JOBS view, which also has the statements inside scripts.
 */
export const bigQueryJobList: LogFormat = {
  dialect: "bigquery",
  times: [],
  reader: (sink) => ({
    open(_, file) {
      let hasQueries = false;
      return (row, stamp) => {
        const [configuration, status] = [objectOf(row.json("configuration")), objectOf(row.json("status"))];
        if (configuration.query) {
          const message = `Only the copy, extract and load jobs of ${file} are read. For its queries, scan an export of INFORMATION_SCHEMA.JOBS too.`;
          if (!hasQueries) sink.tell({ code: "queries-left-out", message });
          hasQueries = true;
          return;
        }
        const at = Number(objectOf(row.json("statistics")).creationTime);
        if (!(at > 0)) return sink.refuse("It has no statistics.creationTime.", stamp);
        const entry: LogEntry = {
          tables: transferIn(configuration),
          outcome: status.errorResult ? "failed" : outcomeOf(textOf(status.state)),
          id: textOf(objectOf(row.json("job_reference")).jobId),
          user: row.text("user_email"),
        };
        sink.add(entry, { ...stamp, at });
      };
    },
  }),
};
