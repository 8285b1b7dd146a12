import { join } from "node:path";
import { onTestFinished } from "vitest";
import { open } from "../../src/index.js";
import { scratchFolder, writeInto } from "../support/workspace.js";

const cell = (value) => {
  const text = typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
  return /[",;\t\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
};

export function csv(rows, delimiter = ",") {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  return `${lines.map((cells) => cells.map(cell).join(delimiter)).join("\n")}\n`;
}

export const jsonLines = (rows) => `${rows.map((row) => JSON.stringify(row)).join("\n")}\n`;

export const minute = (count) => new Date(Date.UTC(2025, 0, 6, 8, count)).toISOString();

/** Rows of Snowflake's QUERY_HISTORY, a minute apart. Each is its SQL, or that with other cells. */
export function history(queries, first = 0) {
  return queries.map((query, index) => {
    const [text, cells] = [query].flat();
    return {
      ...{ QUERY_ID: `q${first + index}`, QUERY_TEXT: text, DATABASE_NAME: "DB", SCHEMA_NAME: "S" },
      ...{ SESSION_ID: 1, USER_NAME: "LOADER", ROLE_NAME: "ETL", EXECUTION_STATUS: "SUCCESS" },
      ...{ START_TIME: minute(first + index), ...cells },
    };
  });
}

export const times = (count, query) => Array.from({ length: count }, () => query);

/** The library on an empty store, and a way to scan files into it. */
export async function project(location?: string) {
  const folder = scratchFolder();
  const db = location ?? join(folder, ".knockon/lineage.db");
  const knockon = await open({ cwd: folder, db });
  onTestFinished(() => knockon.close());
  const scan = (files, options = {}) => {
    writeInto(folder, files);
    return knockon.scan(Object.keys(files), options);
  };
  return { knockon, scan, folder, db };
}

const short = (name) => name.toLowerCase().replace(/^db\.s\./, "");

/** The current graph in words, in lower case and without the default `db.s.`. */
export async function graphOf(knockon, view = {}) {
  const { datasets, edges, gaps } = await knockon.export(view);
  const end = ({ dataset, column }) => `${short(dataset)}.${column?.toLowerCase() ?? "rows"}`;
  const distinct = (lines) => [...new Set(lines)].sort();
  return {
    datasets: distinct(datasets.map(({ name }) => short(name))),
    direct: distinct(
      edges.filter(({ type }) => type === "DIRECT").map(({ from, to }) => `${end(from)} > ${end(to)}`),
    ),
    tables: distinct(edges.map(({ from, to }) => `${short(from.dataset)} > ${short(to.dataset)}`)),
    all: distinct(
      edges.map(({ from, to, subtype, certainty }) => `${end(from)} > ${end(to)} ${subtype} ${certainty}`),
    ),
    gaps,
  };
}
