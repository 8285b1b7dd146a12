import { append } from "../../model/knowledge/collections.js";
import type { DialectName } from "../../model/platform.js";
import type { Action, LoggedStatement, TableName } from "../../sql/logged/statements.js";
import { type Call, hashOf, type Journal } from "./journal.js";
import { isDbtScratch } from "./scratch.js";

/** Here a rollback undoes DDL too, and an error undoes the whole transaction. */
const ALL_OR_NOTHING: readonly DialectName[] = ["postgres", "redshift"];

/** The rows whose queries took effect, each once, in the order in which they ran. */
export function rowsInOrder(
  journal: Journal,
  dialect: DialectName,
  isSummary: boolean,
  counts: { failed: number; repeated: number },
): Uint32Array {
  const distinct = withoutRepeats(journal, sorted(journal, isSummary), counts);
  const hasFailures = journal.calls.some(({ outcome }) => outcome === "failure");
  const once = hasFailures ? distinct.filter((row) => journal.callOf(row).outcome === "success") : distinct;
  const undone = isSummary
    ? new Set<number>()
    : undoneIn(journal, distinct, ALL_OR_NOTHING.includes(dialect));
  counts.failed += undone.size;
  return undone.size === 0 ? once : once.filter((row) => !undone.has(row));
}

function sorted(journal: Journal, isSummary: boolean): Uint32Array {
  const { at, sequence } = journal;
  const rows = new Uint32Array(journal.length).map((_, row) => row);
  // Totals have no order, so temporary tables are taken to be made first, then filled, and then read.
  if (isSummary) {
    const stages = stagesOf(journal.calls);
    return rows.sort(
      (a, b) => (stages[journal.call.get(a)] ?? 0) - (stages[journal.call.get(b)] ?? 0) || a - b,
    );
  }
  const tied = (a: number, b: number): number => {
    const [one, other] = [journal.callOf(a).file, journal.callOf(b).file];
    return one === other && one.trend < 0 ? b - a : a - b;
  };
  const compare = (a: number, b: number): number =>
    at.get(a) - at.get(b) || sequence.get(a) - sequence.get(b) || tied(a, b);
  // Plain numbers sort many times faster than a comparison can, so each holds a rough time and then its row.
  const { length } = rows;
  const first = journal.calls.reduce((least, { file }) => Math.min(least, file.from), Infinity);
  const last = journal.calls.reduce((most, { file }) => Math.max(most, file.to), -Infinity);
  const grain = Math.ceil(((last - first + 1) * length) / 2 ** 52);
  const keys = new Float64Array(length)
    .map((_, row) => Math.floor((at.get(row) - first) / grain) * length + row)
    .sort();
  for (let [start, end] = [0, 0]; start < length; start = end) {
    const base = (keys[start] ?? 0) - ((keys[start] ?? 0) % length);
    for (; end < length && (keys[end] ?? 0) < base + length; end++) rows[end] = (keys[end] ?? 0) - base;
    if (end - start > 1) rows.subarray(start, end).sort(compare);
  }
  return rows;
}

function stagesOf(calls: readonly Call[]): number[] {
  const makesScratch = ({ action, written }: LoggedStatement): boolean =>
    action.does === "create" && (action.temporary || written.some(isDbtScratch));
  const makers = calls.flatMap(({ shape }) => shape.statements.filter(makesScratch));
  const scratch = new Set(makers.flatMap(({ written }) => written.map((name) => name.at(-1))));
  const isScratch = (name: TableName): boolean => scratch.has(name.at(-1));
  return calls.map(
    ({
      shape: {
        statements: [statement],
      },
    }) => {
      if (!statement?.written.some(isScratch) || statement.action.does === "rename") return 4;
      return (makesScratch(statement) ? 0 : 2) + Number(statement.read.some(isScratch));
    },
  );
}

/** Gives a key to each row that has no id: what it ran, for whom, and how many like it came before in that second. */
function withoutRepeats(journal: Journal, rows: Uint32Array, counts: { repeated: number }): Uint32Array {
  const { at, key, session, user } = journal;
  const shapeHashes = new Map<Call["shape"], number>();
  let keys: Set<number> | undefined;
  let occurrences = new Map<string, number>();
  let firstKey = 0;
  let second = Number.NaN;
  return rows.filter((row) => {
    const call = journal.callOf(row);
    if (!call.file.dated) return true;
    if (Math.floor(at.get(row) / 1000) !== second) {
      second = Math.floor(at.get(row) / 1000);
      keys = undefined;
      firstKey = 0;
      if (occurrences.size > 0) occurrences = new Map();
    }
    if (key.get(row) === 0) {
      const shape = shapeHashes.get(call.shape) ?? hashOf(call.shape.text);
      shapeHashes.set(call.shape, shape);
      const { database, schema } = call.defaults;
      const like = `${shape} ${session.get(row)} ${journal.users[user.get(row)]} ${database} ${schema} ${call.dashboard}`;
      const count = occurrences.get(call.file.name + like) ?? 0;
      occurrences.set(call.file.name + like, count + 1);
      key.set(row, hashOf(`${count} ${like}`));
    }
    if (firstKey === 0) {
      firstKey = key.get(row);
      return true;
    }
    keys ??= new Set([firstKey]);
    const isNew = !keys.has(key.get(row));
    keys.add(key.get(row));
    if (!isNew && call.outcome === "success") counts.repeated++;
    return isNew;
  });
}

/** The rows that a later error or rollback in their connection took back. */
function undoneIn(journal: Journal, rows: Uint32Array, isAllOrNothing: boolean): Set<number> {
  const undone = new Set<number>();
  const has = (call: Call, ...kinds: Action["does"][]): boolean =>
    call.shape.statements.some(({ action }) => kinds.includes(action.does));
  if (!journal.calls.some((call) => call.outcome === "failure" || has(call, "rollback"))) return undone;

  const latest = new Map<number, number>();
  const open = new Map<number, number[]>();
  const doomed = new Set<number>();
  const failing = new Set(rows.filter((row) => journal.callOf(row).outcome === "failure"));
  const sessions = new Set(Array.from(failing, (row) => journal.session.get(row)));
  for (const row of rows) {
    const [call, session] = [journal.callOf(row), journal.session.get(row)];
    if (call.outcome === "failure") {
      const last = latest.get(session);
      // A statement that cannot be parsed, or that is logged when it ends, has no record of its own.
      const isOwn =
        last !== undefined && (call.shape.text === "" || call.shape === journal.callOf(last).shape);
      if (isOwn) undone.add(last);
      if (open.has(session)) doomed.add(session);
      latest.delete(session);
      continue;
    }
    if (sessions.has(session)) latest.set(session, row);
    // Among all of a user's connections, a rollback could be any one's.
    if (has(call, "begin") && session > 0 && !open.has(session)) open.set(session, []);
    if (has(call, "recover")) doomed.delete(session);
    const changes = isAllOrNothing
      ? has(call, "write", "empty", "create", "drop", "rename")
      : has(call, "write", "empty");
    if (changes && open.has(session) && !has(call, "commit")) append(open, session, row);
    if (!has(call, "commit", "rollback")) continue;
    if (doomed.delete(session) || !has(call, "commit"))
      for (const each of open.get(session) ?? []) undone.add(each);
    open.delete(session);
  }
  return undone;
}
