import type { StoredRule } from "../../graph/graph.js";
import type { Notes } from "../../graph/index-row.js";
import { compareText, groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import type { Note } from "../../model/knowledge/fact.js";
import { comparePaths } from "../../model/knowledge/migration.js";
import type { Gap } from "../../model/lineage.js";
import type { OwnerObservation } from "../../model/observation.js";
import { bodies } from "../database/database.js";
import { holds } from "../sightings.js";
import { DatasetIndex } from "./datasets.js";
import type { Snapshot } from "./snapshot.js";

async function notesOf<Type extends Note["type"]>(
  snapshot: Snapshot,
  type: Type,
): Promise<Extract<Note, { type: Type }>[]> {
  const sql = `select distinct n.body from notes n where n.type = ? and ${holds("n", "@at")} order by n.body`;
  return bodies(await snapshot.ask(sql, type));
}

export async function readNotes(snapshot: Snapshot): Promise<Notes> {
  return { gaps: await looseGaps(snapshot), rules: await rules(snapshot), owners: await owners(snapshot) };
}

async function looseGaps(snapshot: Snapshot): Promise<Gap[]> {
  const index = new DatasetIndex(snapshot);
  const references = await notesOf(snapshot, "reference");
  await index.load(references.map(({ name }) => name));
  const unresolved = references.flatMap(({ name, at }) => {
    const gap = index.gapAbout(name);
    return gap ? [at ? { ...gap, at } : gap] : [];
  });
  const notes = await notesOf(snapshot, "gap");
  const gapsOf = (fromLogs: boolean): Gap[] =>
    notes.flatMap(({ gap, logged = false }) => (logged === fromLogs ? gap : []));
  return distinctGaps([...gapsOf(false), ...abridged(gapsOf(true)), ...unresolved]);
}

const MOST_LOGGED_GAPS = 5;

/** A log may hold thousands of queries with the same fault, and each answer would list them all. */
function abridged(gaps: readonly Gap[]): Gap[] {
  return [...groupBy(gaps, ({ code }) => code).values()].flatMap((group) => {
    const [next] = group.slice(MOST_LOGGED_GAPS);
    if (!next || group.length === MOST_LOGGED_GAPS + 1) return group;
    const message = `${next.message} ${group.length - MOST_LOGGED_GAPS - 1} more logged queries have gaps of this kind.`;
    return [...group.slice(0, MOST_LOGGED_GAPS), { ...next, message }];
  });
}

export function distinctGaps(gaps: readonly Gap[]): Gap[] {
  return uniqueBy(gaps, ({ code, message, at }) =>
    JSON.stringify([code, message, at?.file, at?.line, at?.column]),
  );
}

async function rules(snapshot: Snapshot): Promise<StoredRule[]> {
  return (await notesOf(snapshot, "rule"))
    .sort((left, right) => comparePaths(left.document, right.document) || compareText(left.rank, right.rank))
    .map(({ rule, document }) => ({ ...rule, document }));
}

async function owners(snapshot: Snapshot): Promise<OwnerObservation[]> {
  return (await notesOf(snapshot, "owner"))
    .sort((left, right) => comparePaths(left.document, right.document))
    .map(({ owner }) => owner);
}
