import { KnockonError } from "../../model/errors.js";
import type { DialectName } from "../../model/platform.js";
import { guessDialect } from "../../sql/index.js";
import { type Row, readRows } from "../files/table/rows.js";
import { type DateOrder, dateOrderOf } from "../files/table/time.js";
import { firstOf } from "./entry.js";
import { COLUMNS } from "./formats/columns.js";
import type { RecognisedLog } from "./recognise.js";

const SAMPLE_ROWS = 2000;
const STARTS_LIKE_SQL =
  /^(?:[\s(]|--.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?:select|with|insert|update|delete|merge|create|alter|drop|truncate|copy)\s/i;

async function* goodRows({ file, layout }: RecognisedLog): AsyncGenerator<Row> {
  for await (const batch of readRows(file, layout))
    for (const row of batch) if (!("problem" in row)) yield row;
}

/** From the first rows of a table of no known kind: the column that holds its SQL, and a guess at the dialect. */
export async function surveySql(log: RecognisedLog): Promise<{ column: string; dialect: DialectName }> {
  const { columns } = log.layout;
  const named = firstOf(new Set(columns), COLUMNS.text);
  const samples = new Map([...(named ? [named] : []), ...columns].map((column) => [column, [] as string[]]));
  let seen = 0;
  for await (const row of goodRows(log)) {
    for (const [column, texts] of samples) {
      const text = row.text(column)?.slice(0, 2000);
      if (text !== undefined && STARTS_LIKE_SQL.test(text)) texts.push(text);
    }
    if (++seen === SAMPLE_ROWS) break;
  }
  const [column = "", texts = []] = [...samples].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  if (texts.length === 0 && named === undefined) {
    const problem = `No column of ${log.file.path} holds SQL.`;
    throw new KnockonError(
      "unknown-format",
      problem,
      "Export the text of each query in a column named query_text.",
    );
  }
  return { column, dialect: guessDialect(texts.join("\n;\n")) };
}

/** Which way round a file's dates are, from the first that can be read only one way. */
export async function surveyDates(log: RecognisedLog, column: string, unclear: Row): Promise<DateOrder> {
  for await (const row of goodRows(log)) {
    const order = dateOrderOf(row.text(column) ?? "");
    if (order !== undefined && order !== "either") return order;
  }
  throw new KnockonError(
    "ambiguous-date",
    `${log.file.path}:${unclear.line}: ${column} is "${unclear.text(column)}", and no row shows whether the day or the month comes first.`,
    "Export the times as 2025-03-01 08:00:00.",
  );
}
