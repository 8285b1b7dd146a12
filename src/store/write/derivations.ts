import type { QualifiedName } from "../../model/dataset.js";
import { groupBy, unique, uniqueBy } from "../../model/knowledge/collections.js";
import { digest, digestText } from "../../model/knowledge/digest.js";
import type { Finding } from "../../model/knowledge/fact.js";
import { jobId, nameId } from "../../model/knowledge/names.js";
import { indexKey, type Row, type Session, storable } from "../database/database.js";
import { FOREVER } from "../database/schema.js";
import { documentId } from "./documents.js";
import { type EdgeSet, edgeSetOf, type StoredRecipe } from "./edge-sets.js";

interface OpenRow {
  readonly id: string;
  readonly fact_id: string;
  readonly job_id: string;
  readonly output_id: string;
  readonly set_id: string;
  readonly hash: string;
  readonly layout: string;
  readonly revises: number;
  readonly valid_from: number;
}

/**
 * A derivation whose meaning is unchanged keeps its interval, and only has its positions rewritten. A document's
 * that changed is closed at `at`. A claim has no past of its own, so its earlier derivations are deleted.
 */
export async function saveDerivations(
  session: Session,
  findings: ReadonlyMap<string, Finding>,
  at: number,
): Promise<void> {
  const open = await session.all<OpenRow>(
    `select id, fact_id, job_id, output_id, set_id, hash, layout, revises, valid_from
     from derivations where fact_id in ? and valid_to = ${FOREVER}`,
    [...findings.keys()],
  );
  const openByFact = groupBy(open, (row) => row.fact_id);
  const ended = new Set(open);
  // A file keeps its history when its identity changes, as when its repository takes it over from a location.
  const movable = groupBy(
    open.filter((row) => row.valid_from > 0 && findings.get(row.fact_id)?.document === ""),
    (row) => row.job_id + row.output_id,
  );
  const moved: string[] = [];
  const rows: Row[] = [];
  const sets = new Map<string, EdgeSet>();
  const jobs: QualifiedName[] = [];

  for (const [fact, { outputs, kept = [] }] of findings) {
    const before = groupBy(openByFact.get(fact) ?? [], (row) => row.output_id);
    const keptIds = new Set(kept.map(nameId));
    for (const id of keptIds) for (const row of before.get(id) ?? []) ended.delete(row);
    for (const output of outputs) {
      const { recipe, slices } = output;
      const set = edgeSetOf(output, fact);
      const outputId = nameId(recipe.output);
      const { mode, traits, hashes, origin, gaps } = recipe;
      const hashWith = ({ id }: EdgeSet): string =>
        digest([id, mode, traits, hashes, origin, gaps.map(({ code }) => code)]);
      const hash = hashWith(set);
      const targets = unique(slices.flatMap(({ edges }) => edges.map(({ to }) => to)));
      const body = JSON.stringify({ ...recipe, targets } satisfies StoredRecipe);
      const layout = digestText(set.layout + body);
      const same = before.get(outputId)?.find((row) => row.hash === hash);
      if (same) ended.delete(same);
      if (same?.layout === layout) continue;

      const candidates = same || !recipe.document ? [] : movable.get(jobId(recipe.job) + outputId);
      const former = candidates?.find(
        (row) => ended.has(row) && row.hash === hashWith(edgeSetOf(output, row.fact_id)),
      );
      if (former) {
        ended.delete(former);
        moved.push(former.id);
      }
      const validFrom = (same ?? former)?.valid_from ?? (recipe.document ? at : 0);
      sets.set(set.id, set);
      jobs.push(recipe.job);
      rows.push({
        id: digest([fact, hash, validFrom]),
        ...{ fact_id: fact, document_id: documentId(recipe.document), job_id: jobId(recipe.job) },
        ...{ output_id: outputId, set_id: set.id, hash, layout },
        revises: (same ?? former)?.revises ?? Number(before.has(outputId)),
        ...{ valid_from: validFrom, valid_to: FOREVER, output: JSON.stringify(recipe.output), body },
      });
    }
  }

  await session.run("delete from derivations where id in ?", moved);
  await endRows(session, "derivations", [...ended], at);
  await session.upsert("derivations", rows);
  await saveEdgeSets(session, sets);
  await saveJobs(session, jobs);
  const freed = [...ended].filter((row) => row.valid_from === 0).map((row) => row.set_id);
  for (const [table, column] of [
    ["edges", "set_id"],
    ["edge_sets", "id"],
  ]) {
    const unused = `not exists (select 1 from derivations d where d.set_id = ${table}.${column})`;
    await session.run(`delete from ${table} where ${column} in ? and ${unused}`, freed);
  }
}

export async function endRows(
  session: Session,
  table: "derivations" | "notes",
  rows: readonly { readonly id: string; readonly valid_from: number }[],
  at: number,
): Promise<void> {
  const ids = (isClaim: boolean): string[] =>
    rows.filter((row) => (row.valid_from === 0) === isClaim).map(({ id }) => id);
  await session.run(`update ${table} set valid_to = ? where id in ?`, at, ids(false));
  await session.run(`delete from ${table} where id in ?`, ids(true));
}

async function saveEdgeSets(session: Session, sets: Map<string, EdgeSet>): Promise<void> {
  const sql = "select id, layout from edge_sets where id in ?";
  for (const { id, layout } of await session.all<{ id: string; layout: string }>(sql, [...sets.keys()])) {
    if (sets.get(id)?.layout === layout) sets.delete(id);
  }
  const changed = [...sets.values()];
  await session.upsert(
    "edge_sets",
    changed.map(({ id, layout }) => ({ id, layout })),
  );
  await session.upsert(
    "edges",
    changed.flatMap(({ rows }) => rows),
  );
}

export async function saveJobs(session: Session, jobs: readonly QualifiedName[]): Promise<void> {
  const rows = jobs.map(({ namespace, name }) => ({
    id: jobId({ namespace, name }),
    namespace: indexKey(namespace),
    name: indexKey(name),
    folded_name: storable(name.toLowerCase()),
    body: JSON.stringify({ namespace, name }),
  }));
  await session.insert(
    "jobs",
    uniqueBy(rows, ({ id }) => id),
  );
}
