import { COMPRESSED_TABLES } from "../database/compression.js";
import type { Row } from "../database/database.js";
import { readPages } from "../database/pages.js";
import type { CodeStep } from "../database/schema.js";

/** Version 1 kept plain JSON. Writing a row again compresses it. */
export const compressBodies: CodeStep = async (session, report) => {
  for (const table of COMPRESSED_TABLES) {
    let done = 0;
    for await (const rows of readPages(session, table)) {
      await session.upsert(table, table === "mentions" ? rows.map(withPlannedColumn) : rows);
      done += rows.length;
      report(`compressing ${table}`, done);
    }
  }
};

/** Queries used to look for this in the body. */
function withPlannedColumn(mention: Row): Row {
  return { ...mention, planned: Number(JSON.parse(String(mention.body)).planned === true) };
}
