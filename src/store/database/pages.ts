import { giveWay } from "../../model/pace.js";
import type { Row, Session } from "./database.js";
import { KEYS, type Table } from "./schema.js";

const ROWS_AT_ONCE = 500;
const BYTES_AT_ONCE = 4 * 2 ** 20;
/** One row of these may hold megabytes: a script, an event, the edges of a very wide table. */
const TABLES_WITH_LARGE_ROWS: readonly Table[] = ["facts", "events", "parts", "mentions", "edges", "plans"];

/** All of a table in the order of its key, a few rows at a time. The caller may change the rows that it has had. */
export async function* readPages(session: Session, table: Table): AsyncGenerator<Row[]> {
  const key = KEYS[table];
  const afterLast = `where (${key.join()}) > (${key.map(() => "?").join()})`;
  let last: Row | undefined;
  const next = <Result>(columns: string, limit: number): Promise<Result[]> =>
    session.all<Result>(
      `select ${columns} from ${table} ${last ? afterLast : ""} order by ${key.join()} limit ?`,
      ...(last ? key.map((column) => last?.[column] ?? "") : []),
      limit,
    );
  do {
    const hasLargeRows = TABLES_WITH_LARGE_ROWS.includes(table);
    const sizes = hasLargeRows
      ? await next<{ size: number }>("octet_length(body) as size", ROWS_AT_ONCE)
      : [];
    let bytes = 0;
    const lastToFit = sizes.findIndex(({ size }) => {
      bytes += size;
      return bytes >= BYTES_AT_ONCE;
    });
    const limit = lastToFit < 0 ? ROWS_AT_ONCE : lastToFit + 1;
    const rows: Row[] = await next<Row>("*", limit);
    yield rows;
    // SQLite never waits, so without this an interrupt would not be heard until the end.
    await giveWay();
    last = rows[limit - 1];
  } while (last);
}
