/**
 * Keeps the stored graph index up to date. It is only an index: it follows from the rest of the store, is written in
 * the same transactions, and is built anew whenever it cannot be brought up to date step by step.
 */
import type { IndexRow } from "../../graph/index-row.js";
import { indexKey, type Row, type Session } from "../database/database.js";
import { Snapshot } from "../read/snapshot.js";
import {
  changesBetween,
  type EarlierRows,
  isSameRow,
  type RowChanges,
  resolveAll,
  resolveStems,
  stemsChangedBy,
} from "./changes.js";
import { termsOfRow } from "./rows.js";

/** Raise this when the same facts would give other rows. Every store then builds its index anew. */
export const INDEX_VERSION = 1;

/** How far the store, and its index, have come. */
export interface Position {
  readonly revision: number;
  /** When that revision was made. It tells it from one of the same number in a store that was restored. */
  readonly at: number;
  /** The revision that the stored index is of. */
  readonly indexed: number;
  readonly index_version: number;
  /** The revision at which the index was last built from nothing. */
  readonly index_built: number;
  readonly scanned_at: number;
  /** How many exports of query logs the store holds. */
  readonly logs: number;
}

export async function readPosition(session: Session): Promise<Position> {
  const [position] = await session.all<Position>(
    `select revision, indexed, index_version, index_built, scanned_at, (select count(*) from coverage) as logs,
       coalesce((select c.at from changes c where c.revision = s.revision), 0) as at
     from state s where id = 1`,
  );
  if (!position) throw new Error("The store has no state.");
  return position;
}

/** The last step of a write. `onProgress` is told how many datasets have been resolved. */
export async function updateIndex(session: Session, onProgress?: (done: number) => void): Promise<void> {
  const { revision, indexed, index_version } = await readPosition(session);
  if (indexed === revision && index_version === INDEX_VERSION) return;
  const snapshot = new Snapshot(session, {});
  // Where there was nothing before, there is nothing to compare with either.
  const changes =
    index_version === INDEX_VERSION && indexed > 0 && (await changesBetween(snapshot, indexed, revision));
  if (!changes) {
    for (const table of ["graph_rows", "graph_terms"]) await session.run(`delete from ${table}`);
    await session.run("update state set index_built = ?", revision);
  }
  const parts = changes
    ? resolveStems(snapshot, await stemsChangedBy(snapshot, changes), storedRows(session))
    : resolveAll(snapshot);
  let done = 0;
  for await (const part of parts) {
    await save(session, part, revision);
    done += part.resolved.length;
    onProgress?.(done);
  }
  await session.run("update state set indexed = ?, index_version = ?", revision, INDEX_VERSION);
}

function storedRows(session: Session): EarlierRows {
  const sql =
    "select key, record, wiring, jobs from graph_rows where key in (select key from graph_terms where term in ?)";
  return (terms) => session.all<IndexRow>(sql, terms.map(indexKey));
}

async function save(session: Session, { resolved, removed }: RowChanges, revision: number): Promise<void> {
  const changed = resolved.filter(({ row, before }) => !isSameRow(row, before));
  const refiled = changed.filter(
    ({ row, before }) => row.wiring !== before?.wiring || row.record !== before.record,
  );
  const filing = ({ key }: IndexRow, terms: readonly string[]): Row[] =>
    terms.map((term) => ({ term: indexKey(term), key }));
  const outdated = [...removed, ...refiled.flatMap(({ before }) => before ?? [])];
  await session.remove(
    "graph_terms",
    outdated.flatMap((row) => filing(row, termsOfRow(row))),
  );
  await session.insert(
    "graph_terms",
    refiled.flatMap(({ row, terms }) => filing(row, terms)),
  );
  // An empty row tells a graph in memory that its dataset is gone.
  const emptied = removed.map(({ key }) => ({ key, record: "", wiring: "", jobs: "" }));
  await session.upsert(
    "graph_rows",
    [...changed.map(({ row }) => row), ...emptied].map((row) => ({ ...row, revision })),
  );
}
