/** Version 1 kept every body as plain JSON with keys. This gives each the form in which it is written now. */
import { COMPRESSED_TABLES, SHORTEST_COMPRESSED } from "../database/compression.js";
import type { Row } from "../database/database.js";
import { readPages } from "../database/pages.js";
import type { CodeStep, Table } from "../database/schema.js";
import { packAnalysis, packReading, packSummary } from "../packed-rows.js";
import { packRunLog } from "../run-log.js";
import { packCounts } from "../tally.js";

const CONVERSIONS: readonly (readonly [Table, (body: string) => string])[] = [
  ["analyses", (body) => packAnalysis(JSON.parse(body)).body],
  ["summaries", (body) => packSummary(JSON.parse(body))],
  ["readings", (body) => packReading(JSON.parse(body))],
  ["runs", (body) => packRunLog(JSON.parse(body))],
  ["tallies", (body) => packCounts(JSON.parse(body))],
];

export const compactRows: CodeStep = async (session, report) => {
  const rewrite = async (table: Table, change: (rows: Row[]) => Row[]): Promise<void> => {
    let done = 0;
    for await (const rows of readPages(session, table)) {
      await session.upsert(table, change(rows));
      done += rows.length;
      report(`compacting ${table}`, done);
    }
  };
  for (const [table, convert] of CONVERSIONS)
    await rewrite(table, (rows) => rows.map((row) => ({ ...row, body: convert(String(row.body)) })));
  // Writing a long body again compresses it.
  for (const table of COMPRESSED_TABLES)
    await rewrite(table, (rows) => rows.filter(({ body }) => String(body).length >= SHORTEST_COMPRESSED));
};
