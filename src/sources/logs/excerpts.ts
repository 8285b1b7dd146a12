import { ensure, withoutBlanks } from "../../model/knowledge/collections.js";
import type { ExcerptRow, LogExcerpt, Warehouse } from "../../model/query-log.js";
import type { Call, Journal } from "./journal.js";
import { isSurelyScratch } from "./scratch.js";

/** These bound what a scan adds to the store, however long its log is. */
const MOST_ROWS = 2000;
const MOST_READS = 500;
const MOST_CHARACTERS = 1_000_000;

/**
 * The parts of a log that the logs of other scans may need: its start, which may use what an earlier log left in a
 * connection, and its last statements about scratch tables, which a later log may use. `ordered` are its rows in order.
 */
export function excerptsOf(
  journal: Journal,
  ordered: Uint32Array,
  warehouse: Warehouse,
  stated: boolean,
): LogExcerpt[] {
  const isKept = journal.calls.map(({ file, shape }) => file.dated && shape.statements.length > 0);
  const rows = isKept.every(Boolean) ? ordered : ordered.filter((row) => isKept[journal.call.get(row)]);
  const [first, last] = [rows[0], rows.at(-1)];
  if (first === undefined || last === undefined) return [];
  const timeOf = (row: number): number => Math.floor(journal.at.get(row));
  const log = { warehouse, stated, from: timeOf(first), to: timeOf(last) };

  const start = new ExcerptWriter(journal);
  const callsThatRead = journal.calls.map(onlyReads);
  let reads = 0;
  const firstLeftOut = rows.find((row) => {
    // Reads far outnumber writes, and losing one costs only a count.
    const isRead = callsThatRead[journal.call.get(row)];
    return !(isRead && ++reads > MOST_READS) && !start.add(row);
  });
  if (firstLeftOut === undefined) return [{ ...log, part: "whole", calls: start.calls, rows: start.rows }];

  const end = new ExcerptWriter(journal);
  const leavesState = leavingState(journal.calls);
  if (leavesState.includes(true)) rows.findLast((row) => leavesState[journal.call.get(row)] && !end.add(row));
  return [
    { ...log, part: "start", until: timeOf(firstLeftOut), calls: start.calls, rows: start.rows },
    { ...log, part: "end", calls: end.calls, rows: end.rows.reverse() },
  ];
}

function onlyReads({ shape, target }: Call): boolean {
  return !target && shape.statements.every(({ action }) => action.does === "read");
}

/** For each call, whether it changes its connection's defaults or names a scratch table. */
function leavingState(calls: readonly Call[]): boolean[] {
  const temporary = new Set(
    calls.flatMap(({ shape }) =>
      shape.statements.flatMap(({ action, written }) =>
        action.does === "create" && action.temporary ? written.map((name) => name.at(-1)) : [],
      ),
    ),
  );
  return calls.map(({ shape, ownSchema }) =>
    shape.statements.some(({ action, read, written }) =>
      action.does === "use" || action.does === "reset"
        ? !ownSchema
        : [...read, ...written].some((name) => temporary.has(name.at(-1)) || isSurelyScratch(name)),
    ),
  );
}

class ExcerptWriter {
  readonly calls: LogExcerpt["calls"][number][] = [];
  readonly rows: ExcerptRow[] = [];
  private readonly indexes = new Map<Call, number>();
  private characters = 0;

  constructor(private readonly journal: Journal) {}

  /** False once it is full. */
  add(row: number): boolean {
    if (this.rows.length >= MOST_ROWS || this.characters > MOST_CHARACTERS) return false;
    const { at, key, session, sequence, line, user, users, counts } = this.journal;
    const own = this.journal.callOf(row);
    const call = ensure(this.indexes, own, () => {
      const { file, shape, defaults, ownSchema, target, dashboard } = own;
      const cutOff = shape.statements.some((statement) => statement.cutOff) || undefined;
      this.characters += shape.text.length;
      const kept = { file: file.name, text: shape.text, cutOff, ...defaults, ownSchema, target, dashboard };
      return this.calls.push(withoutBlanks(kept)) - 1;
    });
    this.rows.push(
      withoutBlanks({
        ...{ call, at: at.get(row), key: key.get(row), session: session.get(row), line: line.get(row) },
        ...{
          user: users[user.get(row)] ?? "",
          sequence: sequence.get(row) || undefined,
          count: counts.get(row),
        },
      }),
    );
    return true;
  }
}
