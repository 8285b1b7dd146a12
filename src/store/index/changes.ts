/** Works out which rows of the graph index have to change, from what the store's latest commits touched. */
import { type IndexRow, nameTerm, readerTerm, type Wiring } from "../../graph/index-row.js";
import { unique } from "../../model/knowledge/collections.js";
import { isWildcard } from "../../model/knowledge/wildcards.js";
import { DatasetIndex } from "../read/datasets.js";
import type { Snapshot } from "../read/snapshot.js";
import { Writers } from "../read/writers.js";
import type { Change } from "../write/preview.js";
import { type ResolvedRow, resolveRows, stemsOf } from "./rows.js";

/** It bounds the memory that resolving takes. */
const STEMS_AT_ONCE = 6000;

/** Gives at least the rows, as they were before, that are filed under these terms. */
export type EarlierRows = (terms: readonly string[]) => Promise<IndexRow[]>;

export interface RowChanges {
  /** Every row that was resolved again, whether or not it differs. */
  readonly resolved: readonly (ResolvedRow & { readonly before: IndexRow | undefined })[];
  readonly removed: readonly IndexRow[];
}

export function isSameRow(a: IndexRow | undefined, b: IndexRow | undefined): boolean {
  return a?.jobs === b?.jobs && a?.wiring === b?.wiring && a?.record === b?.record;
}

/** The commits after one revision and up to another. Nothing, if the log no longer has them all. */
export async function changesBetween(
  snapshot: Snapshot,
  from: number,
  to: number,
): Promise<Change[] | undefined> {
  if (from === to) return [];
  const rows = await snapshot.ask<{ body: string }>("select body from changes where revision > ?", from);
  return rows.length === to - from ? rows.map(({ body }) => JSON.parse(body)) : undefined;
}

export async function stemsChangedBy(snapshot: Snapshot, changes: readonly Change[]): Promise<string[]> {
  const index = new DatasetIndex(snapshot);
  const facts = unique(changes.flatMap((change) => change.facts));
  return [
    ...(await index.stemsWhere("id in (select mention_id from sayings where fact_id in ?)", facts)),
    ...(await index.stemsWhere(
      "id in ?",
      changes.flatMap((change) => change.unsaid ?? []),
    )),
    ...changes.flatMap((change) => change.stems ?? []),
  ];
}

/** Every row, a part at a time. */
export async function* resolveAll(snapshot: Snapshot): AsyncGenerator<RowChanges> {
  yield* resolveStems(snapshot, await new DatasetIndex(snapshot).stemsWhere("1 = 1"));
}

/**
 * Resolves the datasets of these stems again, and then those whose rows rest on what turns out to have changed. All is
 * read from one snapshot, so no dataset needs resolving twice. Without `earlier`, the index is taken to be empty.
 */
export async function* resolveStems(
  snapshot: Snapshot,
  stems: Iterable<string>,
  earlier?: EarlierRows,
): AsyncGenerator<RowChanges> {
  const due = new Set(stems);
  const done = new Set<string>();
  while (due.size > 0) {
    const wanted: string[] = [];
    for (const stem of due) if (wanted.push(stem) === STEMS_AT_ONCE) break;
    const index = new DatasetIndex(snapshot);
    const writers = new Writers(snapshot, index);
    const datasets = await index.inFamilies(wanted);
    const own = new Set(wanted.flatMap((stem) => index.stemsWith(stem)));
    for (const stem of own) {
      due.delete(stem);
      done.add(stem);
    }
    const before = new Map<string, { row: IndexRow; wiring: Wiring }>();
    for (const row of (await earlier?.([...own].map(nameTerm))) ?? []) {
      const wiring: Wiring = JSON.parse(row.wiring);
      if (wiring.stems.some((stem) => own.has(stem))) before.set(row.key, { row, wiring });
    }
    const rows = await resolveRows(snapshot, index, writers, datasets);
    const keys = new Set(rows.map(({ row }) => row.key));
    const removed = [...before.values()].flatMap(({ row }) => (keys.has(row.key) ? [] : row));
    if (earlier) {
      const renamed = rows.filter(
        ({ row, wiring }) => before.get(row.key)?.wiring.identity !== wiring.identity,
      );
      const formerReaders = await earlier(
        [...removed, ...renamed.map(({ row }) => row)].map(({ key }) => readerTerm(key)),
      );
      const wildcards = [...own].filter(isWildcard);
      await index.shards.load(wildcards);
      const further = [
        ...[...before.values()].flatMap(({ wiring }) => [...wiring.stems, ...(wiring.endedInputs ?? [])]),
        ...rows.flatMap(({ wiring }) => wiring.endedInputs ?? []),
        ...formerReaders.flatMap(({ wiring }) => (JSON.parse(wiring) as Wiring).stems),
        ...(await writers.outputsNear(renamed.map(({ dataset }) => dataset))).flatMap(stemsOf),
        // A shard's row lists the wildcards through which logged queries may read it.
        ...wildcards.flatMap((stem) => index.shards.candidatesFor(stem)).flatMap(stemsOf),
      ];
      for (const stem of further) if (!done.has(stem)) due.add(stem);
    }
    yield { resolved: rows.map((each) => ({ ...each, before: before.get(each.row.key)?.row })), removed };
  }
}
