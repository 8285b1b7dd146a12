import { append } from "../../model/knowledge/collections.js";
import type { DialectName } from "../../model/platform.js";
import type { Action } from "../../sql/logged/statements.js";
import { type Call, hashOf, type Journal } from "./journal.js";

/** Here a rollback undoes DDL too, and an error undoes the whole transaction. */
const ALL_OR_NOTHING: readonly DialectName[] = ["postgres", "redshift"];

/** The rows whose queries took effect, each once, in the order in which they ran. */
export function rowsInOrder(
  journal: Journal,
  dialect: DialectName,
  isSummary: boolean,
  counts: { failed: number; repeated: number },
): Uint32Array {
  const all = sorted(journal, isSummary);
  const distinct = withoutRepeats(journal, all);
  const once = distinct.filter((row) => journal.callOf(row).outcome === "success");
  counts.repeated += all.filter((row) => journal.callOf(row).outcome === "success").length - once.length;
  const undone = isSummary
    ? new Set<number>()
    : undoneIn(journal, distinct, ALL_OR_NOTHING.includes(dialect));
  counts.failed += undone.size;
  return undone.size === 0 ? once : once.filter((row) => !undone.has(row));
}

function sorted(journal: Journal, isSummary: boolean): Uint32Array {
  const { at, sequence } = journal;
  const rows = Uint32Array.from({ length: journal.length }, (_, row) => row);
  // Totals have no order, so temporary tables are taken to be made first, then filled, and then read.
  if (isSummary) return rows.sort((a, b) => stageOf(journal, a) - stageOf(journal, b) || a - b);
  const tied = (a: number, b: number): number => {
    const [one, other] = [journal.callOf(a).file, journal.callOf(b).file];
    return one === other && one.trend < 0 ? b - a : a - b;
  };
  const compare = (a: number, b: number): number =>
    at.get(a) - at.get(b) || sequence.get(a) - sequence.get(b) || tied(a, b);
  return rows.every((row) => row === 0 || compare(row - 1, row) < 0) ? rows : rows.sort(compare);
}

const temporaryNames = new WeakMap<Journal, Set<string | undefined>>();

function stageOf(journal: Journal, row: number): number {
  const makesTemporary = (action: Action): boolean => action.does === "create" && action.temporary;
  const names =
    temporaryNames.get(journal) ??
    new Set(
      journal.calls
        .flatMap(({ shape }) => shape.statements)
        .flatMap(({ action, written }) => (makesTemporary(action) ? written.map((name) => name.at(-1)) : [])),
    );
  temporaryNames.set(journal, names);
  const [{ action, written = [], read = [] } = {}] = journal.callOf(row).shape.statements;
  const readsTemporary = Number(read.some((name) => names.has(name.at(-1))));
  if (action?.does === "create" && (action.temporary || /__dbt_/.test(written[0]?.at(-1) ?? "")))
    return readsTemporary;
  return written.some((name) => names.has(name.at(-1))) ? 2 + readsTemporary : 4;
}

/** Gives a key to each row that has no id: what it ran, for whom, and how many like it came before in that second. */
function withoutRepeats(journal: Journal, rows: Uint32Array): Uint32Array {
  const { at, key, session, user } = journal;
  const shapeHashes = new Map<Call["shape"], number>();
  let [keys, occurrences] = [new Set<number>(), new Map<string, number>()];
  let second = Number.NaN;
  return rows.filter((row) => {
    const call = journal.callOf(row);
    if (!call.file.dated) return true;
    if (Math.floor(at.get(row) / 1000) !== second) {
      second = Math.floor(at.get(row) / 1000);
      keys = new Set();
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
    const isNew = !keys.has(key.get(row));
    keys.add(key.get(row));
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
    if (has(call, "begin") && !open.has(session)) open.set(session, []);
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
