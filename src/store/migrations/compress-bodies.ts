import { COMPRESSED_TABLES, SHORTEST_COMPRESSED } from "../database/compression.js";
import { readPages } from "../database/pages.js";
import type { CodeStep } from "../database/schema.js";

/** Version 1 compressed nothing on SQLite. Writing a long row again does. */
export const compressBodies: CodeStep = async (session, report) => {
  for (const table of COMPRESSED_TABLES) {
    let done = 0;
    for await (const rows of readPages(session, table)) {
      await session.upsert(
        table,
        rows.filter(({ body }) => String(body).length >= SHORTEST_COMPRESSED),
      );
      done += rows.length;
      report(`compressing ${table}`, done);
    }
  }
};
