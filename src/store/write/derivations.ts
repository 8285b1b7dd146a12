import type { QualifiedName } from "../../model/dataset.js";
import { groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import { digest, digestText } from "../../model/knowledge/digest.js";
import type { DerivedOutput, Finding } from "../../model/knowledge/fact.js";
import { jobId, nameId } from "../../model/knowledge/names.js";
import { indexKey, type Row, type Session, storable } from "../database/database.js";
import { FOREVER } from "../database/schema.js";
import { documentId } from "./documents.js";
import { type EdgeSet, edgeSetOf, removeUnusedEdgeSets, saveEdgeSets } from "./edge-sets.js";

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
      const { recipe } = output;
      const { set, hash, layout, body } = encodeDerivation(output, fact);
      const outputId = nameId(recipe.output);
      const same = before.get(outputId)?.find((row) => row.hash === hash);
      if (same) ended.delete(same);
      if (same?.layout === layout) continue;

      const candidates = same || !recipe.document ? [] : movable.get(jobId(recipe.job) + outputId);
      const former = candidates?.find(
        (row) => ended.has(row) && row.hash === encodeDerivation(output, row.fact_id).hash,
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
  await removeUnusedEdgeSets(
    session,
    [...ended].filter((row) => row.valid_from === 0).map((row) => row.set_id),
  );
}

/** `hash` is of what it means. `layout` is of all that is stored, places included. */
export function encodeDerivation(
  output: DerivedOutput,
  fact: string,
): { set: EdgeSet; hash: string; layout: string; body: string } {
  const set = edgeSetOf(output, fact);
  const { mode, traits, hashes, origin, gaps } = output.recipe;
  const body = JSON.stringify(output.recipe);
  const hash = digest([set.id, mode, traits, hashes, origin, gaps.map(({ code }) => code)]);
  return { set, hash, layout: digestText(set.layout + body), body };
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
