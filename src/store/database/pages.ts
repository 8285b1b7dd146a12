import { giveWay } from "../pace.js";
import type { Row, Session } from "./database.js";
import { KEYS, type Table } from "./schema.js";

const ROWS_AT_ONCE = 500;

/** All of a table in the order of its key, a few rows at a time. The caller may change the rows that it has had. */
export async function* readPages(session: Session, table: Table): AsyncGenerator<Row[]> {
  const key = KEYS[table];
  const afterLast = `where (${key.join()}) > (${key.map(() => "?").join()})`;
  let last: Row | undefined;
  do {
    const rows: Row[] = await session.all<Row>(
      `select * from ${table} ${last ? afterLast : ""} order by ${key.join()} limit ${ROWS_AT_ONCE}`,
      ...(last ? key.map((column) => last?.[column] ?? "") : []),
    );
    yield rows;
    // SQLite never waits, so without this an interrupt would not be heard until the end.
    await giveWay();
    last = rows[ROWS_AT_ONCE - 1];
  } while (last);
}
