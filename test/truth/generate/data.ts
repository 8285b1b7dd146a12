import type { Change, Data, Row, Table } from "../pipeline.js";
import type { Random } from "../random.js";
import { COMMON_NAMES } from "./context.js";

export function generateSources(random: Random): Table[] {
  return random.times(3, 3, (at) => {
    const columns = ["id", ...random.some(COMMON_NAMES.slice(1), 3, 4)];
    const constraint = random.pick([
      { key: ["id"] },
      { key: ["id"] },
      { key: columns.slice(0, 2) },
      { unique: "id" },
      {},
    ]);
    return { name: `s${at + 1}`, columns, ...constraint };
  });
}

/** Few distinct values, so that joins and filters keep some rows and not all. */
function cell(random: Random, { key, unique }: Table, column: string) {
  if (!key?.includes(column) && random.chance(column === unique ? 0.25 : 0.1)) return null;
  return random.int(0, column === unique || key?.includes(column) ? 9 : 4);
}

function keepsConstraints({ columns, key, unique }: Table, rows: readonly Row[], row: Row) {
  const places = (key ?? (unique ? [unique] : [])).map((name) => columns.indexOf(name));
  return (
    places.length === 0 ||
    !rows.some((other) => places.every((at) => row[at] !== null && row[at] === other[at]))
  );
}

/** Adds one row for each of `makers`, drawn again until it keeps the table's constraints. */
function extend(table: Table, start: readonly Row[], makers: readonly (() => Row)[]) {
  const rows = [...start];
  for (const make of makers) {
    let row = make();
    while (!keepsConstraints(table, rows, row)) row = make();
    rows.push(row);
  }
  return rows;
}

const newRows = (random: Random, table: Table, least: number, most: number) =>
  random.times(least, most, () => () => table.columns.map((column) => cell(random, table, column)));

export function generateData(random: Random, sources: readonly Table[]): Data {
  return Object.fromEntries(
    sources.map((table) => [table.name, extend(table, [], newRows(random, table, 6, 8))]),
  );
}

/** The data with other values in one column, or with other rows in one source. */
export function mutate(random: Random, table: Table, data: Data, { column }: Change): Data {
  const rows = data[table.name];
  if (column) {
    const at = table.columns.indexOf(column);
    const redrawn = rows.map((row) => () => row.with(at, cell(random, table, column)));
    return { ...data, [table.name]: extend(table, [], redrawn) };
  }
  const kept = rows.filter(() => random.chance(0.6));
  const changed = random.chance(0.15)
    ? []
    : extend(table, kept, newRows(random, table, 0, Math.min(4, 10 - kept.length)));
  return { ...data, [table.name]: changed };
}
