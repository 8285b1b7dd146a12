/** Counts what a scan's documents and logged queries hold, changed or not. */
import { nameTerm, UNUSUAL_TERM } from "../../graph/index-row.js";
import { compareText, unique } from "../../model/knowledge/collections.js";
import { type Name, nameId, nameKey, stemOf } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import { indexKey } from "../database/database.js";
import { INDEX_VERSION, readPosition } from "../index/update.js";
import { unpackSummary } from "../packed-rows.js";
import { documentId } from "../write/documents.js";
import { DatasetIndex } from "./datasets.js";
import { exists } from "./describe.js";
import { distinctGaps } from "./notes.js";
import type { Snapshot } from "./snapshot.js";

export interface Contents {
  readonly jobs: number;
  readonly datasets: number;
  readonly edges: number;
  readonly gaps: Gap[];
}

export async function contentsOf(
  snapshot: Snapshot,
  paths: readonly string[],
  facts: readonly string[],
): Promise<Contents> {
  const ask = (column: string, ids: readonly string[]): Promise<{ body: string }[]> =>
    snapshot.ask(`select body from summaries where ${column} in ?`, ids);
  let [jobs, edges] = [0, 0];
  const names = new Map<string, Name>();
  const gaps: Gap[] = [];
  for (const { body } of [
    ...(await ask("document_id", paths.map(documentId))),
    ...(await ask("fact_id", facts)),
  ]) {
    const summary = unpackSummary(body);
    jobs += summary.jobs;
    edges += summary.edges;
    for (const name of summary.names) names.set(nameKey(name), name);
    for (const gap of summary.gaps) gaps.push(gap);
  }
  const unusual = await findUnusualNames(snapshot, [...names.values()]);
  const index = new DatasetIndex(snapshot);
  await index.load(unusual);
  const meanings = unusual.flatMap((name) => index.meaningOf(name) ?? []);
  const identities = unique(meanings.flatMap(({ identity }) => identity ?? []));
  return {
    jobs,
    datasets: names.size - unusual.length + identities.filter(exists).length,
    edges,
    gaps: distinctGaps([...gaps, ...meanings.flatMap(({ gap }) => gap ?? [])]).sort(
      (a, b) =>
        compareText(a.at?.file ?? "", b.at?.file ?? "") ||
        (a.at?.line ?? 0) - (b.at?.line ?? 0) ||
        compareText(a.message, b.message),
    ),
  };
}

/** The names that have to be resolved. The graph index shows each of the others to be a dataset of its own, with no gap. */
async function findUnusualNames(snapshot: Snapshot, names: Name[]): Promise<Name[]> {
  const { revision, indexed, index_version } = await readPosition(snapshot.session);
  if (indexed !== revision || index_version !== INDEX_VERSION) return names;
  const rows = await snapshot.ask<{ key: string }>(
    `select key from graph_terms t where term in ?
       and not exists (select 1 from graph_terms u where u.term = ? and u.key = t.key)`,
    names.map(({ name }) => indexKey(nameTerm(stemOf(name)))),
    UNUSUAL_TERM,
  );
  const usual = new Set(rows.map(({ key }) => key));
  return names.filter((name) => !usual.has(nameId(name)));
}
